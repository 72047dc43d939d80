#include <fewdim/importance.hpp>
#include <fewdim/planted.hpp>

#include <cmath>

#include "catch.hpp"
#include "models.hpp"
#include "quadrature.hpp"

namespace importance_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The definitions, on a grid over all inputs that integrates the model's square exactly.
Importance<double> by_quadrature(const LowRankPolynomial<double>& model, InputLaw law) {
  const auto n = static_cast<int>(model.dimension());
  const auto nodes = static_cast<int>(model.degree() + 1);
  const auto line = law == InputLaw::gaussian ? quadrature::standard_gaussian(nodes) : quadrature::uniform(nodes);
  auto [u, weights] = quadrature::grid(line, n);
  if (law == InputLaw::uniform) u = 0.5 + 1.5 * u.array();  // The ranges of general_model.
  const MatrixXd x = in_units(model.parts(), u);
  const MatrixXd gradients = model.gradient(x);
  VectorXd f = model.predict(x);
  f.array() -= weights.dot(f);

  Importance<double> result(n);
  result.variance = weights.dot(f.cwiseAbs2());
  for (Index i = 0, stride = 1; i < n; ++i, stride *= nodes) {
    VectorXd given_input = VectorXd::Zero(nodes);
    VectorXd given_rest(f.size());
    for (Index point = 0; point < f.size(); ++point) {
      const Index node = point / stride % nodes;
      given_input(node) += weights(point) * f(point) / line.weights(node);
      given_rest(point) = line.weights.dot(f(Eigen::seqN(point - node * stride, nodes, stride)));
    }
    const double input_variance = weights.dot((x.col(i).array() - weights.dot(x.col(i))).square().matrix());
    result.activity(i) = weights.dot(gradients.col(i).cwiseAbs2()) * input_variance / result.variance;
    result.first_order(i) = line.weights.dot(given_input.cwiseAbs2()) / result.variance;
    result.total(i) = weights.dot((f - given_rest).cwiseAbs2()) / result.variance;
  }
  return result;
}

TEST_CASE("The importance of inputs is what its definitions give by quadrature", "[importance]") {
  const auto [inputs, basis] = GENERATE(table<Index, HermiteBasis<double>>(
      {{6, {2, 1}}, {6, {3, 3}}, {3, {1, 12}}, {4, HermiteBasis<double>({{0, 0}, {1, 0}, {2, 0}, {3, 0}, {0, 1}})}}));
  const auto [law, tolerance] =
      GENERATE(table<InputLaw, double>({{InputLaw::gaussian, 1e-10}, {InputLaw::uniform, 0.01}}));
  CAPTURE(inputs, basis.degree(), tolerance);
  const LowRankPolynomial<double> model(general_model(inputs, basis));
  const auto found = input_importance(model, law);
  const auto expected = by_quadrature(model, law);
  CHECK_THAT(found.variance, WithinRel(expected.variance, tolerance));
  CHECK(found.activity.isApprox(expected.activity, tolerance));
  CHECK(found.first_order.isApprox(expected.first_order, tolerance));
  CHECK(found.total.isApprox(expected.total, tolerance));
  CHECK(found.total(inputs - 1) < 1e-30);
}

TEST_CASE("Each of many inputs gets its share of a square", "[importance][large]") {
  // For f = (v . x)^2 and inputs of variance 1 and kurtosis k, input i alone explains (k - 1) v_i^4, and its products
  // with the others 4 v_i^2 (1 - v_i^2).
  const auto [law, kurtosis, tolerance] =
      GENERATE(table<InputLaw, double, double>({{InputLaw::gaussian, 3, 1e-12}, {InputLaw::uniform, 1.8, 0.05}}));
  const PlantedPolynomial planted(200, Link::square());
  const Eigen::ArrayXd squares = planted.frame().cwiseAbs2();
  const Eigen::ArrayXd alone = (kurtosis - 1) * squares.square();
  const Eigen::ArrayXd shared = 4 * squares * (1 - squares);
  const VectorXd expected = (alone + shared) / (alone + shared / 2).sum();
  CHECK(input_importance(planted.truth(), law).total.isApprox(expected, tolerance));
}

TEST_CASE("No input matters to a constant", "[importance]") {
  auto parts = general_model(4, GENERATE(HermiteBasis<double>(), HermiteBasis<double>(2, 2)));
  parts.coefficients.tail(parts.basis.size() - 1).setZero();
  const auto found =
      input_importance(LowRankPolynomial<double>(parts), GENERATE(InputLaw::gaussian, InputLaw::uniform));
  CHECK(found.variance == 0);
  CHECK(found.activity + found.first_order + found.total == VectorXd::Zero(4));
}

}  // namespace importance_test
