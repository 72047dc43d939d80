// The dataset, with its standardisation, its whitening and its mergeable summary.

#include <fewdim/dataset.hpp>
#include <fewdim/whitening.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "catch.hpp"
#include "mixing.hpp"

namespace dataset_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

RowMatrix<double> gaussian_rows(Index rows, Index inputs) { return Random(1).gaussian<double>(rows, inputs); }

MatrixXd standardised_rows(const Dataset<double>& data) {
  return data.table.times(MatrixXd::Identity(data.cols(), data.cols()));
}

TEST_CASE("A dataset has standardised inputs, and a response that maps back", "[dataset]") {
  const RowMatrix<double> X = (gaussian_rows(500, 3) * VectorXd{{1e-9, 1, 1e9}}.asDiagonal()).array() + 1e-3;
  const VectorXd y = 1e5 + 3 * X.col(1).array();
  const auto data = make_dataset(X, y);
  const MatrixXd u = standardised_rows(data);
  CHECK(u.colwise().mean().isZero(1e-8));
  CHECK((u.colwise().squaredNorm() / 500).isOnes(1e-8));
  CHECK(data.inputs.lower == X.colwise().minCoeff().transpose());
  CHECK(data.inputs.upper == X.colwise().maxCoeff().transpose());
  CHECK(y.isApprox(VectorXd(data.centre + data.scale * data.y.array()), 1e-15));
  CHECK_THAT(data.y.norm() / std::sqrt(500), WithinRel(1, 0.3));
}

TEST_CASE("Whitening makes correlated inputs uncorrelated, and its maps agree", "[dataset][whitening]") {
  const auto [rows, n] = GENERATE(table<Index, Index>({{300, 8}, {300, 80}, {2000, 80}}));
  CAPTURE(rows, n);
  RowMatrix<double> X = gaussian_rows(rows, n);
  correlate(X, MatrixXd::Identity(n, 1), 100, 1000);
  const auto data = make_dataset(X, X.col(0));
  const auto& whitening = data.whitening;
  const MatrixXd u = standardised_rows(data);
  const MatrixXd correlation = u.transpose() * u / static_cast<double>(rows);
  const MatrixXd white = whitening.whiten(u.transpose());
  const MatrixXd v = Random(2).gaussian<double>(n, 2);
  CHECK(whitening.correlated());
  CHECK(MatrixXd(white * white.transpose() / static_cast<double>(rows)).isIdentity(1e-8));
  CHECK(MatrixXd(white.transpose() * whitening.to_white(v)).isApprox(u * v, 1e-10));
  CHECK(whitening.from_white(whitening.to_white(v)).isApprox(v, 1e-10));
  CHECK(whitening.times(v).isApprox(correlation * v, 1e-10));
  CHECK(whitening.solve(correlation * v).isApprox(v, 1e-8));
}

TEST_CASE("Many independent inputs are not whitened, but one that repeats is still found", "[dataset][whitening]") {
  RowMatrix<double> X = gaussian_rows(2000, 80);
  const auto independent = make_dataset(X, X.col(0));
  CHECK_FALSE(independent.whitening.correlated());
  CHECK(independent.whitening.factor() == nullptr);

  X.col(70) = 5 - 2 * X.col(4).array();
  const auto repeated = make_dataset(X, X.col(0));
  CHECK(repeated.collinear == std::vector<std::vector<Index>>{{4, 70}});
  CHECK(repeated.cols() == 79);
}

TEST_CASE("Quantiles from the mergeable summary are near those from sorting", "[dataset]") {
  const RowMatrix<double> X = gaussian_rows(5001, 1);
  const auto data = make_dataset(X, X.col(0));
  VectorXd values = X.col(0);
  SECTION("Gaussian") {}
  SECTION("spread over many decades") { values = (10 * values).array().exp(); }
  SECTION("tiny") { values = 1e-30 * values.cwiseAbs2(); }
  const auto summary = data.histogram(values);
  std::ranges::sort(values);
  for (const double share : {0.1, 0.5, 0.9}) {
    const auto below = std::ranges::lower_bound(values, summary.quantile(share)) - values.begin();
    CHECK_THAT(static_cast<double>(below) / 5000, WithinAbs(share, 0.02));
    CHECK_THAT(summary.rank(values(std::lround(share * 5000))), WithinAbs(share, 0.02));
  }
}

TEST_CASE("A sample of a sorted dataset covers all of it, with each response beside its row", "[dataset]") {
  const VectorXd x = VectorXd::LinSpaced(10000, -1, 1);
  const auto data = make_dataset(x, x);
  Random random;
  const auto sample = data.sample(100, random);
  const VectorXd u = standardised_rows(sample);
  CHECK(sample.rows() == 100);
  CHECK_THAT(u.mean(), WithinAbs(0, 0.01));
  CHECK(VectorXd(data.centre + data.scale * sample.y.array()).isApprox(u * data.inputs.deviation(0), 1e-9));
}

}  // namespace dataset_test
