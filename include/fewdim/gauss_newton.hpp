#pragma once

/// Matrix-free Gauss-Newton on the Grassmannian: the second-order form of GeoSGD, for rows that are kept.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/arguments.hpp>
#include <fewdim/detail/monitor.hpp>
#include <fewdim/detail/search/attempt.hpp>
#include <fewdim/options.hpp>
#include <fewdim/ridge.hpp>
#include <fewdim/types.hpp>

#include <format>
#include <stdexcept>

namespace fewdim {

/// Refines the independent columns of `start`, with a polynomial of this degree and no prior. Of `options` it reads the
/// tolerance, the limit on steps and the callback.
template <std::floating_point Real>
Refinement<Real> gauss_newton(const Dataset<Real>& data, const Matrix<Real>& start, Index degree,
                              const Options& options = {}) {
  detail::check_options(
      data.sum(),
      {.rank = start.cols(), .degree = degree, .tolerance = options.tolerance, .max_steps = options.max_steps},
      data.cols());
  if (start.rows() != data.cols()) {
    throw std::invalid_argument(
        std::format("the start has {} rows, but the dataset has {} inputs", start.rows(), data.cols()));
  }
  Random random(options.seed);
  detail::Monitor monitor(options.callback, options.max_steps);
  const detail::Context<Real> context{data, random, monitor, detail::tolerance_of<Real>(options)};
  const auto attempt = detail::refined(context, detail::extended(data, detail::blank_estimate(context), start, degree));
  const Termination termination =
      monitor.termination(attempt.settled ? Termination::converged : Termination::step_limit);
  return {.polynomial = attempt.estimate.polynomial(),
          .summary = {.termination = termination, .iterations = monitor.iterations()}};
}

}  // namespace fewdim
