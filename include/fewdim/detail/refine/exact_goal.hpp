#pragma once

/// The objective that drives the residual to zero quickly, where it can be: no prior, and weights that tame both the
/// heavy tails of the gradient and gross errors in y.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/monitor.hpp>
#include <fewdim/detail/refine/iterative_solver.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace fewdim::detail {

/// Each row's weight over (|g|^2 + median |g|^2), which turns its residual into an angle. Without these weights a few
/// steep rows rule each step, and a fit takes two to four times as many.
template <std::floating_point Real>
Vector<Real> steepness_weights(const Dataset<Real>& data, const Estimate<Real>& estimate) {
  Vector<Real> result = row_squares<Real>(estimate.gradient);
  const Real typical = estimate.rank() > 0 ? data.histogram(result).median() : 0;
  result.array() = data.weights.array() / (result.array() + (typical > 0 ? typical : 1));
  return result;
}

template <std::floating_point Real>
class ExactGoal {
 public:
  /// Below this angle a residual is rounding, or the digits that a file dropped, and priors would change nothing.
  static constexpr Real exact_angle = 2e-5;
  static constexpr double exact_share = 0.85;  ///< Of the rows. The others may be outliers.

  ExactGoal(const Dataset<Real>& data, Real tolerance, Index steps)
      : data_(&data), tolerance_(tolerance), steps_left_(steps) {}

  /// Whether nearly all rows are fitted exactly, and more of them than could be by chance.
  [[nodiscard]] bool solved() const { return spare_rows_ && (reached() || (angle_ < exact_angle && settled())); }
  [[nodiscard]] bool settled() const { return slow_steps_ >= patience; }

  [[nodiscard]] const Penalty<Real>& penalty() const { return flat_; }

  [[nodiscard]] Real error(const Estimate<Real>& estimate) const { return estimate.loss / total_weight_; }

  bool weigh(Estimate<Real>& estimate) {
    constexpr Real kept_deviations = 3 * normal_over_median;
    Vector<Real> weights = steepness_weights(*data_, estimate);
    const Vector<Real> squares = weights.array() * estimate.residual.array().square();
    const auto spread = data_->histogram(squares);
    // P rows can always be fitted, so the median that counts is that of the others.
    const double fitted_share = std::min(1.0, static_cast<double>(estimate.unknowns() / data_->count));
    const Real typical = spread.quantile((1 + fitted_share) / 2);
    angle_ = std::sqrt(spread.quantile(exact_share + ((1 - exact_share) * fitted_share)));
    spare_rows_ = data_->count > estimate.unknowns() + 1;

    const Real limit = std::max(kept_deviations * kept_deviations * typical, epsilon<Real> * epsilon<Real>);
    const auto visit = [&](RowRange range, Vector<Real>& partial) {
      range.of(weights) *= limit / range.of(squares).max(limit);
      range.of(estimate.root_weights) = range.of(weights).sqrt();
      partial(0) += range.of(squares).min(limit).sum();
      partial(1) += range.of(weights).sum();
    };
    const Vector<Real> sums = data_->sum()({.sums = 2, .work = 32}, visit);
    estimate.loss = sums(0);
    total_weight_ = sums(1);
    return estimate.rank() > 0 && !reached() && !settled() && steps_left_-- > 0;
  }

  bool assess(const Estimate<Real>& /*estimate*/, IterativeSolver<Real>& solver) {
    constexpr Real most_amplification = 100;
    constexpr Real margin = 0.5;
    Real trace = 0;
    for (const Real value : solver.information().values) trace += data_->count / std::max(value, epsilon<Real>);
    amplification_ = std::min(std::sqrt(trace), most_amplification);
    solver.set_enough(margin * tolerance_ / (angle_ * amplification_));
    return true;
  }

  /// Overfitting noise gains a share P / N of the loss, so a step that gains far less is of no statistical account.
  void learn(const Estimate<Real>& estimate, Real ratio) {
    constexpr Real negligible = 0.05;
    const bool slow = 1 - ratio < negligible * std::min<Real>(estimate.unknowns() / data_->count, 0.2);
    slow_steps_ = slow ? slow_steps_ + 1 : 0;
  }

 private:
  static constexpr int patience = 2;

  [[nodiscard]] bool reached() const { return angle_ * amplification_ <= tolerance_; }

  const Dataset<Real>* data_;
  Real tolerance_;
  Index steps_left_;
  Penalty<Real> flat_;
  Real angle_ = std::numeric_limits<Real>::infinity();
  Real amplification_ = 3;  ///< From the angle of the residuals to that of the subspace: the root of tr K^-1.
  Real total_weight_ = 1;
  int slow_steps_ = 0;
  bool spare_rows_ = false;
};

}  // namespace fewdim::detail
