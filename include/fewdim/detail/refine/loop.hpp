#pragma once

/// The one Gauss-Newton loop. An objective supplies the weights, the prior and the rule for stopping; a linear solver
/// supplies the steps.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/monitor.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <concepts>
#include <utility>

namespace fewdim::detail {

template <std::floating_point Real>
struct Step {
  Matrix<Real> frame;
  Matrix<Real> z;  ///< X times the change of the frame.
  Vector<Real> coefficients;
};

/// How well the data fix each unknown, from the normal matrix H or a stand-in for it.
template <std::floating_point Real>
struct Determination {
  Vector<Real> terms;   ///< From 0 to 1, for each coefficient.
  Vector<Real> inputs;  ///< From 0 to r, for each row of the frame.
  Real degrees_of_freedom = 0;
  Real log_determinant = 0;  ///< Of H, less that of the frame's prior.
};

/// For each coefficient, from the diagonal of H^-1.
template <std::floating_point Real>
Vector<Real> term_determination(const Vector<Real>& variances, const Penalty<Real>& penalty) {
  Vector<Real> result = variances.head(penalty.terms.size());
  for (Index m = 0; m < result.size(); ++m) result(m) = std::clamp<Real>(1 - (penalty.terms(m) * result(m)), 0, 1);
  return result;
}

template <typename Solver, typename Real>
concept LinearSolver = requires(Solver solver, const Estimate<Real>& estimate, const Penalty<Real>& penalty) {
  solver.linearise(estimate, penalty);
  { solver.propose(estimate, penalty) } -> std::same_as<const Step<Real>&>;
  solver.rejected();  // the next proposal is more cautious
  solver.accepted(Real{});
};

template <typename Goal, typename Real, typename Solver>
concept Objective = requires(Goal goal, Estimate<Real>& estimate, Solver& solver) {
  { goal.weigh(estimate) } -> std::same_as<bool>;  // false: stop here
  { goal.assess(estimate, solver) } -> std::same_as<bool>;
  { goal.penalty() } -> std::convertible_to<const Penalty<Real>&>;
  { goal.error(estimate) } -> std::convertible_to<Real>;
  goal.learn(estimate, Real{});
};

/// Moves the frame and refits the polynomial, with the weights fixed. Returns the ratio by which the penalised loss
/// fell, which is 1 where no proposal lowered it.
template <std::floating_point Real, LinearSolver<Real> Solver>
Real descend(const Dataset<Real>& data, Estimate<Real>& estimate, const Penalty<Real>& penalty, Solver& solver) {
  constexpr int attempts = 4;
  const Real before = estimate.loss + penalty(estimate.frame, estimate.coefficients);
  Estimate<Real> trial{.basis = estimate.basis, .root_weights = estimate.root_weights};
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const Step<Real>& step = solver.propose(estimate, penalty);
    // Along a direction that p ignores, a step can be so long that it merges the directions.
    if (!trial.set_frame(data, estimate.frame + step.frame, estimate.z + step.z)) {
      solver.rejected();
      continue;
    }
    trial.coefficients = estimate.coefficients + step.coefficients;
    trial.gram.resize(0, 0);
    trial.refit(data, penalty);
    if (const Real after = trial.loss + penalty(trial.frame, trial.coefficients); after < before) {
      estimate = std::move(trial);
      solver.accepted(after / before);
      return after / before;
    }
    solver.rejected();
  }
  return 1;
}

template <std::floating_point Real, LinearSolver<Real> Solver, Objective<Real, Solver> Goal>
void gauss_newton_loop(const Dataset<Real>& data, Estimate<Real>& estimate, Goal& goal, Solver& solver,
                       Monitor& monitor) {
  while (goal.weigh(estimate)) {
    solver.linearise(estimate, goal.penalty());
    if (!goal.assess(estimate, solver) || !monitor.allows_step()) return;
    goal.learn(estimate, descend(data, estimate, goal.penalty(), solver));
    monitor.record(data.sum(), estimate.rank(), estimate.degree(), static_cast<double>(goal.error(estimate)));
  }
}

}  // namespace fewdim::detail
