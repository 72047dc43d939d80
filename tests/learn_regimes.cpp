// Responses that are flat over most rows: the other rows are no outliers.

#include <fewdim/learn.hpp>
#include <fewdim/sampler.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "catch.hpp"
#include "scores.hpp"

namespace learn_regimes_test {

using namespace fewdim;
using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// x0 + x1 less the threshold, where that is positive.
ArrayXd excess(const MatrixXd& X, double threshold) { return ((X.col(0) + X.col(1)).array() - threshold).max(0); }

TEST_CASE("Rows past a threshold are fitted, and not set aside", "[learn][regime]") {
  Random random(GENERATE(1, 2));
  const double slope = GENERATE(0.0, 1.0);
  const auto respond = [&](const MatrixXd& X) -> VectorXd { return (3 * excess(X, 1.8)) + (slope * X.col(2).array()); };
  const MatrixXd X = random.gaussian<double>(800, 8);
  const MatrixXd fresh = random.gaussian<double>(2000, 8);
  const auto [model, summary] = learn_low_rank_polynomial(X, respond(X));
  CHECK(summary.outliers.empty());
  CHECK(model.rank() == (slope == 0 ? 1 : 2));
  CHECK(unexplained(model.predict(fresh), respond(fresh)) < 0.15);
  CHECK(summary.expected_error > 0.003);
}

TEST_CASE("Rows that the inputs do not predict stay outliers, and count in the error", "[learn][regime]") {
  const MatrixXd X = Random().gaussian<double>(600, 8);
  VectorXd y = GENERATE(0.0, 1.0) * X.col(0).cwiseProduct(X.col(1));
  std::vector<Index> spoilt;
  for (Index row = 3; row < y.size(); row += 10) spoilt.push_back(row);
  y(spoilt).array() += 2;
  const auto [model, summary] = learn_low_rank_polynomial(X, y);
  const VectorXd predicted = model.predict(X);
  CHECK(summary.outliers == spoilt);
  CHECK_THAT((y - predicted).cwiseAbs().sum(), WithinRel(2.0 * 60, 1e-6));
  CHECK_THAT(summary.expected_error, WithinRel(unexplained(predicted, y), 0.1));
}

TEST_CASE("A region where the simulator failed is no regime", "[learn][regime]") {
  const MatrixXd X = Random().gaussian<double>(600, 8);
  const VectorXd clean = X.col(1).cwiseProduct(X.col(2));
  const VectorXd y = (X.col(0).array() > 1.6).select(-9999, clean);
  const auto [model, summary] = learn_low_rank_polynomial(X, y);
  CHECK(std::ssize(summary.outliers) == std::ranges::count(y, -9999));
  CHECK(unexplained(model.predict(X), clean) < 1e-16);
}

TEST_CASE("A kink does not make predictions run wild", "[learn][regime][large]") {
  Random random(GENERATE(range(1, 7)));
  const double threshold = GENERATE(0.7, 1.3);
  const MatrixXd X = random.gaussian<double>(1500, 20);
  const MatrixXd fresh = random.gaussian<double>(5000, 20);
  const auto fit = learn_low_rank_polynomial(X, VectorXd(excess(X, threshold)));
  CHECK(unexplained(fit.model.predict(fresh), excess(fresh, threshold)) < 0.5);
}

TEST_CASE("GeoSGD does not spoil the fit of what is no polynomial", "[learn][regime][large]") {
  const auto respond = [](const auto& x) { return std::abs(x(0) + x(1)); };
  const MatrixXd X = Random(99).gaussian<double>(4000, 50);
  FunctionSampler<double> sampler(50, respond, GENERATE(1U, 2U, 3U));
  const auto model = learn_low_rank_polynomial(sampler, {.rank = 1, .degree = 4}).model;
  CHECK(unexplained(model.predict(X), (X.col(0) + X.col(1)).cwiseAbs()) < 0.15);
}

}  // namespace learn_regimes_test
