#include <benchmark/benchmark.h>

#include <fewdim/random.hpp>

#include <cmath>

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
