#pragma once

/// The priors whose strength is learned from the data. They fade as the noise does.

#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// The coefficient of the term with exponents a is normal, with a log variance of t + sum_j (u_j a_j + v_j log(1 +
/// a_j)): each direction learns how fast its own coefficients decay. Each input's weights are normal too, with a
/// variance of their own: its relevance.
template <std::floating_point Real>
class Prior {
 public:
  explicit Prior(Index inputs) : relevance_(Vector<Real>::Constant(inputs, 1 / Real(inputs))) {}

  [[nodiscard]] Index rank() const { return decay_.size() / 2; }
  [[nodiscard]] Real noise() const { return noise_; }  ///< Its variance.
  void set_noise(Real variance) { noise_ = std::max(variance, least_noise); }

  /// Directions that stay keep their decay, and new ones start from the default.
  void set_rank(Index rank) {
    const Index kept = std::min(decay_.size(), 1 + (2 * rank));
    decay_.conservativeResize(1 + (2 * rank));
    for (Index k = kept; k < decay_.size(); ++k) decay_(k) = expected(k);
    // One more direction explains no more than the noise that the others left, so its terms start that small.
    if (kept > 1 && decay_.size() == kept + 2) decay_(kept + 1) = std::min<Real>(0, std::log(noise_));
  }

  [[nodiscard]] Penalty<Real> penalty(const HermiteBasis<Real>& basis) const {
    Penalty<Real> result{.terms = noise_ * precisions(features(basis)), .inputs = noise_ * relevance_.cwiseInverse()};
    result.terms(0) = noise_ / constant_variance;
    return result;
  }

  /// MacKay's updates: each variance moves to the square of what it governs, over how well the data fix that.
  void learn(const Estimate<Real>& estimate, const Determination<Real>& determination) {
    constexpr int newton_steps = 3;
    Matrix<Real> f = features(estimate.basis);
    f(0, 0) = 0;  // the constant term has a prior of its own
    for (int step = 0; step < newton_steps; ++step) {
      const Vector<Real> squares = estimate.coefficients.cwiseAbs2().cwiseProduct(precisions(f));
      const Matrix<Real> weighted = scaled_rows<Real>(f, Vector<Real>(squares.cwiseMax(determination.terms)).data());
      Matrix<Real> curvature = inner<Real>(weighted, f);
      Vector<Real> slope = inner<Real>(f, Vector<Real>(squares - determination.terms));
      for (Index k = 0; k < decay_.size(); ++k) {
        curvature(k, k) += pull(k);
        slope(k) -= pull(k) * (decay_(k) - expected(k));
      }
      const Vector<Real> change = Cholesky<Real>(curvature).solve(slope);
      decay_ += change / std::max<Real>(1, change.cwiseAbs().maxCoeff());
    }

    // As if each input had shown two more weights, a tenth as relevant as the average: none is switched off for good.
    constexpr Real pseudo_weights = 2;
    constexpr Real pseudo_share = 0.1;
    const Vector<Real> squares = row_squares<Real>(estimate.frame);
    const Real floor = pseudo_weights * pseudo_share / Real(squares.size());
    relevance_.array() = (squares.array() + floor) / (determination.inputs.array() + pseudo_weights);
  }

  /// `term` may have fewer directions than the prior.
  [[nodiscard]] Real log_variance(std::span<const int> term) const {
    Real sum = decay_(0);
    for (const auto [j, power] : std::views::enumerate(term)) {
      sum += (decay_(1 + (2 * j)) * Real(power)) + (decay_(2 + (2 * j)) * std::log1p(Real(power)));
    }
    return std::clamp<Real>(sum, -80, 20);
  }

 private:
  static constexpr Real least_noise = 1e-24;      ///< Keeps the normal matrix definite on exact data.
  static constexpr Real constant_variance = 100;  ///< Flat, for a standardised response.

  static constexpr Real usual_decay = 1;     ///< Variances start at, and lean to, a factor of e for each degree.
  static constexpr Real decay_pull = 0.1;    ///< The precision of that belief: a few terms overrule it.
  static constexpr Real scale_pull = 0.001;  ///< Of the variance that all terms share, nothing is known.

  static Real expected(Index k) { return k % 2 == 1 ? -usual_decay : 0; }
  static Real pull(Index k) { return k == 0 ? scale_pull : decay_pull; }

  [[nodiscard]] static Matrix<Real> features(const HermiteBasis<Real>& basis) {
    std::vector<Real> logs;
    for (Index k = 0; k <= basis.degree(); ++k) logs.push_back(std::log1p(Real(k)));
    Matrix<Real> result(basis.size(), 1 + (2 * basis.rank()));
    for (Index m = 0; m < basis.size(); ++m) {
      Index k = 0;
      result(m, k++) = 1;
      for (const int power : basis.term(m)) {
        result(m, k++) = Real(power);
        result(m, k++) = logs[static_cast<std::size_t>(power)];
      }
    }
    return result;
  }

  [[nodiscard]] Vector<Real> precisions(const Matrix<Real>& f) const {
    Vector<Real> result = product<Real>(f, decay_);
    for (Real& value : result) value = std::exp(-std::clamp<Real>(value, -80, 20));
    return result;
  }

  Vector<Real> decay_ = Vector<Real>::Zero(1);  ///< t, u_1, v_1, u_2, v_2, ...
  Vector<Real> relevance_;
  Real noise_ = 0.5;
};

}  // namespace fewdim::detail
