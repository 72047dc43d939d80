// The choice of rank and degree, and what the driver does about noise, outliers and weights.

#include <fewdim/learn.hpp>
#include <fewdim/planted.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "catch.hpp"
#include "scores.hpp"

namespace learn_noisy_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

TEST_CASE("The true rank and degree are chosen", "[learn][choice]") {
  const Link link = GENERATE(Link::square(), Link::hermite(3), Link::hermite(4), Link::product(3), Link::random(2, 3));
  const double noise = GENERATE(0.0, 0.1);
  CAPTURE(link.rank, link.degree, noise);
  PlantedPolynomial planted(20, link, noise);
  const auto [X, y] = planted.table(20 * planted.unknowns());
  const auto [model, summary] = learn_low_rank_polynomial(X, y);
  CHECK(model.rank() == link.rank);
  CHECK(model.degree() == link.degree);
  CHECK(summary.converged());
  CHECK(planted.subspace_error(model.subspace()) < 1e-10 + 3 * planted.error_bound(X.rows()));
  CHECK(std::ranges::any_of(summary.candidates, [&](const Candidate& tried) {
    return tried.rank == link.rank && tried.degree == link.degree && std::isfinite(tried.score);
  }));
}

TEST_CASE("The true rank and degree are chosen 24 times in 25, and 23 under noise", "[learn][choice][large]") {
  const auto [noise, least] = GENERATE(table<double, int>({{0, 24}, {0.1, 23}}));
  int right = 0;
  for (int seed = 1; seed <= 5; ++seed) {
    for (const Link& link :
         {Link::square(), Link::hermite(3), Link::hermite(4), Link::product(3), Link::random(2, 3, seed)}) {
      PlantedPolynomial planted(30, link, noise, seed);
      const auto [X, y] = planted.table(20 * planted.unknowns());
      const auto model = learn_low_rank_polynomial(X, y).model;
      right += model.rank() == link.rank && model.degree() == link.degree ? 1 : 0;
    }
  }
  CHECK(right >= least);
}

TEST_CASE("Either of rank and degree can be left to the data", "[learn][choice]") {
  PlantedPolynomial planted(20, Link::random(2, 3), GENERATE(0.0, 0.1));
  const auto [X, y] = planted.table(20 * planted.unknowns());
  CHECK(learn_low_rank_polynomial(X, y, {.rank = 2}).model.degree() == 3);
  CHECK(learn_low_rank_polynomial(X, y, {.degree = 3}).model.rank() == 2);
}

TEST_CASE("Rank and degree are chosen among too many inputs for the dense solver", "[learn][choice][large]") {
  PlantedPolynomial planted(400, Link::random(2, 2), 0.1);
  const auto [X, y] = planted.table(8 * planted.unknowns());
  const auto fit = learn_low_rank_polynomial(X, y);
  CHECK(fit.model.rank() == 2);
  CHECK(fit.model.degree() == 2);
  CHECK(planted.subspace_error(fit.model.subspace()) < 1.5 * planted.error_bound(X.rows()));
}

TEST_CASE("Pure noise is predicted by its mean", "[learn][choice]") {
  PlantedPolynomial planted(40, Link::random(0, 0), 1);
  const auto [X, y] = planted.table(600);
  const auto fit = learn_low_rank_polynomial(X, y);
  CHECK(fit.model.rank() == 0);
  CHECK(unexplained(fit.model, planted.table(2000)) < 1.03);
  CHECK(fit.summary.expected_error > 0.9);
}

TEST_CASE("Noise that a short table lets the fit follow is not taken for an exact fit", "[learn][choice][large]") {
  SECTION("far more inputs than rows") {
    const auto [X, y] = PlantedPolynomial(2000, Link::random(0, 0), 1).table(50);
    CHECK(learn_low_rank_polynomial(X, y).summary.expected_error > 0.7);
  }
  SECTION("more directions than a linear function has") {
    const auto [X, y] = PlantedPolynomial(20, Link::random(1, 1), 0.3).table(40);
    CHECK(learn_low_rank_polynomial(X, y, {.rank = 3, .degree = 1}).summary.expected_error > 0.03);
  }
}

TEST_CASE("Standard errors follow the scale of the response, however large", "[learn][noise]") {
  const auto [X, y] = PlantedPolynomial(5, Link::square(), 0.1).table(200);
  const VectorXd usual = learn_low_rank_polynomial(X, y).model.standard_errors(X);
  const VectorXd huge = learn_low_rank_polynomial(X, VectorXd(1e200 * y)).model.standard_errors(X);
  CHECK(usual.isApprox(VectorXd(1e-200 * huge), 0.01));
}

TEST_CASE("A smooth response that is no polynomial is fitted well, and honestly", "[learn][choice]") {
  const auto respond = [](Index rows, unsigned seed) {
    const RowMatrix<double> X = Random(seed).gaussian<double>(rows, 10).array().tanh();
    return Samples<double>{.X = X, .y = (X.col(0) + X.col(1)).array().sin() * (X.col(2) - X.col(3) / 2).array().exp()};
  };
  const auto [X, y] = respond(400, 1);
  const auto fit = learn_low_rank_polynomial(X, y);
  const double error = unexplained(fit.model, respond(2000, 2));
  CHECK(fit.summary.converged());
  CHECK(error < 1e-4);
  constexpr double negligible = 1e-9;
  CHECK(std::abs(std::log10((fit.summary.expected_error + negligible) / (error + negligible))) < 1.5);
}

TEST_CASE("A fit does not run wild on fresh rows beyond those that it saw", "[learn][noise][large]") {
  Random random(GENERATE(1, 2));
  const auto fresh_error = [&](const RowMatrix<double>& X, const VectorXd& clean, double noise, Index seen) {
    const VectorXd y = clean + noise * random.gaussian<double>(X.rows(), 1);
    const auto fit = learn_low_rank_polynomial(RowMatrix<double>(X.topRows(seen)), VectorXd(y.head(seen)));
    return unexplained(fit.model.predict(X).tail(y.size() - seen), y.tail(y.size() - seen));
  };
  SECTION("a response with a step and a kink") {
    const RowMatrix<double> X = random.gaussian<double>(5600, 20);
    const Eigen::ArrayXXd z = MatrixXd(X) * random_frame<double>(20, 2, random);
    CHECK(fresh_error(X, (2 * z.col(0)).tanh() + z.col(1).abs(), 0.02, 600) < 0.05);
  }
  SECTION("inputs from Student's t with four degrees of freedom") {
    Eigen::ArrayXXd x = random.gaussian<double>(5800, 8);
    for (double& entry : x.reshaped()) entry /= random.gaussian<double>(4, 1).norm() / 2;
    CHECK(fresh_error(x, (x.col(0) + x.col(1) / 2).sin() + (x.col(2) * x.col(3)).atan(), 0.1, 800) < 0.2);
  }
}

TEST_CASE("A true polynomial is followed far beyond the rows, noise or not", "[learn][noise]") {
  PlantedPolynomial planted(10, Link::hermite(3), GENERATE(0.0, 0.1));
  const auto [X, y] = planted.table(1000);
  const MatrixXd far = 30 * planted.frame().transpose();
  CHECK_THAT(learn_low_rank_polynomial(X, y).model.predict(far)(0), WithinRel(planted.truth().predict(far)(0), 0.05));
}

TEST_CASE("Under noise the fit nears the Cramer-Rao bound, and knows its errors", "[learn][noise]") {
  const Link link = GENERATE(Link::square(), Link::random(2, 3));
  PlantedPolynomial planted(60, link, 0.1);
  const auto [X, y] = planted.table(20 * planted.unknowns());
  const auto [model, summary] = learn_low_rank_polynomial(X, y, given(link));
  const auto fresh = planted.table(4000);
  const double error = planted.subspace_error(model.subspace());
  CHECK(summary.converged());
  CHECK(error < 1.5 * planted.error_bound(X.rows()));
  CHECK(summary.outliers.empty());
  CHECK_THAT(summary.expected_error, WithinRel(unexplained(model, fresh), 0.3));
  CHECK_THAT(coverage(model, fresh), WithinAbs(0.95, 0.025));
  CHECK_THAT(model.direction_errors().norm(), WithinRel(error, 0.35));
}

TEST_CASE("The error is within 1.25 of the Cramer-Rao bound, and 1.5 with outliers", "[learn][noise][large]") {
  const bool square = GENERATE(true, false);
  const auto [offset, limit] = GENERATE(table<double, double>({{0, 1.25}, {100, 1.5}}));
  CAPTURE(square, offset);
  const auto over_bound = [&](int seed) {
    const Link link = square ? Link::square() : Link::random(2, 3, seed);
    PlantedPolynomial planted(100, link, 0.1, seed);
    auto [X, y] = planted.table(20 * planted.unknowns());
    for (Index row = 0; row < y.size(); row += 50) y(row) += offset;
    return planted.subspace_error(learn_low_rank_polynomial(X, y, given(link)).model.subspace()) /
           planted.error_bound(X.rows());
  };
  CHECK(root_mean_square(5, over_bound) < limit);
}

TEST_CASE("Gross outliers are listed, and do no harm", "[learn][noise]") {
  const double noise = GENERATE(0.0, 0.1);
  const Options options = GENERATE(Options{}, Options{.rank = 2, .degree = 3});
  CAPTURE(noise, options.rank.has_value());
  PlantedPolynomial planted(20, Link::random(2, 3), noise);
  auto [X, y] = planted.table(20 * planted.unknowns());
  std::vector<Index> spoilt;
  for (Index row = 11; row < y.size(); row += 50) spoilt.push_back(row);
  SECTION("off by 100") { y(spoilt).array() += 100; }
  SECTION("holding -9999") { y(spoilt).setConstant(-9999); }

  const auto fit = learn_low_rank_polynomial(X, y, options);
  CHECK(fit.summary.converged());
  CHECK(fit.summary.outliers == spoilt);
  CHECK(planted.subspace_error(fit.model.subspace()) < 1e-9 + 1.7 * planted.error_bound(X.rows()));
}

TEST_CASE("A response with honest heavy tails has no outliers", "[learn][noise]") {
  PlantedPolynomial planted(10, Link::hermite(6), 0.1);
  const auto [X, y] = planted.table(4000);
  const auto fit = learn_low_rank_polynomial(X, y, given(Link::hermite(6)));
  REQUIRE(y.cwiseAbs().maxCoeff() > 10);
  CHECK(fit.summary.outliers.empty());
  CHECK((fit.model.predict(X) - y).cwiseAbs().maxCoeff() < 0.5);
}

TEST_CASE("Weights say how far each row counts", "[learn][noise]") {
  const Link link = Link::random(2, 2);
  PlantedPolynomial planted(15, link);
  auto [X, y] = planted.table(1200);
  const VectorXd noise = Random().gaussian<double>(1200, 1);
  VectorXd weights = VectorXd::Ones(1200);
  const auto error = [&](const VectorXd& with) {
    return planted.subspace_error(learn_low_rank_polynomial(X, y, given(link, {.weights = with})).model.subspace());
  };

  SECTION("rows of weight zero do not count at all") {
    y.head(800) = 5 * noise.head(800);
    weights.head(800).setZero();
    CHECK(error(weights) < 1e-10);
  }
  SECTION("precise rows count for more, whatever the scale of the weights") {
    y.head(1000) += 0.3 * noise.head(1000);
    y.tail(200) += 0.003 * noise.tail(200);
    weights.tail(200) *= 1e4;
    CHECK(error(weights) < 0.2 * error({}));
    CHECK_THAT(error(1e-9 * weights), WithinRel(error(weights), 1e-3));
  }
}

TEST_CASE("A fit that fails does not claim a small error", "[learn][noise][large]") {
  const Link link = GENERATE(Link::hermite(4), Link::product(3));
  PlantedPolynomial planted(40, link, 0, GENERATE(1U, 2U, 3U));
  const auto [X, y] = planted.table(planted.unknowns() * 6 / 5);
  const auto fit = learn_low_rank_polynomial(X, y, given(link));
  const double error = unexplained(fit.model, planted.table(2000));
  CAPTURE(error, fit.summary.expected_error);
  CHECK((error <= 0.5 || fit.summary.expected_error >= 0.05));
}

}  // namespace learn_noisy_test
