#include <fewdim/model.hpp>

#include <cmath>
#include <limits>

#include "catch.hpp"
#include "models.hpp"

namespace model_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

TEST_CASE("A model predicts its formula, in the caller's units", "[model]") {
  const auto parts = general_model(6, HermiteBasis<double>(2, 2));
  const LowRankPolynomial<double> model(parts);
  MatrixXd u = Random().gaussian<double>(300, 6);
  u.col(5).setZero();
  const MatrixXd x = in_units(parts, u);
  const Eigen::ArrayXd a = u * parts.frame.col(0);
  const Eigen::ArrayXd b = u * parts.frame.col(1);
  const VectorXd& c = parts.coefficients;
  const VectorXd expected =
      c(0) + c(1) * a + c(2) * b + c(4) * a * b + (c(3) * (a * a - 1) + c(5) * (b * b - 1)) * std::sqrt(0.5);

  CHECK(model.predict(x).isApprox(expected));
  CHECK(model.predict(RowMatrix<double>(x)).isApprox(expected));
  CHECK(model.predict(x.row(7)).isApprox(expected.segment(7, 1)));
  CHECK(model.predict(x.topRows(0)).size() == 0);
  CHECK(model.predict_projected(model.project(x)).isApprox(expected));
  CHECK(model.project(x).isApprox(u * model.directions()));
}

TEST_CASE("A model's gradients leave a Taylor error of second order, and lie in its subspace", "[model]") {
  const LowRankPolynomial<double> model(general_model(9, HermiteBasis<double>(3, 4)));
  Random random;
  const MatrixXd x = in_units(model.parts(), random.gaussian<double>(20, 9));
  const MatrixXd direction = random.gaussian<double>(20, 9);
  const MatrixXd gradients = model.gradient(x);
  const VectorXd slope = gradients.cwiseProduct(direction).rowwise().sum();
  const auto error = [&](double t) {
    return (model.predict(MatrixXd(x + t * direction)) - model.predict(x) - t * slope).norm();
  };
  CHECK_THAT(std::log10(error(1e-4) / error(1e-5)), WithinAbs(2, 0.01));

  const MatrixXd subspace = model.subspace();
  CHECK(MatrixXd(subspace.transpose() * subspace).isIdentity(1e-13));
  CHECK(gradients.isApprox(MatrixXd(gradients * subspace) * subspace.transpose()));
}

TEST_CASE("Directions come in order of importance, with fixed signs", "[model]") {
  // y = z_1 + 2 phi_2(z_2), where z = (x_3, -x_1).
  auto parts = general_model(4, HermiteBasis<double>(2, 2));
  parts.frame = MatrixXd{{0, -1}, {0, 0}, {1, 0}, {0, 0}};
  parts.coefficients = VectorXd{{5, 1, 0, 0, 0, 2}};
  const LowRankPolynomial<double> model(parts);
  CHECK(model.directions().isApprox(MatrixXd{{1, 0}, {0, 0}, {0, 1}, {0, 0}}));
  CHECK(model.variance_shares().isApprox(VectorXd{{0.8, 0.2}}));
}

TEST_CASE("A model refuses parts and rows that do not fit", "[model]") {
  auto parts = general_model(4, HermiteBasis<double>(2, 2));
  CHECK_REFUSED(LowRankPolynomial<double>(parts).predict(MatrixXd(3, 5)), "5 columns");
  parts.coefficients(1) = std::numeric_limits<double>::quiet_NaN();
  CHECK_REFUSED(LowRankPolynomial<double>(parts), "coefficients");
  parts.frame.conservativeResize(3, 2);
  CHECK_REFUSED(LowRankPolynomial<double>(parts), "each input");
}

}  // namespace model_test
