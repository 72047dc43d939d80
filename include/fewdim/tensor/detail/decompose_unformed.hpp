#pragma once

/// The decomposition of a tensor that is known only by its contractions. Power iteration finds components, roughly
/// (Ge and Ma, Corollary 1.2), and they are peeled off. Their errors soon hide the rest, so the polish removes those,
/// and peeling goes on with what is left.

#include <fewdim/detail/products.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/tensor/ascent.hpp>
#include <fewdim/tensor/component_tensor.hpp>
#include <fewdim/tensor/concept.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/polish.hpp>
#include <fewdim/tensor/detail/pruning.hpp>
#include <fewdim/tensor/detail/terms.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <utility>

namespace fewdim::detail {

/// The contractions of a tensor less some terms.
template <std::floating_point Real>
Contraction<Real> peeled(const Contraction<Real>& vectors, const Terms<Real>& terms, Index order) {
  return [&vectors, model = ComponentTensor<Real>(terms.weights, terms.components, order)](const Matrix<Real>& points) {
    return Matrix<Real>(vectors(points) - model.vectors(points));
  };
}

/// The loss is |T - M|^2 - |T|^2 = -<T + R, M>, which the contractions at the components give.
template <std::floating_point Real>
Misfit<Real> unformed_misfit(const Contraction<Real>& vectors, const Terms<Real>& terms,
                             const TensorProblem<Real>& problem) {
  if (!terms.weights.allFinite() || !terms.components.allFinite()) return {};
  const Matrix<Real> whole = vectors(terms.components);
  Matrix<Real> pull =
      whole - ComponentTensor<Real>(terms.weights, terms.components, problem.order).vectors(terms.components);
  const Real loss = -terms.weights.dot(column_dots<Real>(terms.components, whole + pull));
  return {.norm = probed_norm<Real>(terms.components.rows(), problem.order, peeled(vectors, terms, problem.order)),
          .loss = loss,
          .doubt = 64 * problem.rounding * std::max<Real>(1, terms.weights.squaredNorm()),
          .pull = std::move(pull)};
}

template <std::floating_point Real>
class UnformedDecomposition {
 public:
  UnformedDecomposition(Contraction<Real> vectors, Index dimension, TensorProblem<Real>& problem)
      : vectors_(std::move(vectors)),
        dimension_(dimension),
        problem_(&problem),
        capacity_(std::max(static_cast<Real>(dimension),
                           std::pow(static_cast<Real>(dimension), static_cast<Real>(problem.order) / 2) / 4)),
        most_terms_(std::min(problem.most_terms(), static_cast<Index>(std::min(capacity_, largest_polish)))) {}

  TensorFit<Real> run() {
    constexpr int most_rounds = 40;
    constexpr Real least_gain = 0.999;  // a round that leaves more of the residual has stalled
    TensorFit<Real> best{.terms = Terms<Real>::none(dimension_)};
    for (int round = 0; round < most_rounds && best.residual > problem_->exact_residual(); ++round) {
      auto terms = peel(best.terms, best.residual, true);
      if (terms.size() == best.terms.size()) terms = peel(best.terms, best.residual, false);
      if (terms.size() == best.terms.size()) break;
      auto fit = polished(terms, steps_between_peels);
      const bool gained = fit.residual < least_gain * best.residual;
      if (gained) best = std::move(fit);
      if (!gained || problem_->stopped) break;
    }
    if (best.terms.size() == 0 || problem_->stopped) return best;

    best = polished(best.terms, last_steps);
    if (const auto fewer = without_coplanar(best.terms, *problem_); fewer.size() < best.terms.size()) {
      auto fit = polish<float>(fewer, compare(), *problem_, last_steps);
      if (fit.residual < std::max(best.residual, problem_->exact_residual())) best = std::move(fit);
    }
    if (best.converged() && best.residual > problem_->exact_residual()) {
      const Real highest = highest_peak(peaks(best.terms));
      if (!is_noise(highest, best.residual) || !best.terms.dwarf(highest)) best.termination = Termination::stalled;
    }
    return best;
  }

 private:
  static constexpr Real largest_polish = 8192;  ///< Terms. The polish holds a few square matrices of this size.
  static constexpr Index steps_between_peels = 4;
  static constexpr Index last_steps = 50;

  [[nodiscard]] Compare<Real> compare() const {
    return [this](const Terms<Real>& terms) { return unformed_misfit(vectors_, terms, *problem_); };
  }

  /// Where power iteration on the residual ends, from a batch of random starts.
  Ascent<Real> peaks(const Terms<Real>& terms) {
    constexpr Index batch = 256;
    const auto starts = problem_->random.template gaussian<Real>(dimension_, batch);
    return ascend(peeled(vectors_, terms, problem_->order), problem_->order, starts, AscentRule::power,
                  {.max_steps = 50, .tolerance = 3e-3});
  }

  static Real highest_peak(const Ascent<Real>& ends) { return ends.values.cwiseAbs().maxCoeff(); }

  /// A sum of m terms has a peak of about its norm over sqrt(m). A lower one would take more terms than ascent finds.
  [[nodiscard]] bool is_noise(Real peak, Real residual) const { return peak * std::sqrt(capacity_) < residual / 2; }

  /// Adds the peaks of the residual that stand above the errors which adding them leaves.
  /// The error of a term makes peaks beside it, so those that stand `apart` from all terms come first.
  Terms<Real> peel(Terms<Real> terms, Real residual, bool apart) {
    constexpr Real least_height = 0.35;  // beside the highest
    constexpr Real distinct = 0.7;       // the largest cosine between two peaks that stand apart
    Real highest = 0;
    for (Index before = -1; terms.size() > before && terms.size() < most_terms_;) {
      before = terms.size();
      const auto ends = peaks(terms);
      highest = std::max(highest, highest_peak(ends));
      if (is_noise(highest, residual)) break;
      auto found = Terms<Real>::none(dimension_);
      for (const Index j : falling_order<Real>(ends.values.cwiseAbs())) {
        if (std::abs(ends.values(j)) < least_height * highest || before + found.size() == most_terms_) break;
        if (!ends.summaries[static_cast<std::size_t>(j)].converged()) continue;
        const auto beside = [&](const Terms<Real>& known) {
          return known.size() > 0 && inner<Real>(known.components, ends.points.col(j)).cwiseAbs().maxCoeff() > distinct;
        };
        if (beside(found) || (apart && beside(terms))) continue;
        found.append({.weights = ends.values.segment(j, 1), .components = ends.points.col(j)});
      }
      terms.append(found);
    }
    return terms;
  }

  /// Polishes, and again for as long as that shows terms to be needless, or gains fast: to peel before it is done would
  /// take its errors for components.
  TensorFit<Real> polished(Terms<Real> terms, Index steps) {
    constexpr Real fast_gain = 0.5;
    for (Real before = 1;;) {
      auto fit = polish<float>(std::move(terms), compare(), *problem_, steps);
      const Real negligible = std::max(fit.residual / (4 * std::sqrt(capacity_)), 16 * problem_->rounding);
      terms = without_twins(fit.terms, problem_->order, negligible);
      const bool gaining = fit.termination == Termination::step_limit && fit.residual < fast_gain * before;
      if (problem_->stopped || (terms.size() == fit.terms.size() && !gaining)) return fit;
      before = fit.residual;
    }
  }

  Contraction<Real> vectors_;
  Index dimension_;
  TensorProblem<Real>* problem_;
  Real capacity_;  ///< More terms than ascent can hope to find: the theorem needs far fewer than n^(k/2).
  Index most_terms_;
};

/// `vectors` contracts a tensor whose norm is about 1.
template <std::floating_point Real>
TensorFit<Real> decompose_unformed(const Contraction<Real>& vectors, Index dimension, TensorProblem<Real>& problem) {
  return UnformedDecomposition<Real>(vectors, dimension, problem).run();
}

}  // namespace fewdim::detail
