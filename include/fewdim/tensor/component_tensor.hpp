#pragma once

/// A symmetric tensor that is known as a sum of components, and is never formed.

#include <fewdim/tensor/concept.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/symmetric_tensor.hpp>
#include <fewdim/types.hpp>

#include <cmath>
#include <concepts>
#include <format>
#include <stdexcept>
#include <utility>
#include <vector>

namespace fewdim {

/// The sum of weights[i] * components.col(i)^(x order). The m columns may have any length. A contraction to a vector
/// takes O(nm).
template <std::floating_point S>
class ComponentTensor {
 public:
  using Scalar = S;
  static constexpr double cheap_to_form = 0x1p20;  ///< 44 dimensions at order 4.

  /// Throws `std::invalid_argument` where the sizes differ or a number is not finite.
  ComponentTensor(Vector<Scalar> weights, Matrix<Scalar> components, Index order)
      : weights_(std::move(weights)), components_(std::move(components)), order_(order) {
    detail::check_tensor_shape(dimension(), order);
    detail::check_terms(weights_.size(), components_.cols());
    for (Index i = 0; i < rank(); ++i) {
      if (std::isfinite(weights_(i)) && components_.col(i).allFinite()) continue;
      throw std::invalid_argument(std::format("component {} or its weight is not finite: it holds NaN or infinity", i));
    }
  }

  [[nodiscard]] Index dimension() const { return components_.rows(); }
  [[nodiscard]] Index order() const { return order_; }
  [[nodiscard]] Index rank() const { return components_.cols(); }
  [[nodiscard]] const Vector<Scalar>& weights() const { return weights_; }
  [[nodiscard]] const Matrix<Scalar>& components() const { return components_; }

  [[nodiscard]] Vector<Scalar> values(const Matrix<Scalar>& points) const {
    return detail::column_dots(points, vectors(points));
  }

  [[nodiscard]] Matrix<Scalar> vectors(const Matrix<Scalar>& points) const {
    return detail::multiply<Scalar>(components_, loads(points, order_ - 1));
  }

  [[nodiscard]] std::vector<Matrix<Scalar>> matrices(const Matrix<Scalar>& points) const {
    const Matrix<Scalar> all = loads(points, order_ - 2);
    std::vector<Matrix<Scalar>> result;
    for (Index point = 0; point < points.cols(); ++point) {
      const auto loaded = detail::scaled_columns<Scalar>(components_, all.col(point));
      result.push_back(detail::multiply<Scalar, detail::Transposed::right>(loaded, components_));
    }
    return result;
  }

  /// The same tensor with its entries formed.
  [[nodiscard]] SymmetricTensor<Scalar> stored() const {
    SymmetricTensor<Scalar> result(dimension(), order_);
    result.add(weights_, components_);
    return result;
  }

 private:
  /// w_i (a_i . x)^power, with a row for each component and a column for each point.
  [[nodiscard]] Matrix<Scalar> loads(const Matrix<Scalar>& points, Index power) const {
    detail::check_point_size(points.rows(), dimension());
    auto result =
        detail::entrywise_power(detail::multiply<Scalar, detail::Transposed::left>(components_, points), power);
    for (Index point = 0; point < points.cols(); ++point) result.col(point).array() *= weights_.array();
    return result;
  }

  Vector<Scalar> weights_;
  Matrix<Scalar> components_;
  Index order_;
};

}  // namespace fewdim
