#pragma once

/// The empirical moment or cumulant of a table, as a symmetric tensor that need never be formed.

#include <fewdim/detail/parallel.hpp>
#include <fewdim/detail/row_sum.hpp>
#include <fewdim/table.hpp>
#include <fewdim/tensor/concept.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/cumulant.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/detail/packing.hpp>
#include <fewdim/tensor/symmetric_tensor.hpp>
#include <fewdim/types.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <format>
#include <functional>
#include <stdexcept>
#include <utility>
#include <vector>

namespace fewdim {

enum class Statistic : std::uint8_t {
  moment,    ///< The mean of z^(x order) over the rows z.
  cumulant,  ///< That of the rows' distribution. It adds over independent sources, and is zero for Gaussian noise.
};

/// Views a table with one sample in each row, which must outlive it. Each contraction reads the table once for a
/// moment, and once for each moment that a cumulant is made of.
template <std::floating_point S>
class MomentTensor {
 public:
  using Scalar = S;
  static constexpr double cheap_to_form = 0x1p25;  ///< 107 dimensions at order 4. Ascent reads the table at each step.

  /// Throws `std::invalid_argument` for a table that is empty, or holds NaN or infinity.
  template <DenseMatrix Rows>
  MomentTensor(const Rows& x, Index order, Statistic statistic = Statistic::moment)
      : table_(x, 1), order_(order), statistic_(statistic) {
    detail::check_tensor_shape(x.cols(), order);
    if (x.rows() == 0) throw std::invalid_argument("the table has no rows");
    auto units = table_.units();
    units.mean = checked_mean();
    if (statistic == Statistic::cumulant) table_ = table_.standardised(std::move(units));
  }

  /// A temporary matrix would be gone before the first contraction.
  template <DenseMatrix Rows>
    requires std::derived_from<Rows, Eigen::PlainObjectBase<Rows>>
  MomentTensor(const Rows&&, Index, Statistic = Statistic::moment) = delete;

  [[nodiscard]] Index dimension() const { return table_.cols(); }
  [[nodiscard]] Index order() const { return order_; }

  [[nodiscard]] Vector<Scalar> values(const Matrix<Scalar>& points) const {
    return detail::column_dots(points, vectors(points));
  }

  [[nodiscard]] Matrix<Scalar> vectors(const Matrix<Scalar>& points) const {
    return contracted(points, false).vectors.template cast<Scalar>();
  }

  [[nodiscard]] std::vector<Matrix<Scalar>> matrices(const Matrix<Scalar>& points) const {
    std::vector<Matrix<Scalar>> result;
    for (const auto& matrix : contracted(points, true).matrices) result.emplace_back(matrix.template cast<Scalar>());
    return result;
  }

  /// The same tensor with its entries formed.
  [[nodiscard]] SymmetricTensor<Scalar> stored() const {
    SymmetricTensor<Scalar> result(dimension(), order_);
    const detail::Packing& packing = result.packing();
    const auto moment = [&](Index degree) {
      const Index size = packing.size(degree);
      const auto add = [&](const Matrix<Real>& rows, Vector<Real>& sums) {
        detail::add_powers<Real>(packing, degree, rows, Vector<Real>::Ones(rows.rows()), sums.data());
      };
      return detail::PackedForm<Real>{.packing = &packing, .degree = degree, .entries = mean(size, size, add)};
    };
    result.packed() = from_moments(moment).entries.template cast<Scalar>();
    return result;
  }

 private:
  using Real = Wide<Scalar>;

  /// The mean over all rows of what `add` sums over a block of them: `size` numbers, at `work` products for a row.
  Vector<Real> mean(Index size, Index work, const std::function<void(const Matrix<Real>&, Vector<Real>&)>& add) const {
    // The threads are those of the call in hand, not those of the table.
    const detail::RowSum<Real> sum(table_.rows(), detail::thread_count(0), {});
    const auto visit = [&, rows = Matrix<Real>()](detail::RowRange range, Vector<Real>& sums) mutable {
      const detail::EigenThreads serial(1);
      rows.resize(range.count, dimension());
      table_.copy(range, rows);
      add(rows, sums);
    };
    return sum({.sums = size, .work = work}, visit) / static_cast<Real>(table_.rows());
  }

  [[nodiscard]] Vector<Real> checked_mean() const {
    const Vector<Real> result = table_.moments(table_.units().mean).col(0) / static_cast<Real>(table_.rows());
    for (Index column = 0; column < dimension(); ++column) {
      if (std::isfinite(result(column))) continue;
      Matrix<Real> row(1, dimension());
      for (Index i = 0; i < table_.rows(); ++i) {
        table_.copy({.first = i, .count = 1}, row);
        if (std::isfinite(row(column))) continue;
        throw std::invalid_argument(std::format("the table holds NaN or infinity in row {}, column {}", i, column));
      }
    }
    return result;
  }

  [[nodiscard]] auto from_moments(const auto& moment) const {
    return statistic_ == Statistic::moment ? moment(order_) : detail::cumulant(order_, moment);
  }

  [[nodiscard]] detail::ContractedForm<Real> contracted(const Matrix<Scalar>& given, bool with_matrices) const {
    detail::check_point_size(given.rows(), dimension());
    const Matrix<Real>& points = given.template cast<Real>();
    const Index n = dimension();
    const Index count = points.cols();
    const Index columns = with_matrices ? count * (1 + n) : count;  // the vectors, and then the matrices
    return from_moments([&](Index degree) {
      const auto add = [&](const Matrix<Real>& rows, Vector<Real>& sums) {
        const detail::Panel<Real> out(sums.data(), n, columns, n);
        const Matrix<Real> along = detail::multiply<Real>(rows, points);
        detail::multiply_add<Real, detail::Transposed::left>(out.columns(0, count), 1, rows,
                                                             detail::entrywise_power(along, degree - 1));
        if (!with_matrices) return;
        const Matrix<Real> loads = detail::entrywise_power(along, degree - 2);
        for (Index j = 0; j < count; ++j) {
          const Matrix<Real> loaded = loads.col(j).asDiagonal() * rows;
          detail::multiply_add<Real, detail::Transposed::left>(out.columns(count + (j * n), n), 1, rows, loaded);
        }
      };
      const Matrix<Real> means = mean(n * columns, n * (count + columns), add).reshaped(n, columns);
      detail::ContractedForm<Real> form{
          .points = &points, .degree = degree, .vectors = means.leftCols(count), .matrices = {}};
      for (Index first = count; first < columns; first += n) form.matrices.emplace_back(means.middleCols(first, n));
      return form;
    });
  }

  Table<Real> table_;
  Index order_;
  Statistic statistic_;
};

template <DenseMatrix Rows>
MomentTensor(const Rows&, Index, Statistic = Statistic::moment) -> MomentTensor<typename Rows::Scalar>;

}  // namespace fewdim
