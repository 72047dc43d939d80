#pragma once

/// The planted problems that the polynomial parts share.

#include <fewdim/learn.hpp>
#include <fewdim/planted.hpp>

#include <cmath>
#include <cstdint>
#include <format>
#include <functional>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "../.tools/compiled_fit.hpp"
#include "harness.hpp"
#include "scores.hpp"

namespace fewdim::bench {

/// A subspace error below this is a success.
inline constexpr double recovered_below = 1e-6;

/// A link for each seed.
struct LinkFamily {
  std::string name;
  std::function<Link(std::uint64_t)> draw;
};

inline LinkFamily random_links(Index rank, Index degree) {
  return {.name = std::format("random ({}, {})", rank, degree),
          .draw = [=](std::uint64_t seed) { return Link::random(rank, degree, seed); }};
}

inline LinkFamily one_link(std::string name, Link link) {
  return {.name = std::move(name), .draw = [link = std::move(link)](std::uint64_t) { return link; }};
}

inline const LinkFamily square_link = one_link("z²", Link::square());
inline const LinkFamily cubic_link = one_link("He₃", Link::hermite(3));
inline const LinkFamily quartic_link = one_link("He₄", Link::hermite(4));
inline const LinkFamily product_link = one_link("z₁z₂z₃", Link::product(3));

/// The named links, and random ones of two ranks.
inline std::vector<LinkFamily> usual_links() {
  return {square_link, cubic_link, quartic_link, product_link, random_links(2, 3), random_links(3, 3)};
}

struct Problem {
  LinkFamily links;
  Index inputs = 0;
  double rows_per_unknown = 10;  ///< N / P.
  double noise = 0;
  bool shape_given = true;  ///< Whether the fit is told the rank and the degree.
  int trials = 1;

  /// One for each trial.
  [[nodiscard]] auto seeds() const { return std::views::iota(1, trials + 1); }
};

template <std::floating_point Scalar>
struct TimedFit {
  Fit<Scalar> fit;
  double seconds = 0;
};

/// One draw of a problem: a link, a frame and a table.
struct Trial {
  Link link;
  PlantedPolynomial<double> planted;
  Samples<double> rows;

  Trial(const Problem& problem, std::uint64_t seed)
      : link(problem.links.draw(seed)),
        planted(problem.inputs, link, problem.noise, seed),
        rows(planted.table(times_unknowns(problem.rows_per_unknown))) {}

  [[nodiscard]] Index times_unknowns(double multiple) const {
    return std::lround(multiple * static_cast<double>(planted.unknowns()));
  }

  /// With the rank and the degree given.
  [[nodiscard]] Fit<double> fit(const Options& options = {}) const {
    return learn_low_rank_polynomial(rows.X, rows.y, given(link, options));
  }

  template <std::floating_point Scalar>
  [[nodiscard]] double error(const Fit<Scalar>& fit) const {
    return planted.subspace_error(fit.model.subspace());
  }
};

/// The best time of a few runs of one fit.
template <DenseMatrix Inputs, typename Scalar = Inputs::Scalar>
TimedFit<Scalar> timed_fit(const Inputs& X, const Vector<Scalar>& y, const Options& options) {
  constexpr double budget_seconds = 0.1;
  std::optional<Fit<Scalar>> fit;
  const double time = best_seconds([&] { fit = learn_low_rank_polynomial(X, y, options); }, 15, budget_seconds);
  return {.fit = std::move(fit).value(), .seconds = time};
}

inline TimedFit<double> timed_fit(const Trial& trial, const Options& options = {}) {
  return timed_fit(trial.rows.X, trial.rows.y, given(trial.link, options));
}

inline double worst(const std::vector<double>& values) { return values.empty() ? no_value : std::ranges::max(values); }

inline std::string out_of(Index count, Index trials) { return std::format("{} of {}", count, trials); }

}  // namespace fewdim::bench
