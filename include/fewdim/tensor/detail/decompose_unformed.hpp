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
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/detail/polish.hpp>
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
  return {.norm = probed_norm<Real>(problem.dimension, problem.order, peeled(vectors, terms, problem.order)),
          .loss = loss,
          .doubt = 64 * problem.rounding * std::max<Real>(1, terms.weights.squaredNorm()),
          .pull = std::move(pull)};
}

template <std::floating_point Real>
class UnformedDecomposition {
 public:
  /// `vectors` contracts a tensor whose norm is about 1.
  UnformedDecomposition(Contraction<Real> vectors, TensorProblem<Real>& problem)
      : vectors_(std::move(vectors)),
        problem_(&problem),
        capacity_(std::max(static_cast<Real>(problem.dimension),
                           std::pow(static_cast<Real>(problem.dimension), static_cast<Real>(problem.order) / 2) / 4)),
        most_terms_(std::min(problem.most_terms(), static_cast<Index>(std::min(capacity_, largest_polish)))) {}

  TensorFit<Real> run() {
    constexpr int most_rounds = 40;
    constexpr Real least_gain = 0.999;  // a round that leaves more of the residual has stalled
    TensorFit<Real> best{.terms = Terms<Real>::none(problem_->dimension)};
    for (int round = 0; round < most_rounds && best.residual > problem_->exact_residual(); ++round) {
      const auto terms = peel(best.terms, best.residual);
      if (terms.size() == best.terms.size()) break;
      auto fit = polished(terms, steps_between_peels);
      const bool gained = fit.residual < least_gain * best.residual;
      if (gained || fit.termination == Termination::stopped) best = std::move(fit);
      if (best.termination == Termination::stopped) return best;
      if (!gained) break;
    }
    if (best.terms.size() == 0) return best;

    best = polished(best.terms, last_steps);
    if (best.termination == Termination::converged && best.residual > problem_->exact_residual()) {
      const Real highest = highest_peak(peaks(best.terms));
      if (!is_noise(highest, best.residual) || !best.terms.dwarf(highest)) best.termination = Termination::stalled;
    }
    return best;
  }

 private:
  static constexpr Real largest_polish = 8192;  ///< Terms. The polish holds a few square matrices of this size.
  static constexpr Index steps_between_peels = 4;
  static constexpr Index last_steps = 50;

  /// Where power iteration on the residual ends, from a batch of random starts.
  Ascent<Real> peaks(const Terms<Real>& terms) {
    constexpr Index batch = 256;
    const auto starts = problem_->random.template gaussian<Real>(problem_->dimension, batch);
    return ascend(peeled(vectors_, terms, problem_->order), problem_->order, starts, AscentRule::power,
                  {.max_steps = 50, .tolerance = 3e-3});
  }

  static Real highest_peak(const Ascent<Real>& ends) { return ends.values.cwiseAbs().maxCoeff(); }

  /// A sum of m terms has a peak of about its norm over sqrt(m). A lower one would take more terms than ascent finds.
  [[nodiscard]] bool is_noise(Real peak, Real residual) const { return peak * std::sqrt(capacity_) < residual / 2; }

  /// Adds the peaks of the residual that stand above the errors which adding them leaves.
  Terms<Real> peel(Terms<Real> terms, Real residual) {
    constexpr Real least_height = 0.35;  // beside the highest
    constexpr Real distinct = 0.7;       // the largest cosine between two peaks of one batch
    Real highest = 0;
    for (Index before = -1; terms.size() > before && terms.size() < most_terms_;) {
      before = terms.size();
      const auto ends = peaks(terms);
      highest = std::max(highest, highest_peak(ends));
      if (is_noise(highest, residual)) break;
      auto found = Terms<Real>::none(problem_->dimension);
      for (const Index j : falling_order<Real>(ends.values.cwiseAbs())) {
        if (std::abs(ends.values(j)) < least_height * highest || before + found.size() == most_terms_) break;
        if (!ends.summaries[static_cast<std::size_t>(j)].converged()) continue;
        if (found.size() > 0 && inner<Real>(found.components, ends.points.col(j)).cwiseAbs().maxCoeff() > distinct)
          continue;
        found.append({.weights = ends.values.segment(j, 1), .components = ends.points.col(j)});
      }
      terms.append(found);
    }
    return terms;
  }

  /// Polishes, and again for as long as that shows terms to be needless.
  TensorFit<Real> polished(Terms<Real> terms, Index steps) {
    const Compare<Real> compare = [&](const Terms<Real>& trial) { return unformed_misfit(vectors_, trial, *problem_); };
    while (true) {
      auto fit = polish<float>(std::move(terms), compare, *problem_, steps);
      terms = pruned(fit);
      if (terms.size() == fit.terms.size() || fit.termination == Termination::stopped) return fit;
    }
  }

  /// Joins terms that have come to the same component, and drops those that are lost in the residual.
  [[nodiscard]] Terms<Real> pruned(const TensorFit<Real>& fit) const {
    constexpr Real same_cosine = 0.99;
    auto terms = fit.terms.strongest(fit.terms.size());
    const Matrix<Real> cosines = multiply<Real, Transposed::left>(terms.components, terms.components);
    for (Index weaker = terms.size() - 1; weaker > 0; --weaker) {
      Index twin = 0;
      if (cosines.col(weaker).head(weaker).cwiseAbs().maxCoeff(&twin) < same_cosine) continue;
      terms.weights(twin) += std::exchange(terms.weights(weaker), 0) * std::pow(cosines(twin, weaker), problem_->order);
    }
    const Real negligible = std::max(fit.residual / (4 * std::sqrt(capacity_)), 16 * problem_->rounding);
    return terms.strongest(std::max<Index>(1, (terms.weights.array().abs() > negligible).count()));
  }

  Contraction<Real> vectors_;
  TensorProblem<Real>* problem_;
  Real capacity_;  ///< More terms than ascent can hope to find: the theorem needs far fewer than n^(k/2).
  Index most_terms_;
};

}  // namespace fewdim::detail
