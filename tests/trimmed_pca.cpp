#include <fewdim/detail/symmetric.hpp>
#include <fewdim/planted.hpp>
#include <fewdim/trimmed_pca.hpp>

#include <algorithm>
#include <cmath>

#include "catch.hpp"
#include "mixing.hpp"

namespace trimmed_pca_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The span of a dataset's frame, in the caller's coordinates.
MatrixXd subspace_of(const Dataset<double>& data, const MatrixXd& frame) {
  return polar_factor(data.table.units().expand(frame, true));
}

TEST_CASE("Each direction is the top eigenvector of the filtered covariance, formed in full", "[trimmed_pca]") {
  constexpr Index n = 12;
  PlantedPolynomial planted(n, Link::random(2, 4));
  const auto [X, y] = planted.table(800);
  const auto data = make_dataset(X, y);
  const auto filter = [](const Dataset<double>& /*data*/, const VectorXd& response, const MatrixXd& z) -> VectorXd {
    return response.array().abs().tanh() / (1 + z.rowwise().squaredNorm().array());
  };
  Random random;
  const MatrixXd found = data.table.times(trimmed_pca(data, 3, random, filter));

  // Any whitening will do for the oracle, as the projections of the rows do not depend on it.
  const MatrixXd centred = X.rowwise() - X.colwise().mean();
  const MatrixXd white = std::sqrt(800) * polar_factor(centred);
  MatrixXd frame(n, 0);
  for (Index k = 0; k < 3; ++k) {
    const VectorXd weights = filter(data, data.y, white * frame);
    const MatrixXd outside = MatrixXd::Identity(n, n) - frame * frame.transpose();
    const MatrixXd moment = white.transpose() * MatrixXd(weights.asDiagonal() * white);
    frame.conservativeResize(n, k + 1);
    frame.col(k) = detail::spectrum<double>(MatrixXd(outside * moment) * outside).vectors.col(0);
    CHECK_THAT(std::abs(found.col(k).dot(white * frame.col(k))) / 800, WithinAbs(1, 1e-9));
  }
}

TEST_CASE("The paper's filter keeps the largest responses whose projections are small", "[trimmed_pca]") {
  PlantedPolynomial planted(3, Link::random(1, 1));
  const auto [X, y] = planted.table(2000);
  const auto data = make_dataset(X, y);
  const ThresholdFilter filter{.share = 0.2};
  const VectorXd kept = filter(data, data.y, MatrixXd(2000, 0));
  const Eigen::ArrayXd sizes = data.y.array().abs();
  CHECK_THAT(kept.mean(), WithinAbs(0.2, 0.02));
  CHECK((kept.array() == 1).select(sizes, 100).minCoeff() > (kept.array() == 0).select(sizes, 0).maxCoeff());

  const MatrixXd z = Random().gaussian<double>(2000, 2);
  const VectorXd small = (z.cwiseAbs().rowwise().maxCoeff().array() <= 1).cast<double>();
  CHECK(filter(data, data.y, z) == kept.cwiseProduct(small));
}

TEST_CASE("The error of TrimmedPCA falls as the root of the rows, and is less with the rank filter", "[trimmed_pca]") {
  PlantedPolynomial planted(60, Link::square());
  const auto error = [&](const Samples<double>& rows, const auto& filter) {
    const auto data = make_dataset(rows.X, rows.y);
    Random random;
    return planted.subspace_error(subspace_of(data, trimmed_pca(data, 1, random, filter)));
  };
  const auto few = planted.table(400);
  const auto many = planted.table(6400);
  CHECK(error(many, ThresholdFilter{}) < 0.2);
  CHECK_THAT(error(few, ThresholdFilter{}) / error(many, ThresholdFilter{}), WithinRel(4, 0.4));
  CHECK(error(few, RankFilter{.two_sided = false}) < error(few, ThresholdFilter{}));
}

TEST_CASE("TrimmedPCA finds the same projections in any units of the inputs", "[trimmed_pca]") {
  PlantedPolynomial planted(15, Link::product(2));
  auto [X, y] = planted.table(3000);
  const auto projections = [&] {
    const auto data = make_dataset(X, y);
    Random random;
    return polar_factor(data.table.times(trimmed_pca(data, 2, random)));
  };
  const MatrixXd clean = projections();
  CHECK(chordal_distance(clean, polar_factor<double>(X * planted.frame())) < 0.3);
  correlate(X, planted.frame(), 100, 1000);
  CHECK(chordal_distance(clean, projections()) < 1e-7);
}

TEST_CASE("TrimmedPCA refuses more directions than there are", "[trimmed_pca]") {
  const auto [X, y] = PlantedPolynomial(4, Link::square()).table(50);
  Random random;
  CHECK(trimmed_pca(make_dataset(X, y), 4, random).cols() == 4);
  CHECK_REFUSED(trimmed_pca(make_dataset(X, y), 5, random), "rank");
}

}  // namespace trimmed_pca_test
