#pragma once

/// A symmetric tensor that holds each distinct entry once.

#include <fewdim/hermite.hpp>
#include <fewdim/tensor/concept.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/dense.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/detail/packing.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <format>
#include <limits>
#include <mdspan>
#include <memory>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

namespace fewdim {

/// The most entries in the flattening of a stored tensor: 2 GiB in double. At order 4 that allows 180 dimensions.
inline constexpr double max_flattening_entries = 0x1p28;

/// The entries of the matrix that has the distinct products of ceil(k/2) variables by those of floor(k/2).
constexpr double flattening_entries(Index dimension, Index order) {
  const Index others = std::min(dimension - 1, std::numeric_limits<Index>::max() - order);  // so that no sum overflows
  return term_count(others, (order + 1) / 2) * term_count(others, order / 2);
}

/// Indices count from 0. Whatever makes one throws `std::invalid_argument` for a bad shape or bad entries.
template <std::floating_point S>
class SymmetricTensor {
 public:
  using Scalar = S;

  /// The zero tensor.
  SymmetricTensor(Index dimension, Index order)
      : packing_(checked_packing(dimension, order)), entries_(Vector<Scalar>::Zero(packing_->size(order))) {}

  /// From all dimension^order entries, which must be finite, and symmetric to rounding relative to the largest.
  static SymmetricTensor from_dense(std::span<const Scalar> entries, Index dimension, Index order) {
    check_size(dimension, order);
    if (const double wanted = std::pow(dimension, order); static_cast<double>(entries.size()) != wanted) {
      throw std::invalid_argument(std::format("a tensor of dimension {} and order {} has {:.0f} entries, not {}",
                                              dimension, order, wanted, entries.size()));
    }
    SymmetricTensor result(dimension, order);
    result.entries_ = detail::pack_dense(*result.packing_, entries);
    return result;
  }

  /// The same from a view of any layout, whose extents must be equal.
  template <typename Element, typename Extents, typename Layout, typename Accessor>
    requires(std::same_as<std::remove_const_t<Element>, Scalar> && Extents::rank() >= min_tensor_order)
  static SymmetricTensor from_dense(std::mdspan<Element, Extents, Layout, Accessor> view) {
    constexpr auto order = static_cast<Index>(Extents::rank());
    const auto dimension = static_cast<Index>(view.extent(0));
    for (std::size_t axis = 1; axis < view.rank(); ++axis) {
      if (view.extent(axis) == view.extent(0)) continue;
      throw std::invalid_argument(
          std::format("a symmetric tensor has equal extents, but axis 0 has {} and axis {} has {}", dimension, axis,
                      view.extent(axis)));
    }
    if constexpr (std::same_as<decltype(view), std::mdspan<Element, Extents>>) {
      return from_dense({view.data_handle(), view.size()}, dimension, order);
    } else {
      check_size(dimension, order);
      std::vector<Scalar> entries(view.size());
      std::array<Index, Extents::rank()> index{};
      for (Scalar& entry : entries) {
        entry = view[index];
        for (auto axis = index.rbegin(); axis != index.rend() && ++*axis == dimension; ++axis) *axis = 0;
      }
      return from_dense(entries, dimension, order);
    }
  }

  [[nodiscard]] Index dimension() const { return packing_->dimension(); }
  [[nodiscard]] Index order() const { return packing_->order(); }

  /// The entry at `order` indices, in any order. Writing to it changes all that symmetry makes equal.
  [[nodiscard]] decltype(auto) operator[](this auto& self, std::span<const Index> indices) {
    return self.entries_.data()[self.position(indices)];
  }
  [[nodiscard]] decltype(auto) operator[](this auto& self, std::integral auto... indices) {
    return self[std::array{static_cast<Index>(indices)...}];
  }

  /// The distinct entries, by their largest index, then by the next largest, and so on: 000, 001, 011, 111, 002, ...
  [[nodiscard]] const Vector<Scalar>& packed() const { return entries_; }
  [[nodiscard]] Eigen::Map<Vector<Scalar>> packed() { return {entries_.data(), entries_.size()}; }
  [[nodiscard]] const detail::Packing& packing() const { return *packing_; }

  /// All dimension^order entries.
  [[nodiscard]] std::vector<Scalar> to_dense() const {
    std::vector<Scalar> dense;
    for (const auto position : detail::dense_positions(*packing_, order())) dense.push_back(entries_(position));
    return dense;
  }

  /// The Frobenius norm.
  [[nodiscard]] Scalar norm() const {
    using Real = Wide<Scalar>;
    const Real largest = std::max(entries_.cwiseAbs().maxCoeff(), std::numeric_limits<Scalar>::min());
    const Vector<Real> squares = (entries_.template cast<Real>() / largest).cwiseAbs2();
    return static_cast<Scalar>(largest * std::sqrt(squares.dot(packing_->multiplicities<Real>(order()))));
  }

  /// The tensor over `divisor`, in a scalar type of your choice.
  template <std::floating_point Other>
  [[nodiscard]] SymmetricTensor<Other> divided_by(Scalar divisor) const {
    using Common = std::common_type_t<Scalar, Other>;
    return {packing_, (entries_.template cast<Common>() / Common{divisor}).template cast<Other>()};
  }

  /// Adds the sum of weights[i] * components.col(i)^(x order).
  void add(const Vector<Scalar>& weights, const Matrix<Scalar>& components) {
    detail::check_terms(weights.size(), components.cols());
    detail::check_point_size(components.rows(), dimension());
    detail::add_powers<Scalar>(*packing_, order(), components.transpose(), weights, entries_.data());
  }

  [[nodiscard]] Vector<Scalar> values(const Matrix<Scalar>& points) const {
    return detail::column_dots(points, vectors(points));
  }

  [[nodiscard]] Matrix<Scalar> vectors(const Matrix<Scalar>& points) const { return contracted(points, 1).transpose(); }

  [[nodiscard]] std::vector<Matrix<Scalar>> matrices(const Matrix<Scalar>& points) const {
    const Matrix<Scalar> packed = contracted(points, 2);
    const auto positions = detail::dense_positions(*packing_, 2);
    std::vector<Matrix<Scalar>> result;
    for (Index point = 0; point < points.cols(); ++point) {
      std::ranges::transform(positions, result.emplace_back(dimension(), dimension()).data(),
                             [&](Index position) { return packed(point, position); });
    }
    return result;
  }

 private:
  template <std::floating_point>
  friend class SymmetricTensor;

  SymmetricTensor(std::shared_ptr<const detail::Packing> packing, Vector<Scalar> entries)
      : packing_(std::move(packing)), entries_(std::move(entries)) {}

  static void check_size(Index dimension, Index order) {
    detail::check_tensor_shape(dimension, order);
    if (const double entries = flattening_entries(dimension, order); entries > max_flattening_entries) {
      throw std::invalid_argument(std::format(
          "a tensor of dimension {} and order {} is too large to store: its flattening has {:.3g} entries, and the "
          "limit is {:.3g}; use a ComponentTensor or a MomentTensor, which are never formed",
          dimension, order, entries, max_flattening_entries));
    }
  }

  static std::shared_ptr<const detail::Packing> checked_packing(Index dimension, Index order) {
    check_size(dimension, order);
    return std::make_shared<const detail::Packing>(dimension, order);
  }

  [[nodiscard]] Index position(std::span<const Index> indices) const {
    const auto outside = [&](Index index) { return index < 0 || index >= dimension(); };
    if (std::ssize(indices) != order() || std::ranges::any_of(indices, outside)) {
      throw std::invalid_argument(std::format("a tensor of dimension {} and order {} has no entry {}", dimension(),
                                              order(), detail::index_text(indices)));
    }
    return packing_->joined(0, 1, indices).front();
  }

  /// Row i is the packed tensor of degree `left` that contracting with point i leaves.
  [[nodiscard]] Matrix<Scalar> contracted(const Matrix<Scalar>& points, Index left) const {
    constexpr Index strip = 256;  // columns of the flattening that are held at once
    detail::check_point_size(points.rows(), dimension());
    const Index low = packing_->row_degree();
    const Index high = packing_->column_degree();
    Matrix<Scalar> result(points.cols(), packing_->size(left));
    const int parts = detail::vectorised_parts(points.cols() * packing_->size(low) * packing_->size(high));
    detail::for_each_part(parts, [&](int part) {
      const Index begin = points.cols() * part / parts;
      const Matrix<Scalar> rows = points.middleCols(begin, (points.cols() * (part + 1) / parts) - begin).transpose();
      if (rows.rows() == 0) return;
      const auto powers = detail::scaled_columns(packing_->powers(rows, high), packing_->multiplicities<Scalar>(high));
      Matrix<Scalar> half = Matrix<Scalar>::Zero(rows.rows(), packing_->size(low));
      for (Index first = 0; first < powers.cols(); first += strip) {
        const Index count = std::min(strip, powers.cols() - first);
        detail::multiply_add<Scalar, detail::Transposed::right>(half, 1, powers.middleCols(first, count),
                                                                detail::flattened(*packing_, entries_, first, count));
      }
      result.middleRows(begin, rows.rows()) = low == left ? std::move(half) : packing_->contract(half, low, rows, left);
    });
    return result;
  }

  std::shared_ptr<const detail::Packing> packing_;
  Vector<Scalar> entries_;
};

/// A tensor that can form its entries. Up to a flattening of `cheap_to_form` entries, that is faster than ascent.
template <typename T>
concept FormableTensor = Tensor<T> && requires(const T& tensor) {
  { tensor.stored() } -> std::same_as<SymmetricTensor<typename T::Scalar>>;
  { T::cheap_to_form } -> std::convertible_to<double>;
};

}  // namespace fewdim
