#pragma once

/// Which terms to fit next. At a high rank and degree the noise drowns most terms: they would cost time, as the square
/// of their number, and change nothing.

#include <fewdim/detail/refine/evidence_goal.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// Why a search asks for terms.
enum class Growth : std::uint8_t { none, new_direction, richer, last };

/// Grows a basis from the constant, best term first. The worth of a term is the log of its signal over its noise: as
/// measured where the posterior has the term, and otherwise as the prior carries it up from the terms just below.
template <std::floating_point Real>
class TermChoice {
 public:
  /// The prior of `posterior` may have one more direction than its terms.
  explicit TermChoice(const Posterior<Real>& posterior) : posterior_(&posterior), rank_(posterior.prior.rank()) {
    const HermiteBasis<Real>& basis = posterior.estimate.basis;
    std::vector<Worth> worths;
    for (Index m = 0; m < basis.size(); ++m) {
      const Real determined = std::clamp(posterior.determined(m), epsilon<Real>, 1 - epsilon<Real>);
      const Real shown =
          std::pow(posterior.estimate.coefficients(m), Real{2}) / std::exp(posterior.prior.log_variance(basis.term(m)));
      // One coefficient is weak evidence, so it has half the say, and the prior the rest.
      worths.push_back({.own = std::log((determined + shown) / 2 / (1 - determined)),
                        .expected = std::log(determined / (1 - determined))});
    }
    for (Index m = basis.size() - 1; m >= 0; --m) {
      Exponents term(std::from_range, basis.term(m));
      const Worth worth = worths[static_cast<std::size_t>(m)];
      for (Index j = 0; j < basis.rank(); ++j) {
        Real& below = worths[static_cast<std::size_t>(basis.lowered(m, j))].own;
        below = std::max(below, worth.own);  // a term needs all those below it
      }
      term.resize(static_cast<std::size_t>(rank_));
      measured_.emplace(std::move(term), worth);
    }
  }

  /// The terms up to `degree` that are worth fitting to so many rows.
  [[nodiscard]] HermiteBasis<Real> best(Index degree, Growth growth, Real rows) const {
    Limits limits = limits_for(growth, rows);
    constexpr Index few = 40;  // cost next to nothing
    if (term_count(rank_, degree) <= static_cast<double>(std::min(few, limits.all))) return {rank_, degree};
    Worths chosen;
    std::priority_queue<std::pair<Worth, Exponents>> waiting;
    waiting.emplace(measured_.begin()->second, measured_.begin()->first);
    while (!waiting.empty() && std::ssize(chosen) < limits.all &&
           (waiting.top().first.own > std::log(limits.drowned) || std::ssize(chosen) < few)) {
      auto [worth, term] = waiting.top();
      waiting.pop();
      if (!measured_.contains(term) && limits.fresh-- <= 0) continue;
      chosen.emplace(term, worth);
      if (total_degree(term) == degree) continue;
      for (int& power : term) {
        ++power;
        if (const auto next = worth_of(term, chosen)) waiting.emplace(*next, term);
        --power;
      }
    }
    return HermiteBasis<Real>(std::views::keys(chosen) | std::ranges::to<std::vector>());
  }

 private:
  struct Worth {
    Real own;
    Real expected;  ///< Whatever its coefficient turned out to be.
    auto operator<=>(const Worth&) const = default;
  };
  using Worths = std::map<Exponents, Worth>;

  struct Limits {
    Index fresh;  ///< Terms that the posterior lacks.
    Index all;
    Real drowned;  ///< The signal over the noise below which a term is not wanted.
  };

  /// While the rank is still open, only the terms that tell ranks apart are worth their time.
  [[nodiscard]] Limits limits_for(Growth growth, Real rows) const {
    constexpr Real least_fresh = 25;
    constexpr Real fresh_for_direction = 0.3;  // shares of the terms in hand
    constexpr Real fresh_for_degree = 0.6;
    constexpr Real terms_for_each_row = 2;
    constexpr Real most_in_search = 300;
    constexpr Real most_at_last = 500;
    constexpr Real least_signal = 0.1;
    constexpr Real signal_for_each_row = 3e-4;  // the share of the noise that a term must explain during the search
    const bool searching = growth == Growth::new_direction || growth == Growth::richer;
    const Real share = growth == Growth::new_direction ? fresh_for_direction : fresh_for_degree;
    return {.fresh = growth == Growth::none ? 0 : static_cast<Index>(least_fresh + (share * Real(measured_.size()))),
            .all = static_cast<Index>(std::min(terms_for_each_row * rows, searching ? most_in_search : most_at_last)),
            .drowned = least_signal + (searching ? signal_for_each_row * rows : 0)};
  }

  /// Nothing while a term just below is not yet chosen.
  [[nodiscard]] std::optional<Worth> worth_of(Exponents term, const Worths& chosen) const {
    constexpr Real least_decay = 0.5;  // for each degree, in the log: a prior that rises is not trusted to go on
    constexpr Real most_promise = 2;   // an untried term must not push out those that have proved their worth
    const Real log_variance = posterior_->prior.log_variance(term);
    Real sum = 0;
    Real count = 0;
    for (int& power : term) {
      if (power == 0) continue;
      --power;
      const auto below = chosen.find(term);
      if (below == chosen.end()) return std::nullopt;
      sum += below->second.expected + std::min(log_variance - posterior_->prior.log_variance(term), -least_decay);
      ++count;
      ++power;
    }
    const auto known = measured_.find(term);
    return known != measured_.end() ? known->second
                                    : Worth{.own = std::min(sum / count, most_promise), .expected = sum / count};
  }

  const Posterior<Real>* posterior_;
  Index rank_;
  Worths measured_;
};

}  // namespace fewdim::detail
