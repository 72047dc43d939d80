#pragma once

/// The two methods of Ge and Ma, from many starts at once. Both step x <- unit(x + rate * gradient), and take one
/// contraction for a step.

#include <fewdim/detail/parallel.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/tensor/concept.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <format>
#include <functional>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

namespace fewdim {

struct AscentOptions {
  Index max_steps = 1000;
  /// A start has converged when its gradient is this share of k |T(x, ..., x, .)|. Unset: rounding.
  std::optional<double> tolerance{};
  std::optional<double> level{};  ///< A start also ends, as converged, once its value reaches this.
  std::optional<double> rate{};   ///< A constant rate for `gradient_ascent`. Unset: each start finds its own.
  int threads = 0;                ///< Zero: OpenMP's own count.
};

/// Where each start ended.
template <std::floating_point Scalar>
struct Ascent {
  Matrix<Scalar> points;
  Vector<Scalar> values;
  std::vector<SolverSummary> summaries;
};

namespace detail {

template <std::floating_point Scalar>
using Contraction = std::function<Matrix<Scalar>(const Matrix<Scalar>&)>;

enum class AscentRule : std::uint8_t { power, gradient };

/// One start. Its gradient is that of f / k.
template <std::floating_point Scalar>
struct Climber {
  Vector<Scalar> point{};
  Vector<Scalar> gradient{};
  Scalar value = 0;
  Scalar slope = 0;
  Scalar size = 0;  ///< The largest |T(x, ..., x, .)| so far, which sets the scale of rounding.
  Scalar turn = 0;  ///< The tangent of the next step's angle.

  static constexpr Scalar longest_turn = 0.5;  ///< So that few starts leap out of a narrow basin.

  Climber() = default;
  Climber(const Vector<Scalar>& x, const Vector<Scalar>& image)
      : point(x),
        gradient(image - (x.dot(image) * x)),
        value(x.dot(image)),
        slope(gradient.blueNorm()),
        size(std::hypot(value, slope)),
        turn(slope < longest_turn * size ? slope / size : longest_turn) {}

  /// Moves to `next` and takes the rate from the curvature on the way (Barzilai and Borwein), unless it lies lower.
  void follow(Climber next) {
    if (next.value < value - (64 * epsilon<Scalar> * size)) {
      turn /= 4;
      return;
    }
    const Vector<Scalar> step = next.point - point;
    const Scalar bend = step.dot(gradient - next.gradient);
    next.turn = std::min(longest_turn, bend > 0 ? step.squaredNorm() * (next.slope / bend) : 4 * turn);
    next.size = std::max(size, next.size);
    *this = std::move(next);
  }

  /// Where the next step goes. `rate` multiplies this gradient.
  [[nodiscard]] Vector<Scalar> target(AscentRule rule, std::optional<Scalar> rate) const {
    const Vector<Scalar> uphill = gradient / slope;
    // The power step goes to T(x, ..., x, .) = value * x + gradient.
    if (rule == AscentRule::power) return ((value / size * point) + (slope / size * uphill)).normalized();
    return (point + ((rate ? *rate * slope : turn) * uphill)).normalized();
  }

  [[nodiscard]] bool arrived(const AscentOptions& options) const {
    return slope <= options.tolerance.value_or(32 * epsilon<Scalar>) * size ||
           (options.level && value >= *options.level);
  }
};

template <std::floating_point Scalar>
Matrix<Scalar> unit_starts(Matrix<Scalar> starts) {
  for (Index j = 0; j < starts.cols(); ++j) {
    const Scalar length = starts.col(j).blueNorm();
    if (!(length > 0) || !std::isfinite(length)) {
      throw std::invalid_argument(std::format("start {} is zero or not finite", j));
    }
    starts.col(j) /= length;
  }
  return starts;
}

template <std::floating_point Scalar>
Ascent<Scalar> ascend(const Contraction<Scalar>& vectors, Index order, const Matrix<Scalar>& starts, AscentRule rule,
                      const AscentOptions& options) {
  const EigenThreads threads(thread_count(options.threads));
  const auto rate =
      options.rate.transform([&](double given) { return static_cast<Scalar>(given * static_cast<double>(order)); });
  const bool adaptive = rule == AscentRule::gradient && !rate;
  const auto count = static_cast<std::size_t>(starts.cols());
  Ascent<Scalar> result{.points = unit_starts(starts),
                        .values = Vector<Scalar>(starts.cols()),
                        .summaries = std::vector<SolverSummary>(count)};
  std::vector<Climber<Scalar>> climbers(count);
  std::vector<Index> active(count);
  std::ranges::iota(active, 0);
  for (Index step = 0; !active.empty(); ++step) {
    const Matrix<Scalar> images = vectors(chosen_columns(result.points, active));
    std::vector<Index> going;
    for (Index column = 0; const Index j : active) {
      auto& climber = climbers[static_cast<std::size_t>(j)];
      Climber<Scalar> next(result.points.col(j), images.col(column++));
      if (adaptive && step > 0) {
        climber.follow(std::move(next));
      } else {
        climber = std::move(next);
      }
      const bool converged = climber.arrived(options) || (adaptive && climber.turn < epsilon<Scalar>);
      if (!converged && step < options.max_steps) {
        result.points.col(j) = climber.target(rule, rate);
        going.push_back(j);
        continue;
      }
      result.points.col(j) = climber.point;
      result.values(j) = climber.value;
      result.summaries[static_cast<std::size_t>(j)] = {converged ? Termination::converged : Termination::step_limit,
                                                       step};
    }
    active = std::move(going);
  }
  return result;
}

template <Tensor T>
Contraction<typename T::Scalar> contraction_of(const T& tensor) {
  return [&tensor](const Matrix<typename T::Scalar>& points) { return tensor.vectors(points); };
}

}  // namespace detail

/// x <- unit(T(x, ..., x, .)) from each column of `starts`. It climbs where f is convex, as for positive weights at
/// even order, and near any strong component it seeks a large |f|. Elsewhere it may circle for ever.
template <Tensor T>
Ascent<typename T::Scalar> power_iteration(const T& tensor, const Matrix<typename T::Scalar>& starts,
                                           const AscentOptions& options = {}) {
  return detail::ascend(detail::contraction_of(tensor), tensor.order(), starts, detail::AscentRule::power, options);
}

/// Projected gradient ascent from each column of `starts`. With no rate given, no step goes down.
template <Tensor T>
Ascent<typename T::Scalar> gradient_ascent(const T& tensor, const Matrix<typename T::Scalar>& starts,
                                           const AscentOptions& options = {}) {
  return detail::ascend(detail::contraction_of(tensor), tensor.order(), starts, detail::AscentRule::gradient, options);
}

}  // namespace fewdim
