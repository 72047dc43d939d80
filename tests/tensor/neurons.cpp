#include <fewdim/neurons.hpp>

#include <cmath>
#include <vector>

#include "catch.hpp"
#include "planted_tensor.hpp"

namespace neurons_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The sum of (a_i . z + 0.5)^degrees[i] on standardised inputs of unequal units, by regression on its Hermite terms.
struct Sum {
  MatrixXd directions;  ///< In the caller's coordinates.
  ModelParts<double> parts;

  Sum(Index rank, const std::vector<int>& degrees, Index model_degree) {
    constexpr Index inputs = 7;
    Random random;
    const MatrixXd units = detail::unit_columns(random.gaussian<double>(rank, std::ssize(degrees)));
    const VectorXd deviation = VectorXd::LinSpaced(inputs, 0.1, 10);
    parts = {.inputs = {.mean = deviation, .deviation = deviation, .lower = -deviation, .upper = 3 * deviation},
             .frame = detail::orthonormalised(random.gaussian<double>(inputs, rank)),
             .basis = HermiteBasis<double>(rank, model_degree),
             .degree = model_degree};
    directions = detail::product<double>(parts.frame, units).array().colwise() / deviation.array();
    directions = detail::unit_columns(directions);

    const MatrixXd z = random.gaussian<double>(10 * parts.basis.size(), rank);
    VectorXd y = VectorXd::Zero(z.rows());
    for (Index i = 0; const int degree : degrees)
      y.array() += (detail::product<double>(z, units.col(i++)).array() + 0.5).pow(static_cast<double>(degree));
    const MatrixXd terms = parts.basis.values(z);
    parts.coefficients =
        detail::Cholesky<double>(detail::inner<double>(terms, terms)).solve(detail::inner<double>(terms, y));
  }

  void check_recovered(double tolerance) const {
    const auto neurons = find_neurons(LowRankPolynomial<double>(parts));
    CHECK(neurons.summary.converged());
    CHECK(neurons.directions.cols() == directions.cols());
    CHECK(planted::distances(directions, neurons.directions).maxCoeff() < tolerance);
  }
};

TEST_CASE("The tensor of a degree is the mean derivative of that order", "[neurons]") {
  const Sum sum(3, {4}, 4);
  const LowRankPolynomial<double> model(sum.parts);
  // (t + 0.5)^4 = He_4 + 2 He_3 + ..., and He_k has the variance k!.
  const auto quartic = decompose_symmetric_tensor(hermite_tensor(model, 4));
  const auto cubic = decompose_symmetric_tensor(hermite_tensor(model, 3), {.rank = 1});
  CHECK_THAT(quartic.weights(0), WithinRel(std::sqrt(24), 1e-9));
  CHECK_THAT(std::abs(cubic.weights(0)), WithinRel(2 * std::sqrt(6), 1e-9));
  CHECK(hermite_tensor(model, 5).norm() == 0);
  CHECK_THAT(find_neurons(model).strengths(0), WithinRel(std::sqrt(48), 1e-9));
}

TEST_CASE("More neurons than directions are found, in the caller's own units", "[neurons]") {
  Sum(5, std::vector(8, 4), 4).check_recovered(1e-8);
  Sum(2, {5, 5, 5}, 5).check_recovered(1e-8);
}

TEST_CASE("Neurons may differ in degree, and the model may have a higher one", "[neurons]") {
  Sum(4, {5, 4, 3, 3}, 6).check_recovered(1e-8);
}

TEST_CASE("The model's own uncertainty tells neurons from noise", "[neurons]") {
  constexpr double noise = 1e-3;
  Sum sum(4, {4, 4, 4, 4, 4}, 5);
  const Index terms = sum.parts.basis.size();
  sum.parts.coefficients += noise * Random(2).gaussian<double>(terms, 1);
  sum.parts.uncertainty.coefficients = noise * MatrixXd::Identity(terms, terms);
  sum.check_recovered(0.05);
}

TEST_CASE("Too many neurons do not converge, and too low a degree is refused", "[neurons]") {
  const auto neurons = find_neurons(LowRankPolynomial<double>(Sum(3, std::vector(7, 4), 4).parts));
  CHECK_FALSE(neurons.summary.converged());
  CHECK(neurons.directions.cols() > 0);
  CHECK_REFUSED(find_neurons(LowRankPolynomial<double>(Sum(2, {2, 2}, 2).parts)), "degree 2");
}

}  // namespace neurons_test
