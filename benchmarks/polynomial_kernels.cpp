#include <benchmark/benchmark.h>

#include <fewdim/dataset.hpp>
#include <fewdim/grassmann.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/table.hpp>
#include <fewdim/trimmed_pca.hpp>

#include "polynomial.hpp"

namespace fewdim::bench {
namespace {

/// Keeps Google Benchmark's result, where its own reporters would print it.
struct LastRun : benchmark::BenchmarkReporter {
  double seconds = no_value;

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    seconds = runs.back().real_accumulated_time / static_cast<double>(runs.back().iterations);
  }
};

/// The mean time of one call, over as many as Google Benchmark finds that it needs.
template <std::invocable Kernel>
double kernel_seconds(const Report& report, Kernel kernel) {
  const auto loop = [&](benchmark::State& state) {
    for ([[maybe_unused]] const auto iteration : state) {
      auto result = kernel();
      benchmark::DoNotOptimize(result);
    }
  };
  benchmark::RegisterBenchmark("kernel", loop)->MinTime(report.choose(0.2, 0.005));
  LastRun last;
  benchmark::RunSpecifiedBenchmarks(&last);
  benchmark::ClearRegisteredBenchmarks();
  return last.seconds;
}

void time_small_kernels(Report& report) {
  Table& table = report.table("Work for each row", {"kernel", "size", "ns for each row"});
  const auto add = [&](const char* name, const std::string& size, Index rows, auto kernel) {
    table.add({name, size, 1e9 * kernel_seconds(report, kernel) / static_cast<double>(rows)});
  };
  Random random;

  for (const auto& [rank, degree] : {std::pair{1, 4}, {3, 3}, {4, 5}}) {
    const HermiteBasis<double> basis(rank, degree);
    const Matrix<double> z = random.gaussian<double>(256, rank);
    const Vector<double> coefficients = random.gaussian<double>(basis.size(), 1);
    const auto size = std::format("r = {}, d = {}", rank, degree);
    add("Hermite values", size, z.rows(), [&] { return basis.values(z); });
    add("Hermite gradients", size, z.rows(), [&] { return basis.gradients(z, coefficients); });
  }

  for (const Index n : {100, 1000}) {
    Matrix<double> frame = random_frame<double>(n, 3, random);
    const Vector<double> within = random_frame<double>(3, 1, random);
    const Vector<double> outward = project_to_tangent(frame, random.gaussian<double>(n, 1)).normalized();
    // The same two vectors serve every step, which a tiny angle keeps as good as orthogonal to the frame.
    add("geodesic step", std::format("n = {}, r = 3", n), 1, [&] {
      turn_frame(frame, within, outward, 1e-12);
      return frame.data();
    });
  }

  const PlantedPolynomial planted(20, Link::random(3, 3));
  for (const Index rows : {Index{1}, report.choose<Index>(1'000'000, 1000)}) {
    const RowMatrix<double> X = random.gaussian<double>(rows, planted.dimension());
    add("prediction", std::format("N = {}, n = 20, r = 3, d = 3", rows), rows,
        [&] { return planted.truth().predict(X); });
  }
}

void time_table_kernels(Report& report) {
  Table& table = report.table("Work on a table with 3 directions, in bare reads of it",
                              {"N × n", "bare read, ms", "the unit pass", "our pass", "column-major", "TrimmedPCA"});
  constexpr Index rank = 3;
  for (const Index n : report.choose<std::vector<Index>>({20, 200, 1000}, {20})) {
    const Trial trial({.links = random_links(rank, 3), .inputs = n}, 1);
    const auto& [X, y] = trial.rows;
    Random random;
    const Matrix<double> W = random.gaussian<double>(X.rows(), rank);
    const auto weigh = [&](const auto& block) {
      for (Index k = 0; k < rank; ++k) {
        block.here().of(block.weights, k) = block.here().of(block.projected, k) * block.rows.of(W, k);
      }
    };
    const auto our_pass = [&](const auto& inputs) {
      const fewdim::Table<double> view(inputs);
      return kernel_seconds(report, [&] { return view.pass(trial.planted.frame(), {.outputs = rank}, weigh); });
    };
    const auto data = make_dataset(X, y);
    const double read = read_seconds(X);
    table.add({std::format("{} × {}", X.rows(), n), 1e3 * read, pass_seconds(X, rank) / read, our_pass(X) / read,
               our_pass(Matrix<double>(X)) / read,
               kernel_seconds(report, [&] { return trimmed_pca(data, rank, random); }) / read});
  }
}

const Part kernels("kernels", "The inner loops, timed by Google Benchmark", [](Report& report) {
  time_small_kernels(report);
  time_table_kernels(report);
});

}  // namespace
}  // namespace fewdim::bench
