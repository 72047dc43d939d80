// Recovers the hidden units of a small network from its inputs and outputs. The units span fewer directions than there
// are units, so the subspace alone cannot tell them apart.

#include <fewdim/learn.hpp>
#include <fewdim/neurons.hpp>

#include <print>

int main() {
  constexpr Eigen::Index inputs = 50;
  constexpr Eigen::Index rank = 5;
  constexpr Eigen::Index units = 8;
  fewdim::Random random;
  const Eigen::MatrixXd span = random.gaussian<double>(inputs, rank);
  const Eigen::MatrixXd weights = (span * random.gaussian<double>(rank, units)).colwise().normalized();
  const Eigen::RowVectorXd biases = random.gaussian<double>(1, units) / 2;

  const Eigen::MatrixXd X = random.gaussian<double>(5000, inputs);
  const Eigen::ArrayXXd hidden = (X * weights).rowwise() + biases;
  const Eigen::VectorXd y = (hidden + hidden.square().square() / 4).rowwise().sum();

  const auto fit = fewdim::learn_low_rank_polynomial(X, y, {.rank = rank, .degree = 4});
  const auto neurons = fewdim::find_neurons(fit.model);

  std::println("{} neurons in {} directions: {}", neurons.directions.cols(), rank, neurons.summary.report());
  for (const auto& direction : neurons.directions.colwise()) {
    Eigen::Index unit = 0;
    const double cosine = (weights.transpose() * direction).cwiseAbs().maxCoeff(&unit);
    std::println("  unit {}, with a cosine of {:.12f}", unit, cosine);
  }
  return neurons.summary.converged() && neurons.directions.cols() == units ? 0 : 1;
}
