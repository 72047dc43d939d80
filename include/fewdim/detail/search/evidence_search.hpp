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
  constexpr Real most_work = 2e7;       // rows times inputs squared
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
      if (!dense_ || merit(hinted) < merit(best)) hinted = enriched(std::move(hinted), Growth::richer);
      if (beats(hinted, best)) best = std::move(hinted);
      if (best.estimate.rank() + 1 >= hint.rank()) best = climb(std::move(best), most_rank());
    }
    if (best.estimate.basis.size() >= cheap_terms) best = enriched(std::move(best), Growth::last);
    return lower_degree(std::move(best));
  }

  /// Refines until a step gains far less than the statistical error, which is about one nat for each degree of freedom.
  void finish(Posterior<Real>& posterior) const {
    constexpr Real least_gain = 0.1;
    constexpr Real gain_for_each_freedom = 0.01;
    refine(posterior, {.steps = Effort{}.steps,
                       .resolution = least_gain + (gain_for_each_freedom * posterior.degrees_of_freedom)});
  }

 private:
  struct Care {
    Index steps = 0;
    Real resolution = 0;  ///< In nats.
    Real rival = no_rival;
  };

  static constexpr Real no_rival = std::numeric_limits<Real>::infinity();
  static constexpr Index cheap_terms = 60;  ///< Up to here a second try costs little.
  // A larger model must earn its place by so many nats, as the search itself gains a little on pure noise.
  static constexpr Real cost_of_direction = 3;
  static constexpr Real cost_of_degree = 1;

  /// A gain in the score that is worth a step: with many rows, one that lowers the squared error by about 1 %.
  [[nodiscard]] Real resolution() const {
    constexpr Real least = 0.5;
    constexpr Real for_each_row = 0.004;
    return least + (for_each_row * data().count);
  }

  [[nodiscard]] Care thorough(Real rival = no_rival) const {
    constexpr Index steps_to_compare = 15;
    return {.steps = steps_to_compare, .resolution = resolution(), .rival = rival};
  }

  [[nodiscard]] const Dataset<Real>& data() const { return context_.data; }
  [[nodiscard]] Index most_rank() const { return std::min(shape_.most_rank(data().cols()), Shape::most_chosen_rank); }
  [[nodiscard]] Index most_degree() const { return shape_.degree.value_or(shape_.most_noisy_degree); }

  [[nodiscard]] Real merit(const Posterior<Real>& posterior) const {
    const Estimate<Real>& estimate = posterior.estimate;
    constexpr Real interpolating = 0.9;
    const bool too_few = shape_.rank && estimate.rank() < most_rank();
    const bool interpolates =
        estimate.rank() > 1 && !shape_.rank && posterior.degrees_of_freedom > interpolating * data().count;
    if (too_few || interpolates) return no_rival;
    return posterior.score + (cost_of_direction * Real(estimate.rank())) + (cost_of_degree * Real(estimate.degree()));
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

  [[nodiscard]] HermiteBasis<Real> terms_for(const Posterior<Real>& posterior, Index degree, Growth growth) const {
    return TermChoice<Real>(posterior).best(degree, growth, data().count);
  }

  [[nodiscard]] Posterior<Real> with_terms(Posterior<Real> posterior, HermiteBasis<Real> terms, Care care) const {
    posterior.estimate.set_basis(std::move(terms));
    refine(posterior, care);
    return posterior;
  }

  /// How many misses in a row end a search from here.
  [[nodiscard]] int tries(const Posterior<Real>& latest, Index twice_up_to) const {
    if (context_.monitor.halted()) return 0;
    return latest.estimate.basis.size() <= twice_up_to ? 2 : 1;
  }

  /// Raises the degree and adds terms, until that twice gains nothing: an odd or an even link skips every other degree.
  [[nodiscard]] Posterior<Real> enriched(Posterior<Real> best, Growth growth) const {
    constexpr Index by_twos_from = 4;  // a degree this high suggests a smooth function, and no polynomial
    constexpr Real least_fresh_share = 0.05;
    if (best.estimate.rank() == 0) return best;
    Posterior<Real> latest = best;
    for (int misses = 0; misses < tries(latest, cheap_terms);) {
      const Index was = latest.estimate.degree();
      HermiteBasis<Real> terms =
          terms_for(latest, std::min(most_degree(), was + (was >= by_twos_from ? 2 : 1)), growth);
      const auto is_new = [&](Index m) { return !latest.estimate.basis.find(terms.term(m)); };
      const auto fresh = std::ranges::count_if(std::views::iota(Index{0}, terms.size()), is_new);
      if (Real(fresh) <= Real(terms.size()) * least_fresh_share) break;
      latest = with_terms(std::move(latest), std::move(terms), thorough(best.score));
      const Real gain = merit_of_terms(best) - merit_of_terms(latest);
      misses = gain > resolution() ? 0 : misses + 1;
      if (gain > 0) best = latest;
    }
    return best;
  }

  [[nodiscard]] Real merit_of_terms(const Posterior<Real>& posterior) const {
    return posterior.score + (shape_.degree ? 0 : cost_of_degree * Real(posterior.estimate.degree()));
  }

  [[nodiscard]] Posterior<Real> lower_degree(Posterior<Real> best) const {
    constexpr Index most_terms = 200;  // so many were each chosen for their worth
    constexpr Real lost = 20;          // nats, from which a still lower degree will not recover
    if (shape_.degree || best.estimate.basis.size() > most_terms) return best;
    int misses = 0;
    for (Index degree = best.estimate.degree() - 1; degree >= 1 && misses < tries(best, most_terms); --degree) {
      Posterior<Real> trial =
          with_terms(best, terms_for(best, degree, Growth::none), thorough(best.score + cost_of_degree));
      if (trial.score > best.score + lost) break;
      misses = beats(trial, best) ? 0 : misses + 1;
      if (misses == 0) best = std::move(trial);
    }
    return best;
  }

  /// Tries each seed for a few steps, and goes on with the best.
  [[nodiscard]] Posterior<Real> add_direction(const Posterior<Real>& from) const {
    constexpr Index lanczos_steps = 16;
    constexpr Index seed_steps = 2;
    const Index rank = from.estimate.rank() + 1;
    const Index degree = std::min(most_degree(), std::max<Index>(3, from.estimate.degree()));
    const auto moments = moment_seed(data(), from.estimate, 3, 1);
    Matrix<Real> seeds = moments.directions;
    if (rank < data().cols() && (!moments.significant || from.estimate.basis.size() <= cheap_terms)) {
      seeds = side_by_side<Real>(seeds, spectral_seeds(data(), from.estimate, 1, lanczos_steps, context_.random));
    }
    Posterior<Real> wider = from;
    wider.prior.set_rank(rank);
    const HermiteBasis<Real> terms = terms_for(wider, degree, Growth::new_direction);
    std::vector<Posterior<Real>> trials;
    for (Index k = 0; k < seeds.cols(); ++k) {
      Posterior<Real> trial = wider;
      append_directions<Real>(data(), trial.estimate, seeds.col(k));
      Care care = thorough(from.score);
      if (seeds.cols() > 1) care.steps = seed_steps;
      trials.push_back(with_terms(std::move(trial), terms, care));
    }
    Posterior<Real>& best = *std::ranges::min_element(trials, {}, &Posterior<Real>::score);
    if (seeds.cols() > 1 && !best.settled) refine(best, thorough(from.score));
    return std::move(best);
  }

  [[nodiscard]] Posterior<Real> climb(Posterior<Real> best, Index top) const {
    // Two directions may matter only together. On a large table the search without priors has tried that.
    constexpr Index few_terms = 100;
    const Index twice_up_to = dense_ ? few_terms : 0;
    Posterior<Real> latest = best;
    for (int misses = 0; latest.estimate.rank() < top && misses < tries(latest, twice_up_to);) {
      latest = enriched(add_direction(latest), Growth::richer);
      misses = merit(best) == no_rival || merit(latest) < merit(best) - resolution() ? 0 : misses + 1;
      if (misses == 0 && beats(latest, best)) best = latest;
    }
    return best;
  }

  Context<Real> context_;
  Shape shape_;
  std::vector<Candidate>* candidates_;
  bool dense_;
};

}  // namespace fewdim::detail
