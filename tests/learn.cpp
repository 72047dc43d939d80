// The driver on exact tables, with the rank and the degree given.

#include <fewdim/learn.hpp>
#include <fewdim/planted.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <ranges>
#include <vector>

#include "allocations.hpp"
#include "catch.hpp"
#include "mixing.hpp"
#include "scores.hpp"
#include "sorting.hpp"

namespace learn_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Problem {
  Link link = Link::random(2, 3);
  PlantedPolynomial<double> planted{30, link};
  RowMatrix<double> X;
  VectorXd y;

  Problem() {
    auto samples = planted.table(10 * planted.unknowns());
    X = std::move(samples.X);
    y = std::move(samples.y);
  }

  [[nodiscard]] auto fit(const Options& options = {}) const {
    return learn_low_rank_polynomial(X, y, given(link, options));
  }
  [[nodiscard]] double error(const auto& result) const { return planted.subspace_error(result.model.subspace()); }
};

void check_recovery(Index n, const Link& link) {
  CAPTURE(n, link.rank, link.degree);
  PlantedPolynomial planted(n, link);
  const auto [X, y] = planted.table(10 * planted.unknowns());
  const auto [model, summary] = learn_low_rank_polynomial(X, y, given(link));
  CHECK(planted.subspace_error(model.subspace()) < 1e-10);
  CHECK(unexplained(model, planted.table(200)) < 1e-17);
  CHECK(model.rank() == link.rank);
  CHECK(model.degree() == link.degree);
  CHECK(summary.converged());
  CHECK(summary.expected_error < 1e-15);
  CHECK(summary.samples_used == X.rows());
  CHECK(summary.outliers.empty());
  CHECK(planted.subspace_error(learn_low_rank_polynomial(MatrixXd(X), y, given(link)).model.subspace()) < 1e-10);
}

TEST_CASE("Ten rows for each unknown give the subspace to 1e-10, in either layout", "[learn]") {
  check_recovery(GENERATE(20, 70), GENERATE(Link::square(), Link::hermite(3), Link::hermite(4), Link::product(3),
                                            Link::random(1, 3), Link::random(2, 4), Link::random(3, 3)));
}

TEST_CASE("The subspace is found to 1e-10 up to rank 4, degree 5 and a thousand inputs", "[learn][large]") {
  check_recovery(20, Link::random(4, 5));
  check_recovery(200, Link::random(4, 5));
  check_recovery(1000, Link::hermite(4));
  check_recovery(1000, Link::random(2, 3));
}

TEST_CASE("Two or three rows for each unknown are enough nine times in ten", "[learn][large]") {
  const auto successes = [](const Link& link, Index multiple) {
    return std::ranges::count_if(std::views::iota(1, 11), [&](int seed) {
      PlantedPolynomial planted(100, link, 0, seed);
      const auto [X, y] = planted.table(multiple * planted.unknowns());
      return planted.subspace_error(learn_low_rank_polynomial(X, y, given(link)).model.subspace()) < 1e-6;
    });
  };
  // Rounding, which differs between processors, decides a trial that is near the edge. So the links are pooled.
  const std::array counts{successes(Link::square(), 2), successes(Link::random(2, 3), 2),
                          successes(Link::hermite(3), 3), successes(Link::hermite(4), 3),
                          successes(Link::product(3), 3)};
  CAPTURE(counts);
  CHECK(std::ranges::fold_left(counts, 0, std::plus{}) >= 45);
  CHECK(std::ranges::min(counts) >= 7);
}

TEST_CASE_METHOD(Problem, "A block, a map or an expression gives the same answer", "[learn]") {
  MatrixXd wide(X.rows() + 1, X.cols() + 1);
  wide.bottomRows(X.rows()) << X, y;
  const auto inputs = wide.bottomLeftCorner(X.rows(), X.cols());
  const auto response = wide.col(X.cols()).tail(X.rows());
  CHECK(error(learn_low_rank_polynomial(inputs, response, given(link))) < 1e-10);
  CHECK(error(learn_low_rank_polynomial(RowMatrix<double>::Map(X.data(), X.rows(), X.cols()), y, given(link))) < 1e-10);
  CHECK(error(learn_low_rank_polynomial(2 * X, y.array() + 1, given(link))) < 1e-10);
}

TEST_CASE("The table is not copied, in either layout", "[learn]") {
  PlantedPolynomial planted(200, Link::square());
  const auto [X, y] = planted.table(4000);
  const auto largest_block = [&](const auto& inputs) {
    return Allocations::during([&] { learn_low_rank_polynomial(inputs, y, given(Link::square(), {.threads = 1})); })
        .largest;
  };
  const std::size_t table_bytes = Allocations::during([&] { planted.table(4000); }).largest;
  REQUIRE(table_bytes >= sizeof(double) * 4000 * 200);
  CHECK(largest_block(X) < table_bytes / 4);
  CHECK(largest_block(MatrixXd(X)) < table_bytes / 4);
}

TEST_CASE("Inputs that are correlated and far from zero give the subspace to 1e-8", "[learn]") {
  const Link link = GENERATE(Link::hermite(3), Link::random(2, 3));
  PlantedPolynomial planted(GENERATE(20, 100), link);
  auto [X, y] = planted.table(10 * planted.unknowns());
  const MatrixXd frame = correlate(X, planted.frame(), 100, 1000);
  const auto fit = learn_low_rank_polynomial(X, y, given(link));
  CHECK(fit.summary.converged());
  CHECK(chordal_distance(frame, fit.model.subspace()) < 1e-8);
}

TEST_CASE("Many correlated inputs are whitened rightly where the first rows are not typical", "[learn][large]") {
  const Link link = Link::random(2, 2);
  PlantedPolynomial planted(260, link);
  auto [X, y] = sorted_by_response(planted.table(7000));
  correlate(X, planted.frame(), 100, 0);
  SECTION("they are sorted by y") {}
  SECTION("an input also varies in the last rows alone") {
    X.conservativeResize(Eigen::NoChange, X.cols() + 1);
    X.rightCols(1).setZero();
    X.bottomRightCorner(5, 1).setOnes();
  }
  const auto [model, summary] = learn_low_rank_polynomial(X, y, given(link));
  CHECK(summary.converged());
  CHECK(summary.collinear_inputs.empty());
  CHECK(unexplained(model.predict(X), y) < 1e-16);
}

// Long double would compile the whole fit again. The program in consumer/ has to do that anyway, and so tests it.
TEST_CASE("A table of floats gives the subspace to 1e-4, and a model of floats", "[learn]") {
  PlantedPolynomial<float> planted(GENERATE(20, 200), Link::random(2, 3));
  const auto [X, y] = planted.table(10 * planted.unknowns());
  const auto fit = learn_low_rank_polynomial(X, y, {.rank = 2, .degree = 3});
  STATIC_REQUIRE(std::is_same_v<decltype(fit.model.predict(X)), Vector<float>>);
  CHECK(fit.summary.converged());
  CHECK(planted.subspace_error(fit.model.subspace()) < 1e-4);
}

TEST_CASE_METHOD(Problem, "GeoSGD goes through a table in rounds", "[learn]") {
  const auto result = fit({.refiner = Refiner::geo_sgd});
  CHECK(result.summary.converged());
  CHECK(result.summary.samples_used == X.rows());
  CHECK(error(result) < 1e-9);
}

TEST_CASE_METHOD(Problem, "The paper's steps select GeoSGD, and are refused with Gauss-Newton", "[learn]") {
  const PaperChoices paper{.subspace_step = 1e-4};
  CHECK(fit({.max_steps = 50, .paper = paper}).model.predict(X) ==
        fit({.refiner = Refiner::geo_sgd, .max_steps = 50, .paper = paper}).model.predict(X));
  CHECK_REFUSED(fit({.refiner = Refiner::gauss_newton, .paper = paper}), "GeoSGD");
}

TEST_CASE_METHOD(Problem, "The same seed gives the same bits", "[learn]") {
  const Options options{.refiner = GENERATE(Refiner::gauss_newton, Refiner::geo_sgd), .seed = 5};
  CHECK(fit(options).model.predict(X) == fit(options).model.predict(X));
}

TEST_CASE_METHOD(Problem, "A looser tolerance or a good start saves steps", "[learn]") {
  const Index usual = fit().summary.iterations;
  const auto loose = fit({.tolerance = 1e-3});
  CHECK(loose.summary.converged());
  CHECK(loose.summary.iterations < usual);
  CHECK(error(loose) < 1e-3);

  const auto started = fit({.start = planted.frame() * MatrixXd{{2, 1}, {0, 3}}});
  CHECK(started.summary.iterations < usual);
  CHECK(error(started) < 1e-10);
}

TEST_CASE_METHOD(Problem, "The callback sees every iteration, and can stop the fit", "[learn]") {
  const Refiner refiner = GENERATE(Refiner::gauss_newton, Refiner::geo_sgd);
  std::vector<Progress> seen;
  const auto record = [&](const Progress& progress) {
    seen.push_back(progress);
    return true;
  };
  const Index iterations = fit({.refiner = refiner, .callback = record}).summary.iterations;
  REQUIRE(std::ssize(seen) == iterations);
  for (const auto [index, progress] : std::views::enumerate(seen)) CHECK(progress.iteration == index + 1);
  CHECK(seen.back().error < 1e-15);

  const Index last = GENERATE_COPY(Index{1}, iterations - 2);
  const auto stopped = fit({.refiner = refiner, .callback = [&](const Progress& now) { return now.iteration < last; }});
  CHECK(stopped.summary.termination == Termination::stopped);
  CHECK(stopped.summary.iterations == last);
  CHECK(unexplained(stopped.model.predict(X), y) < (last == 1 ? 1.01 : 1e-3));
}

TEST_CASE_METHOD(Problem, "A fit that runs out of steps says so, and returns a model", "[learn]") {
  const auto result = fit({.refiner = GENERATE(Refiner::gauss_newton, Refiner::geo_sgd), .max_steps = 2});
  CHECK(result.summary.termination == Termination::step_limit);
  CHECK(result.summary.iterations == 2);
  CHECK(result.model.rank() == link.rank);
  CHECK(result.model.predict(X).allFinite());
}

TEST_CASE_METHOD(Problem, "Bad arguments are refused with their cause", "[learn]") {
  CHECK_REFUSED(learn_low_rank_polynomial(X, VectorXd(y.head(17))), "17");
  CHECK_REFUSED(learn_low_rank_polynomial(RowMatrix<double>(X.topRows(2)), VectorXd(y.head(2))), "rows");
  CHECK_REFUSED(learn_low_rank_polynomial(X, y, {.rank = 31}), "rank");
  CHECK_REFUSED(learn_low_rank_polynomial(X, y, {.rank = -1}), "rank");
  CHECK_REFUSED(learn_low_rank_polynomial(X, y, {.degree = -1}), "degree");
  CHECK_REFUSED(learn_low_rank_polynomial(X, y, {.rank = 30, .degree = 30}), "terms");
  CHECK_REFUSED(fit({.threads = -1}), "threads");
  CHECK_REFUSED(fit({.tolerance = -1}), "tolerance");
  CHECK_REFUSED(fit({.start = MatrixXd::Ones(7, 2)}), "start");
  CHECK_REFUSED(fit({.weights = VectorXd::Ones(7)}), "weights");
  CHECK_REFUSED(fit({.weights = -VectorXd::Ones(y.size())}), "weight");
}

TEST_CASE_METHOD(Problem, "A cell that is not finite is refused with its place", "[learn]") {
  const double bad = GENERATE(std::numeric_limits<double>::quiet_NaN(), -std::numeric_limits<double>::infinity());
  y(123) = bad;
  CHECK_REFUSED(fit(), "row 123");
  y(123) = 0;
  X(456, 7) = bad;
  CHECK_REFUSED(fit(), "row 456");
  CHECK_REFUSED(learn_low_rank_polynomial(MatrixXd(X), y), "column 7");
}

}  // namespace learn_test
