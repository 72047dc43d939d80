// The driver on samplers.

#include <fewdim/learn.hpp>
#include <fewdim/planted.hpp>
#include <fewdim/sampler.hpp>

#include <algorithm>
#include <functional>
#include <limits>
#include <stdexcept>

#include "catch.hpp"
#include "scores.hpp"

namespace learn_sampler_test {

using namespace fewdim;
using Eigen::VectorXd;

/// A user's sampler, which can be made to misbehave.
struct Simulator {
  using Scalar = double;

  PlantedPolynomial<double> planted{20, Link::random(2, 3)};
  Index budget = std::numeric_limits<Index>::max();
  Index largest_batch = budget;
  std::function<void(Eigen::Ref<RowMatrix<double>>, Eigen::Ref<VectorXd>)> tamper = [](const auto&...) {};
  Index drawn = 0;

  [[nodiscard]] Index dimension() const { return planted.dimension(); }

  Index draw(Eigen::Ref<RowMatrix<double>> X, Eigen::Ref<VectorXd> y) {
    const Index count = std::min({X.rows(), largest_batch, budget - drawn});
    drawn += planted.draw(X.topRows(count), y.head(count));
    tamper(X.topRows(count), y.head(count));
    return count;
  }

  auto fit(const Options& options = {}) { return learn_low_rank_polynomial(*this, given(Link::random(2, 3), options)); }
};

void check_recovery(Index n, const Link& link) {
  const auto [refiner, most] = GENERATE(table<Refiner, Index>({{Refiner::geo_sgd, 70}, {Refiner::gauss_newton, 6}}));
  CAPTURE(link.rank, link.degree, most);
  Simulator simulator{.planted{n, link}};
  const auto fit = learn_low_rank_polynomial(simulator, given(link, {.refiner = refiner}));
  CHECK(fit.summary.converged());
  CHECK(simulator.planted.subspace_error(fit.model.subspace()) < 1e-9);
  CHECK(fit.summary.samples_used == simulator.drawn);
  CHECK(simulator.drawn <= most * simulator.planted.unknowns());
}

TEST_CASE("A sampler gives the subspace to 1e-9, and the fit stops by itself", "[learn][sampler]") {
  check_recovery(50, GENERATE(Link::square(), Link::hermite(4), Link::product(3), Link::random(2, 3)));
}

TEST_CASE("The samples for each unknown do not grow with the inputs", "[learn][sampler][large]") {
  check_recovery(300, GENERATE(Link::hermite(4), Link::random(2, 3)));
}

TEST_CASE("Rank and degree are chosen from a sampler too", "[learn][sampler]") {
  const auto cubic = [](const VectorXd& x) { return (x(0) + x(1)) * x(7) * x(7); };
  FunctionSampler sampler(12, cubic);
  const auto fit = learn_low_rank_polynomial(sampler, {.refiner = GENERATE(Refiner::geo_sgd, Refiner::gauss_newton)});
  CHECK(fit.summary.converged());
  CHECK(fit.model.rank() == 2);
  CHECK(fit.model.degree() == 3);
  const VectorXd x = VectorXd::LinSpaced(12, -1, 2);
  CHECK_THAT(fit.model.predict(x.transpose())(0), WithinAbs(cubic(x), 1e-8));
}

TEST_CASE("A sampler of floats gives the subspace to 1e-4", "[learn][sampler]") {
  PlantedPolynomial<float> planted(20, Link::random(2, 3));
  const auto fit = learn_low_rank_polynomial(planted, {.rank = 2, .degree = 3});
  CHECK(fit.summary.converged());
  CHECK(planted.subspace_error(fit.model.subspace()) < 1e-4);
}

TEST_CASE("A sampler may hand out few rows at a time, in its own units", "[learn][sampler]") {
  Simulator simulator{.largest_batch = 3, .tamper = [](auto X, auto y) {
                        X = 1e3 * X.array() + 1e4;
                        y = 1e-6 * y.array() + 1e-5;
                      }};
  const auto fit = simulator.fit({.refiner = GENERATE(Refiner::geo_sgd, Refiner::gauss_newton)});
  CHECK(fit.summary.converged());
  CHECK(simulator.planted.subspace_error(fit.model.subspace()) < 1e-9);
}

TEST_CASE("A sampler that runs dry gives the best model so far, and no claim of convergence", "[learn][sampler]") {
  const auto [rows, error] = GENERATE(table<Index, double>({{20, 2}, {1000, 0.05}}));
  CAPTURE(rows);
  Simulator dry{.budget = rows};
  Simulator endless;
  for (const auto& fit : {dry.fit(), endless.fit({.max_samples = rows})}) {
    CHECK(fit.summary.termination == Termination::out_of_samples);
    CHECK(fit.summary.samples_used == rows);
    CHECK(unexplained(fit.model, dry.planted.table(500)) < error);
  }
  CHECK(endless.drawn == rows);
}

TEST_CASE("Under noise GeoSGD comes within 1.25 of the Cramer-Rao bound", "[learn][sampler][large]") {
  const auto over_bound = [](int seed) {
    const Link link = Link::random(2 + (seed % 2), 3, seed);
    Simulator simulator{.planted = PlantedPolynomial(50, link, 0.1, seed)};
    const Index samples = 100 * simulator.planted.unknowns();
    const auto fit = learn_low_rank_polynomial(simulator, given(link, {.max_samples = samples}));
    return simulator.planted.subspace_error(fit.model.subspace()) / simulator.planted.error_bound(samples);
  };
  CHECK(root_mean_square(10, over_bound) < 1.25);
}

TEST_CASE("Under noise a fit from a sampler stops by itself", "[learn][sampler]") {
  Simulator simulator{.planted{50, Link::random(2, 3), 0.1}};
  const auto fit = simulator.fit({.refiner = GENERATE(Refiner::geo_sgd, Refiner::gauss_newton)});
  CHECK(fit.summary.converged());
  CHECK_THAT(fit.summary.expected_error, WithinRel(0.01, 0.4));
}

TEST_CASE("The algorithm as published can be chosen, and learns phase retrieval", "[learn][sampler]") {
  Simulator simulator{.planted{10, Link::square()}};
  const PaperChoices paper{.threshold_share = 0.1, .subspace_step = 1e-3, .coefficient_step = 1e-2};
  const auto fit = learn_low_rank_polynomial(simulator, given(Link::square(), {.max_samples = 50000, .paper = paper}));
  CHECK(simulator.planted.subspace_error(fit.model.subspace()) < 1e-6);
}

TEST_CASE("A sampler's faults reach the caller", "[learn][sampler]") {
  Simulator simulator{.largest_batch = 50};
  const Index good_rows = GENERATE(0, 1500);
  SECTION("an exception") {
    simulator.tamper = [&](const auto&...) {
      if (simulator.drawn > good_rows) throw std::domain_error("the mesh is tangled");
    };
    CHECK_THROWS_AS(simulator.fit(), std::domain_error);
  }
  SECTION("a response that is not finite") {
    simulator.tamper = [&](const auto&, auto y) {
      if (simulator.drawn > good_rows) y.setConstant(std::numeric_limits<double>::quiet_NaN());
    };
    CHECK_THROWS_AS(simulator.fit(), std::invalid_argument);
  }
  SECTION("no samples at all") {
    simulator.budget = 0;
    CHECK_THROWS_AS(simulator.fit(), std::invalid_argument);
  }
}

}  // namespace learn_sampler_test
