#include <fewdim/planted.hpp>

#include <cmath>

#include "catch.hpp"

namespace planted_test {

using namespace fewdim;
using Eigen::ArrayXd;
using Eigen::ArrayXXd;

static_assert(Sampler<PlantedPolynomial<float>>);

TEST_CASE("Named links are their formulas", "[planted]") {
  const auto check = [](const Link& link, ArrayXd (*formula)(const ArrayXXd&)) {
    PlantedPolynomial planted(8, link);
    const auto [X, y] = planted.table(30);
    CHECK(y.array().isApprox(formula(Eigen::MatrixXd(X) * planted.frame())));
  };
  check(Link::square(), [](const ArrayXXd& z) -> ArrayXd { return z.square(); });
  check(Link::hermite(3), [](const ArrayXXd& z) -> ArrayXd { return (z.cube() - 3 * z) / std::sqrt(6); });
  check(Link::product(3), [](const ArrayXXd& z) -> ArrayXd { return z.rowwise().prod(); });
}

TEST_CASE("A random link has mean 0 and variance 1, and noise adds its own", "[planted]") {
  PlantedPolynomial planted(5, Link::random(2, 2), 0.5);
  const auto [X, y] = planted.table(40000);
  CHECK(planted.unknowns() == 2 * 3 + 6);
  CHECK_THAT(y.mean(), WithinAbs(0, 0.02));
  CHECK_THAT(y.squaredNorm() / 40000, WithinAbs(1.25, 0.05));
  CHECK_THAT((y - planted.truth().predict(X)).norm() / 200, WithinAbs(0.5, 0.01));
}

TEST_CASE("The subspace error counts angles and missing directions", "[planted]") {
  const PlantedPolynomial planted(9, Link::product(2));
  Random random;
  const Eigen::MatrixXd& V = planted.frame();
  const Eigen::MatrixXd U = random_frame<double>(9, 2, random);
  CHECK_THAT(planted.subspace_error(U), WithinRel((U - V * V.transpose() * U).norm(), 1e-13));
  CHECK_THAT(planted.subspace_error(V.leftCols(1)), WithinAbs(1, 1e-13));
}

TEST_CASE("The error bound is that of Fisher's information", "[planted]") {
  // For z^2 the mean square of the slope is 4.
  CHECK_THAT(PlantedPolynomial(11, Link::square(), 0.1).error_bound(1000),
             WithinRel(0.1 * std::sqrt(10 / 4000.0), 1e-13));
}

TEST_CASE("Impossible planted problems are refused", "[planted]") {
  CHECK_REFUSED(PlantedPolynomial(2, Link::product(3)), "3 columns in 2 dimensions");
  CHECK_REFUSED(PlantedPolynomial(2, Link::square(), -1), "noise");
}

}  // namespace planted_test
