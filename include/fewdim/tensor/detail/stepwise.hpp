#pragma once

/// Mends a fit one term at a time, as stepwise regression does. Noise hides a weak or nearly parallel component in the
/// flattening long before it hides it in the tensor, where a term has only n unknowns.

#include <fewdim/solver.hpp>
#include <fewdim/tensor/ascent.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/detail/polish.hpp>
#include <fewdim/tensor/detail/terms.hpp>
#include <fewdim/tensor/symmetric_tensor.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <functional>
#include <optional>
#include <utility>

namespace fewdim::detail {

template <std::floating_point Real>
SymmetricTensor<Real> residual_of(SymmetricTensor<Real> tensor, const Terms<Real>& terms) {
  tensor.add(-terms.weights, terms.components);
  return tensor;
}

/// How many of the tensor's distinct entries are not needed to fix `terms` terms.
template <std::floating_point Real>
Index spare_entries(const SymmetricTensor<Real>& tensor, Index terms) {
  return tensor.packed().size() - (terms * tensor.dimension());
}

/// Leaves out the term that the others can best stand in for, and shares its weight among them. That need not be the
/// weakest: two terms on one component grow large, and cancel.
template <std::floating_point Real>
Terms<Real> without_least_needed(Terms<Real> terms, Index order) {
  const Matrix<Real> root = power_gram(terms.components, order).inverse_root(terms.size());
  const Matrix<Real> inverse = multiply<Real, Transposed::right>(root, root);
  const Index least = falling_order<Real>(terms.weights.cwiseAbs2().cwiseQuotient(inverse.diagonal())).back();
  terms.weights -= terms.weights(least) / inverse(least, least) * inverse.col(least);
  terms.weights(least) = 0;
  return terms.strongest(terms.size() - 1);
}

template <std::floating_point Real>
class Stepwise {
 public:
  using Polish = std::function<TensorFit<Real>(const Terms<Real>&)>;

  Stepwise(const SymmetricTensor<Real>& tensor, TensorProblem<Real>& problem, Polish polish)
      : tensor_(&tensor), problem_(&problem), polish_(std::move(polish)) {}

  /// Adds a term, or exchanges another for it, for as long as that pays. Real noise is seldom even, so a term must
  /// halve the residual unless more are `expected`. A fit that still wants one past `most_terms` is marked as stalled.
  TensorFit<Real> run(TensorFit<Real> fit, Index most_terms, bool expected) {
    constexpr Real least_gain = 0.999;  // an exchange that leaves more of the residual has come back to the same fit
    while (!problem_->stopped && fit.residual > problem_->exact_residual()) {
      auto more = with_another_term(fit);
      if (!more) break;
      const bool halves = more->residual < fit.residual / 2;
      if (fit.terms.size() < most_terms && (expected || halves)) {
        fit = std::move(*more);
      } else if (auto same = polish_(without_least_needed(more->terms, tensor_->order()));
                 same.residual < least_gain * fit.residual) {
        fit = std::move(same);
      } else {
        if (halves) fit.termination = Termination::stalled;
        break;
      }
    }
    return fit;
  }

 private:
  /// The highest peak of Gaussian noise holds 3 to 4 of its variances for each dimension.
  static constexpr Real chance = 4;

  /// The fit with one more term, if that gains more than it could by fitting noise.
  std::optional<TensorFit<Real>> with_another_term(const TensorFit<Real>& fit) {
    constexpr Real least_share = 0.1;  // of the residual, in the peak that a pair of terms leaves when fitted as one
    const Index spare = spare_entries(*tensor_, fit.terms.size() + 1);
    if (spare <= 0) return std::nullopt;
    const Real by_chance = chance * static_cast<Real>(tensor_->dimension()) / static_cast<Real>(spare);
    const auto peak = highest_peak(fit.terms);
    if (std::pow(peak.weights(0) / fit.residual, 2) < std::min(by_chance, least_share)) return std::nullopt;

    auto terms = fit.terms;
    terms.append(peak);
    auto more = polish_(terms);
    if (2 * std::log(fit.residual / more.residual) > 1.5 * by_chance) return more;
    return std::nullopt;
  }

  /// The single term that fits the residual best: at its highest peak or its deepest pit.
  Terms<Real> highest_peak(const Terms<Real>& terms) {
    constexpr Index starts = 16;
    const auto residual = residual_of(*tensor_, terms);
    auto peaks = Terms<Real>::none(tensor_->dimension());
    for (const Real side : {1, -1}) {
      const auto ends = gradient_ascent(residual.template divided_by<Real>(side),
                                        problem_->random.template gaussian<Real>(tensor_->dimension(), starts),
                                        {.max_steps = 30, .tolerance = 0.03});
      peaks.append({.weights = side * ends.values, .components = ends.points});
    }
    return peaks.strongest(1);
  }

  const SymmetricTensor<Real>* tensor_;
  TensorProblem<Real>* problem_;
  Polish polish_;
};

}  // namespace fewdim::detail
