#include <fewdim/monomials.hpp>

#include <cmath>
#include <numbers>

#include "catch.hpp"
#include "models.hpp"

namespace monomials_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

TEST_CASE("Monomial coefficients are the textbook ones", "[monomials]") {
  const HermiteBasis<double> basis(1, 6);
  CHECK(to_monomials(basis, std::sqrt(720) * VectorXd::Unit(7, 6)).isApprox(VectorXd{{-15, 0, 45, 0, -15, 0, 1}}));
  CHECK(from_monomials(basis, VectorXd::Unit(7, 2)).isApprox(VectorXd{{1, 0, std::numbers::sqrt2, 0, 0, 0, 0}}));
  CHECK_REFUSED(to_monomials(basis, VectorXd::Zero(3)), "3 coefficients");
}

TEST_CASE("Each monomial coefficient is accurate at degree 30", "[monomials]") {
  const HermiteBasis<double> basis(1, 30);
  const VectorXd monomial = to_monomials(basis, VectorXd::Unit(31, 30));
  const VectorXd hermite = from_monomials(basis, VectorXd::Unit(31, 30));
  for (int k = 0; k <= 15; ++k) {
    // The ways to choose k pairs among 30 things.
    const double pairings = std::tgamma(31) / (std::tgamma(31 - 2 * k) * std::ldexp(std::tgamma(k + 1), k));
    CHECK_THAT(monomial(30 - 2 * k), WithinRel(std::pow(-1, k) * pairings / std::sqrt(std::tgamma(31)), 1e-13));
    CHECK_THAT(hermite(30 - 2 * k), WithinRel(pairings * std::sqrt(std::tgamma(31 - 2 * k)), 1e-13));
  }
}

TEMPLATE_TEST_CASE("Conversion to monomials and back changes nothing", "[monomials]", float, long double) {
  const HermiteBasis<TestType> basis(3, 5);
  const Vector<TestType> coefficients = Random().gaussian<TestType>(basis.size(), 1);
  CHECK(from_monomials(basis, to_monomials(basis, coefficients)).isApprox(coefficients));
}

TEST_CASE("A model's monomials in its projected coordinates give its predictions", "[monomials]") {
  const auto basis = GENERATE(HermiteBasis<double>(), HermiteBasis<double>(1, 12), HermiteBasis<double>(4, 4),
                              HermiteBasis<double>({{0, 0}, {1, 0}, {2, 0}, {3, 0}, {0, 1}}));
  const LowRankPolynomial<double> model(general_model(7, basis));
  const MatrixXd x = in_units(model.parts(), Random().gaussian<double>(20, 7));
  const MatrixXd coordinates = model.project(x);
  VectorXd sum = VectorXd::Zero(20);
  for (const auto& [exponents, coefficient] : monomials(model)) {
    Eigen::ArrayXd term = Eigen::ArrayXd::Constant(20, coefficient);
    for (const auto [j, power] : std::views::enumerate(exponents))
      term *= coordinates.col(j).array().pow(static_cast<double>(power));
    sum += term.matrix();
  }
  CHECK(sum.isApprox(model.predict(x), 1e-11));
}

}  // namespace monomials_test
