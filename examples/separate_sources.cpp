// Finds the directions from which ten sources reach six sensors. Their fourth cumulant is a sum with one term for each
// independent source, and noise that is Gaussian adds nothing to it.

#include <fewdim/tensor.hpp>

#include <cmath>
#include <print>

int main() {
  constexpr Eigen::Index sensors = 6;
  constexpr Eigen::Index sources = 10;
  fewdim::Random random;
  const Eigen::MatrixXd mixing = random.gaussian<double>(sensors, sources).colwise().normalized();
  const auto laplace = [&] { return std::log((1 - random.uniform()) / (1 - random.uniform())); };
  const Eigen::MatrixXd signals = Eigen::MatrixXd::NullaryExpr(1'000'000, sources, laplace);
  const Eigen::MatrixXd recordings = signals * mixing.transpose();

  const fewdim::MomentTensor cumulant(recordings, 4, fewdim::Statistic::cumulant);
  const auto found = fewdim::decompose_symmetric_tensor(cumulant, {.rank = sources});

  std::println("{} sources on {} sensors: {}", found.weights.size(), sensors, found.summary.report());
  for (const auto& direction : found.components.colwise()) {
    Eigen::Index source = 0;
    const double cosine = (mixing.transpose() * direction).cwiseAbs().maxCoeff(&source);
    std::println("  source {}, off by {:.3f} radians", source, std::acos(cosine));
  }
  return found.summary.converged() ? 0 : 1;
}
