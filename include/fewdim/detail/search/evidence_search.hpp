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
#include <fewdim/detail/search/term_choice.hpp>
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
    if (dense_ || hint.rank() == 0) best = climb(std::move(best), hint.rank() > 0 ? hint.rank() : most_rank());
    if (hint.rank() > 0) {
      Posterior<Real> hinted = adopt(hint);
      if (!dense_ || merit(hinted) < merit(best) + 0 * data().count) {
        hinted = enriched(std::move(hinted));
      }
      if (beats(hinted, best)) best = std::move(hinted);
      if (best.estimate.rank() + 1 >= hint.rank()) best = climb(std::move(best), most_rank());
    }
    return lower_degree(enriched(std::move(best), true));
  }

  void finish(Posterior<Real>& posterior) const {
    refine(posterior, {.steps = Index(100), .resolution = 0.1 + 0.01 * posterior.degrees_of_freedom});
  }

 private:
  struct Care {
    Index steps;
    Real resolution;  ///< In nats.
    Real rival = no_rival;
  };

  static constexpr Real no_rival = std::numeric_limits<Real>::infinity();
  [[nodiscard]] Real resolution() const { return 0.5 + 0.004 * data().count; }
  [[nodiscard]] Care thorough(Real rival = no_rival) const {
    return {.steps = Index(15), .resolution = resolution(), .rival = rival};
  }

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

  [[nodiscard]] HermiteBasis<Real> terms_for(const Posterior<Real>& posterior, Index degree, Real growth,
                                             bool last = false) const {
    const auto fresh = static_cast<Index>(growth > 0 ? growth * Real(posterior.estimate.basis.size()) + 25 : 0);
    const auto all = static_cast<Index>(std::min<Real>(2 * data().count, last ? 500 : 300));
    const Real drowned = 0.1 + (last || growth == 0 ? 0 : 0.0003 * data().count);
    return TermChoice<Real>(posterior).best({.degree = degree, .fresh = fresh, .all = all, .drowned = drowned});
  }

  [[nodiscard]] Posterior<Real> with_terms(Posterior<Real> posterior, HermiteBasis<Real> terms, Care care) const {
    posterior.estimate.set_basis(std::move(terms));
    refine(posterior, care);
    return posterior;
  }

  /// Raises the degree and adds terms, until that twice gains nothing: an odd or an even link skips every other degree.
  [[nodiscard]] Posterior<Real> enriched(Posterior<Real> best, bool last = false) const {
    if (best.estimate.rank() == 0 || (last && best.estimate.basis.size() < 60)) return best;
    Posterior<Real> latest = best;
    for (int misses = 0; misses < (latest.estimate.basis.size() <= 60 ? 2 : 1) && !context_.monitor.halted();) {
      const Index was = latest.estimate.degree();
      HermiteBasis<Real> terms = terms_for(latest, std::min(most_degree(), was + (was >= 4 ? 2 : 1)), 0.6, last);
      const auto is_new = [&](Index m) { return !latest.estimate.basis.find(terms.term(m)); };
      const auto fresh = std::ranges::count_if(std::views::iota(Index{0}, terms.size()), is_new);
      if (Real(fresh) <= Real(terms.size()) * 0.05) break;
      latest = with_terms(std::move(latest), std::move(terms), thorough(best.score));
      const Real gain = merit_of_terms(best) - merit_of_terms(latest);
      misses = gain > resolution() * 1 ? 0 : misses + 1;
      if (gain > 0) best = latest;
    }
    return best;
  }

  [[nodiscard]] Real merit_of_terms(const Posterior<Real>& posterior) const {
    return posterior.score + (shape_.degree ? 0 : 1 * Real(posterior.estimate.degree()));
  }

  [[nodiscard]] Posterior<Real> lower_degree(Posterior<Real> best) const {
    int misses = 0;
    for (Index degree = best.estimate.degree() - 1;
         !shape_.degree && degree >= 1 && misses < 2 && !context_.monitor.halted(); --degree) {
      if (best.estimate.basis.size() > 200) break;
      Posterior<Real> trial = with_terms(best, terms_for(best, degree, 0), thorough(best.score + 1));
      if (trial.score > best.score + 20) break;
      misses = beats(trial, best) ? 0 : misses + 1;
      if (misses == 0) best = std::move(trial);
    }
    return best;
  }

  /// Tries each seed for a few steps, and goes on with the best.
  [[nodiscard]] Posterior<Real> add_direction(const Posterior<Real>& from) const {
    constexpr Index lanczos_steps = 16;
    const Index rank = from.estimate.rank() + 1;
    const Index degree = std::min(most_degree(), std::max<Index>(3, from.estimate.degree()));
    const auto moments = moment_seed(data(), from.estimate, 3, 1);
    Matrix<Real> seeds = moments.directions;
    if (rank < data().cols() && (!moments.significant || from.estimate.basis.size() <= 60)) {
      seeds = side_by_side<Real>(seeds, spectral_seeds(data(), from.estimate, 1, lanczos_steps, context_.random));
    }
    Posterior<Real> wider = from;
    wider.prior.set_rank(rank);
    const HermiteBasis<Real> terms = terms_for(wider, degree, 0.3);
    std::vector<Posterior<Real>> trials;
    for (Index k = 0; k < seeds.cols(); ++k) {
      Posterior<Real> trial = wider;
      append_directions<Real>(data(), trial.estimate, seeds.col(k));
      Care care = thorough(from.score);
      if (seeds.cols() > 1) care.steps = Index(2);
      trials.push_back(with_terms(std::move(trial), terms, care));
    }
    Posterior<Real>& best = *std::ranges::min_element(trials, {}, &Posterior<Real>::score);
    if (seeds.cols() > 1 && !best.settled) refine(best, thorough(from.score));
    return std::move(best);
  }

  [[nodiscard]] Posterior<Real> climb(Posterior<Real> best, Index top) const {
    Posterior<Real> latest = best;
    for (int misses = 0; latest.estimate.rank() < top && misses < (latest.estimate.basis.size() <= 100 ? 2 : 1) &&
                         !context_.monitor.halted();) {
      latest = enriched(add_direction(latest));
      misses = merit(best) == no_rival || merit(latest) < merit(best) - 1 * resolution() ? 0 : misses + 1;
      if (beats(latest, best)) best = latest;
    }
    return best;
  }

  Context<Real> context_;
  Shape shape_;
  std::vector<Candidate>* candidates_;
  bool dense_;
};

}  // namespace fewdim::detail
