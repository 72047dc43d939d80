/// Prints wing_weight.csv: runs of the model of a light aircraft's wing in Forrester, Sóbester and Keane,
/// "Engineering Design via Surrogate Modelling" (2008), at random points of its usual ranges. The weights are given
/// the scatter that those of real wings would have.

#include <fewdim/random.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <print>
#include <string_view>

namespace {

struct Input {
  std::string_view name;
  double lower;
  double upper;
};

constexpr auto inputs = std::to_array<Input>({
    {.name = "wing_area", .lower = 150, .upper = 200},    // ft^2
    {.name = "fuel_weight", .lower = 220, .upper = 300},  // lb
    {.name = "aspect_ratio", .lower = 6, .upper = 10},
    {.name = "sweep", .lower = -10, .upper = 10},            // degrees
    {.name = "dynamic_pressure", .lower = 16, .upper = 45},  // lb/ft^2
    {.name = "taper", .lower = 0.5, .upper = 1},
    {.name = "thickness_ratio", .lower = 0.08, .upper = 0.18},
    {.name = "load_factor", .lower = 2.5, .upper = 6},
    {.name = "gross_weight", .lower = 1700, .upper = 2500},   // lb
    {.name = "paint_weight", .lower = 0.025, .upper = 0.08},  // lb/ft^2
});

using Design = std::array<double, inputs.size()>;

/// In pounds.
double wing_weight(const Design& design) {
  using std::pow;
  const auto [area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint] = design;
  const double cosine = std::cos(sweep * std::numbers::pi / 180);
  return (0.036 * pow(area, 0.758) * pow(fuel, 0.0035) * pow(aspect / (cosine * cosine), 0.6) * pow(pressure, 0.006) *
          pow(taper, 0.04) * pow(100 * thickness / cosine, -0.3) * pow(load * gross, 0.49)) +
         (area * paint);
}

}  // namespace

int main() {
  constexpr int runs = 300;
  constexpr int steps = 1000;  // Inputs on a grid print exactly in a few digits.
  constexpr double scatter = 0.02;
  fewdim::Random random;
  for (const Input& input : inputs) std::print("{},", input.name);
  std::println("wing_weight");
  for (int run = 0; run < runs; ++run) {
    Design design{};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const auto step = static_cast<double>(random.below(steps + 1));
      design[i] = std::lerp(inputs[i].lower, inputs[i].upper, step / steps);
      std::print("{:.6g},", design[i]);
    }
    std::println("{:.1f}", wing_weight(design) * (1 + scatter * random.normal()));
  }
}
