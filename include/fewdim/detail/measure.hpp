#pragma once

/// The first look at the caller's data: is it valid, and what are its centres and scales?

#include <fewdim/detail/histogram.hpp>
#include <fewdim/detail/row_sum.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/table.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace fewdim::detail {

inline constexpr Index least_rows = 3;

/// Throws on every process if any has a `fault`, so that none is left waiting for another.
template <std::floating_point Real>
void throw_together(const RowSum<Real>& sum, const std::string& fault) {
  if (sum.largest(fault.empty() ? 0 : 1) == 0) return;
  throw std::invalid_argument(fault.empty() ? "another process has bad data, and its error names the cause" : fault);
}

/// A row or a column of any scalar type. Anything wider gives a vector of the wrong length, which `check_shapes` names.
template <std::floating_point Real, DenseMatrix Response>
Vector<Real> response_vector(const Response& y) {
  const auto& values = y.derived().eval();
  Vector<Real> result(values.size());
  std::copy_n(values.data(), values.size(), result.data());
  return result;
}

template <std::floating_point Real>
const char* name_of_non_finite(Real value) {
  return std::isnan(value) ? "NaN" : "infinite";
}

template <std::floating_point Real>
std::string shape_fault(Index rows, const Vector<Real>& y, const Vector<Real>& weights) {
  if (y.size() != rows) return std::format("X has {} rows, but y has {} entries", rows, y.size());
  if (weights.size() != 0 && weights.size() != rows) {
    return std::format("X has {} rows, but there are {} weights", rows, weights.size());
  }
  for (Index i = 0; i < rows; ++i) {
    if (!std::isfinite(y(i))) return std::format("y is {} in row {} (counting from 0)", name_of_non_finite(y(i)), i);
  }
  for (Index i = 0; i < weights.size(); ++i) {
    if (!std::isfinite(weights(i)) || weights(i) < 0) {
      return std::format("the weight of row {} (counting from 0) is {}, but must be finite and not negative", i,
                         weights(i));
    }
  }
  return {};
}

template <std::floating_point Real>
void check_shapes(const Table<Real>& raw, const Vector<Real>& y, const Vector<Real>& weights) {
  const auto widest = static_cast<Index>(raw.sum().largest(static_cast<Real>(raw.cols())));
  throw_together(raw.sum(), widest == raw.cols()
                                ? shape_fault(raw.rows(), y, weights)
                                : std::format("X has {} columns here, but {} on another process", raw.cols(), widest));
  if (widest == 0) throw std::invalid_argument("X has no columns");
}

/// Scales the weights to a mean of 1 over those that are positive, and returns how many those are.
template <std::floating_point Real>
Real normalise_weights(const RowSum<Real>& sum, Vector<Real>& weights) {
  Vector<Real> totals = Vector<Real>::Zero(2);
  totals(0) = static_cast<Real>(std::ranges::count_if(weights, [](Real weight) { return weight > 0; }));
  totals(1) = weights.sum();
  totals = sum.combined(totals);
  if (totals(0) < least_rows) {
    throw std::invalid_argument(
        std::format("a fit needs at least {} rows of positive weight, but there are {}", least_rows, totals(0)));
  }
  if (totals(0) != totals(1)) weights *= totals(0) / totals(1);
  return totals(0);
}

/// Names the first entry here that is not finite.
template <std::floating_point Real>
std::string input_fault(const Table<Real>& raw) {
  constexpr Index block_rows = 64;
  for (Index first = 0; first < raw.rows(); first += block_rows) {
    Matrix<Real> block(std::min(block_rows, raw.rows() - first), raw.cols());
    raw.copy({.first = first, .count = block.rows()}, block);
    for (Index i = 0; i < block.rows(); ++i) {
      for (Index j = 0; j < block.cols(); ++j) {
        if (std::isfinite(block(i, j))) continue;
        return std::format("X is {} in row {}, column {} (counting from 0)", name_of_non_finite(block(i, j)), first + i,
                           j);
      }
    }
  }
  return {};
}

/// One pass. Sums are taken about an entry of each column, so that an offset such as a timestamp costs no digits.
template <std::floating_point Real>
InputStatistics<Real> measure_inputs(const Table<Real>& raw) {
  const Index n = raw.cols();
  Vector<Real> anchor = Vector<Real>::Constant(n, -std::numeric_limits<Real>::infinity());
  if (raw.rows() > 0) raw.copy({.first = 0, .count = 1}, {anchor.data(), 1, n, 1});
  anchor = raw.sum().combined(anchor, n);
  const Real rows = raw.sum().total(static_cast<Real>(raw.rows()));
  const Matrix<Real> moments = raw.moments(anchor);

  InputStatistics<Real> result{anchor, anchor, anchor, anchor};
  for (Index j = 0; j < n; ++j) {
    const Real shift = moments(j, 0) / rows;
    const Real variance = (moments(j, 1) / rows) - (shift * shift);
    result.upper(j) = moments(j, 2);
    result.lower(j) = -moments(j, 3);
    const Real range = result.upper(j) - result.lower(j);
    // A column that differs in its last bits alone was meant to be constant.
    const bool constant = range <= 4 * epsilon<Real> * std::abs(anchor(j));
    if (!std::isfinite(variance) || (!constant && variance < std::numeric_limits<Real>::min())) {
      throw_together(raw.sum(), input_fault(raw));
      throw std::invalid_argument(
          std::format("column {} of X (counting from 0) spans {:g}, whose square is out of range", j, range));
    }
    result.mean(j) += shift;
    result.deviation(j) = constant ? 0 : std::sqrt(variance);
  }
  return result;
}

/// Takes a centre from `y` and divides it by a scale, and returns both. Cells such as -9999 move neither. The scale of
/// a constant response is 0, and `y` is then zero.
template <std::floating_point Real>
std::pair<Real, Real> standardise_response(const RowSum<Real>& sum, Vector<Real>& y, const Vector<Real>& weights) {
  constexpr int most_rounds = 64;     // each finds the median to one more digit, or moves the scale by many
  constexpr double tail = 0.1;        // the quantiles that give the scale
  constexpr Real normal_span = 2.56;  // their distance for a standard normal
  constexpr Real farthest = 1e30;     // an outlier beyond this is no less of one, and its square stays finite

  Vector<Real> extremes = Vector<Real>::Constant(2, -std::numeric_limits<Real>::infinity());
  for (Index i = 0; i < y.size(); ++i) {
    if (weights(i) <= 0) continue;
    extremes(0) = std::max(extremes(0), y(i));
    extremes(1) = std::max(extremes(1), -y(i));
  }
  extremes = sum.combined(extremes, 2);
  const Real half_range = (extremes(0) / 2) + (extremes(1) / 2);
  Real centre = std::clamp<Real>(0, -extremes(1), extremes(0));
  if (half_range <= 2 * epsilon<Real> * std::abs(centre)) {
    y.setZero();
    return {centre, 0};
  }

  Real scale = half_range;
  const auto standardised = [&] -> Vector<Real> { return ((y.array() - centre) / scale).min(farthest).max(-farthest); };
  bool found = false;
  for (int round = 0; round < most_rounds && !found; ++round) {
    const Histogram<Real> spread(sum, standardised(), weights);
    const Real middle = spread.median();
    const Real span = (spread.quantile(1 - tail) - spread.quantile(tail)) / normal_span;
    centre += middle * scale;
    scale *= span > 0 ? span : 1 / farthest;
    found = span > std::abs(middle);
    if (scale <= std::max(4 * epsilon<Real> * std::abs(centre), std::numeric_limits<Real>::min())) {
      found = false;
      break;
    }
  }
  if (!found) scale = half_range;  // most rows have one value
  y = standardised();
  return {centre, scale};
}

}  // namespace fewdim::detail
