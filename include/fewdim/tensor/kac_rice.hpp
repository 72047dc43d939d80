#pragma once

/// The random model of Ge and Ma: T is the sum of a_i^(x 4) for m vectors a_i drawn from N(0, I) in n dimensions.

#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/random.hpp>
#include <fewdim/tensor/component_tensor.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/types.hpp>

#include <Eigen/Cholesky>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <format>
#include <limits>
#include <numbers>
#include <stdexcept>

namespace fewdim {

/// 3 (1 + zeta) m: just above the mean of f. For large n there are exactly 2m local maxima above it (Theorem 1.1).
constexpr double ge_ma_level(Index components, double zeta) { return 3 * (1 + zeta) * static_cast<double>(components); }

/// The same for an order-4 tensor with any weights and lengths: 1 + zeta times the mean of f over the sphere.
template <std::floating_point Scalar>
double ge_ma_level(const ComponentTensor<Scalar>& tensor, double zeta) {
  if (tensor.order() != 4) throw std::invalid_argument(std::format("the level is for order 4, not {}", tensor.order()));
  const Vector<Scalar> squares = detail::column_dots(tensor.components(), tensor.components());
  const auto n = static_cast<double>(tensor.dimension());
  return ge_ma_level(1, zeta) * static_cast<double>(tensor.weights().dot(squares.cwiseAbs2())) / (n * (n + 2));
}

struct KacRiceOptions {
  Index samples = 10000;
  std::uint64_t seed = default_seed;
};

struct KacRiceCount {
  double mean = 0;
  double standard_error = 0;
};

namespace detail {

/// One draw of log(Vol(S^(n-1)) det(M) p_g(0)) given the alpha_i = a_i . x and g = 0 (Lemmas 2.3 and 2.4), or minus
/// infinity where M is not positive definite. Given alpha, g = sum of alpha_i^3 b_i is Gaussian, so the condition
/// projects the b_i.
template <std::floating_point Real>
Real log_maxima_density(const Vector<Real>& alpha, Index dimension, Random& random) {
  const Index tangent = dimension - 1;
  const Vector<Real> cubes = alpha.array().cube();
  Matrix<Real> b = random.gaussian<Real>(tangent, alpha.size());
  multiply_add<Real, Transposed::right>(b, -1 / cubes.squaredNorm(), product<Real>(b, cubes), cubes);
  b = scaled_columns(b, alpha);
  Matrix<Real> m = Matrix<Real>::Identity(tangent, tangent) * alpha.dot(cubes);
  multiply_add<Real, Transposed::right>(m, -3, b, b);

  const Eigen::LLT<Eigen::Ref<Matrix<Real>>> factor(m);
  if (factor.info() != Eigen::Success) return -std::numeric_limits<Real>::infinity();
  constexpr Real pi = std::numbers::pi_v<Real>;
  Real log_volume = std::log(dimension % 2 == 0 ? 2 * pi : 2);  // of the circle or of two points, and then upwards
  for (Index lower = dimension - 2; lower > 0; lower -= 2) log_volume += std::log(2 * pi / static_cast<Real>(lower));
  return log_volume + (2 * m.diagonal().array().log().sum()) -
         (static_cast<Real>(tangent) / 2 * std::log(2 * pi * cubes.squaredNorm()));
}

}  // namespace detail

/// The expected number of local maxima with f above `level`, x and -x both counted, by Monte Carlo on the Kac-Rice
/// formula (equation 2.4).
///
/// Most maxima lie near a component, where one alpha_i is about sqrt(n), which plain sampling would never draw. So each
/// draw shifts one alpha_i by up to sqrt(n), and is weighted by its likelihood ratio.
template <std::floating_point Real = double>
KacRiceCount kac_rice_count(Index dimension, Index components, double level, const KacRiceOptions& options = {}) {
  if (dimension < 2 || components < 2 || options.samples < 2) {
    throw std::invalid_argument(
        std::format("the count needs 2 or more of each, but has {} dimensions, {} components and {} samples", dimension,
                    components, options.samples));
  }
  constexpr Index shifts = 4;  // none, and a third, two thirds and all of sqrt(n)
  const Real unit_shift = std::sqrt(static_cast<Real>(dimension)) / (shifts - 1);
  Random random(options.seed);
  Vector<Real> draws = Vector<Real>::Zero(options.samples);
  for (Index sample = 0; sample < options.samples; ++sample) {
    Vector<Real> alpha = random.gaussian<Real>(components, 1);
    alpha(0) += unit_shift * static_cast<Real>(random.below(shifts));
    if (alpha.array().square().square().sum() < level) continue;

    // The integrand does not see the order or the signs of the alpha_i, so the proposal is averaged over both.
    Real ratio = 0;
    for (Index j = 0; j < shifts; ++j) {
      const Real shift = unit_shift * static_cast<Real>(j);
      for (const Real side : {-shift, shift})
        ratio += (side * (alpha.array() - (side / 2))).exp().mean() / (2 * shifts);
    }
    draws(sample) = std::exp(detail::log_maxima_density(alpha, dimension, random)) / ratio;
  }
  const Real mean = draws.mean();
  const auto count = static_cast<Real>(options.samples);
  return {
      .mean = static_cast<double>(mean),
      .standard_error = static_cast<double>(std::sqrt((draws.array() - mean).square().sum() / (count * (count - 1))))};
}

}  // namespace fewdim
