#include <fewdim/fewdim.hpp>

#include <type_traits>

using Inputs = fewdim::Matrix<SCALAR>;
using Response = fewdim::Vector<SCALAR>;

Response respond(const Inputs& X);

int main() {
  const Inputs X = fewdim::Random().gaussian<SCALAR>(100, 6);
  const Response y = respond(X);
  const auto fit = fewdim::learn_low_rank_polynomial(X, y, {.rank = 1, .degree = 2});
  const SCALAR accuracy = std::is_same_v<SCALAR, long double> ? 1e-12 : 1e-9;
  return fit.summary.converged() && fit.model.predict(X).isApprox(y, accuracy) ? 0 : 1;
}
