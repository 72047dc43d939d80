// Lets the fit run your own simulator as often as it needs, within a budget, and asks which inputs matter.

#include <fewdim/fewdim.hpp>

#include <cmath>
#include <numbers>
#include <print>

/// The ringing frequency, in hertz, of a mass on twelve springs side by side. The inputs are the springs' stiffnesses
/// in N/m and the mass in kg, so only two directions matter: the sum of the stiffnesses, and the mass.
struct Oscillator {
  using Scalar = double;
  static constexpr Eigen::Index springs = 12;
  fewdim::Random random;

  static Eigen::Index dimension() { return springs + 1; }

  /// Fills the first rows of X and y, and returns how many. Zero would mean that there are no more.
  Eigen::Index draw(Eigen::Ref<fewdim::RowMatrix<Scalar>> X, Eigen::Ref<fewdim::Vector<Scalar>> y) {
    for (Eigen::Index run = 0; run < X.rows(); ++run) {
      for (Eigen::Index spring = 0; spring < springs; ++spring) X(run, spring) = 500 + 1000 * random.uniform();
      X(run, springs) = 4 + 2 * random.uniform();
      y(run) = std::sqrt(X.row(run).head(springs).sum() / X(run, springs)) / (2 * std::numbers::pi);
    }
    return X.rows();
  }
};
static_assert(fewdim::Sampler<Oscillator>);

int main() {
  Oscillator simulator;
  const auto fit = fewdim::learn_low_rank_polynomial(simulator, {.rank = 2, .degree = 4, .max_samples = 2000});
  std::println("{}", fit.summary.report());

  const auto importance = fewdim::input_importance(fit.model, fewdim::InputLaw::uniform);
  std::println("Shares of the variance: the mass {:.2f}, the first spring {:.2f}",
               importance.total(Oscillator::springs), importance.total(0));
  return fit.summary.expected_error < 1e-6 ? 0 : 1;
}
