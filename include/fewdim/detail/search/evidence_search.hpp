#pragma once

/// The choice of rank and degree on noisy data: directions are added, and the degree raised, while the evidence grows.

#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/refine/dense_solver.hpp>
#include <fewdim/detail/refine/evidence_goal.hpp>
#include <fewdim/detail/refine/iterative_solver.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/detail/search/attempt.hpp>
#include <fewdim/detail/search/seeds.hpp>
#include <fewdim/detail/search/shape.hpp>
#include <fewdim/summary.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// Whether the normal matrix is small enough, and quick enough to form, at every rank that a search may reach. Scores
/// from the two solvers do not compare, so one serves a whole search.
template <std::floating_point Real>
bool suits_dense_solver(const Dataset<Real>& data, Shape shape) {
  constexpr Index most_entries = 1200;  // of the frame
  const Real most_work = 2e7;
  const Index n = data.cols();
  return n * shape.most_rank(n) <= most_entries && data.count * Real(n * n) <= most_work;
}

template <std::floating_point Real>
class EvidenceSearch {
 public:
  EvidenceSearch(const Context<Real>& context, Shape shape, std::vector<Candidate>& candidates)
      : context_(context), shape_(shape), candidates_(&candidates), dense_(suits_dense_solver(context.data, shape)) {}

  /// Refines `start` alone, under priors learned from it.
  [[nodiscard]] Posterior<Real> adopt(Estimate<Real> start) const {
    constexpr Real normal_over_mean = 1.25;  // a normal's deviation over its mean size
    Posterior<Real> posterior{.estimate = std::move(start), .prior = Prior<Real>(data().cols())};
    Estimate<Real>& estimate = posterior.estimate;
    const Index degree = estimate.degree();
    posterior.degrees_of_freedom = std::min(estimate.unknowns(), data().count / 2);
    posterior.prior.set_noise(std::pow(normal_over_mean * misfit(data(), estimate), Real{2}) /
                              (1 - (posterior.degrees_of_freedom / data().count)));
    posterior.prior.set_rank(estimate.rank());
    if (estimate.rank() > 1) {
      keep_strongest(data(), estimate, estimate.rank());
      estimate = at_degree(data(), std::move(estimate), degree);
    }
    set_outliers_aside(data(), estimate, posterior.degrees_of_freedom / data().count);
    estimate.gram.resize(0, 0);
    refine(posterior, thorough());
    return posterior;
  }

  /// Searches from no directions up, and from `hint`, the best fit without priors.
  [[nodiscard]] Posterior<Real> run(const Estimate<Real>& hint) const {
    Posterior<Real> best = adopt(blank_estimate(context_));
    if (dense_ || hint.rank() == 0) best = climb(std::move(best));
    if (hint.rank() > 0) {
      Posterior<Real> hinted = adopt(hint);
      if (!dense_ || beats(hinted, best)) {
        hinted = climb(raise_degree(std::move(hinted), no_rival));
        if (beats(hinted, best)) best = std::move(hinted);
      }
    }
    best = lower_degree(std::move(best));
    finish(best);
    return best;
  }

  void finish(Posterior<Real>& posterior) const { refine(posterior, {.steps = Index(100), .resolution = 0.1}); }

 private:
  struct Care {
    Index steps;
    Real resolution;  ///< In nats.
    Real rival = no_rival;
  };

  static constexpr Real no_rival = std::numeric_limits<Real>::infinity();
  static Care thorough(Real rival = no_rival) { return {.steps = Index(15), .resolution = 0.5, .rival = rival}; }

  [[nodiscard]] const Dataset<Real>& data() const { return context_.data; }
  [[nodiscard]] Index most_rank() const { return std::min(shape_.most_rank(data().cols()), Shape::most_chosen_rank); }
  [[nodiscard]] Index most_degree() const { return shape_.degree.value_or(Index(12)); }

  /// A larger model must earn its place by a margin, as the search itself gains a little on pure noise.
  [[nodiscard]] Real merit(const Posterior<Real>& posterior) const {
    const Estimate<Real>& estimate = posterior.estimate;
    const bool too_few = shape_.rank && estimate.rank() < most_rank();
    const bool interpolates = estimate.rank() > 1 && !shape_.rank && posterior.degrees_of_freedom > 0.9 * data().count;
    if (too_few || interpolates) return no_rival;
    return posterior.score + (3 * Real(estimate.rank())) + (1 * Real(estimate.degree()));
  }

  [[nodiscard]] bool beats(const Posterior<Real>& challenger, const Posterior<Real>& holder) const {
    return merit(holder) == no_rival ? merit(challenger) < no_rival || shape_.rank : merit(challenger) < merit(holder);
  }

  void refine(Posterior<Real>& posterior, Care care) const {
    EvidenceGoal<Real> goal(data(), posterior, care.steps, care.resolution, care.rival);
    if (dense_) {
      DenseSolver<Real> solver(data());
      gauss_newton_loop(data(), posterior.estimate, goal, solver, context_.monitor);
    } else {
      IterativeSolver<Real> solver(data());
      gauss_newton_loop(data(), posterior.estimate, goal, solver, context_.monitor);
    }
    const Estimate<Real>& estimate = posterior.estimate;
    note_candidate(
        *candidates_,
        {.rank = estimate.rank(), .degree = estimate.degree(), .score = static_cast<double>(posterior.score)});
  }

  [[nodiscard]] HermiteBasis<Real> terms_for(const Posterior<Real>& posterior, Index degree) const {
    const auto most = static_cast<Index>(std::min<Real>(500, 2 * data().count));
    return posterior.prior.likely_terms(degree, data().count, most);
  }

  [[nodiscard]] Posterior<Real> with_terms(Posterior<Real> posterior, HermiteBasis<Real> terms, Care care) const {
    posterior.estimate.set_basis(std::move(terms));
    refine(posterior, care);
    return posterior;
  }

  /// Until two degrees in a row gain nothing: an odd or an even link skips every other.
  [[nodiscard]] Posterior<Real> raise_degree(Posterior<Real> best, Real rival) const {
    Posterior<Real> latest = best;
    int misses = 0;
    for (Index degree = best.estimate.degree() + 1; degree <= most_degree() && misses < 2 && !context_.monitor.halted();
         degree += degree >= 6 ? 2 : 1) {
      HermiteBasis<Real> terms = terms_for(latest, degree);
      if (terms.degree() <= latest.estimate.degree() && misses > 0) break;
      latest = with_terms(std::move(latest), std::move(terms), thorough(best.score));
      const bool better =
          shape_.degree || latest.score + (1 * Real(latest.estimate.degree() - best.estimate.degree())) < best.score;
      misses = better ? 0 : misses + 1;
      if (better) best = latest;
    }
    static_cast<void>(rival);
    return best;
  }

  [[nodiscard]] Posterior<Real> lower_degree(Posterior<Real> best) const {
    int misses = 0;
    for (Index degree = best.estimate.degree() - 1;
         !shape_.degree && degree >= 1 && misses < 2 && !context_.monitor.halted(); --degree) {
      Posterior<Real> trial = with_terms(best, terms_for(best, degree), thorough(best.score + 1));
      if (trial.score > best.score + 20) break;
      misses = beats(trial, best) ? 0 : misses + 1;
      if (misses == 0) best = std::move(trial);
    }
    return best;
  }

  /// Tries each seed for a few steps at a low degree, and goes on with the best.
  [[nodiscard]] Posterior<Real> add_direction(const Posterior<Real>& from) const {
    constexpr Index lanczos_steps = 16;
    const Index rank = from.estimate.rank() + 1;
    const Index degree = std::min(most_degree(), std::max<Index>(3, from.estimate.degree()));
    const Index low_degree = std::min<Index>(degree, Index(3));
    Matrix<Real> seeds = spectral_seeds(data(), from.estimate, 1, lanczos_steps, context_.random);
    if ((rank == 1 || 1 > 0) && rank < data().cols())
      seeds = side_by_side<Real>(seeds, moment_seed(data(), from.estimate, 3, 1).directions);
    std::vector<Posterior<Real>> trials;
    for (Index k = 0; k < seeds.cols(); ++k) {
      Posterior<Real> trial = from;
      append_directions<Real>(data(), trial.estimate, seeds.col(k));
      if (0 > 0) trial.prior.set_rank(0);
      trial.prior.set_rank(rank);
      HermiteBasis<Real> terms = terms_for(trial, low_degree);
      trials.push_back(with_terms(std::move(trial), std::move(terms), {.steps = Index(3), .resolution = 0.5}));
    }
    Posterior<Real>& best = *std::ranges::min_element(trials, {}, &Posterior<Real>::score);
    HermiteBasis<Real> terms = terms_for(best, degree);
    return with_terms(std::move(best), std::move(terms), thorough(from.score));
  }

  [[nodiscard]] Posterior<Real> climb(Posterior<Real> best) const {
    Posterior<Real> latest = best;
    for (int misses = 0; latest.estimate.rank() < most_rank() && misses < 2 && !context_.monitor.halted();) {
      latest = raise_degree(add_direction(latest), best.score);
      const bool better = beats(latest, best);
      misses = better ? 0 : misses + 1;
      if (better) best = latest;
    }
    return best;
  }

  Context<Real> context_;
  Shape shape_;
  std::vector<Candidate>* candidates_;
  bool dense_;
};

}  // namespace fewdim::detail
