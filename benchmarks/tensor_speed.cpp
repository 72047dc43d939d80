// The time to decompose a stored tensor, from its dense entries: beside the subspace power method, and on threads.

#include <fewdim/tensor.hpp>

#include <Eigen/Eigenvalues>

#include <benchmark/benchmark.h>

#include <thread>
#include <vector>

#include "../.tools/compiled_tensor.hpp"
#include "../tests/tensor/planted_tensor.hpp"
#include "harness.hpp"

namespace fewdim::bench {
namespace {

struct DenseCase {
  planted::Shape shape;
  SymmetricTensor<double> tensor = planted::tensor(shape).stored();
  std::vector<double> entries = tensor.to_dense();

  [[nodiscard]] TensorDecomposition<double> decompose(int threads) const {
    return decompose_symmetric_tensor(SymmetricTensor<double>::from_dense(entries, shape.dimension, shape.order),
                                      {.threads = threads});
  }

  [[nodiscard]] double time(int threads) const {
    return best_seconds([&] { benchmark::DoNotOptimize(decompose(threads)); });
  }

  /// The unit of speed at even order: the first step of the subspace power method.
  [[nodiscard]] double eigendecomposition_time() const {
    if (shape.order % 2 == 1) return no_value;
    const Matrix<double> flat = detail::isometric_flattening(tensor);
    return best_seconds([&] { benchmark::DoNotOptimize(Eigen::SelfAdjointEigenSolver<Matrix<double>>(flat)); });
  }

  /// The time and the relative residual of the peer, which has no odd orders. Its Python code does not deflate its
  /// first find, and so misses one component. That explains its residual, and does not change its time.
  std::pair<double, double> peer(Report& report) const {
    if (shape.order % 2 == 1) return {no_value, no_value};
    const auto number = [](Index value) { return Matrix<double>{{static_cast<double>(value)}}; };
    const auto result = run_peer(report, "spm_adapter.py",
                                 {{"entries", Vector<double>::Map(entries.data(), std::ssize(entries))},
                                  {"dimension", number(shape.dimension)},
                                  {"order", number(shape.order)}});
    if (!result) return {no_value, no_value};
    return {result->at("seconds")(0), planted::residual(tensor, {result->at("weights"), result->at("components"), {}})};
  }
};

void add_speeds(Report& report, const std::vector<planted::Shape>& shapes) {
  Table& table = report.table("From dense entries, with the rank not given, on one thread",
                              {"order", "n", "m", "fewdim, ms", "in eigendecompositions", "SPM, ms", "ratio",
                               "fewdim's residual", "SPM's residual"});
  for (const auto& shape : report.some_of(shapes)) {
    const DenseCase dense{shape};
    const double time = dense.time(1);
    const auto [peer_time, peer_residual] = dense.peer(report);
    table.add({shape.order, shape.dimension, shape.rank, 1e3 * time, time / dense.eigendecomposition_time(),
               1e3 * peer_time, peer_time / time, planted::residual(dense.tensor, dense.decompose(1)), peer_residual});
  }
}

const Part tensor_speed("tensor-speed", "Order 4 beside the subspace power method (SPM)", [](Report& report) {
  add_speeds(report, {{10, 30}, {20, 100}, {30, 200}, {40, 400}, {50, 600}});
});

const Part tensor_orders("tensor-orders", "Other orders beside the subspace power method (SPM)", [](Report& report) {
  add_speeds(report, {{30, 30, 3}, {100, 100, 3}, {10, 50, 5}, {10, 100, 6}, {16, 400, 6}});
});

const Part tensor_threads("tensor-threads", "Stored tensors on one thread and on all", [](Report& report) {
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  Table& table = report.table("Order 4", {"n", "m", "one thread, ms", "threads", "on those, ms", "gain"});
  const std::vector<planted::Shape> shapes{{5, 8}, {10, 30}, {15, 60}, {20, 100}, {30, 200}, {50, 600}};
  for (const auto& shape : report.some_of(shapes)) {
    const DenseCase dense{shape};
    const double one = dense.time(1);
    const double all = dense.time(cores);
    table.add({shape.dimension, shape.rank, 1e3 * one, Index{cores}, 1e3 * all, one / all});
  }
});

}  // namespace
}  // namespace fewdim::bench
