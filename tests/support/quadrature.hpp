#pragma once

/// Gaussian quadrature, as an oracle that shares no code with the library.

#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include <cmath>

namespace quadrature {

/// A rule for the mean of a function: one point in each row of `points`.
struct Rule {
  Eigen::MatrixXd points;
  Eigen::VectorXd weights;
};

/// Golub and Welsch: from the off-diagonal entries of the Jacobi matrix. Exact below the degree 2 * count.
inline Rule from_recurrence(int count, double (*off_diagonal)(double)) {
  Eigen::VectorXd subdiagonal(count - 1);
  for (int k = 1; k < count; ++k) subdiagonal(k - 1) = off_diagonal(k);
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(Eigen::VectorXd::Zero(count), subdiagonal);
  return {.points = solver.eigenvalues(), .weights = solver.eigenvectors().row(0).cwiseAbs2().transpose()};
}

inline Rule standard_gaussian(int count) {
  return from_recurrence(count, [](double k) { return std::sqrt(k); });
}

/// On [-1, 1].
inline Rule uniform(int count) {
  return from_recurrence(count, [](double k) { return k / std::sqrt(4 * k * k - 1); });
}

/// The product of a rule with itself. The first coordinate changes fastest.
inline Rule grid(const Rule& line, int dimension) {
  const Eigen::Index count = line.weights.size();
  const Eigen::Index size = std::lround(std::pow(count, dimension));
  Rule rule{.points = Eigen::MatrixXd(size, dimension), .weights = Eigen::VectorXd::Ones(size)};
  for (Eigen::Index i = 0; i < size; ++i) {
    for (Eigen::Index j = 0, rest = i; j < dimension; ++j, rest /= count) {
      rule.points(i, j) = line.points(rest % count);
      rule.weights(i) *= line.weights(rest % count);
    }
  }
  return rule;
}

}  // namespace quadrature
