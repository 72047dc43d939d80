#include <benchmark/benchmark.h>
#include <malloc.h>

#include <fewdim/detail/parallel.hpp>
#include <fewdim/random.hpp>

#include <cmath>
#include <fstream>

#include "harness.hpp"

namespace fewdim::bench {

double pass_seconds(const Eigen::Ref<const RowMatrix<double>>& X, Index rank) {
  constexpr Index block_rows = 32;
  Random random;
  const Matrix<double> V = random.gaussian<double>(X.cols(), rank);
  const Matrix<double> W = random.gaussian<double>(X.rows(), rank);
  Matrix<double> sum = Matrix<double>::Zero(X.cols(), rank);
  Vector<double> buffer(block_rows);
  const auto pass = [&] {
    for (Index i = 0; i < X.rows(); i += block_rows) {
      const auto block = X.middleRows(i, std::min(block_rows, X.rows() - i));
      auto z = buffer.head(block.rows());
      for (Index j = 0; j < rank; ++j) {
        z.noalias() = block * V.col(j);
        z.array() *= W.col(j).segment(i, block.rows()).array();
        sum.col(j).noalias() += block.transpose() * z;
      }
    }
    benchmark::DoNotOptimize(sum.data());
  };
  return best_seconds(pass, 15, std::numeric_limits<double>::infinity());
}

double read_seconds(const RowMatrix<double>& X, int threads) {
  using Chunk = Eigen::Array<double, 16, 1>;  // Enough sums at once to hide the latency of adding.
  const Index chunks = X.size() / Chunk::SizeAtCompileTime;
  const auto read = [&](int part) {
    Chunk sums = Chunk::Zero();
    for (Index i = chunks * part / threads; i < chunks * (part + 1) / threads; ++i) {
      sums += Chunk::Map(X.data() + i * Chunk::SizeAtCompileTime);
    }
    double total = sums.sum();
    benchmark::DoNotOptimize(total);
  };
  return best_seconds([&] { detail::for_each_part(threads, read); });
}

void forget_peak_memory() {
  malloc_trim(0);  // Freed blocks that stay resident would hide new ones.
  std::ofstream("/proc/self/clear_refs") << 5;
}

double peak_bytes_during(const std::function<void()>& work) {
  const auto peak = [] {
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("VmHWM:")) return 1024 * std::stod(line.substr(line.find(':') + 1));
    }
    return no_value;
  };
  forget_peak_memory();
  const double before = peak();
  work();
  return peak() - before;
}

double median(std::vector<double> values) {
  if (values.empty()) return no_value;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

}  // namespace fewdim::bench
