#pragma once

/// The fit of a dataset by Gauss-Newton: without priors first, and with them where a residual stays.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/fit/call.hpp>
#include <fewdim/detail/fit/outcome.hpp>
#include <fewdim/detail/fit/rare_inputs.hpp>
#include <fewdim/detail/fit/regimes.hpp>
#include <fewdim/detail/refine/evidence_goal.hpp>
#include <fewdim/detail/search/attempt.hpp>
#include <fewdim/detail/search/evidence_search.hpp>
#include <fewdim/detail/search/exact_search.hpp>
#include <fewdim/detail/search/shape.hpp>
#include <fewdim/detail/search/warm_start.hpp>
#include <fewdim/options.hpp>
#include <fewdim/trimmed_pca.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// The rank and degree that `options` fix, within what the inputs that vary allow.
inline Shape shape_of(const Options& options, Index inputs) {
  Shape shape{.rank = options.start.cols() > 0 ? options.start.cols() : options.rank, .degree = options.degree};
  if (shape.rank) shape.rank = std::min(*shape.rank, inputs);
  return shape;
}

/// Whether an input has only two or three levels. Its variance is then near the most that its mean and range allow.
template <std::floating_point Real>
bool has_few_levels(const Dataset<Real>& data) {
  constexpr Real of_most = 0.6;  // two levels give 1, three 0.67, four 0.56 and a uniform input 0.33
  const InputStatistics<Real>& inputs = data.inputs;
  return std::ranges::any_of(data.table.units().kept, [&](Index j) {
    return std::pow(inputs.deviation(j), Real{2}) >
           of_most * (inputs.upper(j) - inputs.mean(j)) * (inputs.mean(j) - inputs.lower(j));
  });
}

/// The frame that `options` ask to start from, if any.
template <std::floating_point Real>
std::optional<Matrix<Real>> given_start(const Context<Real>& context, const Options& options,
                                        const Standardisation<Real>& units) {
  const Dataset<Real>& data = context.data;
  const Index rank = shape_of(options, data.cols()).rank.value_or(0);
  if (options.start.cols() > 0) {
    Matrix<Real> frame = units.shrink(Matrix<Real>(options.start.cast<Real>()), false);
    for (Index j = 0; j < frame.cols(); ++j) frame.col(j).array() /= units.scale.array();
    return data.whitening.from_white(completed(orthonormalised(data.whitening.to_white(frame)), rank));
  }
  if (const auto share = options.paper.threshold_share)
    return trimmed_pca(data, rank, context.random, ThresholdFilter{*share});
  return std::nullopt;
}

/// The best fit without priors. It has no directions where the rows are too few for one.
template <std::floating_point Real>
Attempt<Real> first_attempt(const Context<Real>& context, Shape shape, const std::optional<Matrix<Real>>& start,
                            std::vector<Candidate>& candidates) {
  const Dataset<Real>& data = context.data;
  if (!shape.fixed()) {
    ExactSearch<Real> search(context, shape, candidates);
    return start ? std::move(search).run_from(*start) : std::move(search).run();
  }
  if (start) return refined(context, extended(data, blank_estimate(context), *start, *shape.degree));
  if (unknown_count(data.cols(), *shape.rank, *shape.degree) + 1 >= data.count) return {blank_estimate(context)};
  return WarmStart<Real>(context, *shape.rank, *shape.degree).run();
}

/// With far more rows than unknowns, a sample on which to search without priors. Whitens `data` either way.
template <std::floating_point Real>
std::optional<Dataset<Real>> whiten_and_sample(Dataset<Real>& data, Shape shape, Random& random) {
  constexpr double least_rows = 2048;  // fewer save nothing
  constexpr double rows_for_each_unknown = 12;
  constexpr double worthwhile = 2.5;
  const Index rank = std::min(shape.rank.value_or(3), data.cols());
  const double unknowns = unknown_count(data.cols(), rank, shape.degree.value_or(3));
  const auto wanted = static_cast<Real>(std::max(rows_for_each_unknown * unknowns, least_rows));
  if (data.count < worthwhile * wanted || data.cols() == 0) {
    data.whiten(random);
    return std::nullopt;
  }
  Dataset<Real> sample = data.sample(wanted, random);
  sample.whiten(random);
  if (sample.collinear.empty()) {
    data.whitening = sample.whitening;
    return sample;
  }
  data.whiten(random);  // columns that agree on the sample may differ on a few other rows
  return data.sample(wanted, random);
}

/// Goes on from `attempt`, which left a residual. A very long table is searched on a sample.
template <std::floating_point Real>
Outcome<Real> fit_with_priors(const Context<Real>& context, Shape shape, const Attempt<Real>& attempt) {
  constexpr Real rows_to_choose = 16384;  // enough to tell the largest models apart
  constexpr Real rows_for_each_input = 40;
  const Dataset<Real>& data = context.data;
  const bool trusted = shape.fixed() && attempt.trusted;
  const Real wanted = std::max(rows_to_choose, rows_for_each_input * Real(data.cols()));
  std::optional<Dataset<Real>> sample;
  if (!trusted && data.count > 3 * wanted) sample = data.sample(wanted, context.random);

  std::vector<Candidate> candidates;
  const Context<Real> searched{sample ? *sample : data, context.random, context.monitor, context.tolerance};
  const EvidenceSearch<Real> search(searched, shape, candidates);
  Estimate<Real> hint = attempt.estimate.moved_to(searched.data);
  hint = refined(searched, std::move(hint), {.steps = 0}).estimate;
  Posterior<Real> posterior = trusted ? search.adopt(std::move(hint)) : search.run(hint);
  if (sample) {
    posterior.estimate = posterior.estimate.moved_to(data);
    set_outliers_aside(data, posterior.estimate, Real{0});
  }
  std::vector<Candidate> on_all_rows;
  EvidenceSearch<Real>(context, shape, sample ? on_all_rows : candidates).finish(posterior);
  const Real score = posterior.score;
  Outcome<Real> outcome = noisy_outcome(data, shape, std::move(posterior));
  if (!trusted && !sample) outcome.evidence = (candidates.front().score - score) / data.count;
  outcome.candidates = std::move(candidates);
  discount_chance(data, outcome);
  return outcome;
}

/// Fits the rows of any rare inputs that `exact` missed.
template <std::floating_point Real>
Estimate<Real> with_rare_inputs(const Context<Real>& context, Estimate<Real> exact) {
  const RareInputs<Real> rare(context.data, exact, context.tolerance);
  if (rare.empty()) return exact;
  const Dataset<Real> all = taken_at_word(context.data, rare.weights());
  const Outcome<Real> fitted = fit_with_priors<Real>({all, context.random, context.monitor, context.tolerance},
                                                     {.rank = exact.rank(), .degree = exact.degree()},
                                                     {.estimate = rare.cleared(exact), .trusted = true});
  Attempt<Real> again = refined(context, fitted.estimate.moved_to(context.data));
  return again.solved && rare.mended_by(again.estimate) ? std::move(again.estimate) : std::move(exact);
}

/// Sets outliers aside. The search without priors is in `searched`, which may be a sample of `context`.
template <std::floating_point Real>
Outcome<Real> robust_fit(const Context<Real>& context, const Context<Real>& searched, Shape shape,
                         const Options& options) {
  const Dataset<Real>& data = context.data;
  const auto start = given_start(searched, options, data.table.units());
  std::vector<Candidate> candidates;
  Attempt<Real> attempt = first_attempt(searched, shape, start, candidates);
  if (attempt.solved && &searched.data != &data) attempt = refined(context, attempt.estimate.moved_to(data));
  attempt.trusted = attempt.trusted || start || attempt.estimate.rank() == data.cols();
  if (!attempt.solved) {
    Outcome<Real> noisy = fit_with_priors(context, shape, attempt);
    // The priors can lead past a false minimum to an exact fit, which may then have more than it needs.
    if (noisy.estimate.loss > data.count * context.tolerance * context.tolerance) return noisy;
    attempt = refined(context, noisy.estimate);
    if (!attempt.solved) return noisy;
    attempt = ExactSearch<Real>(context, shape, candidates).simplify(std::move(attempt));
  }

  Outcome<Real> outcome = plain_outcome(data, with_rare_inputs(context, std::move(attempt.estimate)), true);
  outcome.candidates = std::move(candidates);
  return outcome;
}

/// Whitens `data`, and fits it.
template <std::floating_point Real>
Outcome<Real> fit_by_gauss_newton(Dataset<Real>& data, Call<Real>& call, Real tolerance) {
  const Options& options = call.options;
  const std::optional<Dataset<Real>> sample = whiten_and_sample(data, shape_of(options, data.cols()), call.random);
  Shape shape = shape_of(options, data.cols());
  shape.few_levels = has_few_levels(data);
  if (data.scale == 0 || data.cols() == 0 || shape.rank == 0 || shape.degree == 0) {
    Outcome<Real> outcome = plain_outcome(data, Estimate<Real>::constant(data), data.scale == 0);
    outcome.estimate.refit(data);
    return outcome;
  }
  const auto on = [&](const Dataset<Real>& rows) { return Context<Real>{rows, call.random, call.monitor, tolerance}; };
  Outcome<Real> robust = robust_fit(on(data), on(sample ? *sample : data), shape, options);
  return reconsider_outliers(data, shape, std::move(robust), [&](const Dataset<Real>& all, Shape tried) {
    return fit_with_priors(on(all), tried, {Estimate<Real>::constant(all)});
  });
}

}  // namespace fewdim::detail
