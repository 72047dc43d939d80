#pragma once

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/refine/dense_solver.hpp>
#include <fewdim/detail/refine/evidence_goal.hpp>
#include <fewdim/detail/search/evidence_search.hpp>
#include <fewdim/detail/search/shape.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/summary.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// A finished estimate. Outliers have a weight of zero, and the other rows the caller's.
template <std::floating_point Real>
struct Outcome {
  Estimate<Real> estimate;
  Termination termination = Termination::converged;
  bool exact = false;
  Penalty<Real> penalty{};
  Real degrees_of_freedom = 0;
  Vector<Real> leverage{};  ///< Of each row. Empty: the same for all.
  Real rows_seen = 0;       ///< Above the rows of the dataset, where a sampler gave more that were not kept.
  /// The log evidence over that of the mean, for each row, where a search under priors chose the fit.
  std::optional<Real> evidence{};
  std::vector<Candidate> candidates{};

  [[nodiscard]] Real own_share(const Dataset<Real>& data, Index row) const {
    constexpr Real most = 0.95;
    return std::min(most, leverage.size() > 0 ? leverage(row) : degrees_of_freedom / std::max(rows_seen, data.count));
  }
};

/// Of an estimate that no prior helped to fix. Any row that an `exact` one misses is an outlier, however many those
/// are.
template <std::floating_point Real>
Outcome<Real> plain_outcome(const Dataset<Real>& data, Estimate<Real> estimate, bool exact) {
  const Real unknowns = estimate.unknowns();
  const Tail<Real> tail{.from = exact ? ExactGoal<Real>::exact_share : Tail<Real>{}.from,
                        .reach = 10 * ExactGoal<Real>::exact_angle};
  set_outliers_aside(data, estimate, unknowns / data.count, tail);
  return {.estimate = std::move(estimate), .exact = exact, .degrees_of_freedom = unknowns};
}

template <std::floating_point Real>
Outcome<Real> noisy_outcome(const Dataset<Real>& data, Shape shape, Posterior<Real> posterior) {
  Outcome<Real> outcome{.estimate = std::move(posterior.estimate),
                        .termination = posterior.settled ? Termination::converged : Termination::step_limit,
                        .degrees_of_freedom = posterior.degrees_of_freedom};
  outcome.penalty = posterior.prior.penalty(outcome.estimate.basis);
  if (suits_dense_solver(data, shape)) {
    DenseSolver<Real> solver(data);
    solver.linearise(outcome.estimate, outcome.penalty);
    outcome.leverage = solver.leverage(outcome.estimate);
  }
  return outcome;
}

/// On a short table a search can fit pure noise, and gain up to a nat for each input by it. A fit that gained less is
/// drawn towards the mean in proportion, so that it is never much worse.
template <std::floating_point Real>
void discount_chance(const Dataset<Real>& data, Outcome<Real>& outcome) {
  constexpr Real short_from = 0.25;  // degrees of freedom for each row; with far fewer, the priors alone do this well
  if (!outcome.evidence) return;
  const Real proven = std::clamp<Real>(*outcome.evidence * std::max<Real>(data.count / Real(data.cols()), 1), 0, 1);
  const Real kept = 1 - ((1 - proven) * std::min<Real>(outcome.degrees_of_freedom / data.count / short_from, 1));
  if (kept == 1) return;
  Estimate<Real>& estimate = outcome.estimate;
  const Real mean = data.mean(data.y - estimate.residual);
  estimate.coefficients *= kept;
  estimate.coefficients(0) += (1 - kept) * mean;
  estimate.evaluate(data);
  outcome.leverage *= kept;
  outcome.degrees_of_freedom *= kept;
}

}  // namespace fewdim::detail
