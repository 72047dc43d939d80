#pragma once

#include <fewdim/detail/row_sum.hpp>
#include <fewdim/options.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/types.hpp>

#include <exception>
#include <optional>
#include <stdexcept>
#include <utility>

namespace fewdim::detail {

/// Counts the iterations of one call, tells the callback, and remembers why the call must end early.
class Monitor {
 public:
  Monitor() = default;
  Monitor(Callback callback, std::optional<Index> max_steps) : callback_(std::move(callback)), max_steps_(max_steps) {}

  [[nodiscard]] Index iterations() const { return progress_.iteration; }
  [[nodiscard]] Index samples_used() const { return progress_.samples_used; }
  [[nodiscard]] bool halted() const { return halt_.has_value(); }

  /// Why the call was halted, or else `otherwise`.
  [[nodiscard]] Termination termination(Termination otherwise) const { return halt_.value_or(otherwise); }

  void count_samples(Index samples) { progress_.samples_used += samples; }

  /// Whether another iteration may start. Asking at the limit is what halts the call.
  bool allows_step() {
    if (!halt_ && max_steps_ && progress_.iteration >= *max_steps_) halt_ = Termination::step_limit;
    return !halted();
  }

  /// Ends an iteration.
  void record(Index rank, Index degree, double error) {
    progress_ = {
        .iteration = iterations() + 1, .rank = rank, .degree = degree, .error = error, .samples_used = samples_used()};
    if (callback_ && !callback_(progress_)) halt_ = Termination::stopped;
  }

  /// The same, where a callback that stops or throws on one process must do so on all.
  template <std::floating_point Real>
  void record(const RowSum<Real>& sum, Index rank, Index degree, double error) {
    constexpr Real stopped = 1;
    constexpr Real failed = 2;
    try {
      record(rank, degree, error);
    } catch (...) {
      static_cast<void>(sum.largest(failed));
      throw;
    }
    const Real worst = sum.largest(halted() ? stopped : 0);
    if (worst == failed) throw std::runtime_error("the callback threw on another process");
    if (worst == stopped) halt_ = Termination::stopped;
  }

 private:
  Callback callback_;
  std::optional<Index> max_steps_;
  Progress progress_;
  std::optional<Termination> halt_;
};

}  // namespace fewdim::detail
