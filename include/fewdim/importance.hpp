#pragma once

/// How much each input matters to a fitted polynomial f, when the inputs vary independently of each other.

#include <fewdim/detail/products.hpp>
#include <fewdim/detail/taylor.hpp>
#include <fewdim/grassmann.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/model.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <ranges>
#include <vector>

namespace fewdim {

enum class InputLaw : std::uint8_t {
  gaussian,  ///< Each input is Gaussian, with its mean and deviation in the table. The results are exact.
  uniform,   ///< Each is uniform over its range in the table. The results are quasi-Monte Carlo estimates.
};

/// Each vector has an entry for each input, as a share of `variance`. For a linear f the three agree and add up to 1.
template <std::floating_point Real>
struct Importance {
  Real variance = 0;         ///< Var f. Where it is zero, so is everything else.
  Vector<Real> activity;     ///< The activity score of Constantine and Diaz, E[(df/dx_i)^2] Var x_i.
  Vector<Real> first_order;  ///< Sobol's Var E[f | x_i]: what the input explains alone.
  Vector<Real> total;        ///< Sobol's E Var[f | all but x_i]: the same, with all of its interactions.

  explicit Importance(Index inputs) : activity(Vector<Real>::Zero(inputs)), first_order(activity), total(activity) {}
};

namespace detail {

/// In orthonormal directions, let D differentiate along input i's row of the frame. Then the parts of the variance are
/// sums over k >= 1: the first-order one of (E D^k f)^2 / k!, and the total one of (-1)^(k+1) E (D^k f)^2 / k!.
template <std::floating_point Real>
Importance<Real> gaussian_variances(const ModelParts<Real>& model, const Matrix<Real>& frame) {
  const Index rank = frame.cols();
  const HermiteBasis<Real> basis(rank, model.basis.degree());
  const Taylor taylor(basis);
  const auto mean_square = [&](const Vector<Real>& t) {
    return t.cwiseAbs2().cwiseQuotient(taylor.factorials().head(t.size())).sum();
  };

  // Where the table's inputs were correlated, independent ones give z a covariance other than I.
  const Matrix<Real> axes = polar_factor(frame);
  const Matrix<Real> excess = inner<Real>(frame, frame) - Matrix<Real>::Identity(rank, rank);
  const Vector<Real> fitted = taylor.from_hermite(basis.transfer(model.basis, model.coefficients));
  Vector<Real> expansion = taylor.substituted(taylor.blurred(fitted, excess), inner<Real>(frame, axes));
  expansion(0) = 0;

  Importance<Real> result(frame.rows());
  result.variance = mean_square(expansion);
  for (Index i = 0; i < frame.rows(); ++i) {
    const Vector<Real> direction = axes.row(i).transpose();
    Vector<Real> derivative = expansion;
    Real weight = -1;
    for (Index k = 1; k <= basis.degree(); ++k) {
      derivative = taylor.derivative(derivative, direction);
      weight /= static_cast<Real>(-k);
      if (k == 1) result.activity(i) = mean_square(derivative);
      result.first_order(i) += std::abs(weight) * derivative(0) * derivative(0);
      result.total(i) += weight * mean_square(derivative);
    }
  }
  return result;
}

/// Points that fill the cube [-1, 1]^n evenly: multiples of the roots of the primes, modulo one (Richtmyer), folded
/// like a tent, which makes a smooth integrand periodic and so squares the error.
template <std::floating_point Real>
class EvenPoints {
 public:
  explicit EvenPoints(Index dimension) {
    for (int candidate = 2; std::ssize(primes_) < dimension; ++candidate) {
      auto divisors = primes_ | std::views::take_while([&](int prime) { return prime * prime <= candidate; });
      if (std::ranges::none_of(divisors, [&](int prime) { return candidate % prime == 0; }))
        primes_.push_back(candidate);
    }
  }

  /// One coordinate of `count` points from the `first`.
  [[nodiscard]] Vector<Real> coordinate(Index axis, Index first, Index count) const {
    const Real step = std::sqrt(static_cast<Real>(primes_[static_cast<std::size_t>(axis)]));
    Vector<Real> values(count);
    for (Index k = 0; k < count; ++k) {
      const Real turns = step * static_cast<Real>(first + k + 1);
      values(k) = 4 * std::abs(turns - std::rint(turns)) - 1;
    }
    return values;
  }

 private:
  std::vector<int> primes_;
};

/// The orthonormal Legendre polynomials of degrees 1 to `degree` (columns) at `x`.
template <std::floating_point Real>
Matrix<Real> legendre_values(const Vector<Real>& x, Index degree) {
  const auto link = [](Index k) { return static_cast<Real>(k) / std::sqrt(static_cast<Real>(4 * k * k - 1)); };
  Matrix<Real> values = Matrix<Real>::Ones(x.size(), degree + 1);
  for (Index k = 1; k <= degree; ++k) {
    values.col(k) = x.cwiseProduct(values.col(k - 1)) / link(k);
    if (k > 1) values.col(k) -= link(k - 1) / link(k) * values.col(k - 2);
  }
  return values.rightCols(degree);
}

/// Redraws one input at a time. Half the mean square of the change in f is the total part of the variance (Jansen),
/// and the change's Legendre coefficients in that input give the first-order part. A weak input changes f little, so
/// its estimates are as good, relatively, as a strong one's.
template <std::floating_point Real>
Importance<Real> uniform_variances(const ModelParts<Real>& model, Matrix<Real> frame) {
  constexpr Index block = 256;
  constexpr Index budget = 1 << 28;  // Terms to evaluate in all: some tenths of a second.
  const Index inputs = frame.rows();
  const Index degree = model.basis.degree();
  const Index points =
      block * std::clamp<Index>(budget / (block * (inputs + 1) * (model.basis.size() + 8 * degree)), 8, 128);
  const auto share = 1 / static_cast<Real>(points);

  // From here on z = centre + frame^T u, for u in the cube.
  Vector<Real> centre = Vector<Real>::Zero(frame.cols());
  for (Index i = 0; i < inputs; ++i) {
    const auto& [mean, deviation, lower, upper] = model.inputs;
    if (deviation(i) <= 0) continue;
    centre += frame.row(i).transpose() * ((std::midpoint(lower(i), upper(i)) - mean(i)) / deviation(i));
    frame.row(i) *= (upper(i) - lower(i)) / (2 * deviation(i));
  }
  Vector<Real> coefficients = model.coefficients;
  coefficients(0) = 0;  // An offset of y would only cost digits.
  const Matrix<Real> partials = model.basis.derivatives(coefficients);
  Matrix<Real> terms(block, model.basis.size());
  const auto evaluate = [&](const Matrix<Real>& z) -> Vector<Real> {
    model.basis.evaluate(z, terms);
    return product<Real>(terms, coefficients);
  };

  Importance<Real> result(inputs);
  const EvenPoints<Real> cube(inputs + 1);
  Vector<Real> values(points);
  Matrix<Real> gradient_moment = Matrix<Real>::Zero(frame.cols(), frame.cols());
  Matrix<Real> main_effects = Matrix<Real>::Zero(degree, inputs);
  Matrix<Real> u(block, inputs);
  for (Index first = 0; first < points; first += block) {
    for (Index i = 0; i < inputs; ++i) u.col(i) = cube.coordinate(i + 1, first, block);
    const Matrix<Real> z = product<Real>(u, frame).rowwise() + centre.transpose();
    values.segment(first, block) = evaluate(z);
    const Matrix<Real> gradients = product<Real>(terms, partials);
    gradient_moment += share * inner<Real>(gradients, gradients);

    const Vector<Real> redrawn = cube.coordinate(0, first, block);
    const Matrix<Real> at_redrawn = legendre_values(redrawn, degree);
    for (Index i = 0; i < inputs; ++i) {
      const Vector<Real> change =
          evaluate(z + (redrawn - u.col(i)).lazyProduct(frame.row(i))) - values.segment(first, block);
      const Matrix<Real> contrast = at_redrawn - legendre_values<Real>(u.col(i), degree);
      result.total(i) += share / 2 * change.squaredNorm();
      main_effects.col(i) += share / 2 * inner<Real>(contrast, change);
    }
  }
  result.variance = (values.array() - values.mean()).square().mean();
  result.first_order = main_effects.colwise().squaredNorm().transpose();
  result.activity = product<Real>(frame, gradient_moment).cwiseProduct(frame).rowwise().sum() / 3;  // Var u = 1/3.
  return result;
}

}  // namespace detail

/// The same model and law always give the same result.
template <std::floating_point Scalar, typename Real = Wide<Scalar>>
Importance<Real> input_importance(const LowRankPolynomial<Scalar>& model, InputLaw law = InputLaw::gaussian) {
  const auto& parts = model.parts();
  if (parts.basis.degree() == 0) return Importance<Real>(model.dimension());
  Matrix<Real> frame = parts.frame;
  for (Index i = 0; i < frame.rows(); ++i) {
    if (parts.inputs.deviation(i) <= 0) frame.row(i).setZero();
  }

  auto result =
      law == InputLaw::gaussian ? detail::gaussian_variances(parts, frame) : detail::uniform_variances(parts, frame);
  const Real scale = result.variance > 0 ? 1 / result.variance : 0;
  result.activity *= scale;
  result.total = (scale * result.total).cwiseMin(1);
  result.first_order =
      (scale * result.first_order).cwiseMin(result.total);  // As it must be, but for errors of sampling.
  return result;
}

}  // namespace fewdim
