#pragma once

/// How well a fit will predict rows that it has not seen.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/fit/outcome.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>

namespace fewdim::detail {

/// In the standardised units of the response, and without its outliers.
template <std::floating_point Real>
struct Errors {
  Real mean = 0;  ///< Of the response.
  Real deviation = 0;
  Real training = 0;  ///< As shares of its variance, like the next two.
  Real left_out = 0;  ///< Of leaving each row out in turn, to first order.
  Real expected = 0;
};

/// Leaving a row out does not undo the search that it helped to steer, which matters as the degrees of freedom approach
/// the rows. The evidence does count the search: it gives the mean log error of predicting each row from those before
/// it.
template <std::floating_point Real>
Real allow_for_search(const Dataset<Real>& data, const Outcome<Real>& outcome, Real left_out) {
  constexpr Real by_chance = 0.3;  // nats, from learning the relevance of an input that has none
  constexpr Real whole_say = 0.8;  // degrees of freedom for each row
  if (!outcome.evidence || !(left_out > 0)) return left_out;
  const Real gain = *outcome.evidence - (by_chance * std::min<Real>(Real(data.cols()) / data.count, 1));
  const Real in_sequence = std::exp(-2 * std::max<Real>(gain, 0));
  const Real say = std::min<Real>(outcome.degrees_of_freedom / data.count / whole_say, 1);
  return left_out * std::pow(std::max<Real>(in_sequence / left_out, 1), say);
}

/// An outlier counts here unless its response lies far outside those of the other rows: the model may be what is wrong.
template <std::floating_point Real>
Errors<Real> measure_errors(const Dataset<Real>& data, const Outcome<Real>& outcome) {
  const Estimate<Real>& estimate = outcome.estimate;
  Vector<Real> range = Vector<Real>::Zero(2);
  for (Index i = 0; i < data.rows(); ++i) {
    if (estimate.root_weights(i) == 0) continue;
    range(0) = std::max(range(0), data.y(i));
    range(1) = std::max(range(1), -data.y(i));
  }
  range = data.sum().combined(range, 2);
  const Real margin = (range(0) + range(1)) / 2;

  Vector<Real> sums = Vector<Real>::Zero(5);
  for (Index i = 0; i < data.rows(); ++i) {
    const Real y = data.y(i);
    if (y > range(0) + margin || -y > range(1) + margin) continue;
    const Real weight = data.weights(i);
    const Real square = weight * estimate.residual(i) * estimate.residual(i);
    const Real left = estimate.root_weights(i) > 0 ? 1 - outcome.own_share(data, i) : 1;
    sums(0) += weight;
    sums(1) += weight * y;
    sums(2) += weight * y * y;
    sums(3) += square;
    sums(4) += square / (left * left);
  }
  sums = data.sum().combined(sums);
  const Real variation = sums(2) - (sums(1) * sums(1) / sums(0));
  if (!(variation > 0)) return {.mean = sums(1) / sums(0)};
  return {.mean = sums(1) / sums(0),
          .deviation = std::sqrt(variation / sums(0)),
          .training = sums(3) / variation,
          .left_out = sums(4) / variation,
          .expected = allow_for_search(data, outcome, sums(4) / variation)};
}

}  // namespace fewdim::detail
