#pragma once

/// The fit from a sampler: it keeps as few rows as give a start that can be trusted.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/fit/errors.hpp>
#include <fewdim/detail/fit/outcome.hpp>
#include <fewdim/detail/fit/report.hpp>
#include <fewdim/detail/fit/stream_fit.hpp>
#include <fewdim/detail/fit/table_fit.hpp>
#include <fewdim/detail/sample_source.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <format>
#include <stdexcept>
#include <utility>

namespace fewdim::detail {

template <std::floating_point Real>
class SamplerFit {
 public:
  SamplerFit(SampleSource<Real>& source, Call<Real>& call)
      : source_(&source),
        call_(&call),
        streams_(call.options.refiner != Refiner::gauss_newton),
        x_(0, source.inputs()) {}

  Fitted<Real> run() && {
    const Real first = first_rows();
    for (Real wanted = first;;) {
      const bool filled = grow(static_cast<Index>(std::ceil(wanted)));
      auto data = Dataset<Real>::standardise(Table<Real>(x_, call_->options.threads), y_);
      Outcome<Real> outcome =
          streams_ && filled ? rough_fit(data, *call_) : fit_by_gauss_newton(data, *call_, call_->tolerance);
      wanted = std::min(rows_needed(data, outcome), most_growth * first);
      const bool enough = wanted <= data.count;
      if (!enough && source_->left() > 0 && !call_->monitor.halted()) continue;

      if (source_->dry() || !enough) outcome.termination = Termination::out_of_samples;
      if (streams_ && filled && suits_geo_sgd(outcome) && !call_->monitor.halted())
        outcome = stream(data, std::move(outcome));
      return report(data, std::move(outcome), *call_);
    }
  }

 private:
  static constexpr Real most_growth = 64;       ///< A response that shows nothing must not draw for ever.
  static constexpr Real rows_under_noise = 20;  ///< For each degree of freedom: predictions are then 5 % from the best.
  static constexpr Real rows_to_whiten = 20;    ///< For each input: with fewer, whitened inputs are far from white.

  [[nodiscard]] Real first_rows() const {
    constexpr Real least_rows_kept = 100;
    constexpr Real least_rows_to_choose = 400;
    constexpr Real rows_for_threshold = 50;  // for each unknown, as the paper's filter ignores most rows
    const Index n = source_->inputs();
    const Shape shape = shape_of(call_->options, n);
    const auto unknowns = static_cast<Real>(unknown_count(n, shape.rank.value_or(1), shape.degree.value_or(3)));
    if (call_->options.paper.threshold_share)
      return std::min(rows_for_threshold * unknowns, std::max(Real(source_->left()) / 2, Real(least_rows)));
    if (shape.fixed()) return std::max<Real>(streaming_rows * unknowns, least_rows_kept);
    return std::max({rows_under_noise * Real(n), Real{streaming_rows} * unknowns, least_rows_to_choose});
  }

  /// How many rows it takes to trust `outcome`, or to do better.
  [[nodiscard]] Real rows_needed(const Dataset<Real>& data, const Outcome<Real>& outcome) const {
    constexpr Real rows_to_prove = 2;  // for each unknown of an exact fit
    constexpr Real missed = 0.01;      // of the variance
    const Estimate<Real>& estimate = outcome.estimate;
    const bool goes_on = streams_ && suits_geo_sgd(outcome);
    if (call_->options.paper.threshold_share) return 0;
    Real needed = goes_on && data.whitening.correlated() ? rows_to_whiten * Real(data.cols()) : 0;
    // An exact fit with outliers may have missed a regime that more rows would show.
    if (outcome.exact && measure_errors(data, outcome).training > missed)
      needed = std::max(needed, rows_under_noise * estimate.unknowns());
    if (outcome.exact) return std::max(needed, rows_to_prove * estimate.unknowns());
    // GeoSGD too waits for these: its early steps would waste the steepest noisy rows.
    needed = std::max(needed, rows_under_noise * outcome.degrees_of_freedom);
    const bool fixed = shape_of(call_->options, data.cols()).fixed();
    if (fixed) needed = std::max(needed, rows_under_noise * estimate.unknowns());
    if (estimate.rank() == 0 && data.cols() > 0 && !fixed)
      needed = std::max(needed, 10 * rows_under_noise * Real(data.cols()));
    return needed > data.count ? std::max(needed, 2 * data.count) : needed;
  }

  /// Returns whether there were so many rows.
  bool grow(Index wanted) {
    const Index had = x_.rows();
    const Index more = std::min(wanted - had, source_->left());
    x_.conservativeResize(had + more, Eigen::NoChange);
    y_.conservativeResize(had + more);
    const Index rows = had + source_->draw(x_.data() + (had * x_.cols()), y_.data() + had, more);
    if (rows < least_rows)
      throw std::invalid_argument(
          std::format("a fit needs at least {} rows, but the sampler gave {}", least_rows, rows));
    x_.conservativeResize(rows, Eigen::NoChange);
    y_.conservativeResize(rows);
    return rows == wanted;
  }

  Outcome<Real> stream(const Dataset<Real>& data, Outcome<Real> start) {
    const Standardisation<Real>& units = data.table.units();
    RowMatrix<Real> raw;
    const auto draw = [&](Real* x, Real* y, Index count) {
      raw.resize(count, x_.cols());
      count = source_->draw(raw.data(), y, count);
      for (Index i = 0; i < count; ++i) {
        y[i] = (y[i] - data.centre) / data.scale;
        for (Index j = 0; j < data.cols(); ++j)
          *x++ = (raw(i, units.input(j)) - units.mean(units.input(j))) * units.scale(j);
      }
      return count;
    };
    return refined_by_geo_sgd<Real>(data, *call_, std::move(start), draw, false);
  }

  SampleSource<Real>* source_;
  Call<Real>* call_;
  bool streams_;
  RowMatrix<Real> x_;
  Vector<Real> y_;
};

}  // namespace fewdim::detail
