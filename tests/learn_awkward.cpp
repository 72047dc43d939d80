// Awkward tables give the clean answer.

#include <fewdim/learn.hpp>
#include <fewdim/planted.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>
#include <vector>

#include "catch.hpp"
#include "scores.hpp"
#include "sorting.hpp"

namespace learn_awkward_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Exact rows that a test bends as it likes. The fit sees the first 600, and is judged on the rest.
struct Rows : Samples<double> {
  static constexpr Index seen = 600;
  static constexpr Index all = 800;
  PlantedPolynomial<double> planted;

  explicit Rows(const Link& link = Link::random(2, 3), Index inputs = 10) : planted(inputs, link) {
    static_cast<Samples&>(*this) = planted.table(all);
  }

  void append(const VectorXd& column) {
    X.conservativeResize(all, X.cols() + 1);
    X.rightCols(1) = column;
  }

  [[nodiscard]] auto fit(const Options& options, double tolerance = 1e-16) const {
    auto result = learn_low_rank_polynomial(RowMatrix<double>(X.topRows(seen)), VectorXd(y.head(seen)), options);
    CHECK(result.summary.converged());
    CHECK(unexplained(result.model.predict(X).tail(all - seen), y.tail(all - seen)) < tolerance);
    return result;
  }
};

const std::vector<Options> chosen_and_given{{}, {.rank = 2, .degree = 3}};

TEST_CASE_METHOD(Rows, "Columns that add nothing are left out and named", "[learn][awkward]") {
  append(VectorXd::Constant(all, 0.1));
  append(VectorXd::Zero(all));
  append(X.col(3));
  append(2 * X.col(0).array() - X.col(5).array() + 1);
  append(VectorXd::LinSpaced(all, 1, all));
  const auto [model, summary] = fit(GENERATE(from_range(chosen_and_given)));
  CHECK(model.rank() == 2);
  CHECK(planted.subspace_error(MatrixXd(model.subspace().topRows(10))) < 1e-9);
  CHECK(summary.constant_inputs == std::vector<Index>{10, 11});
  CHECK(summary.collinear_inputs == std::vector<std::vector<Index>>{{3, 12}, {0, 5, 13}});
  CHECK(summary.row_number_inputs == std::vector<Index>{14});
}

TEST_CASE("A sum of two columns is named among many independent ones", "[learn][awkward][large]") {
  RowMatrix<double> X = Random().gaussian<double>(6000, 200);
  X.col(3) = X.col(1) + X.col(2);
  const auto fit = learn_low_rank_polynomial(X, VectorXd(X.col(7).cwiseAbs2()));
  CHECK(fit.summary.collinear_inputs == std::vector<std::vector<Index>>{{1, 2, 3}});
}

TEST_CASE_METHOD(Rows, "A column that counts the rows is kept if the response depends on it", "[learn][awkward]") {
  X.col(0).setLinSpaced(1, all);
  y = (X.col(0) / 300 + X.col(1)).array().square();
  CHECK(fit({}).summary.row_number_inputs.empty());
}

TEST_CASE_METHOD(Rows, "Units and offsets change nothing", "[learn][awkward]") {
  const Options options = GENERATE(from_range(chosen_and_given));
  double tolerance = 1e-16;
  SECTION("inputs whose units differ by thirty decades") {
    for (Index j = 0; j < 10; ++j) X.col(j) *= std::pow(10, 30 * static_cast<double>(j) / 9 - 15);
  }
  SECTION("a timestamp") { X.col(4) = 3600 * X.col(4).array() + 1.7e9; }
  SECTION("a huge response") { y *= 1e10; }
  SECTION("a tiny response") { y *= 1e-10; }
  SECTION("a response far from zero") {
    y.array() += 1e6;
    tolerance = 1e-15;
  }
  const auto model = fit(options, tolerance).model;
  const MatrixXd subspace = model.subspace();
  CHECK(model.rank() == 2);
  CHECK(model.degree() == 3);
  CHECK(MatrixXd(subspace.transpose() * subspace).isIdentity(1e-12));
}

TEST_CASE_METHOD(Rows, "Inputs need not be Gaussian", "[learn][awkward]") {
  const Options options = GENERATE(from_range(chosen_and_given));
  SECTION("uniform") {
    X = X.unaryExpr([](double x) { return std::numbers::sqrt3 * std::erf(x / std::numbers::sqrt2); });
  }
  SECTION("plus or minus one") { X = X.array().sign(); }
  SECTION("log-normal") { X = (X / 2).array().exp() - 1; }
  y = planted.truth().predict(X);
  CHECK(planted.subspace_error(fit(options).model.subspace()) < 1e-9);
}

TEST_CASE_METHOD(Rows, "An input that varies in a few rows gets its weight from them", "[learn][awkward]") {
  X.col(0).setZero();
  X.col(0).head(GENERATE(4, 8)).setOnes();
  y = planted.truth().predict(X);
  y(100) = -9999;
  const auto [model, summary] = fit(GENERATE(from_range(chosen_and_given)));
  CHECK(summary.outliers == std::vector<Index>{100});
  CHECK(planted.subspace_error(model.subspace()) < 1e-8);
}

TEST_CASE("A replicated two-level design gives the true model, and none that interpolates", "[learn][awkward][large]") {
  const auto is_found = [](unsigned seed) {
    PlantedPolynomial planted(6, Link::random(2, 3, seed), 0, seed);
    const MatrixXd X = planted.table(500).X.array().sign();
    const auto model = learn_low_rank_polynomial(X, planted.truth().predict(X)).model;
    return model.degree() == 3 && model.rank() == 2 && planted.subspace_error(model.subspace()) < 1e-9;
  };
  CHECK(std::ranges::count_if(std::views::iota(1U, 21U), is_found) >= 17);
}

TEST_CASE_METHOD(Rows, "A constant response is predicted as it is", "[learn][awkward]") {
  y.setConstant(GENERATE(0.0, 0.3));
  const auto result = learn_low_rank_polynomial(X, y, GENERATE(from_range(chosen_and_given)));
  CHECK(result.summary.converged());
  CHECK((result.model.predict(X) - y).norm() < 1e-14);
  CHECK(std::isfinite(result.summary.expected_error));
}

TEST_CASE("The extremes of rank and degree are exact too", "[learn][awkward]") {
  const auto [inputs, link] = GENERATE(table<Index, Link>(
      {{10, Link::random(1, 1)}, {5, Link::random(1, 12)}, {3, Link::random(3, 3)}, {1, Link::random(1, 4)}}));
  CAPTURE(inputs, link.rank, link.degree);
  const Rows rows(link, inputs);
  CHECK(rows.planted.subspace_error(rows.fit(given(link), 1e-14).model.subspace()) < 1e-9);
  CHECK(rows.fit({}, 1e-14).model.degree() == link.degree);
}

TEST_CASE_METHOD(Rows, "A rank or a degree above the truth does no harm", "[learn][awkward]") {
  const auto [rank, degree] = GENERATE(table<Index, Index>({{3, 3}, {2, 6}, {4, 4}}));
  const auto model = fit({.rank = rank, .degree = degree}).model;
  CHECK(model.rank() == rank);
  CHECK(model.degree() == degree);
  CHECK(principal_angles(planted.frame(), model.subspace()).maxCoeff() < 1e-8);
}

TEST_CASE("A short table gets a regularised fit, and is called short", "[learn][awkward]") {
  const Options options = GENERATE(from_range(chosen_and_given));
  const auto [rows, tolerance] = GENERATE(table<Index, double>({{3, 10}, {30, 0.3}}));
  CAPTURE(rows, options.rank.has_value());
  const auto respond = [](Index count, unsigned seed) {
    const RowMatrix<double> X = Random(seed).gaussian<double>(count, 40);
    return Samples<double>{.X = X, .y = X.col(0) + X.col(1) + 0.1 * X.col(1).cwiseAbs2()};
  };
  const auto [X, y] = respond(rows, 1);
  const auto fit = learn_low_rank_polynomial(X, y, options);
  CHECK(fit.summary.short_table);
  CHECK(fit.summary.collinear_inputs.empty());
  CHECK(unexplained(fit.model, respond(500, 2)) < tolerance);
}

TEST_CASE("A long table that is sorted by its response is no trap", "[learn][awkward]") {
  PlantedPolynomial planted(6, Link::random(2, 3));
  const auto [X, y] = sorted_by_response(planted.table(50000));
  const auto fit = learn_low_rank_polynomial(X, y);
  CHECK(planted.subspace_error(fit.model.subspace()) < 1e-10);
  CHECK(fit.summary.samples_used == 50000);
}

}  // namespace learn_awkward_test
