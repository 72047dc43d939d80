#pragma once

/// What the stages of a decomposition hand to one another. The tensor that they see has been scaled to a norm of 1.

#include <fewdim/detail/symmetric.hpp>
#include <fewdim/random.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <limits>
#include <optional>

namespace fewdim::detail {

/// The sum of weights[i] * components.col(i)^(x order), with unit columns.
template <std::floating_point Real>
struct Terms {
  Vector<Real> weights;
  Matrix<Real> components;

  static Terms none(Index dimension) { return {.weights = {}, .components = Matrix<Real>(dimension, 0)}; }

  [[nodiscard]] Index size() const { return weights.size(); }

  void append(const Terms& more) {
    components = side_by_side<Real>(components, more.components);
    weights.conservativeResize(components.cols());
    weights.tail(more.size()) = more.weights;
  }

  /// Whether even the weakest term stands well above `level`. Terms that mostly cancel have weights above the norm of
  /// the tensor, which prove nothing.
  [[nodiscard]] bool dwarf(Real level) const {
    constexpr Real margin = 4;
    return size() > 0 && margin * level < weights.cwiseAbs().minCoeff() / std::max<Real>(1, weights.norm());
  }

  /// At most `count` of the terms, from the largest |weight| down.
  [[nodiscard]] Terms strongest(Index count) const {
    auto order = falling_order<Real>(weights.cwiseAbs());
    order.resize(static_cast<std::size_t>(std::min(count, size())));
    Terms result{.weights = Vector<Real>(std::ssize(order)), .components = chosen_columns(components, order)};
    for (Index i = 0; const Index from : order) result.weights(i++) = weights(from);
    return result;
  }
};

/// The residual R: the tensor less some terms.
template <std::floating_point Real>
struct Misfit {
  Real norm = 1;
  Real loss = 1;        ///< |R|^2 up to a constant. Unlike `norm` it is never an estimate,
  Real doubt = 0;       ///< but it may hold this much rounding.
  Matrix<Real> pull{};  ///< R(a, ..., a, .) for each component a. It may be left out where the norm is mere rounding.
};

template <std::floating_point Real>
struct TensorFit {
  Terms<Real> terms;
  Real residual = 1;
  Termination termination = Termination::stalled;

  [[nodiscard]] bool converged() const { return termination == Termination::converged; }
};

/// No step can lower a residual by much from here.
template <std::floating_point Real>
inline constexpr Real rounding_residual = 50 * epsilon<Real>;

/// What each stage needs to know of one call.
template <std::floating_point Real>
struct TensorProblem {
  Index order = 0;
  std::optional<Index> rank{};  ///< The caller's bound.
  Real rounding = 0;            ///< The epsilon of the type in which the tensor came.
  Random random;
  Callback callback{};
  Index iterations = 0;
  bool stopped = false;  ///< By the callback.

  [[nodiscard]] Index most_terms() const { return rank.value_or(std::numeric_limits<Index>::max()); }

  /// A fit with a residual below this is exact, whatever way the entries were summed.
  [[nodiscard]] Real exact_residual() const { return std::max<Real>(1e-12, 64 * rounding); }

  /// Counts an iteration, and returns whether the caller wants more.
  bool proceed(Index terms, Real residual) {
    if (stopped) return false;
    const Progress progress{
        .iteration = ++iterations, .rank = terms, .degree = order, .error = static_cast<double>(residual)};
    stopped = callback && !callback(progress);
    return !stopped;
  }
};

}  // namespace fewdim::detail
