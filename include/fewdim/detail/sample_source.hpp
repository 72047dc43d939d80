#pragma once

/// Any sampler behind one type, with its rows checked, counted and limited.

#include <fewdim/detail/measure.hpp>
#include <fewdim/detail/monitor.hpp>
#include <fewdim/sampler.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <limits>
#include <optional>
#include <stdexcept>

namespace fewdim::detail {

/// Fills the `count` rows at `x` and `y`, or as many as are left, and returns how many.
template <std::floating_point Real>
using DrawRows = std::function<Index(Real* x, Real* y, Index count)>;

template <std::floating_point Real>
class SampleSource {
 public:
  template <Sampler Source>
  SampleSource(Source& sampler, std::optional<Index> limit, Monitor& monitor)
      : inputs_(sampler.dimension()), limit_(limit.value_or(std::numeric_limits<Index>::max())), monitor_(&monitor) {
    using Scalar = Source::Scalar;
    if (inputs_ < 1) throw std::invalid_argument(std::format("a sampler needs inputs, but has {}", inputs_));
    draw_ = [&sampler, n = inputs_, rows = RowMatrix<Scalar>(), responses = Vector<Scalar>()](Real* x, Real* y,
                                                                                              Index count) mutable {
      rows.resize(count, n);
      responses.resize(count);
      const Index given = sampler.draw(Eigen::Ref<RowMatrix<Scalar>>(rows), Eigen::Ref<Vector<Scalar>>(responses));
      if (given < 0 || given > count) {
        throw std::invalid_argument(std::format("the sampler says that it filled {} of {} rows", given, count));
      }
      std::copy_n(rows.data(), given * n, x);
      std::copy_n(responses.data(), given, y);
      return given;
    };
  }

  [[nodiscard]] Index inputs() const { return inputs_; }
  [[nodiscard]] Index left() const { return dry_ ? 0 : limit_ - drawn_; }
  [[nodiscard]] bool dry() const { return dry_; }

  /// As `DrawRows`. It draws no row that was not asked for, as each may be a run of a simulator.
  Index draw(Real* x, Real* y, Index count) {
    constexpr Index most_entries = Index{1} << 17U;  // at a time, so that they stay in the cache
    Index filled = 0;
    while (filled < count && left() > 0) {
      const Index wanted = std::min({count - filled, left(), std::max<Index>(most_entries / inputs_, 1)});
      const Index given = draw_(x + (filled * inputs_), y + filled, wanted);
      for (Index i = filled; i < filled + given; ++i, ++drawn_) check(x + (i * inputs_), y[i]);
      monitor_->count_samples(given);
      filled += given;
      dry_ = given == 0;
    }
    return filled;
  }

 private:
  void check(const Real* x, Real y) const {
    if (!std::isfinite(y)) {
      throw std::invalid_argument(
          std::format("the sampler's y is {} in row {} (counting from 0)", name_of_non_finite(y), drawn_));
    }
    if (std::isfinite(Vector<Real>::Map(x, inputs_).sum())) return;
    for (Index j = 0; j < inputs_; ++j) {
      if (std::isfinite(x[j])) continue;
      throw std::invalid_argument(std::format("the sampler's X is {} in row {}, column {} (counting from 0)",
                                              name_of_non_finite(x[j]), drawn_, j));
    }
  }

  DrawRows<Real> draw_;
  Index inputs_;
  Index limit_;
  Monitor* monitor_;
  Index drawn_ = 0;
  bool dry_ = false;
};

}  // namespace fewdim::detail
