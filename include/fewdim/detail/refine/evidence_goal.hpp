#pragma once

/// The objective for noisy data: least squares under the learned priors, without the gross outliers, scored by an
/// approximate evidence.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/refine/exact_goal.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/detail/refine/prior.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fewdim::detail {

/// What is known of the sizes of honest residuals.
template <std::floating_point Real>
struct Tail {
  double from = 0.95;  ///< This quantile is still honest.
  Real reach = 0;      ///< So is any size up to this.
};

/// Zeroes the weight of each row whose residual no honest tail would give, and restores that of the others. Returns
/// whether any weight changed. `fitted_share` of the rows went into the unknowns, which shrinks their residuals.
template <std::floating_point Real>
bool set_outliers_aside(const Dataset<Real>& data, Estimate<Real>& estimate, Real fitted_share, Tail<Real> tail = {}) {
  constexpr Real beyond_tail = 5;     // times the 95th percentile: ten deviations, for normal noise
  constexpr Real beyond_median = 10;  // for tables with more than 5 % of outliers, together with...
  constexpr Real beyond_spread = 5;   // ...this many times the spread of the response
  // A model errs most where it is steep, so a residual there counts for less.
  Vector<Real> sizes = row_squares<Real>(estimate.gradient);
  const Real steep = std::max(data.histogram(sizes).median(), epsilon<Real>);
  sizes.array() = estimate.residual.array().abs() * (data.weights.array() * steep / sizes.array().max(steep)).sqrt();
  const auto spread = data.histogram(sizes);
  const Real limit =
      std::min(beyond_tail * spread.quantile(tail.from), std::max(beyond_median * spread.median(), beyond_spread)) /
      std::max<Real>(1 - fitted_share, 0.05);
  bool changed = false;
  for (Index i = 0; i < data.rows(); ++i) {
    const Real root = data.has_outliers && sizes(i) > std::max(limit, tail.reach) ? 0 : std::sqrt(data.weights(i));
    changed |= std::exchange(estimate.root_weights(i), root) != root;
  }
  return data.sum().largest(changed ? 1 : 0) > 0;
}

/// An estimate with its priors, and what they say of it.
template <std::floating_point Real>
struct Posterior {
  Estimate<Real> estimate;
  Prior<Real> prior;
  Real score = std::numeric_limits<Real>::infinity();  ///< The negative log evidence.
  Real degrees_of_freedom = 0;
  Vector<Real> determined{};  ///< How well the data fix each coefficient, from 0 to 1.
  bool settled = false;
};

template <std::floating_point Real>
class EvidenceGoal {
 public:
  /// It stops when a step changes the score by less than `resolution` nats, or gives up on reaching `rival`.
  EvidenceGoal(const Dataset<Real>& data, Posterior<Real>& posterior, Index steps, Real resolution, Real rival)
      : data_(&data), posterior_(&posterior), steps_(steps), resolution_(resolution), rival_(rival) {}

  [[nodiscard]] const Penalty<Real>& penalty() const { return penalty_; }
  [[nodiscard]] Real error(const Estimate<Real>& estimate) const { return estimate.loss / inliers_; }

  bool weigh(Estimate<Real>& estimate) {
    penalty_ = posterior_->prior.penalty(estimate.basis);
    // Residuals are judged once the polynomial fits the present terms.
    if (estimate.gram.size() == 0) estimate.refit(*data_, penalty_);
    if (set_outliers_aside(*data_, estimate, posterior_->degrees_of_freedom / data_->count,
                           {.reach = ExactGoal<Real>::exact_angle})) {
      estimate.gram.resize(0, 0);
      estimate.refit(*data_, penalty_);
    } else if (taken_ > 0) {
      estimate.refit(*data_, penalty_);
    }
    count_outliers(estimate);
    return true;
  }

  /// Laplace's approximation of the evidence.
  bool assess(const Estimate<Real>& estimate, const auto& solver) {
    constexpr Index least_steps = 2;   // until then the priors are still those of the last candidate
    constexpr Real steps_to_hope = 5;  // at the present gain, in which to catch the rival
    determination_ = solver.determination(estimate, penalty_);
    const Real noise = posterior_->prior.noise();
    const Real misfit = estimate.loss + penalty_(estimate.frame, estimate.coefficients);
    Real twice = (misfit / noise) + (inliers_ * std::log(noise)) + determination_.log_determinant;
    for (const Real strength : penalty_.terms) twice -= std::log(strength);
    const Real score = (twice / 2) + outlier_cost_;
    const Real gain = std::exchange(posterior_->score, score) - score;
    posterior_->degrees_of_freedom = determination_.degrees_of_freedom;
    posterior_->determined = determination_.terms;
    const bool judged = taken_ >= least_steps;
    posterior_->settled = judged && gain < resolution_;
    const bool hopeless = judged && score - (gain * steps_to_hope) > rival_;
    return !posterior_->settled && !hopeless && taken_++ < steps_;
  }

  void learn(const Estimate<Real>& estimate, Real /*ratio*/) {
    constexpr Real least_left = 0.05;  // of the rows, to estimate the noise from
    // Too few rows can be fitted exactly whatever the noise. Were it to vanish, so would the priors that choose the
    // fit.
    constexpr Real unprovable = 1e-6;
    const Real noise = estimate.loss / std::max(inliers_ - determination_.degrees_of_freedom, least_left * inliers_);
    posterior_->prior.set_noise(inliers_ > estimate.unknowns() ? noise : std::max(noise, unprovable));
    posterior_->prior.learn(estimate, determination_);
  }

 private:
  /// An outlier is taken to be rare, and to have a variance of its own.
  void count_outliers(const Estimate<Real>& estimate) {
    Vector<Real> sums = Vector<Real>::Zero(2);
    for (Index i = 0; i < data_->rows(); ++i) {
      if (estimate.root_weights(i) > 0 || data_->weights(i) == 0) continue;
      sums(0) += 1;
      sums(1) += std::log(std::abs(estimate.residual(i)) * std::sqrt(data_->weights(i))) + 1;
    }
    sums = data_->sum().combined(sums);
    inliers_ = data_->count - sums(0);
    outlier_cost_ = sums(0) > 0 ? sums(1) + (sums(0) * (1 + std::log(data_->count / sums(0)))) : 0;
  }

  const Dataset<Real>* data_;
  Posterior<Real>* posterior_;
  Index steps_;
  Real resolution_;
  Real rival_;
  Index taken_ = 0;
  Penalty<Real> penalty_;
  Determination<Real> determination_;
  Real inliers_ = 0;
  Real outlier_cost_ = 0;
};

}  // namespace fewdim::detail
