#pragma once

/// A fit of a given rank and degree: cheap starts first, and thorough ones only when those fail.

#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/search/attempt.hpp>
#include <fewdim/detail/search/message_passing.hpp>
#include <fewdim/detail/search/seeds.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace fewdim::detail {

template <std::floating_point Real>
class WarmStart {
 public:
  WarmStart(const Context<Real>& context, Index rank, Index degree)
      : context_(context), rank_(rank), degree_(degree), blank_(blank_estimate(context)) {}

  /// Refines each start in turn, until one is exact or can be trusted, and returns the best.
  Attempt<Real> run() && {
    if (rank_ == data().cols()) return refined(context_, from_frame(Matrix<Real>::Identity(rank_, rank_)));
    const auto done = [&](Estimate<Real> start) { return offer(refined(context_, std::move(start))); };
    if (done(by_moments()) || done(by_candidates(blank_)) || done(together(0))) return std::move(*best_);

    const bool passes = rank_ <= most_passed_rank && few_rows() && !explains_nearly_all(best_->estimate);
    for (int round = 0; round < (passes ? passing_rounds : 1); ++round) {
      // The best so far has overfitted, so it gets one round, and fresh starts get the others.
      if (passes && done(by_message_passing(round == 1 ? best_->estimate : together(round)))) break;
      if (rank_ > 1 && done(reseeded(best_->estimate))) break;
    }
    return std::move(*best_);
  }

 private:
  static constexpr Index lanczos_steps = 20;
  static constexpr Index most_passed_rank = 3;  ///< Beyond it, a few points no longer cover a row's uncertainty.
  static constexpr Index plenty_of_rows = 8;    ///< For each entry of the frame.
  static constexpr int passing_rounds = 4;      ///< Later ones seldom succeed.
  static constexpr Index agreeing_rows = 4;     ///< For each entry: with fewer, two starts can share a false minimum.
  static constexpr Real agreeing_distance = 0.05;

  [[nodiscard]] const Dataset<Real>& data() const { return context_.data; }

  [[nodiscard]] bool few_rows() const { return data().count <= Real(plenty_of_rows * rank_ * data().cols()); }

  [[nodiscard]] Estimate<Real> from_frame(const Matrix<Real>& frame) const {
    return extended(data(), blank_, frame, degree_);
  }

  /// The chordal distance. Projections are orthonormal over the rows, so their products are the cosines.
  [[nodiscard]] Real distance(const Estimate<Real>& first, const Estimate<Real>& second) const {
    const Real rows = data().sum().total(static_cast<Real>(data().rows()));
    return std::sqrt(
        std::max<Real>(Real(rank_) - (data().sum().inner(first.z, second.z).squaredNorm() / (rows * rows)), 0));
  }

  /// A false minimum has a direction that fits noise. Its subspace error, as the residuals predict it, was never under
  /// 0.17.
  [[nodiscard]] bool clearly_true(const Estimate<Real>& estimate) const {
    constexpr Real small_error = 0.12;
    constexpr Real rows_to_tell = 2.5;  // for each unknown
    constexpr Index least_inputs = 32;  // fewer can be so far from Gaussian that they make other false minima
    if (data().count < rows_to_tell * estimate.unknowns() || data().cols() < least_inputs) return false;
    const Real noise = estimate.loss / (data().count - estimate.unknowns());
    Real trace = 0;
    for (const Real value : estimate.information(data()).values) trace += 1 / std::max(value, epsilon<Real>);
    return noise * trace * Real(data().cols() - rank_) < small_error * small_error;
  }

  /// No false minimum that message passing gets past leaves so little. A rank above the truth does.
  [[nodiscard]] bool explains_nearly_all(const Estimate<Real>& estimate) const {
    constexpr Real little = 0.2;
    const Real spare_share = 1 - (estimate.unknowns() / data().count);
    return misfit(data(), estimate) < little * spare_share * misfit(data(), blank_);
  }

  /// Keeps the better of `attempt` and the best so far. Returns whether the search is over.
  bool offer(Attempt<Real> attempt) {
    attempt.trusted = !attempt.solved && attempt.settled && clearly_true(attempt.estimate);
    if (best_ && !attempt.solved) {
      const bool agreed = data().count >= Real(agreeing_rows * rank_ * data().cols()) &&
                          distance(attempt.estimate, best_->estimate) < agreeing_distance;
      if (misfit(data(), best_->estimate) <= misfit(data(), attempt.estimate)) attempt = std::move(*best_);
      attempt.trusted = attempt.trusted || agreed;
    }
    best_ = std::move(attempt);
    return best_->solved || best_->trusted || context_.monitor.halted();
  }

  /// About one pass for each direction.
  [[nodiscard]] Estimate<Real> by_moments() const {
    Estimate<Real> estimate = grown(context_, blank_, degree_, rank_);
    while (estimate.rank() < rank_) {
      // With few rows the next direction stands out only after a step on those found.
      if (few_rows()) estimate = refined(context_, std::move(estimate), {.steps = 1, .iterations = 2}).estimate;
      const Index missing = rank_ - estimate.rank();
      estimate = grown(context_, std::move(estimate), degree_, missing);
    }
    return estimate;
  }

  /// Five candidates for each missing direction. The one-sided filters serve links that are large on one side only.
  [[nodiscard]] Estimate<Real> by_candidates(Estimate<Real> estimate) const {
    while (estimate.rank() < rank_) {
      Matrix<Real> candidates = moment_seed(data(), estimate, degree_, 1).directions;
      const auto add = [&](Index count, RankFilter filter, Real sign) {
        candidates = side_by_side<Real>(
            candidates, spectral_seeds(data(), estimate, count, lanczos_steps, context_.random, filter, sign));
      };
      add(2, {}, 1);
      add(1, {.two_sided = false}, 1);
      add(1, {.two_sided = false}, -1);
      estimate = best_extension(context_, estimate, candidates, degree_, {.steps = 3, .iterations = 3});
    }
    return estimate;
  }

  /// All directions at once, for links such as z1 z2 z3 that show nothing below their full rank. With `spare`
  /// eigenvectors more, it is a random mixture of them.
  [[nodiscard]] Estimate<Real> together(Index spare) const {
    Dataset<Real> seen = data();
    if (!seen.whitening.correlated()) seen.whitening = {};  // whitening by few rows would blur the spectrum
    const Matrix<Real> top = spectral_seeds(seen, blank_, rank_ + spare, lanczos_steps, context_.random);
    return from_frame(product<Real>(top, orthonormalised(context_.random.template gaussian<Real>(top.cols(), rank_))));
  }

  [[nodiscard]] Estimate<Real> by_message_passing(Estimate<Real> start) const {
    start.root_weights = data().weights.cwiseSqrt();
    MessagePassing<Real> passing(data(), at_degree(data(), std::move(start), degree_));
    passing.run(context_.random);
    return from_frame(
        data().whitening.from_white(completed(orthonormalised(data().whitening.to_white(passing.frame())), rank_)));
  }

  /// Drops the weakest direction, and seeds it again.
  [[nodiscard]] Estimate<Real> reseeded(Estimate<Real> estimate) const {
    keep_strongest(data(), estimate, rank_ - 1);
    return by_candidates(refined(context_, at_degree(data(), std::move(estimate), degree_), {.steps = 2}).estimate);
  }

  Context<Real> context_;
  Index rank_;
  Index degree_;
  Estimate<Real> blank_;
  std::optional<Attempt<Real>> best_;
};

}  // namespace fewdim::detail
