// Recovers a signal, up to its sign, from the squares of random measurements of it: rank 1 and degree 2.

#include <fewdim/fewdim.hpp>

#include <algorithm>
#include <cmath>
#include <print>

int main() {
  constexpr Eigen::Index length = 256;
  const Eigen::VectorXd signal = Eigen::ArrayXd::LinSpaced(length, 0, 5).square().sin();  // A chirp.
  const Eigen::MatrixXd masks = fewdim::Random().gaussian<double>(3 * length, length);
  const Eigen::VectorXd intensities = (masks * signal).array().square();

  const auto fit = fewdim::learn_low_rank_polynomial(masks, intensities, {.rank = 1, .degree = 2});

  // The subspace is the signal's direction, and the intensity along it is the square of the signal's length.
  const Eigen::VectorXd direction = fit.model.subspace();
  const Eigen::VectorXd found = std::sqrt(fit.model.predict(direction.transpose())(0)) * direction;
  const double error = std::min((found - signal).norm(), (found + signal).norm()) / signal.norm();
  std::println("{} values from {} intensities, with a relative error of {:.1e}", length, masks.rows(), error);
  return error < 1e-8 ? 0 : 1;
}
