#include <fewdim/sampler.hpp>

#include <algorithm>

#include "catch.hpp"

namespace sampler_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

static_assert(Sampler<FunctionSampler<float>>);
static_assert(Sampler<TableSampler<const MatrixXd&, const VectorXd&>>);
static_assert(!Sampler<MatrixXd>);

TEST_CASE("A function sampler calls its function on standard Gaussian inputs", "[sampler]") {
  const auto product = [](const auto& x) { return x(0) * x(2); };
  FunctionSampler sampler(3, product);
  RowMatrix<double> X(20000, 3);
  VectorXd y(20000);
  REQUIRE(sampler.draw(X, y) == 20000);
  CHECK(y == X.col(0).cwiseProduct(X.col(2)));
  CHECK((X.transpose() * X / 20000 - MatrixXd::Identity(3, 3)).norm() < 0.05);
  CHECK_THAT(X.array().square().square().mean(), WithinAbs(3, 0.15));

  SECTION("and the seed alone decides them") {
    const VectorXd before = y;
    FunctionSampler again(3, product);
    again.draw(X.topRows(7), y.head(7));
    again.draw(X.bottomRows(19993), y.tail(19993));
    CHECK(y == before);
    FunctionSampler(3, product, 1).draw(X, y);
    CHECK(y != before);
  }
  SECTION("which do not repeat other draws from the same seed") { CHECK(X(0, 0) != Random().normal()); }
}

TEST_CASE("A table sampler hands out the rows of a table", "[sampler]") {
  MatrixXd table = Random().gaussian<double>(10, 3);
  table.col(2).setLinSpaced(0, 9);
  RowMatrix<double> X(30, 2);
  VectorXd y(30);

  SECTION("once, without a copy") {
    TableSampler sampler(table.leftCols(2), table.col(2));
    table(0, 0) = 42;
    CHECK(sampler.draw(X.topRows(4), y.head(4)) == 4);
    CHECK(sampler.draw(X.bottomRows(26), y.tail(26)) == 6);
    CHECK(X.topRows(10) == table.leftCols(2));
    CHECK(y.head(10) == table.col(2));
    CHECK(sampler.draw(X, y) == 0);
  }
  SECTION("in rounds, each of them a new order of all rows") {
    TableSampler sampler(table.leftCols(2), table.col(2), Rounds::reshuffled);
    REQUIRE(sampler.draw(X, y) == 30);
    for (Index i = 0; i < 30; ++i) CHECK(X.row(i) == table.row(static_cast<Index>(y(i))).head(2));
    CHECK(y.head(10) != y.tail(10));
    for (const Index first : {0, 10, 20}) {
      const VectorXd round = y.segment(first, 10);
      CHECK(std::is_permutation(round.begin(), round.end(), table.col(2).begin()));
    }
  }
  SECTION("and none from an empty one") {
    CHECK(TableSampler(MatrixXd(0, 2), VectorXd(0), Rounds::reshuffled).draw(X, y) == 0);
  }
}

TEST_CASE("Samplers refuse bad shapes", "[sampler]") {
  CHECK_REFUSED(FunctionSampler(0, [](const VectorXd& x) { return x.sum(); }), "needs inputs");
  CHECK_REFUSED(TableSampler(MatrixXd(4, 2), VectorXd(3)), "4 rows, but y has 3");
}

}  // namespace sampler_test
