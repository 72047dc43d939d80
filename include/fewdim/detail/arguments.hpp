#pragma once

/// The checks on `Options`, and the defaults that depend on the scalar type.

#include <fewdim/detail/measure.hpp>
#include <fewdim/detail/row_sum.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/options.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

namespace fewdim::detail {

/// About 2e-11 for double and 2e-5 for float: well above what rounding leaves, and two steps beyond any need.
template <std::floating_point Scalar>
Wide<Scalar> tolerance_of(const Options& options) {
  constexpr double share_of_digits = 0.69;
  return options.tolerance.value_or(
      std::pow(static_cast<double>(std::numeric_limits<Scalar>::epsilon()), share_of_digits));
}

/// The paper's steps are those of GeoSGD, so they select it.
inline Refiner refiner_of(const Options& options, Refiner usual) {
  return options.refiner.value_or(options.paper.subspace_step || options.paper.coefficient_step ? Refiner::geo_sgd
                                                                                                : usual);
}

inline std::string size_fault(const Options& options, Index inputs) {
  constexpr Index most_degree = 30;    // as far as the basis is tested to be stable
  constexpr double most_terms = 5000;  // their normal matrix takes 200 MB
  const Index rank = options.rank.value_or(options.start.cols());
  const Index degree = options.degree.value_or(1);
  if (rank < 0 || rank > inputs)
    return std::format("the rank is {}, but must be from 0 to the {} inputs", rank, inputs);
  if (degree < 0 || degree > most_degree)
    return std::format("the degree is {}, but must be from 0 to {}", degree, most_degree);
  if (const double terms = term_count(rank, degree); terms > most_terms) {
    return std::format("rank {} and degree {} make {:.6g} terms, but the limit is {}", rank, degree, terms, most_terms);
  }
  if (options.start.size() == 0) return {};
  if (options.start.rows() != inputs || options.start.cols() != rank) {
    return std::format(
        "the start is {} x {}, but must be {} x {}: a row for each input, and a column for each direction",
        options.start.rows(), options.start.cols(), inputs, rank);
  }
  return options.start.allFinite() ? "" : "the start holds NaN or infinity";
}

/// What is wrong with `options` for so many inputs, or nothing.
inline std::string option_fault(const Options& options, Index inputs) {
  const auto positive = [](std::optional<double> value) { return !value || (std::isfinite(*value) && *value > 0); };
  const auto& [share, subspace_step, coefficient_step] = options.paper;
  if (options.threads < 0) return std::format("the count of threads is {}, but cannot be negative", options.threads);
  if (!positive(options.tolerance)) return "the tolerance must be finite and positive";
  if (options.max_steps.value_or(0) < 0) return "max_steps cannot be negative";
  if (options.max_samples.value_or(least_rows) < least_rows)
    return std::format("max_samples must be at least {}", least_rows);
  if (!positive(share) || share.value_or(0) >= 1) return "the paper's threshold_share must be between 0 and 1";
  if (!positive(subspace_step) || !positive(coefficient_step)) return "the paper's steps must be finite and positive";
  if ((subspace_step || coefficient_step) && options.refiner == Refiner::gauss_newton)
    return "the paper's steps are for GeoSGD, not for Gauss-Newton";
  if (share && !(options.rank && options.degree)) return "the paper's threshold filter needs the rank and the degree";
  return size_fault(options, inputs);
}

/// Throws on every process where one has bad options, or where they differ in any that steers the fit.
template <std::floating_point Real>
void check_options(const RowSum<Real>& sum, const Options& options, Index inputs) {
  const bool sequential = sum.distributed() && refiner_of(options, Refiner::gauss_newton) == Refiner::geo_sgd;
  throw_together(
      sum, sequential ? "GeoSGD takes one sample after another, so it cannot be spread over processes; use Gauss-Newton"
                      : option_fault(options, inputs));
  const auto number = [](auto value) { return static_cast<Real>(value); };
  const std::array own{number(options.rank.value_or(-1)),
                       number(options.degree.value_or(-1)),
                       number(options.seed >> 32U),
                       number(options.seed & 0xffffffffU),
                       number(options.tolerance.value_or(0)),
                       number(options.max_steps.value_or(-1)),
                       number(options.start.cols()),
                       number(options.start.squaredNorm()),
                       number(options.paper.threshold_share.value_or(0))};
  const Vector<Real> values = as_matrix(own.data(), std::ssize(own), 1);
  if (sum.largest(sum.combined(values, values.size()) == values ? 0 : 1) > 0) {
    throw std::invalid_argument("the processes differ in their rank, degree, seed, tolerance, limit on steps or start");
  }
}

}  // namespace fewdim::detail
