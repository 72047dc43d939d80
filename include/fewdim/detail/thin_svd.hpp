#pragma once

/// The singular value decomposition of a tall, thin matrix. Eigen's own adds ten seconds to every user's build, and for
/// a few columns it is no faster.

#include <fewdim/detail/orthonormal.hpp>
#include <fewdim/types.hpp>

#include <Eigen/Jacobi>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <utility>

namespace fewdim::detail {

/// matrix = left * diag(values) * right^T, with orthonormal columns in both factors and the values descending.
template <std::floating_point Scalar>
struct ThinSvd {
  Matrix<Scalar> left;
  Vector<Scalar> values;
  Matrix<Scalar> right;
};

/// Rotates each pair of columns of `left` to be orthogonal, and `right` alike. Returns whether any pair needed it.
template <std::floating_point Scalar>
bool jacobi_sweep(Matrix<Scalar>& left, Matrix<Scalar>& right) {
  constexpr Scalar epsilon = std::numeric_limits<Scalar>::epsilon();
  constexpr Scalar vanishing = std::numeric_limits<Scalar>::min() / (epsilon * epsilon);  // A rotation would underflow.
  const Scalar rounding = epsilon * std::sqrt(static_cast<Scalar>(left.rows()));
  bool rotated = false;
  for (Index q = 1; q < left.cols(); ++q) {
    for (Index p = 0; p < q; ++p) {
      const Scalar pp = left.col(p).squaredNorm();
      const Scalar qq = left.col(q).squaredNorm();
      const Scalar pq = left.col(p).dot(left.col(q));
      if (std::min(pp, qq) < vanishing || std::abs(pq) <= rounding * std::sqrt(pp * qq)) continue;
      Eigen::JacobiRotation<Scalar> rotation;
      rotation.makeJacobi(pp, pq, qq);
      left.applyOnTheRight(p, q, rotation);
      right.applyOnTheRight(p, q, rotation);
      rotated = true;
    }
  }
  return rotated;
}

/// One-sided Jacobi, for no more columns than rows. It treats each row by itself, so rows may differ wildly in scale.
template <std::floating_point Scalar>
ThinSvd<Scalar> thin_svd(Matrix<Scalar> left) {
  constexpr int most_sweeps = 40;  // It converges quadratically, in under ten unless the input holds NaN.
  const Index count = left.cols();
  const Scalar scale = left.size() > 0 ? left.cwiseAbs().maxCoeff() : 0;
  if (scale > 0) left /= scale;

  Matrix<Scalar> right = Matrix<Scalar>::Identity(count, count);
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    if (!jacobi_sweep(left, right)) break;
  }

  Vector<Scalar> values(count);
  for (Index j = 0; j < count; ++j) values(j) = scale * left.col(j).norm();
  for (Index j = 0; j < count; ++j) {
    const Index largest = std::max_element(values.data() + j, values.data() + count) - values.data();
    std::swap(values(j), values(largest));
    left.col(j).swap(left.col(largest));
    right.col(j).swap(right.col(largest));
  }
  left = completed(orthonormalised(std::move(left)), count);  // The columns of zero values come last.
  return {.left = std::move(left), .values = std::move(values), .right = std::move(right)};
}

}  // namespace fewdim::detail
