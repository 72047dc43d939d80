#include <fewdim/fewdim.hpp>

Eigen::VectorXd respond(const Eigen::MatrixXd& X);

int main() {
  const Eigen::MatrixXd X = fewdim::Random().gaussian<double>(100, 6);
  const Eigen::VectorXd y = respond(X);
  const auto fit = fewdim::learn_low_rank_polynomial(X, y, {.rank = 1, .degree = 2});
  return fit.summary.converged() && fit.model.predict(X).isApprox(y, 1e-8) ? 0 : 1;
}
