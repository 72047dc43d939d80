#pragma once

/// Gauss-Newton steps with no matrix of the size of the frame: by sweeps while those gain, and else by conjugate
/// gradients.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/refine/conjugate_gradients.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/detail/refine/preconditioner.hpp>
#include <fewdim/detail/refine/sweeps.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

namespace fewdim::detail {

struct Effort {
  Index steps = 100;      ///< Of Gauss-Newton.
  Index iterations = 15;  ///< Of conjugate gradients, in each.
};

template <std::floating_point Real>
class IterativeSolver {
 public:
  explicit IterativeSolver(const Dataset<Real>& data, Index most_iterations = Effort{}.iterations)
      : data_(&data), most_iterations_(most_iterations) {}

  /// Cutting the residuals to less than this share would gain nothing.
  void set_enough(Real share) { enough_ = std::min(share, loose_forcing); }

  /// Of K, at the last linearisation.
  [[nodiscard]] const Spectrum<Real>& information() const { return normal_.information; }

  void linearise(const Estimate<Real>& estimate, const Penalty<Real>& penalty) {
    normal_ = {.information = estimate.information(*data_), .terms = estimate.factor_terms(penalty)};
    step_.reset();
  }

  const Step<Real>& propose(const Estimate<Real>& estimate, const Penalty<Real>& penalty) {
    if (step_) return *step_;
    swept_ = sweeping_ && penalty.flat() && Sweeps<Real>::batch_count(*data_, estimate) > 0;
    if (swept_) {
      // Sweeps follow the true loss, and only their weights and preconditioner age, so they may go much further.
      Sweeps<Real> sweeps(*data_, estimate, normal_);
      step_ = sweeps.solve(std::max(forcing_ * forcing_ * forcing_, enough_));
      if (sweeps.stalled()) sweeping_ratio_ *= sweeping_ratio_;
      sweeping_ = !sweeps.stalled();
    }
    if (!step_) {
      swept_ = false;
      step_ = ConjugateGradients<Real>(*data_, estimate, penalty)
                  .solve(normal_, std::max(forcing_, enough_), most_iterations_);
    }
    return *step_;
  }

  void rejected() {
    constexpr Real shrink = 0.35;
    sweeping_ = false;
    if (swept_) return step_.reset();
    step_->frame *= shrink;
    step_->z *= shrink;
    step_->coefficients *= shrink;
  }

  /// Once steps cut the loss well, the linear model is worth solving as closely as it holds.
  void accepted(Real ratio) {
    constexpr Real good_ratio = 0.2;
    const Real length = data_->whitening.to_white(step_->frame).norm();
    forcing_ = ratio < good_ratio ? std::min(loose_forcing, length * std::sqrt(ratio)) : loose_forcing;
    if (!swept_) sweeping_ = ratio < sweeping_ratio_;
  }

  [[nodiscard]] Determination<Real> determination(const Estimate<Real>& /*estimate*/,
                                                  const Penalty<Real>& penalty) const {
    return normal_.determination(*data_, penalty);
  }

 private:
  static constexpr Real loose_forcing = 0.3;

  const Dataset<Real>* data_;
  Index most_iterations_;
  Real forcing_ = loose_forcing;
  Real enough_ = 0;
  BlockNormal<Real> normal_;
  std::optional<Step<Real>> step_;
  Real sweeping_ratio_ = 0.4;  ///< A step that cuts the loss so far suggests exact data. Each stall raises the bar.
  bool sweeping_ = false;      ///< Whether to try sweeps for the next step.
  bool swept_ = false;         ///< Whether they gave the last.
};

}  // namespace fewdim::detail
