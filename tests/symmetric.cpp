// The two decompositions that the fit stands on, held to their definitions.

#include <fewdim/detail/symmetric.hpp>
#include <fewdim/grassmann.hpp>

#include <algorithm>
#include <functional>
#include <vector>

#include "catch.hpp"

namespace symmetric_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// On each side of the widths at which the kernels and the factorisation cut their work.
const std::vector<Index> sizes{1, 2, 7, 8, 9, 33, 75};

MatrixXd with_eigenvalues(const VectorXd& values) {
  Random random;
  const MatrixXd axes = random_frame<double>(values.size(), values.size(), random);
  return MatrixXd(axes * values.asDiagonal()) * axes.transpose();
}

MatrixXd lower_triangle(MatrixXd matrix) {
  for (Index j = 1; j < matrix.cols(); ++j) matrix.col(j).head(j).setZero();
  return matrix;
}

TEST_CASE("A spectrum has the planted eigenvalues, falling, and orthonormal vectors", "[symmetric]") {
  const Index n = GENERATE(from_range(sizes));
  CAPTURE(n);
  VectorXd values = Random(1).gaussian<double>(n, 1);
  SECTION("distinct") {}
  SECTION("repeated") { values = values.array().sign(); }
  SECTION("singular") { values.tail((n + 1) / 2).setZero(); }
  SECTION("tiny") { values *= 1e-140; }
  const MatrixXd matrix = with_eigenvalues(values);
  const auto found = detail::spectrum<double>(lower_triangle(matrix));
  std::ranges::sort(values, std::greater{});
  CHECK(found.values.isApprox(values, 1e-13));
  CHECK(MatrixXd(found.vectors.transpose() * found.vectors).isIdentity(1e-13));
  CHECK(found.map(std::identity{}).isApprox(matrix, 1e-13));
}

TEST_CASE("A Cholesky factor solves, inverts and gives the determinant", "[symmetric]") {
  const Index n = GENERATE(from_range(sizes));
  CAPTURE(n);
  Random random(1);
  const VectorXd logarithms = random.gaussian<double>(n, 1);
  const MatrixXd matrix = with_eigenvalues(logarithms.array().exp());
  const MatrixXd lower = lower_triangle(matrix);
  const detail::Cholesky<double> factor(lower);
  CHECK(MatrixXd(factor.lower() * factor.lower().transpose()).isApprox(matrix, 1e-13));
  CHECK_THAT(factor.log_determinant(n), WithinAbs(logarithms.sum(), 1e-10));

  const Index part = GENERATE(true, false) ? n : (n + 1) / 2;
  const MatrixXd corner = matrix.topLeftCorner(part, part);
  const MatrixXd b = random.gaussian<double>(part, 3);
  const MatrixXd root = factor.inverse_root(part);
  CHECK(MatrixXd(corner * factor.solve(b)).isApprox(b, 1e-11));
  CHECK(MatrixXd(root.transpose() * MatrixXd(corner * root)).isIdentity(1e-11));
}

TEST_CASE("A singular matrix gets the Cholesky factor of one next to it", "[symmetric]") {
  const Index n = GENERATE(9, 65);
  const MatrixXd matrix = with_eigenvalues(VectorXd::Unit(n, 0) + VectorXd::Unit(n, 1));
  const detail::Cholesky<double> factor(matrix);
  CHECK(MatrixXd(factor.lower() * factor.lower().transpose()).isApprox(matrix, 1e-10));
}

}  // namespace symmetric_test
