#pragma once

/// What the searches share: the fit in hand, and an estimate refined without priors.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/monitor.hpp>
#include <fewdim/detail/refine/exact_goal.hpp>
#include <fewdim/detail/refine/iterative_solver.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/detail/search/seeds.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/random.hpp>
#include <fewdim/types.hpp>

#include <utility>

namespace fewdim::detail {

template <std::floating_point Real>
struct Context {
  const Dataset<Real>& data;
  Random& random;
  Monitor& monitor;
  Real tolerance;
};

template <std::floating_point Real>
struct Attempt {
  Estimate<Real> estimate;
  bool solved = false;   ///< The data are exact, and this fits them.
  bool settled = false;  ///< More steps would gain nothing.
  bool trusted = false;  ///< It is no false minimum: another start led here too, or every direction stands out.
};

/// The mean size of the residuals, each cut off at a few times their bulk: it compares fits despite outliers.
template <std::floating_point Real>
Real misfit(const Dataset<Real>& data, const Estimate<Real>& estimate) {
  constexpr double bulk = 0.85;
  constexpr Real cut = 5;
  const Vector<Real> sizes = estimate.residual.cwiseAbs();
  return data.mean(sizes.cwiseMin(cut * data.histogram(sizes).quantile(bulk)));
}

template <std::floating_point Real>
Attempt<Real> refined(const Context<Real>& context, Estimate<Real> estimate, Effort effort = {}) {
  ExactGoal<Real> goal(context.data, context.tolerance, effort.steps);
  IterativeSolver<Real> solver(context.data, effort.iterations);
  gauss_newton_loop(context.data, estimate, goal, solver, context.monitor);
  return {.estimate = std::move(estimate), .solved = goal.solved(), .settled = goal.solved() || goal.settled()};
}

/// The constant model, with weights that already distrust the wildest responses.
template <std::floating_point Real>
Estimate<Real> blank_estimate(const Context<Real>& context) {
  return refined(context, Estimate<Real>::constant(context.data), {.steps = 0}).estimate;
}

/// `estimate` with the best polynomial of this degree.
template <std::floating_point Real>
Estimate<Real> at_degree(const Dataset<Real>& data, Estimate<Real> estimate, Index degree) {
  estimate.set_basis({estimate.rank(), degree});
  estimate.refit(data);
  return estimate;
}

/// `estimate` with more directions, and the best polynomial of this degree.
template <std::floating_point Real>
Estimate<Real> extended(const Dataset<Real>& data, Estimate<Real> estimate, const Matrix<Real>& directions,
                        Index degree) {
  append_directions(data, estimate, directions);
  return at_degree(data, std::move(estimate), degree);
}

/// Of `candidates`, the one column that fits best after `effort`.
template <std::floating_point Real>
Estimate<Real> best_extension(const Context<Real>& context, const Estimate<Real>& estimate,
                              const Matrix<Real>& candidates, Index degree, Effort effort) {
  Estimate<Real> best;
  Real least = 0;
  for (Index k = 0; k < candidates.cols(); ++k) {
    auto trial = refined(context, extended<Real>(context.data, estimate, candidates.col(k), degree), effort).estimate;
    if (const Real error = misfit(context.data, trial); k == 0 || error < least) {
      least = error;
      best = std::move(trial);
    }
  }
  return best;
}

/// Adds from one to `most` directions the cheap way: by their moments where those stand out, and otherwise by the
/// better of the moments and a short TrimmedPCA.
template <std::floating_point Real>
Estimate<Real> grown(const Context<Real>& context, Estimate<Real> estimate, Index degree, Index most) {
  constexpr Index lanczos_steps = 8;
  const auto seed = moment_seed(context.data, estimate, degree, most);
  if (seed.significant || degree == 1) return extended(context.data, std::move(estimate), seed.directions, degree);
  const Matrix<Real> spectral = spectral_seeds(context.data, estimate, 1, lanczos_steps, context.random);
  return best_extension(context, estimate, side_by_side<Real>(seed.directions, spectral), degree,
                        {.steps = 1, .iterations = 3});
}

}  // namespace fewdim::detail
