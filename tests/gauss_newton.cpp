#include <fewdim/gauss_newton.hpp>
#include <fewdim/planted.hpp>

#include <vector>

#include "catch.hpp"

namespace gauss_newton_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

struct RoughStart {
  PlantedPolynomial<double> planted{30, Link::random(2, 3)};
  Samples<double> rows = planted.table(700);
  Dataset<double> data = make_dataset(rows.X, rows.y);
  MatrixXd start = planted.frame() + 0.04 * Random(9).gaussian<double>(30, 2);
};

TEST_CASE_METHOD(RoughStart, "Gauss-Newton goes from a rough frame to the exact polynomial in a few steps",
                 "[gauss_newton]") {
  std::vector<double> errors;
  const auto [polynomial, summary] = gauss_newton(data, start, 3, {.callback = [&](const Progress& progress) {
                                                    errors.push_back(progress.error);
                                                    return true;
                                                  }});
  const VectorXd predicted = polynomial.basis.values(data.table.times(polynomial.frame)) * polynomial.coefficients;
  CHECK(summary.converged());
  CHECK(summary.iterations <= 12);
  CHECK(std::ranges::is_sorted(errors, std::greater{}));
  CHECK(predicted.isApprox(data.y, 1e-9));
  CHECK(planted.subspace_error(polar_factor(data.table.units().expand(polynomial.frame, true))) < 1e-10);
}

TEST_CASE_METHOD(RoughStart, "Gauss-Newton keeps to its limit, and refuses a start of another size", "[gauss_newton]") {
  const SolverSummary summary = gauss_newton(data, start, 3, {.max_steps = 1}).summary;
  CHECK(summary.termination == Termination::step_limit);
  CHECK(summary.iterations == 1);
  CHECK_REFUSED(gauss_newton(data, MatrixXd(start.topRows(29)), 3), "29");
  CHECK_REFUSED(gauss_newton(data, start, -1), "degree");
}

}  // namespace gauss_newton_test
