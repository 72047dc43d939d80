// SubspaceDescent, RealignPolynomial, and GeoSGD by themselves.

#include <fewdim/geo_sgd.hpp>
#include <fewdim/planted.hpp>
#include <fewdim/realign_polynomial.hpp>
#include <fewdim/subspace_descent.hpp>

#include <cmath>

#include "allocations.hpp"
#include "catch.hpp"

namespace geo_sgd_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The true polynomial, on a frame that is turned by about `angle` from the true one.
template <typename Scalar>
RidgePolynomial<Scalar> near_truth(const PlantedPolynomial<Scalar>& planted, Scalar angle) {
  const auto& truth = planted.truth().parts();
  const Matrix<Scalar> frame = truth.frame.template cast<Scalar>();
  const Matrix<Scalar> tangent = project_to_tangent(frame, Random(9).gaussian<Scalar>(frame.rows(), frame.cols()));
  return {.frame = geodesic(frame, tangent, angle / tangent.norm()),
          .basis = HermiteBasis<Scalar>(frame.cols(), truth.degree),
          .coefficients = truth.coefficients.template cast<Scalar>()};
}

struct OneSample {
  PlantedPolynomial<double> planted{15, Link::random(2, 3)};
  RidgePolynomial<double> start = near_truth(planted, 1e-5);
  SubspaceDescent<double> descent{start};
  Samples<double> sample = planted.table(1);

  auto observe() { return descent.observe(sample.X.data(), sample.y(0)); }

  [[nodiscard]] double residual(const MatrixXd& frame) const {
    return sample.y(0) - start.basis.values(sample.X * frame).row(0).dot(start.coefficients);
  }
};

TEST_CASE_METHOD(OneSample, "The paper's step is the geodesic down the gradient by finite differences", "[geo_sgd]") {
  constexpr double nudge = 1e-6;
  constexpr double rate = 100;  // Large, so that the curvature of the geodesic shows.
  MatrixXd gradient(15, 2);
  for (Index i = 0; i < gradient.size(); ++i) {
    MatrixXd change = MatrixXd::Zero(15, 2);
    change(i) = nudge;
    gradient(i) = residual(start.frame) * (residual(start.frame + change) - residual(start.frame - change)) / nudge;
  }
  const MatrixXd expected = geodesic(start.frame, project_to_tangent(start.frame, gradient), -rate);
  CHECK_THAT(observe().residual, WithinRel(residual(start.frame), 1e-8));
  descent.gradient_step(rate);
  CHECK((descent.polynomial().frame - expected).norm() < 1e-7 * (start.frame - expected).norm());
}

TEST_CASE_METHOD(OneSample, "The step that needs no tuning removes its stated share of the residual", "[geo_sgd]") {
  const double damping = GENERATE(0.2, 5.0);
  const auto [before, steepness] = observe();
  descent.step(damping);
  CHECK_THAT(residual(descent.polynomial().frame), WithinRel(before * damping / (steepness + damping), 1e-3));
}

TEST_CASE_METHOD(OneSample, "A wild sample turns the frame by a bounded angle", "[geo_sgd]") {
  sample.y(0) = 1e12;
  observe();
  descent.step(0.2);
  CHECK_THAT(principal_angles(start.frame, descent.polynomial().frame).maxCoeff(), WithinAbs(0.2, 1e-9));
}

TEST_CASE_METHOD(OneSample, "A step allocates nothing", "[geo_sgd]") {
  const auto steps = [&] {
    observe();
    descent.step(0.2);
    observe();
    descent.gradient_step(1e-3);
  };
  CHECK(Allocations::during(steps).count == 0);
  CHECK(Allocations::during([&] { sample = planted.table(2); }).count > 0);
}

TEST_CASE("Realigning solves weighted least squares, over as many batches as it remembers", "[geo_sgd]") {
  const HermiteBasis<double> basis(2, 3);
  Random random;
  const MatrixXd z = random.gaussian<double>(120, 2);
  const VectorXd y = random.gaussian<double>(120, 1);
  const VectorXd weights = random.gaussian<double>(120, 1).array().exp();
  const auto is_stationary = [&](const VectorXd& coefficients, Index rows) {
    const MatrixXd terms = basis.values(z.topRows(rows));
    return (terms.transpose() * weights.head(rows).cwiseProduct(y.head(rows) - terms * coefficients)).isZero(1e-9);
  };
  RealignPolynomial realign(basis);
  VectorXd coefficients = realign.least_squares(VectorXd::Ones(10), z.topRows(70), y.head(70), weights.head(70));
  CHECK(is_stationary(coefficients, 70));
  coefficients = realign.least_squares(coefficients, z.bottomRows(50), y.tail(50), weights.tail(50));
  CHECK(is_stationary(coefficients, 120));
  realign.scale_memory(0);
  CHECK(is_stationary(realign.least_squares(coefficients, z.topRows(40), y.head(40), weights.head(40)), 40));
  CHECK_REFUSED(realign.least_squares(coefficients, z, y.head(5), weights), "realigning");
}

TEST_CASE("The paper's gradient steps realign an exact polynomial", "[geo_sgd]") {
  const Link link = Link::random(2, 2);
  const HermiteBasis<double> basis(2, 2);
  const MatrixXd z = Random().gaussian<double>(3000, 2);
  const VectorXd y = basis.values(z) * link.coefficients;
  CHECK(RealignPolynomial(basis).gradient_steps(VectorXd::Zero(6), z, y, 0.01).isApprox(link.coefficients, 1e-10));
}

TEMPLATE_TEST_CASE("GeoSGD goes from a rough frame and no polynomial to rounding", "[geo_sgd]", float, double,
                   long double) {
  PlantedPolynomial<TestType> planted(20, Link::random(2, 3));
  auto start = near_truth(planted, TestType{0.25});
  start.coefficients.setZero();
  const auto [polynomial, summary] = geo_sgd(planted, start);
  CHECK(summary.converged());
  CHECK(planted.subspace_error(polynomial.frame) < (std::is_same_v<TestType, float> ? 1e-4 : 1e-9));
  CHECK(Matrix<TestType>(polynomial.frame.transpose() * polynomial.frame).isIdentity());
}

TEST_CASE_METHOD(OneSample, "GeoSGD keeps to its limits, and refuses a frame of another size", "[geo_sgd]") {
  CHECK(geo_sgd(planted, start, {.max_samples = 50}).summary.termination == Termination::out_of_samples);
  CHECK(geo_sgd(planted, start, {.max_steps = 2}).summary.termination == Termination::step_limit);
  start.frame = MatrixXd::Identity(14, 2);
  CHECK_REFUSED(geo_sgd(planted, start), "14 x 2");
}

}  // namespace geo_sgd_test
