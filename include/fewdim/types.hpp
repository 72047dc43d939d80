#pragma once

#include <Eigen/Core>

#include <concepts>
#include <limits>
#include <type_traits>

namespace fewdim {

using Index = Eigen::Index;

template <typename Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

template <typename Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

template <typename Scalar>
using RowMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The type in which a fit to `Scalar` data keeps its unknowns. Only the products with the table are bound by memory,
/// so float data give up no speed by solving the small, ill-conditioned systems in double.
template <std::floating_point Scalar>
using Wide = std::common_type_t<Scalar, double>;

namespace detail {
template <std::floating_point Real>
inline constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
}  // namespace detail

/// Any dense Eigen matrix, map, block or expression of real numbers.
template <typename T>
concept DenseMatrix = std::floating_point<typename T::Scalar> && requires(const T& matrix) {
  { matrix.derived().matrix().rows() } -> std::convertible_to<Index>;
};

}  // namespace fewdim
