#include <fewdim/hermite.hpp>
#include <fewdim/random.hpp>

#include <cmath>
#include <limits>
#include <numbers>

#include "catch.hpp"
#include "quadrature.hpp"

namespace hermite_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The orthonormal polynomial, from the physicists' one of the standard library.
long double reference(int degree, long double z) {
  return std::hermite(static_cast<unsigned>(degree), z / std::numbers::sqrt2_v<long double>) /
         std::sqrt(std::ldexp(std::tgamma(degree + 1.0L), degree));
}

TEMPLATE_TEST_CASE("Hermite values match the standard library's up to degree 30", "[hermite]", float, double,
                   long double) {
  const HermiteBasis<TestType> basis(2, 30);
  const Matrix<TestType> z = 2 * Random().gaussian<TestType>(19, 2);
  const Matrix<TestType> values = basis.values(z);
  long double worst = 0;
  for (Index i = 0; i < z.rows(); ++i) {
    const long double envelope = std::exp(z.row(i).squaredNorm() / 4);  // Cramér's bound on every term.
    for (Index m = 0; m < basis.size(); ++m) {
      const long double expected = reference(basis.term(m)[0], z(i, 0)) * reference(basis.term(m)[1], z(i, 1));
      worst = std::max(worst, std::abs(values(i, m) - expected) / envelope);
    }
  }
  CHECK(worst < 30 * std::numeric_limits<TestType>::epsilon());
}

TEST_CASE("The Hermite basis is orthonormal, and its moments are those of quadrature", "[hermite]") {
  const HermiteBasis<double> basis(3, 4);
  const auto [points, weights] = quadrature::grid(quadrature::standard_gaussian(5), 3);
  const MatrixXd values = basis.values(points);
  REQUIRE(basis.size() == 35);
  CHECK(MatrixXd(values.transpose() * weights.asDiagonal() * values).isIdentity(1e-12));

  const VectorXd coefficients = Random().gaussian<double>(35, 1);
  const VectorXd p = values * coefficients;
  const MatrixXd gradients = basis.gradients(points, coefficients);
  CHECK_THAT(basis.variance(coefficients), WithinRel(weights.dot(p.cwiseAbs2()) - std::pow(weights.dot(p), 2), 1e-12));
  CHECK(
      basis.gradient_moment(coefficients).isApprox(MatrixXd(gradients.transpose() * weights.asDiagonal() * gradients)));
}

TEST_CASE("Hermite gradients leave a Taylor error of second order", "[hermite]") {
  const HermiteBasis<double> basis(GENERATE(1, 3), GENERATE(2, 9));
  Random random;
  const VectorXd coefficients = random.gaussian<double>(basis.size(), 1);
  const MatrixXd z = random.gaussian<double>(11, basis.rank());
  const MatrixXd direction = random.gaussian<double>(11, basis.rank());
  const VectorXd slope = basis.gradients(z, coefficients).cwiseProduct(direction).rowwise().sum();
  const auto error = [&](double t) {
    const MatrixXd change = basis.values(z + t * direction) - basis.values(z);
    return (change * coefficients - t * slope).norm();
  };
  CHECK_THAT(std::log10(error(1e-4) / error(1e-5)), WithinAbs(2, 0.01));
}

TEST_CASE("A basis of some terms agrees with the full one", "[hermite]") {
  const HermiteBasis<double> some({{0, 1}, {2, 0}, {0, 0}, {1, 0}, {3, 0}, {1, 1}});
  const HermiteBasis<double> all(3, 3);
  Random random;
  const VectorXd coefficients = random.gaussian<double>(some.size(), 1);
  const MatrixXd z = random.gaussian<double>(9, 3);
  CHECK(VectorXd(all.values(z) * all.transfer(some, coefficients)).isApprox(some.values(z.leftCols(2)) * coefficients));
  CHECK(some.degree() == 3);
  CHECK(some.find(Exponents{1, 1}) == 4);
  CHECK_FALSE(some.find(Exponents{0, 2}));
}

TEST_CASE("The Hermite basis refuses bad arguments", "[hermite]") {
  CHECK_REFUSED(HermiteBasis<double>(2, -1), "degree -1");
  CHECK_REFUSED(HermiteBasis<double>(50, 50), "terms");
  CHECK_REFUSED(HermiteBasis<double>(std::vector<Exponents>{{0}, {2}}), "below");
  CHECK_REFUSED(HermiteBasis<double>(2, 2).values(MatrixXd::Zero(4, 3)), "3 coordinates");
  CHECK_REFUSED(HermiteBasis<double>(2, 2).variance(VectorXd::Zero(5)), "5 coefficients");
}

}  // namespace hermite_test
