#include <fewdim/random.hpp>
#include <fewdim/table.hpp>

#include <type_traits>

#include "catch.hpp"

namespace table_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Holds every way of reading `raw` against Eigen's own products with `x`, a plain copy of it.
void check_against_dense(const Table<double>& raw, MatrixXd x, double tolerance) {
  Random random;
  const VectorXd mean = random.gaussian<double>(x.cols(), 1);
  const VectorXd deviation = random.gaussian<double>(x.cols(), 1).array().exp();
  const MatrixXd moments = raw.moments(mean);
  CHECK(moments.col(2) == x.colwise().maxCoeff().transpose());
  CHECK(moments.col(3) == -x.colwise().minCoeff().transpose());
  x.rowwise() -= mean.transpose();
  CHECK(moments.col(0).isApprox(x.colwise().sum().transpose(), tolerance));
  CHECK(moments.col(1).isApprox(x.colwise().squaredNorm().transpose(), tolerance));

  const Table<double> table = raw.standardised(Standardisation<double>::from(mean, deviation));
  x *= deviation.cwiseInverse().asDiagonal();
  CHECK(table.mean_gram().isApprox(x.transpose() * x / x.rows(), tolerance));
  for (const Index width : {1, 2, 3, 4, 7}) {
    const MatrixXd b = random.gaussian<double>(x.cols(), width);
    const MatrixXd w = random.gaussian<double>(x.rows(), width);
    const MatrixXd projected = x * b;
    CHECK(table.times(b).isApprox(projected, tolerance));
    CHECK(table.transposed_times(w).isApprox(x.transpose() * w, tolerance));

    const auto sums = table.pass(b, {.outputs = width, .extras = 1}, [&](const Table<double>::Block& block) {
      for (Index k = 0; k < width; ++k) {
        block.here().of(block.weights, k) = block.here().of(block.projected, k) * block.rows.of(w, k);
      }
      block.extras[0] += static_cast<double>(block.rows.count);
    });
    CHECK(sums.product.isApprox(x.transpose() * MatrixXd(projected.cwiseProduct(w)), tolerance));
    CHECK(sums.extras(0) == static_cast<double>(x.rows()));
  }
}

TEST_CASE("A pass over a table gives the dense products, for every shape and layout", "[table]") {
  const Index rows = GENERATE(1, 7, 601);
  const Index cols = GENERATE(1, 5, 37);
  CAPTURE(rows, cols);
  const MatrixXd x = Random(1).gaussian<double>(rows, cols);
  const auto check = [](const auto& source) {
    const bool single = std::is_same_v<typename std::remove_cvref_t<decltype(source)>::Scalar, float>;
    check_against_dense(Table<double>(source), source.template cast<double>(), single ? 1e-5 : 1e-12);
  };
  SECTION("column-major") { check(x); }
  SECTION("row-major") { check(RowMatrix<double>(x)); }
  SECTION("float, column-major") { check(Matrix<float>(x.cast<float>())); }
  SECTION("float, row-major") { check(RowMatrix<float>(x.cast<float>())); }
  SECTION("a block") { check(x.bottomRows((rows + 1) / 2)); }
  SECTION("strided") {
    check(Eigen::Map<const MatrixXd, 0, Eigen::Stride<-1, -1>>(x.data(), (rows + 1) / 2, cols, {rows, 2}));
  }
  SECTION("an expression") { check(2 * x); }
}

TEST_CASE("Threads split a pass without changing it", "[table][threads]") {
  const RowMatrix<double> x = Random().gaussian<double>(3001, 130);
  check_against_dense(Table<double>(x, 3), x, 1e-12);
}

TEST_CASE("A table leaves out inputs that do not vary", "[table]") {
  const MatrixXd x{{1, 5, 2}, {3, 5, 8}};
  const auto table = Table(x).standardised(Standardisation<double>::from(VectorXd{{2, 5, 5}}, VectorXd{{1, 0, 3}}));
  CHECK(table.times(MatrixXd::Identity(2, 2)).isApprox(MatrixXd{{-1, -1}, {1, 1}}));
}

}  // namespace table_test
