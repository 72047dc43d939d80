#pragma once

/// The Grassmannian: the r-dimensional subspaces of R^n. A point is given by a *frame*, an n x r matrix with
/// orthonormal columns, and a *tangent* at it is an n x r matrix whose columns are orthogonal to the frame.

#include <fewdim/detail/orthonormal.hpp>
#include <fewdim/detail/thin_svd.hpp>
#include <fewdim/random.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <format>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace fewdim {

namespace detail {

inline void require_tall(Index rows, Index cols) {
  if (cols < 0 || cols > rows) {
    throw std::invalid_argument(std::format("a frame cannot have {} columns in {} dimensions", cols, rows));
  }
}

template <typename First, typename Second>
void require_same_shape(const First& first, const Second& second) {
  if (first.rows() != second.rows() || first.cols() != second.cols()) {
    throw std::invalid_argument(std::format("the shapes differ: {} x {} and {} x {}", first.rows(), first.cols(),
                                            second.rows(), second.cols()));
  }
  require_tall(first.rows(), first.cols());
}

template <typename First, typename Second>
using CommonScalar = std::common_type_t<typename First::Scalar, typename Second::Scalar>;

}  // namespace detail

/// A frame drawn uniformly.
template <std::floating_point Scalar>
Matrix<Scalar> random_frame(Index dimension, Index rank, Random& random) {
  detail::require_tall(dimension, rank);
  return detail::completed(detail::orthonormalised(random.gaussian<Scalar>(dimension, rank)), rank);
}

/// The frame nearest to `matrix`, A (A^T A)^(-1/2). Where the columns are dependent, it is one of the nearest.
template <std::floating_point Scalar>
Matrix<Scalar> polar_factor(Matrix<Scalar> matrix) {
  detail::require_tall(matrix.rows(), matrix.cols());
  const auto svd = detail::thin_svd(std::move(matrix));
  return svd.left * svd.right.transpose();
}

/// (I - V V^T) `matrix`: the tangent at `frame` that is nearest to it.
template <std::floating_point Scalar>
Matrix<Scalar> project_to_tangent(const Matrix<Scalar>& frame, std::type_identity_t<Matrix<Scalar>> matrix) {
  if (frame.rows() != matrix.rows()) {
    throw std::invalid_argument(std::format("the dimensions differ: {} and {}", frame.rows(), matrix.rows()));
  }
  const Matrix<Scalar> within = frame.transpose() * matrix;
  matrix.noalias() -= frame * within;
  return matrix;
}

/// Moves `frame` by `angle` along the geodesic that turns its direction `frame * within` towards `-outward`
/// (Chen and Meka, equation 75, with the sign of its cosine term mended). Both vectors have unit length, and `outward`
/// is orthogonal to the frame. O(nr), with no allocation.
template <std::floating_point Scalar>
void turn_frame(Matrix<Scalar>& frame, const Vector<Scalar>& within, const Vector<Scalar>& outward,
                std::type_identity_t<Scalar> angle) {
  constexpr Index block_rows = 256;  // The shift of this many rows stays on the stack and in cache.
  const Scalar sine = std::sin(angle);
  const Scalar half_sine = std::sin(angle / 2);
  const Scalar cosine_less_one = -2 * half_sine * half_sine;  // Accurate at tiny angles.

  Eigen::Matrix<Scalar, Eigen::Dynamic, 1, Eigen::ColMajor, block_rows> shift;
  for (Index first = 0; first < frame.rows(); first += block_rows) {
    const Index rows = std::min(block_rows, frame.rows() - first);
    shift = -sine * outward.segment(first, rows);
    for (Index j = 0; j < frame.cols(); ++j) shift += cosine_less_one * within(j) * frame.col(j).segment(first, rows);
    for (Index j = 0; j < frame.cols(); ++j) frame.col(j).segment(first, rows) += within(j) * shift;
  }
}

/// The exponential map: where the geodesic from `frame` with velocity `tangent` = U S W^T is after `time`,
/// (V W cos(tS) + U sin(tS)) W^T.
template <std::floating_point Scalar>
Matrix<Scalar> geodesic(const Matrix<Scalar>& frame, const std::type_identity_t<Matrix<Scalar>>& tangent,
                        std::type_identity_t<Scalar> time = 1) {
  detail::require_same_shape(frame, tangent);
  const auto svd = detail::thin_svd(tangent);
  Matrix<Scalar> moved = frame * svd.right;
  for (Index j = 0; j < moved.cols(); ++j) {
    const Scalar angle = time * svd.values(j);
    moved.col(j) = (std::cos(angle) * moved.col(j)) + (std::sin(angle) * svd.left.col(j));
  }
  return moved * svd.right.transpose();
}

/// The tangent at `frame` of a shortest geodesic that reaches the span of `target` at time 1.
template <std::floating_point Scalar>
Matrix<Scalar> logarithm(const Matrix<Scalar>& frame, const std::type_identity_t<Matrix<Scalar>>& target) {
  detail::require_same_shape(frame, target);
  // Between the principal vectors each direction turns in a plane of its own.
  // Nothing is inverted, so right angles work.
  const auto cosines = detail::thin_svd<Scalar>(frame.transpose() * target);
  Matrix<Scalar> outward = project_to_tangent(frame, target * cosines.right);
  for (Index j = 0; j < outward.cols(); ++j) {
    const Scalar sine = outward.col(j).norm();
    if (sine > 0) outward.col(j) *= std::atan2(sine, cosines.values(j)) / sine;
  }
  return outward * cosines.left.transpose();
}

/// The polar retraction, which agrees with the geodesic to second order.
template <std::floating_point Scalar>
Matrix<Scalar> retract(const Matrix<Scalar>& frame, const std::type_identity_t<Matrix<Scalar>>& tangent) {
  detail::require_same_shape(frame, tangent);
  return polar_factor<Scalar>(frame + tangent);
}

/// The principal angles between the spans of two frames, ascending: one for each column of the narrower frame.
/// Each comes from its sine and its cosine together, so it is accurate both near 0 and near pi/2.
template <DenseMatrix First, DenseMatrix Second, typename Scalar = detail::CommonScalar<First, Second>>
Vector<Scalar> principal_angles(const First& first, const Second& second) {
  Matrix<Scalar> wide = first.template cast<Scalar>();
  Matrix<Scalar> narrow = second.template cast<Scalar>();
  if (wide.cols() < narrow.cols()) wide.swap(narrow);
  detail::require_tall(wide.rows(), wide.cols());

  Vector<Scalar> angles = detail::thin_svd(project_to_tangent(wide, narrow)).values.reverse();
  const Vector<Scalar> cosines = detail::thin_svd<Scalar>(wide.transpose() * narrow).values;
  for (Index j = 0; j < angles.size(); ++j) angles(j) = std::atan2(angles(j), cosines(j));
  return angles;
}

/// The root of the sum of sin^2 of the principal angles, |(I - U U^T) V| (Chen and Meka, Definition 3.24).
template <DenseMatrix First, DenseMatrix Second, typename Scalar = detail::CommonScalar<First, Second>>
Scalar chordal_distance(const First& first, const Second& second) {
  detail::require_same_shape(first, second);
  return project_to_tangent<Scalar>(first.template cast<Scalar>(), second.template cast<Scalar>()).norm();
}

/// The least |U - V O| over orthogonal O (Chen and Meka, Definition 3.23 and equation 41).
template <DenseMatrix First, DenseMatrix Second, typename Scalar = detail::CommonScalar<First, Second>>
Scalar procrustes_distance(const First& first, const Second& second) {
  detail::require_same_shape(first, second);
  return 2 * (principal_angles(first, second) / 2).array().sin().matrix().norm();
}

}  // namespace fewdim
