// The claims of Ge and Ma, measured on their own model: how many maxima lie above the level, how far they are from the
// components, and how many steps a random start needs.

#include <fewdim/tensor.hpp>

#include <algorithm>
#include <cmath>
#include <format>
#include <vector>

#include "../.tools/compiled_tensor.hpp"
#include "../tests/tensor/planted_tensor.hpp"
#include "harness.hpp"

namespace fewdim::bench {
namespace {

constexpr double landscape_zeta = 0.1;

struct Landscape {
  double maxima = 0;  ///< Distinct, with x and -x counted once.
  double own = 0;     ///< Of those, how many lie at a component.
  double distance = 0;
  double steps_to_level = 0;
  double steps_to_maximum = 0;
};

double median_steps(const Ascent<double>& ascent) {
  std::vector<double> steps;
  steps.reserve(ascent.summaries.size());
  for (const auto& summary : ascent.summaries) steps.push_back(static_cast<double>(summary.iterations));
  return median(steps);
}

/// Random starts would need for ever to meet the maxima of the shortest components, so each component is a start too.
Landscape survey(Index n, Index m) {
  constexpr Index random_starts = 500;
  constexpr double same_maximum = 1e-3;
  constexpr double at_component = 0.45;  // a cosine of 0.9
  const auto tensor = planted::gaussian_tensor(n, m);
  const Matrix<double> components = detail::unit_columns(tensor.components());
  const double level = ge_ma_level(m, landscape_zeta);
  const Matrix<double> starts = Random().gaussian<double>(n, random_starts);
  const auto from_random = gradient_ascent(tensor, starts, {.tolerance = 1e-6});

  Matrix<double> maxima(n, 0);
  for (const auto& ends : {gradient_ascent(tensor, components, {.tolerance = 1e-6}), from_random}) {
    for (Index j = 0; j < ends.points.cols(); ++j) {
      if (ends.values(j) < level || planted::distances(ends.points.col(j), maxima)(0) < same_maximum) continue;
      maxima = detail::side_by_side<double>(maxima, ends.points.col(j));
    }
  }
  std::vector<double> distances;
  for (const double distance : planted::distances(components, maxima)) {
    if (distance < at_component) distances.push_back(distance);
  }
  return {.maxima = static_cast<double>(maxima.cols()),
          .own = static_cast<double>(distances.size()),
          .distance = median(distances),
          .steps_to_level = median_steps(gradient_ascent(tensor, starts, {.level = level})),
          .steps_to_maximum = median_steps(from_random)};
}

const Part tensor_landscape("tensor-landscape", "The claims of Ge and Ma, against n and m", [](Report& report) {
  Table& table = report.table(std::format("Maxima above 3 (1 + zeta) m, for zeta = {}", landscape_zeta),
                              {"n", "m", "maxima / 2m", "components with a maximum", "median distance",
                               "over sqrt(m / n^3)", "steps to the level", "steps to a maximum"});
  const Axis dimension{.label = "dimensions n", .logarithmic = true};
  Plot counts{.file = "tensor-maxima", .title = "Local maxima above the level", .x = dimension, .y = {"maxima / 2m"}};
  Plot distances{.file = "tensor-distance",
                 .title = "From a component to its maximum",
                 .x = dimension,
                 .y = {.label = "median distance", .logarithmic = true}};
  Plot steps{.file = "tensor-steps", .title = "Ascent from a random start", .x = dimension, .y = {"median steps"}};

  const std::vector<Index> ratios{2, 5, 10};
  const std::vector<Index> dimensions{12, 25, 50, 100, 200, 300};
  for (const Index ratio : report.some_of(ratios)) {
    const auto name = std::format("m = {}n", ratio);
    Series count{name};
    Series distance{name};
    Series bound{.name = std::format("sqrt(m / n^3), {}", name), .dashed = true};
    Series to_level{.name = name + ", to the level", .dashed = true};
    Series to_maximum{name + ", to a maximum"};
    for (const Index dimensions_n : report.some_of(dimensions)) {
      const Landscape found = survey(dimensions_n, ratio * dimensions_n);
      const auto n = static_cast<double>(dimensions_n);
      const double m = static_cast<double>(ratio) * n;
      const double predicted = std::sqrt(m / (n * n * n));
      table.add({dimensions_n, ratio * dimensions_n, found.maxima / m, found.own / m, found.distance,
                 found.distance / predicted, found.steps_to_level, found.steps_to_maximum});
      count.add(n, found.maxima / m);
      distance.add(n, found.distance);
      bound.add(n, predicted);
      to_level.add(n, found.steps_to_level);
      to_maximum.add(n, found.steps_to_maximum);
    }
    counts.series.push_back(count);
    distances.series.append_range(std::vector{distance, bound});
    steps.series.append_range(std::vector{to_maximum, to_level});
  }
  for (const Plot& plot : {counts, distances, steps}) report.plot(plot);
});

const Part tensor_kac_rice("tensor-kac-rice", "The Kac-Rice count of maxima beside a search", [](Report& report) {
  Table& table = report.table(std::format("Maxima above 3 (1 + zeta) m, for zeta = {}", landscape_zeta),
                              {"n", "m", "2m", "Kac-Rice", "its standard error", "mean of searches"});
  const std::vector<planted::Shape> shapes{{3, 6}, {6, 12}, {12, 24}, {25, 50}};
  for (const auto [n, m, order] : report.some_of(shapes)) {
    const double level = ge_ma_level(m, landscape_zeta);
    const auto count = kac_rice_count(n, m, level, {.samples = report.choose(200'000, 1000)});
    const int trials = report.choose(40, 1);
    double found = 0;
    for (int seed = 1; seed <= trials; ++seed) {
      const auto peaks = local_maxima(planted::gaussian_tensor(n, m, seed), {.level = level});
      found += 2 * static_cast<double>(peaks.size()) / trials;
    }
    table.add({n, m, 2 * m, count.mean, count.standard_error, found});
  }
});

}  // namespace
}  // namespace fewdim::bench
