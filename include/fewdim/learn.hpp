#pragma once

/// The one driver: y = p(V^T x) from a table or from a sampler.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/arguments.hpp>
#include <fewdim/detail/fit/call.hpp>
#include <fewdim/detail/fit/outcome.hpp>
#include <fewdim/detail/fit/report.hpp>
#include <fewdim/detail/fit/row_numbers.hpp>
#include <fewdim/detail/fit/sampler_fit.hpp>
#include <fewdim/detail/fit/stream_fit.hpp>
#include <fewdim/detail/fit/table_fit.hpp>
#include <fewdim/detail/sample_source.hpp>
#include <fewdim/model.hpp>
#include <fewdim/options.hpp>
#include <fewdim/sampler.hpp>
#include <fewdim/summary.hpp>
#include <fewdim/types.hpp>

#include <stdexcept>
#include <type_traits>
#include <utility>

namespace fewdim {

template <std::floating_point Scalar>
struct Fit {
  LowRankPolynomial<Scalar> model;
  Summary summary;
};

namespace detail {

template <std::floating_point Real>
Fitted<Real> fit_table(const Table<Real>& raw, Vector<Real> y, const Options& options, Real tolerance) {
  constexpr double clearly_better = 0.5;
  check_options(raw.sum(), options, raw.cols());
  Call<Real> call(options, tolerance);
  auto data = Dataset<Real>::standardise(raw, std::move(y), options.weights.cast<Real>());
  call.monitor.count_samples(static_cast<Index>(raw.sum().total(static_cast<Real>(raw.rows()))));
  const auto fit = [&] {
    return refiner_of(options, Refiner::gauss_newton) == Refiner::geo_sgd ? fit_by_geo_sgd(data, call)
                                                                          : fit_by_gauss_newton(data, call, tolerance);
  };

  const std::vector<Index> row_numbers = find_row_numbers(raw, data);
  if (row_numbers.empty()) return report(data, fit(), call);
  Dataset<Real> with_numbers = data;
  data.leave_out(row_numbers);
  Outcome<Real> outcome = fit();
  const bool doubtful = !outcome.exact && residual_follows(raw, data, outcome.estimate.residual, row_numbers.front());
  Fitted<Real> without = report(data, std::move(outcome), call);
  without.summary.row_number_inputs = row_numbers;
  if (!doubtful) return without;
  data = std::move(with_numbers);
  Fitted<Real> with = report(data, fit(), call);
  return std::move(with.summary.expected_error < clearly_better * without.summary.expected_error ? with : without);
}

template <std::floating_point Real>
Fitted<Real> fit_sampler(SampleSource<Real>& source, Call<Real>& call) {
  check_options(RowSum<Real>(0, 1, {}), call.options, source.inputs());
  if (call.options.weights.size() > 0)
    throw std::invalid_argument("weights are for the rows of a table, not for a sampler");
  return SamplerFit<Real>(source, call).run();
}

template <std::floating_point Scalar>
Fit<Scalar> as_fit(Fitted<Wide<Scalar>> fitted) {
  return {.model = LowRankPolynomial<Scalar>(std::move(fitted.parts)), .summary = std::move(fitted.summary)};
}

}  // namespace detail

/// Fits `y` to the rows of `x`, which is read in place in any layout. Bad arguments throw `std::invalid_argument`.
/// Failure to converge does not: the summary says why the fit stopped, and the model is the best so far.
template <DenseMatrix Inputs, DenseMatrix Response, typename Scalar = Inputs::Scalar>
Fit<Scalar> learn_low_rank_polynomial(const Inputs& x, const Response& y, const Options& options = {}) {
  using Real = Wide<Scalar>;
  return detail::as_fit<Scalar>(detail::fit_table(Table<Real>(x, options.threads), detail::response_vector<Real>(y),
                                                  options, detail::tolerance_of<Scalar>(options)));
}

/// Draws as many samples as the fit needs. An exception from the sampler reaches the caller.
template <typename Source, typename Scalar = std::remove_cvref_t<Source>::Scalar>
  requires Sampler<std::remove_cvref_t<Source>>
// NOLINTNEXTLINE(*-missing-std-forward): a temporary is only drawn from
Fit<Scalar> learn_low_rank_polynomial(Source&& sampler, const Options& options = {}) {
  using Real = Wide<Scalar>;
  detail::Call<Real> call(options, detail::tolerance_of<Scalar>(options));
  detail::SampleSource<Real> source(sampler, options.max_samples, call.monitor);
  return detail::as_fit<Scalar>(detail::fit_sampler(source, call));
}

}  // namespace fewdim
