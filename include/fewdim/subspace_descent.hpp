#pragma once

/// SubspaceDescent (Chen and Meka, Algorithm 3): one geodesic step for each fresh sample, with the polynomial fixed.

#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/grassmann.hpp>
#include <fewdim/ridge.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace fewdim {

/// For inputs with mean 0 and covariance I, and an orthonormal frame V. For a sample (x, y), let z = V^T x,
/// g = grad p(z), e = y - p(z), h = x - V z, and q = K^-1 g, where K = E[g g^T]. `observe` and the steps cost O(nr) and
/// allocate nothing.
template <std::floating_point Scalar>
class SubspaceDescent {
 public:
  struct Observation {
    Scalar residual;   ///< e.
    Scalar steepness;  ///< g . q, whose mean is r.
  };

  explicit SubspaceDescent(RidgePolynomial<Scalar> start)
      : ridge_(std::move(start)),
        z_(ridge_.rank()),
        terms_(ridge_.basis.size()),
        values_(ridge_.rank() + 1),
        within_(ridge_.rank()),
        outward_(ridge_.frame.rows()) {
    set_coefficients(ridge_.coefficients);
  }

  [[nodiscard]] const RidgePolynomial<Scalar>& polynomial() const { return ridge_; }
  [[nodiscard]] const Vector<Scalar>& projection() const { return z_; }           ///< Of the last sample observed.
  [[nodiscard]] Scalar inverse_trace() const { return inverse_moment_.trace(); }  ///< Of K.

  /// Also clears the frame of the rounding errors of the steps so far.
  void set_coefficients(const Vector<Scalar>& coefficients) {
    polynomials_ = detail::side_by_side<Scalar>(ridge_.basis.derivatives(coefficients), coefficients);
    set_moment(ridge_.basis.gradient_moment(coefficients));
    ridge_.coefficients = coefficients;
    ridge_.frame = detail::completed(detail::orthonormalised(ridge_.frame), ridge_.rank());
  }

  /// Replaces K, until the coefficients are next set.
  void set_moment(const Matrix<Scalar>& moment) {
    constexpr Scalar weakest = 1e-4;  // a direction on which p barely depends must not swallow the step
    inverse_moment_ = detail::matrix_power<Scalar>(moment, -1, weakest);
  }

  /// Looks at a sample, whose n inputs start at `x`, for the next step to use.
  Observation observe(const Scalar* x, Scalar y) {
    const Index r = ridge_.rank();
    std::copy_n(x, outward_.size(), outward_.data());
    for (Index j = 0; j < r; ++j) z_(j) = ridge_.frame.col(j).dot(outward_);
    for (Index j = 0; j < r; ++j) outward_ -= z_(j) * ridge_.frame.col(j);
    ridge_.basis.evaluate({z_.data(), 1, r, 1}, {terms_.data(), 1, terms_.size(), 1});
    for (Index j = 0; j <= r; ++j) values_(j) = polynomials_.col(j).dot(terms_);
    for (Index j = 0; j < r; ++j) within_(j) = inverse_moment_.col(j).dot(values_.head(r));
    seen_ = {.residual = y - values_(r), .steepness = within_.dot(values_.head(r))};
    return seen_;
  }

  /// The step that needs no tuning: it removes a share g.q / (g.q + `damping`) of the residual, times `weight`. So it
  /// is free of the scale of y, and one steep sample cannot throw the frame off.
  void step(Scalar damping, Scalar weight = 1) {
    constexpr Scalar largest_angle = 0.2;
    const auto [length, distance] = normalise();
    if (!(length * distance > 0)) return;
    const Scalar angle = -weight * seen_.residual * length / (distance * (seen_.steepness + damping));
    turn_frame(ridge_.frame, within_, outward_, std::clamp(angle, -largest_angle, largest_angle));
  }

  /// The paper's step: down the gradient of e^2, at a constant `rate` (equation 75).
  void gradient_step(Scalar rate) {
    within_ = values_.head(ridge_.rank());
    const auto [length, distance] = normalise();
    const Scalar angle = -2 * rate * seen_.residual * length * distance;
    if (std::isnormal(angle)) turn_frame(ridge_.frame, within_, outward_, angle);
  }

 private:
  /// Scales both directions of the turn to unit length, and returns their lengths: zero where there is no way out.
  std::pair<Scalar, Scalar> normalise() {
    const std::pair lengths(within_.norm(), ridge_.rank() < outward_.size() ? outward_.norm() : 0);
    within_ *= 1 / lengths.first;
    outward_ *= 1 / lengths.second;
    return lengths;
  }

  RidgePolynomial<Scalar> ridge_;
  Matrix<Scalar> polynomials_;  ///< The coefficients of each derivative of p, and then of p.
  Matrix<Scalar> inverse_moment_;
  Vector<Scalar> z_;
  Vector<Scalar> terms_;
  Vector<Scalar> values_;  ///< g, and then p.
  Vector<Scalar> within_;
  Vector<Scalar> outward_;
  Observation seen_{};
};

}  // namespace fewdim
