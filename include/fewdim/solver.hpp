#pragma once

/// What every solver of the library shares: how it reports progress, and how it says why it stopped.

#include <fewdim/types.hpp>

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

namespace fewdim {

enum class Termination : std::uint8_t {
  converged,       ///< Further steps would change the result by less than the tolerance or the noise.
  step_limit,      ///< It took as many steps as it may.
  out_of_samples,  ///< The sampler ran dry, or the limit on samples was reached.
  stopped,         ///< The callback asked for it.
  stalled,         ///< No step improves on a result that is not a solution.
};

constexpr std::string_view to_string(Termination termination) {
  switch (termination) {
    case Termination::converged:
      return "converged";
    case Termination::step_limit:
      return "reached the limit on steps";
    case Termination::out_of_samples:
      return "ran out of samples";
    case Termination::stopped:
      return "was stopped";
    case Termination::stalled:
      return "stalled";
  }
  std::unreachable();
}

/// The state of a solver after one iteration.
struct Progress {
  Index iteration = 0;     ///< Counts from 1 over the whole call.
  Index rank = 0;          ///< Of the candidate in hand.
  Index degree = 0;        ///< Of the candidate in hand; the order, for a tensor.
  double error = 0;        ///< 1 - R^2 on the latest rows; the relative residual, for a tensor.
  Index samples_used = 0;  ///< So far.
};

/// Called after each iteration, on the caller's thread. Return false to stop and keep the best result so far.
using Callback = std::function<bool(const Progress&)>;

struct SolverSummary {
  Termination termination = Termination::converged;
  Index iterations = 0;

  [[nodiscard]] bool converged() const { return termination == Termination::converged; }
};

}  // namespace fewdim
