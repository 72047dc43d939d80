#pragma once

/// The choice of rank and degree without priors. It is quick, and all that exact data need; on noisy data its result is
/// one start for the search by evidence.

#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/search/attempt.hpp>
#include <fewdim/detail/search/seeds.hpp>
#include <fewdim/detail/search/shape.hpp>
#include <fewdim/detail/search/warm_start.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/summary.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

namespace fewdim::detail {

template <std::floating_point Real>
class ExactSearch {
 public:
  ExactSearch(const Context<Real>& context, Shape shape, std::vector<Candidate>& candidates)
      : context_(context),
        shape_(shape),
        candidates_(&candidates),
        blank_(blank_estimate(context)),
        best_{blank_},
        best_score_(score(blank_)) {
    if (shape.rank) best_score_ = std::numeric_limits<Real>::infinity();
  }

  /// Keeps the rank of `start`, and chooses only the degree.
  Attempt<Real> run_from(const Matrix<Real>& start) && {
    offer(settle(extended(data(), blank_, start, first_degree(start.cols())), {}));
    return simplified();
  }

  /// Of an exact fit that was found another way.
  Attempt<Real> simplify(Attempt<Real> solved) && {
    offer(std::move(solved));
    return simplified();
  }

  Attempt<Real> run() && {
    const Index most = shape_.most_rank(data().cols());
    Estimate<Real> estimate = blank_;
    for (int misses = 0; estimate.rank() < most && affordable(estimate.rank() + 1, estimate.rank() == 0 ? 1 : 2) &&
                         misses < 2 && !over();) {
      const Index degree =
          std::min(std::max(estimate.degree(), first_degree(estimate.rank() + 1)), most_degree(estimate.rank() + 1));
      Attempt<Real> attempt = settle(grown(context_, std::move(estimate), degree, 1), scouting);
      estimate = attempt.estimate;
      misses = offer(std::move(attempt)) || shape_.rank ? 0 : misses + 1;
    }
    // Links such as z1 z2 z3 show nothing below their full rank.
    const Index joint_rank = std::min(most, shape_.rank.value_or(most_joint_rank));
    if (!over() && joint_rank > 1) {
      const Matrix<Real> joint = spectral_seeds(data(), blank_, joint_rank, lanczos_steps, context_.random);
      for (Index rank = shape_.rank ? joint_rank : 2; rank <= joint_rank && affordable(rank, 2) && !over(); ++rank) {
        offer(settle(extended<Real>(data(), blank_, joint.leftCols(rank), first_degree(rank)), scouting));
      }
    }
    // An early direction may have been a false one, which later ones have made idle.
    while (!over() && !shape_.rank && best_.estimate.rank() > 1 && offer(settle(narrowed(best_.estimate), scouting))) {
    }
    return simplified();
  }

 private:
  static constexpr Index most_joint_rank = 4;
  static constexpr Index lanczos_steps = 12;
  static constexpr Effort scouting{.steps = 4};

  [[nodiscard]] const Dataset<Real>& data() const { return context_.data; }
  [[nodiscard]] bool over() const { return best_.solved || context_.monitor.halted(); }

  [[nodiscard]] bool affordable(Index rank, Index degree) const {
    const double terms = term_count(rank, shape_.degree.value_or(degree));
    constexpr double cheap_terms = 260;  // more are left to the priors, which can drop terms
    const double most_terms = cheap_terms + static_cast<double>(data().cols());
    return (terms <= most_terms || shape_.degree) &&
           unknown_count(data().cols(), rank, shape_.degree.value_or(degree)) + std::min(terms, 1 + (terms / 4)) <
               data().count;
  }

  [[nodiscard]] Index most_degree(Index rank) const {
    const Index limit = shape_.few_levels ? Shape::most_exact_degree_on_levels : Shape::most_exact_degree;
    Index degree = 1;
    while (degree < limit && affordable(rank, degree + 1)) ++degree;
    return shape_.degree.value_or(degree);
  }

  [[nodiscard]] Index first_degree(Index rank) const {
    return shape_.degree.value_or(std::min<Index>(rank == 1 ? 4 : 3, most_degree(rank)));
  }

  /// Schwarz's criterion, with the correction that few rows need.
  [[nodiscard]] Real criterion(Real spread, Real unknowns) const {
    const Real rows = data().count;
    return (rows * std::log(std::max(spread, context_.tolerance))) +
           (unknowns * std::log(rows) / 2 * rows / std::max<Real>(rows - unknowns, 1));
  }

  [[nodiscard]] Real score(const Estimate<Real>& estimate) const {
    const Real value = criterion(misfit(data(), estimate), estimate.unknowns());
    note_candidate(*candidates_,
                   {.rank = estimate.rank(), .degree = estimate.degree(), .score = static_cast<double>(value)});
    return value;
  }

  bool offer(Attempt<Real> attempt) {
    const Real value = score(attempt.estimate);
    const bool partial = shape_.rank && attempt.estimate.rank() < shape_.most_rank(data().cols());
    if (!attempt.solved && (value >= best_score_ || partial)) return false;
    best_ = std::move(attempt);
    best_score_ = value;
    return true;
  }

  /// The best degree for the present frame. The terms are ordered by degree, so one factorisation tells of all.
  [[nodiscard]] Index best_degree(Estimate<Real> estimate) const {
    constexpr double cheap_terms = 30;
    const Index rank = estimate.rank();
    Index top = estimate.degree() + (rank <= 3 ? 2 : 1);
    while (term_count(rank, top + 1) <= cheap_terms) ++top;
    top = std::min(top, most_degree(rank));
    estimate.set_basis({rank, top});
    estimate.coefficients.setZero();
    const Vector<Real> moments = estimate.correlate(data());
    const Vector<Real> explained = estimate.factor_terms({}).forward(moments);
    const Vector<Real> weighted = data().y.cwiseProduct(estimate.root_weights);
    const Real total = data().sum().inner(weighted, weighted)(0);
    const auto criterion_at = [&](Index degree) {
      const auto terms = static_cast<Index>(term_count(rank, degree));
      const Real left = std::max(1 - (explained.head(terms).squaredNorm() / total), 1e4 * epsilon<Real>);
      return criterion(std::sqrt(left), unknown_count(data().cols(), rank, degree));
    };
    return std::ranges::min(std::views::iota(Index{1}, top + 1), {}, criterion_at);
  }

  /// Alternates steps with choices of the degree, for as long as the misfit falls fast.
  [[nodiscard]] Attempt<Real> settle(Estimate<Real> estimate, Effort effort) const {
    constexpr int most_rounds = 12;
    constexpr Real fast = 0.7;
    Attempt<Real> attempt{std::move(estimate)};
    Real before = misfit(data(), attempt.estimate);
    for (int round = 0; round < most_rounds; ++round) {
      attempt = refined(context_, std::move(attempt.estimate), effort);
      if (attempt.solved || context_.monitor.halted()) break;
      const Index was = attempt.estimate.degree();
      const Index degree = shape_.degree ? was : best_degree(attempt.estimate);
      if (degree != was) attempt = {at_degree(data(), std::move(attempt.estimate), degree)};
      const Real after = misfit(data(), attempt.estimate);
      if (degree <= was && (attempt.settled || after > fast * before)) break;
      before = after;
    }
    return attempt;
  }

  /// Without its weakest direction.
  [[nodiscard]] Estimate<Real> narrowed(Estimate<Real> estimate) const {
    const Index degree = estimate.degree();
    keep_strongest(data(), estimate, estimate.rank() - 1);
    return at_degree(data(), std::move(estimate), degree);
  }

  /// Lowers the degree and the rank of an exact fit for as long as it stays exact.
  Attempt<Real> simplified() {
    const auto keeps_exact = [&](Estimate<Real> simpler) {
      constexpr Real close = 1e-3;
      constexpr Real worse = 3;
      if (misfit(data(), simpler) > close) return false;
      Attempt<Real> attempt = refined(context_, std::move(simpler));
      const Real allowed = worse * std::max(misfit(data(), best_.estimate), context_.tolerance);
      return attempt.solved && misfit(data(), attempt.estimate) <= allowed && offer(std::move(attempt));
    };
    if (!best_.solved || !affordable(best_.estimate.rank(), best_.estimate.degree())) return std::move(best_);
    const auto narrower_afresh = [&] {
      return shape_.few_levels &&
             keeps_exact(WarmStart<Real>(context_, best_.estimate.rank() - 1, best_.estimate.degree()).run().estimate);
    };
    while (!shape_.rank && best_.estimate.rank() > 1 && (keeps_exact(narrowed(best_.estimate)) || narrower_afresh())) {
    }
    while (!shape_.degree && best_.estimate.degree() > 1 &&
           keeps_exact(at_degree(data(), best_.estimate, best_.estimate.degree() - 1))) {
    }
    return std::move(best_);
  }

  Context<Real> context_;
  Shape shape_;
  std::vector<Candidate>* candidates_;
  Estimate<Real> blank_;
  Attempt<Real> best_;
  Real best_score_;
};

}  // namespace fewdim::detail
