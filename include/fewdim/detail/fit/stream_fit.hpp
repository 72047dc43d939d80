#pragma once

/// The fit by GeoSGD: a start from rows that are kept, and then a stream of rows in their standardised, whitened units.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/fit/errors.hpp>
#include <fewdim/detail/fit/outcome.hpp>
#include <fewdim/detail/fit/table_fit.hpp>
#include <fewdim/detail/sample_source.hpp>
#include <fewdim/geo_sgd.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// Rows for each unknown, from which GeoSGD contracts at close to its full rate on a table.
inline constexpr double streaming_rows = 5;

/// The start for GeoSGD. It stops at an angle that proves the minimum true, unless the shape is still to be chosen or
/// the rows are too few for GeoSGD to finish on.
template <std::floating_point Real>
Outcome<Real> rough_fit(Dataset<Real>& data, Call<Real>& call) {
  constexpr Real rough_tolerance = 1e-3;
  const Options& options = call.options;
  const Shape shape = shape_of(options, data.cols());
  if (!shape.fixed() || data.count < streaming_rows * unknown_count(data.cols(), *shape.rank, *shape.degree)) {
    return fit_by_gauss_newton(data, call, call.tolerance);
  }
  if (!options.paper.threshold_share) return fit_by_gauss_newton(data, call, std::max(rough_tolerance, call.tolerance));
  data.whiten(call.random);
  const Context<Real> context{data, call.random, call.monitor, call.tolerance};
  const Shape narrowed = shape_of(options, data.cols());
  Estimate<Real> estimate =
      extended(data, blank_estimate(context), *given_start(context, options, data.table.units()), *narrowed.degree);
  const Real unknowns = estimate.unknowns();
  return {.estimate = std::move(estimate), .exact = true, .degrees_of_freedom = unknowns};
}

/// GeoSGD has no priors, so it takes over only where the data, and not the priors, fixed the start.
template <std::floating_point Real>
bool suits_geo_sgd(const Outcome<Real>& start) {
  constexpr Real fixed_by_data = 0.8;
  return start.estimate.rank() > 0 && start.degrees_of_freedom >= fixed_by_data * start.estimate.unknowns();
}

/// `draw` gives standardised rows. With `repeats` they are those of `data`, over and over.
template <std::floating_point Real>
Outcome<Real> refined_by_geo_sgd(const Dataset<Real>& data, Call<Real>& call, Outcome<Real> outcome,
                                 const DrawRows<Real>& draw, bool repeats) {
  constexpr Real rounds_to_average =
      10;  // over a table: the rest of the way to least squares is then lost in its noise
  // Whitening by rows that are merely few would slow GeoSGD down, and cost O(n^2) a step.
  const Whitening<Real> whitening = data.whitening.correlated() ? data.whitening : Whitening<Real>();
  Estimate<Real> estimate = outcome.estimate;
  const Matrix<Real> frame = orthonormalised(whitening.to_white(estimate.frame));
  estimate.frame = whitening.from_white(frame);
  estimate.z = data.table.times(estimate.frame);
  estimate.gram.resize(0, 0);
  estimate.refit(data, outcome.penalty);

  GeoSgd<Real> solver({frame, estimate.basis, estimate.coefficients},
                      {.tolerance = call.tolerance,
                       .paper = call.options.paper,
                       .averaged = outcome.exact || call.options.paper.subspace_step ? 0 : data.count,
                       .least_averaged = repeats ? rounds_to_average * data.count
                                                 : static_cast<Real>(samples_to_average(call.options))});
  const auto draw_white = [&](Real* x, Real* y, Index count) {
    count = draw(x, y, count);
    if (whitening.factor() != nullptr)
      std::copy_n(whitening.whiten(as_matrix<Real>(x, data.cols(), count)).data(), data.cols() * count, x);
    return count;
  };
  const Termination termination = solver.run(draw_white, call.monitor);

  estimate.frame = whitening.from_white(solver.polynomial().frame);
  estimate.coefficients = solver.polynomial().coefficients;
  Outcome<Real> result = plain_outcome(data, estimate.moved_to(data), solver.averaged() == 0);
  result.termination = termination;
  result.rows_seen = repeats ? data.count : static_cast<Real>(call.monitor.samples_used());
  // GeoSGD damps steep rows, and so leads away from least squares where the response is no such polynomial.
  constexpr Real clearly_worse = 1.1;
  if (!outcome.exact &&
      measure_errors(data, result).training > clearly_worse * measure_errors(data, outcome).left_out) {
    if (termination != Termination::converged) outcome.termination = termination;
    return outcome;
  }
  result.candidates = std::move(outcome.candidates);
  return result;
}

/// Goes through the table in reshuffled rounds. A row takes part in proportion to its weight.
template <std::floating_point Real>
Outcome<Real> fit_by_geo_sgd(Dataset<Real>& data, Call<Real>& call) {
  Outcome<Real> start = rough_fit(data, call);
  if (!suits_geo_sgd(start) || call.monitor.halted()) return start;
  std::vector<Index> order(static_cast<std::size_t>(data.rows()));
  std::ranges::iota(order, 0);
  const Real heaviest = data.weights.maxCoeff();
  std::size_t next = 0;
  const auto draw = [&](Real* x, Real* y, Index count) {
    for (Index filled = 0; filled < count; next = (next + 1) % order.size()) {
      if (next == 0) call.random.shuffle(order);
      const Index row = order[next];
      if (data.weights(row) <= heaviest * call.random.uniform()) continue;
      data.table.copy({.first = row, .count = 1}, {x + (filled * data.cols()), 1, data.cols(), 1});
      y[filled++] = data.y(row);
    }
    return count;
  };
  return refined_by_geo_sgd<Real>(data, call, std::move(start), draw, true);
}

}  // namespace fewdim::detail
