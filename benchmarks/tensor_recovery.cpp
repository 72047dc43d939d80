// How often and how well planted components are recovered: from stored and unformed tensors, and from samples.

#include <fewdim/neurons.hpp>
#include <fewdim/tensor.hpp>

#include <algorithm>
#include <cstdint>
#include <format>
#include <functional>
#include <string>
#include <vector>

#include "../.tools/compiled_fit.hpp"
#include "../.tools/compiled_tensor.hpp"
#include "../tests/tensor/planted_tensor.hpp"
#include "harness.hpp"

namespace fewdim::bench {
namespace {

/// One trial.
struct Recovery {
  bool converged = false;  ///< At the true rank.
  double residual = 0;
  double error = 0;
  double seconds = 0;
};

Recovery recovery(const Matrix<double>& truth, const std::function<TensorDecomposition<double>()>& decompose) {
  TensorDecomposition<double> found;
  const double time = seconds([&] { found = decompose(); });
  return {.converged = found.summary.converged() && found.components.cols() == truth.cols(),
          .residual = found.summary.relative_residual,
          .error = planted::distances(truth, found.components).maxCoeff(),
          .seconds = time};
}

Table& recovery_table(Report& report, const std::string& title) {
  return report.table(title, {"problem", "goal for the error", "converged at the true rank, within it",
                              "worst residual", "median component error", "worst component error", "median ms"});
}

void add_trials(Table& table, const std::string& name, double goal, int trials,
                const std::function<Recovery(std::uint64_t)>& trial) {
  int successes = 0;
  double residual = 0;
  std::vector<double> errors;
  std::vector<double> times;
  for (int seed = 1; seed <= trials; ++seed) {
    const Recovery result = trial(seed);
    successes += result.converged && result.error < goal ? 1 : 0;
    residual = std::max(residual, result.residual);
    errors.push_back(result.error);
    times.push_back(result.seconds);
  }
  table.add({name, goal, std::format("{} of {}", successes, trials), residual, median(errors), std::ranges::max(errors),
             1e3 * median(times)});
}

std::string shape_name(const planted::Shape& shape) {
  return std::format("order {}, ({}, {})", shape.order, shape.dimension, shape.rank);
}

const Part tensor_stored("tensor-stored", "Recovery from stored tensors, with the rank not given", [](Report& report) {
  using planted::Weights;
  Table& table = recovery_table(report, "Stored tensors");
  const auto add = [&](const planted::Shape& shape, const std::string& variant, Weights weights, double noise) {
    add_trials(table, shape_name(shape) + variant, std::max(1e-7, 3 * noise), report.choose(40, 1),
               [&](std::uint64_t seed) {
                 const auto truth = planted::tensor(shape, seed, weights);
                 const auto tensor = planted::with_noise(truth.stored(), noise, seed);
                 return recovery(truth.components(), [&] { return decompose_symmetric_tensor(tensor); });
               });
  };
  for (const planted::Shape& shape : {planted::Shape{30, 30, 3}, {22, 170, 4}, {10, 50, 5}, {10, 150, 6}}) {
    add(shape, "", Weights::positive, 0);
    add(shape, ", mixed signs", Weights::mixed_signs, 0);
    add(shape, ", six decades", Weights::six_decades, 0);
  }
  for (const double noise : {1e-4, 1e-2}) add({20, 100}, std::format(", noise {}", noise), Weights::positive, noise);
});

const Part tensor_unformed("tensor-unformed", "Recovery from contractions alone, by ascent", [](Report& report) {
  Table& table = recovery_table(report, "Sums of components");
  const std::vector<planted::Shape> shapes{{20, 40}, {50, 200}, {100, 400}, {200, 1000}, {200, 300, 3}};
  for (const auto& shape : report.some_of(shapes)) {
    const double bytes = peak_bytes_during([&] {
      add_trials(table, shape_name(shape), 1e-10, report.choose(5, 1), [&](std::uint64_t seed) {
        const auto truth = planted::tensor(shape, seed);
        return recovery(truth.components(), [&] { return decompose_by_ascent(truth); });
      });
    });
    report.note(std::format("Memory at {}: {:.0f} MB.", shape_name(shape), bytes / 1e6));
  }
});

Recovery separation(Index samples, std::uint64_t seed) {
  const Matrix<double> mixing = planted::tensor({6, 10}, seed).components();
  const Matrix<double> sensors = planted::mixed_sources(mixing, samples, seed);
  return recovery(mixing, [&] {
    return decompose_symmetric_tensor(MomentTensor(sensors, 4, Statistic::cumulant), {.rank = mixing.cols()});
  });
}

Recovery hidden_units(std::uint64_t seed) {
  const planted::Network network({.inputs = 50, .rank = 5, .units = 8, .samples = 5000}, seed);
  return recovery(network.weights, [&] {
    const auto fit = learn_low_rank_polynomial(network.X, network.y, {.rank = 5, .degree = 4});
    const auto neurons = find_neurons(fit.model);
    return TensorDecomposition<double>{neurons.strengths, neurons.directions, neurons.summary};
  });
}

const Part tensor_samples("tensor-samples", "Recovery of sources and of neurons from samples", [](Report& report) {
  Table& table = recovery_table(report, "From samples");
  const int trials = report.choose(40, 1);
  add_trials(table, "10 Laplace sources on 6 sensors, 10^6 samples", 0.06, trials,
             [](std::uint64_t seed) { return separation(1'000'000, seed); });
  add_trials(table, "8 neurons of degree 4 in 5 of 50 directions, 5000 exact samples", 1e-8, trials, hidden_units);
});

}  // namespace
}  // namespace fewdim::bench
