#pragma once

/// What the algorithms ask of a symmetric tensor T of order k in n dimensions: its contractions with points.

#include <fewdim/random.hpp>
#include <fewdim/types.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <format>
#include <stdexcept>
#include <vector>

namespace fewdim {

/// Each contraction takes a batch of points x, one in each column, and answers for each of them.
template <typename T>
concept Tensor =
    std::floating_point<typename T::Scalar> && requires(const T& tensor, const Matrix<typename T::Scalar>& points) {
      { tensor.dimension() } -> std::convertible_to<Index>;
      { tensor.order() } -> std::convertible_to<Index>;
      { tensor.values(points) } -> std::same_as<Vector<typename T::Scalar>>;                 // T(x, ..., x)
      { tensor.vectors(points) } -> std::same_as<Matrix<typename T::Scalar>>;                // T(x, ..., x, .)
      { tensor.matrices(points) } -> std::same_as<std::vector<Matrix<typename T::Scalar>>>;  // T(x, ..., x, ., .)
    };

inline constexpr Index min_tensor_order = 3;
inline constexpr Index max_tensor_order = 24;

namespace detail {

inline void check_tensor_shape(Index dimension, Index order) {
  if (dimension < 1)
    throw std::invalid_argument(std::format("a tensor needs a dimension of 1 or more, not {}", dimension));
  if (order < min_tensor_order || order > max_tensor_order) {
    throw std::invalid_argument(
        std::format("a tensor's order must be from {} to {}, not {}", min_tensor_order, max_tensor_order, order));
  }
}

inline void check_point_size(Index coordinates, Index dimension) {
  if (coordinates != dimension) {
    throw std::invalid_argument(
        std::format("the points have {} coordinates, but the tensor has dimension {}", coordinates, dimension));
  }
}

inline void check_terms(Index weights, Index components) {
  if (weights != components) {
    throw std::invalid_argument(std::format("there are {} weights for {} components", weights, components));
  }
}

/// Estimates the Frobenius norm of a tensor from its contractions to vectors, to within about a fifth.
///
/// For independent x_i with entries of +1 or -1, the mean of |T(x_1, ..., x_{k-1}, .)|^2 is the squared norm. The
/// polarisation identity gives that contraction from those at the 2^(k-2) points x_1 +- x_2 +- ... +- x_{k-1}.
template <std::floating_point Real>
Real probed_norm(Index dimension, Index order, const std::invocable<const Matrix<Real>&> auto& vectors) {
  constexpr Index probes = 128;
  Random random;
  Matrix<Real> signs(dimension, probes * (order - 1));
  for (Index i = 0; i < signs.size(); ++i) signs(i) = random.below(2) == 0 ? 1 : -1;

  const std::uint64_t patterns = std::uint64_t{1} << static_cast<unsigned>(order - 2);
  const Real share = 1 / (static_cast<Real>(patterns) * std::tgamma(static_cast<Real>(order)));
  Matrix<Real> sum = Matrix<Real>::Zero(dimension, probes);
  for (std::uint64_t pattern = 0; pattern < patterns; ++pattern) {
    Matrix<Real> points = signs.leftCols(probes);
    Real parity = 1;
    for (Index slot = 1; slot < order - 1; ++slot) {
      const Real sign = ((pattern >> static_cast<unsigned>(slot - 1)) & 1U) == 0 ? 1 : -1;
      points += sign * signs.middleCols(slot * probes, probes);
      parity *= sign;
    }
    sum += parity * share * vectors(points);
  }
  const Real largest = sum.cwiseAbs().maxCoeff();  // so that no square overflows
  return largest > 0 ? largest * (sum / largest).norm() / std::sqrt(Real{probes}) : largest;
}

}  // namespace detail

/// The Frobenius norm where the tensor knows it, and otherwise an estimate from random contractions.
template <Tensor T, typename Scalar = T::Scalar>
Scalar tensor_norm(const T& tensor) {
  if constexpr (requires { tensor.norm(); }) {
    return tensor.norm();
  } else {
    return detail::probed_norm<Scalar>(tensor.dimension(), tensor.order(),
                                       [&](const Matrix<Scalar>& points) { return tensor.vectors(points); });
  }
}

}  // namespace fewdim
