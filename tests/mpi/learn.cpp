// Three processes run these tests together. Each makes the whole table, and hands the fit its own rows of it.

#include <fewdim/mpi.hpp>
#include <fewdim/planted.hpp>

#include <array>
#include <limits>
#include <stdexcept>
#include <vector>

#include "catch.hpp"
#include "scores.hpp"
#include "sorting.hpp"
#include "traffic.hpp"

namespace mpi_test {

using namespace fewdim;
using Eigen::VectorXd;

/// Starts MPI on first use, and ends it with the program.
struct World {
  int process = 0;

  World() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &process);
  }
  ~World() { MPI_Finalize(); }
  World(const World&) = delete;
  World(World&&) = delete;
  World& operator=(const World&) = delete;
  World& operator=(World&&) = delete;
};

int process() {
  static const World world;
  return world.process;
}

bool same_on_every_process(const VectorXd& values) {
  VectorXd of_first = values;
  MPI_Bcast(of_first.data(), static_cast<int>(values.size()), MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return of_first == values;
}

using Cuts = std::array<Index, 4>;

/// Process k holds the rows from `cuts[k]` up to `cuts[k + 1]` of a table that is sorted by y.
struct Shard {
  Link link = Link::random(2, 3);
  PlantedPolynomial<double> planted;
  Samples<double> whole;
  RowMatrix<double> X;
  VectorXd y;

  explicit Shard(const Cuts& cuts = {0, 70, 700, 1000}, double noise = 0)
      : planted(20, link, noise), whole(planted.table(cuts.back())) {
    const auto sorted = sorted_by_response(whole);
    const Index first = cuts.at(process());
    const Index count = cuts.at(process() + 1) - first;
    X = sorted.X.middleRows(first, count);
    y = sorted.y.segment(first, count);
  }

  [[nodiscard]] auto fit(const Options& options = {}) const {
    return learn_low_rank_polynomial(MPI_COMM_WORLD, X, y, options);
  }
};

TEST_CASE("Uneven, empty and sorted shards give the planted subspace, and the same model on each process") {
  const Shard shard(GENERATE(Cuts{0, 70, 700, 1000}, Cuts{0, 0, 999, 1000}, Cuts{0, 20000, 20000, 30000}));
  const auto [model, summary] = shard.fit(GENERATE(Options{}, Options{.rank = 2, .degree = 3}));
  CHECK(summary.converged());
  CHECK(summary.samples_used == shard.whole.y.size());
  CHECK(shard.planted.subspace_error(model.subspace()) < 1e-9);
  CHECK(same_on_every_process(model.predict(shard.whole.X)));
}

TEST_CASE("What crosses the network does not grow with the rows") {
  const auto traffic = [](Index scale) {
    const Shard shard({0, scale, 4 * scale, 10 * scale});
    return Traffic::during([&] { CHECK(shard.fit(given(shard.link)).summary.converged()); });
  };
  const Traffic few = traffic(100);
  const Traffic many = traffic(3000);
  REQUIRE(few.reductions > 0);
  CHECK(many.largest <= few.largest);
  CHECK(many.bytes < 3 * few.bytes);
}

TEST_CASE("Short shards are fitted as one short table") {
  const Shard shard({0, 10, 70, 115});
  const auto fit = shard.fit(given(shard.link));
  CHECK(shard.planted.subspace_error(fit.model.subspace()) < 1e-9);
}

TEST_CASE("Noisy shards give the fit of the whole table, and each process its own outliers") {
  Shard shard({0, 70, 700, 1000}, 0.1);
  const auto alone = learn_low_rank_polynomial(shard.whole.X, shard.whole.y);
  if (process() == 1) shard.y(5) = -9999;
  const auto [model, summary] = shard.fit();
  CHECK(model.rank() == 2);
  CHECK(model.degree() == 3);
  CHECK(shard.planted.subspace_error(model.subspace()) < 1.2 * shard.planted.subspace_error(alone.model.subspace()));
  CHECK_THAT(summary.expected_error, WithinRel(alone.summary.expected_error, 0.1));
  CHECK(summary.outliers == std::vector<Index>(process() == 1 ? 1 : 0, 5));
  CHECK(same_on_every_process(model.standard_errors(shard.whole.X)));
}

TEST_CASE("Rows past a threshold are fitted, wherever they are held") {
  Shard shard(GENERATE(Cuts{0, 70, 700, 1000}, Cuts{0, 0, 999, 1000}));
  const auto respond = [](const RowMatrix<double>& X) -> VectorXd { return (X.col(0).array() - 1.3).max(0); };
  shard.y = respond(shard.X);
  const auto [model, summary] = shard.fit();
  CHECK(summary.outliers.empty());
  CHECK(unexplained(model.predict(shard.whole.X), respond(shard.whole.X)) < 0.1);
  CHECK(same_on_every_process(model.predict(shard.whole.X)));
}

TEST_CASE_METHOD(Shard, "Bad arguments on one process throw on all") {
  Options options = given(link);
  const bool at_fault = process() == GENERATE(0, 2);
  SECTION("an input that is not finite") {
    if (at_fault) X(3, 4) = std::numeric_limits<double>::quiet_NaN();
  }
  SECTION("a response that is not finite") {
    if (at_fault) y(3) = std::numeric_limits<double>::infinity();
  }
  SECTION("too few responses") {
    if (at_fault) y.conservativeResize(9);
  }
  SECTION("other columns") {
    if (at_fault) X.conservativeResize(X.rows(), 19);
  }
  SECTION("a negative weight") { options.weights.setConstant(y.size(), at_fault ? -1 : 1); }
  SECTION("an impossible rank") { options.rank = at_fault ? 21 : 2; }
  SECTION("another degree") { options.degree = at_fault ? 4 : 3; }
  CHECK_THROWS_AS(fit(options), std::invalid_argument);
}

TEST_CASE_METHOD(Shard, "A callback that stops or throws on one process does so on all") {
  const auto stop = [](const Progress& progress) { return progress.iteration < 2; };
  CHECK(fit({.callback = process() == 1 ? Callback(stop) : Callback()}).summary.termination == Termination::stopped);
  const auto fail = [](const Progress&) { return process() == 1 ? throw std::domain_error("enough") : true; };
  CHECK_THROWS(fit({.callback = fail}));
}

}  // namespace mpi_test
