// Fits a table of runs with no tuning, and predicts a new one.

#include <fewdim/fewdim.hpp>
#include <print>

int main() {
  const Eigen::MatrixXd X = fewdim::Random().gaussian<double>(400, 20);  // 400 runs of 20 inputs
  const Eigen::VectorXd y = (X.col(0) + X.col(1)).array().cube() * X.col(2).array();

  const auto fit = fewdim::learn_low_rank_polynomial(X, y);
  std::println("rank {}, degree {}: {}", fit.model.rank(), fit.model.degree(), fit.summary.report());
  std::println("at (1, ..., 1): {:.6f}", fit.model.predict(Eigen::RowVectorXd::Ones(20))(0));
}
