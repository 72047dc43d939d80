#include <fewdim/tensor.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <future>
#include <limits>
#include <stdexcept>
#include <vector>

#include "catch.hpp"
#include "dense_tensor.hpp"
#include "planted_tensor.hpp"

namespace decompose_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using planted::Shape;
using planted::Weights;
using Stored = SymmetricTensor<double>;

void check_exact(const ComponentTensor<double>& truth, const TensorDecomposition<double>& found, double error = 1e-9) {
  CHECK(found.summary.converged());
  CHECK(found.summary.relative_residual < 1e-12);
  REQUIRE(found.weights.size() == truth.rank());
  CHECK(planted::component_error(truth, found) < error);
}

TEST_CASE("Many more components than dimensions are recovered, with the rank not given", "[decompose][large]") {
  const auto shape = GENERATE(Shape{30, 30, 3}, Shape{22, 170, 4}, Shape{10, 50, 5}, Shape{10, 150, 6});
  const auto truth = planted::tensor(shape, 1, Weights::mixed_signs);
  const auto found = decompose_symmetric_tensor(truth.stored());
  check_exact(truth, found);
  CHECK(planted::residual(truth.stored(), found) < 1e-12);
}

TEST_CASE("Small tensors are recovered up to the highest rank within reach", "[decompose]") {
  const auto shape = GENERATE(Shape{1, 1, 3}, Shape{1, 1, 4}, Shape{2, 2, 3}, Shape{2, 2, 4}, Shape{2, 3, 5},
                              Shape{3, 4, 4}, Shape{3, 7, 6}, Shape{3, 10, 7}, Shape{6, 1, 4}, Shape{6, 15, 4});
  const auto truth = planted::tensor(shape, GENERATE(range(1U, 6U)), Weights::mixed_signs);
  const VectorXd entries = dense::sum_of_powers(truth.weights(), truth.components(), shape.order);
  const auto found =
      decompose_symmetric_tensor(Stored::from_dense(dense::span_of(entries), shape.dimension, shape.order));
  check_exact(truth, found, 1e-7);
  CHECK(dense::sum_of_powers(found.weights, found.components, shape.order).isApprox(entries, 1e-12));
  CHECK(std::ranges::is_sorted(found.weights, std::greater{}, [](double weight) { return std::abs(weight); }));
  for (const auto& component : found.components.colwise()) {
    CHECK_THAT(component.norm(), WithinAbs(1, 1e-14));
    CHECK(component.maxCoeff() >= -component.minCoeff());
  }
}

TEST_CASE("Weights may span six decades", "[decompose]") {
  const auto shape = GENERATE(Shape{20, 20, 3}, Shape{12, 50, 4}, Shape{6, 20, 5}, Shape{6, 35, 6});
  const auto truth = planted::tensor(shape, GENERATE(1U, 2U), Weights::six_decades);
  check_exact(truth, decompose_symmetric_tensor(truth.stored()), 1e-7);
}

TEST_CASE("Nearly parallel and strongly correlated components are told apart", "[decompose]") {
  const auto even = planted::tensor(GENERATE(Shape{10, 10, 3}, Shape{10, 30, 4}));
  MatrixXd components = even.components();
  SECTION("two at a small angle") { components.col(1) = components.col(0) + 1e-3 * components.col(1); }
  SECTION("all in one orthant") { components = components.cwiseAbs(); }
  const ComponentTensor<double> truth(even.weights(), detail::unit_columns(components), even.order());
  check_exact(truth, decompose_symmetric_tensor(truth), 1e-6);
}

TEST_CASE("The scale of the entries does not matter", "[decompose]") {
  const double scale = GENERATE(1e-300, 1e-30, 1e300);
  const auto truth = planted::tensor({6, 10});
  const auto found = decompose_symmetric_tensor(truth.stored().divided_by<double>(1 / scale));
  check_exact(truth, found);
  CHECK_THAT(found.weights(0), WithinRel(scale * truth.weights().maxCoeff(), 1e-10));
}

TEST_CASE("The tensor of ones has rank 1, and that of zeros rank 0", "[decompose]") {
  const Index order = GENERATE(3, 4, 5);
  Stored tensor(4, order);
  const auto none = decompose_symmetric_tensor(tensor);
  CHECK(none.summary.converged());
  CHECK(none.components.rows() == 4);
  CHECK(none.components.cols() == 0);
  tensor.packed().setOnes();
  check_exact({VectorXd::Ones(1), MatrixXd::Constant(4, 1, 0.5), order}, decompose_symmetric_tensor(tensor));
}

TEST_CASE("A tensor of floats is recovered to their precision", "[decompose]") {
  const auto truth = planted::tensor(GENERATE(Shape{10, 10, 3}, Shape{10, 30, 4}));
  const auto entries = truth.stored().divided_by<float>(1e30).to_dense();
  const auto found = decompose_symmetric_tensor(SymmetricTensor<float>::from_dense(entries, 10, truth.order()));
  CHECK(found.summary.converged());
  CHECK(found.weights.size() == truth.rank());
  CHECK(planted::distances(truth.components(), found.components.cast<double>()).maxCoeff() < 1e-5);
}

TEST_CASE("Under noise the rank is found, and the components to within three times the noise", "[decompose][large]") {
  const double noise = GENERATE(1e-4, 1e-2);
  const auto truth = planted::tensor(GENERATE(Shape{20, 100, 4}, Shape{12, 12, 3}, Shape{12, 7, 3}));
  const auto found = decompose_symmetric_tensor(planted::with_noise(truth.stored(), noise));
  CHECK(found.summary.converged());
  CHECK(found.weights.size() == truth.rank());
  CHECK(planted::component_error(truth, found) < 3 * noise);
}

TEST_CASE("Components that fade into the noise are kept for as long as they show", "[decompose][large]") {
  const auto truth = planted::tensor({10, 30}, 1, Weights::six_decades);
  const auto found = decompose_symmetric_tensor(planted::with_noise(truth.stored(), 1e-4));
  CHECK(found.summary.relative_residual < 2e-4);
  CHECK(found.weights.size() < 25);
  CHECK(planted::distances(truth.components().leftCols(15), found.components).maxCoeff() < 0.1);
}

TEST_CASE("A given rank is an upper bound", "[decompose]") {
  const auto truth = planted::tensor({8, 20});
  const auto tensor = planted::with_noise(truth.stored(), GENERATE(0.0, 1e-3));
  for (const Index rank : {0, 10, 19, 20, 25, 1000}) {
    const auto found = decompose_symmetric_tensor(tensor, {.rank = rank});
    CHECK(found.weights.size() == std::min<Index>(rank, 20));
    CHECK(found.summary.converged() == (rank >= 20));
    CHECK_THAT(found.summary.relative_residual, WithinAbs(planted::residual(tensor, found), 1e-12));
  }
}

TEST_CASE("A rank beyond reach gives the best fit found, and does not converge", "[decompose]") {
  const auto shape =
      GENERATE(Shape{6, 7, 3}, Shape{6, 12, 3}, Shape{3, 5, 4}, Shape{5, 11, 4}, Shape{5, 30, 4}, Shape{4, 14, 5});
  const auto tensor = planted::tensor(shape, GENERATE(1U, 2U)).stored();
  const auto found = decompose_symmetric_tensor(tensor);
  CHECK_FALSE(found.summary.converged());
  CHECK(found.summary.relative_residual < 0.4);
  CHECK_THAT(found.summary.relative_residual, WithinAbs(planted::residual(tensor, found), 1e-9));
}

TEST_CASE("Ascent and peeling recover a tensor from its contractions alone", "[decompose][large]") {
  const auto truth =
      planted::tensor(GENERATE(Shape{30, 80, 4}, Shape{40, 30, 3}), GENERATE(1U, 2U), Weights::mixed_signs);
  check_exact(truth, decompose_by_ascent(truth), 1e-10);
}

TEST_CASE("A tensor that is too large to store is never formed", "[decompose][large]") {
  const auto truth = planted::tensor({200, 12});
  CHECK_REFUSED(truth.stored(), "too large to store");
  check_exact(truth, decompose_symmetric_tensor(truth), 1e-10);
}

TEST_CASE("The fourth cumulant separates more sources than sensors", "[decompose][large]") {
  const MatrixXd mixing = planted::tensor({6, 10}).components();
  const MatrixXd sensors = planted::mixed_sources(mixing, 1'000'000);
  const auto found = decompose_symmetric_tensor(MomentTensor(sensors, 4, Statistic::cumulant));
  CHECK(found.summary.converged());
  CHECK(found.weights.size() == 10);
  CHECK(planted::distances(mixing, found.components).maxCoeff() < 0.06);
}

TEST_CASE("Sensors may be correlated, and differ in their units", "[decompose]") {
  const VectorXd units{{1, 0.1, 3, 30, 1}};
  const MatrixXd mixing = planted::tensor({5, 5}, GENERATE(1U, 2U, 3U)).components();
  const MatrixXd sensors = planted::mixed_sources(units.asDiagonal() * mixing, 50'000);
  const auto found = decompose_symmetric_tensor(MomentTensor(sensors, 4, Statistic::cumulant), {.rank = 5});
  const MatrixXd directions = detail::unit_columns<double>(units.cwiseInverse().asDiagonal() * found.components);
  CHECK(found.summary.converged());
  CHECK(planted::distances(mixing, directions).maxCoeff() < 0.1);
}

TEST_CASE("Fewer sources than sensors fill a subspace with noise, and are still counted", "[decompose]") {
  const auto shape = GENERATE(Shape{8, 3}, Shape{9, 6});
  const MatrixXd mixing = planted::tensor(shape).components();
  const MatrixXd sensors = planted::mixed_sources(mixing, 50'000);
  const auto cumulant = MomentTensor(sensors, 4, Statistic::cumulant).stored();
  const auto found = decompose_symmetric_tensor(cumulant);
  CHECK(found.summary.converged());
  CHECK(found.weights.size() == shape.rank);
  CHECK(planted::distances(mixing, found.components).maxCoeff() < 0.1);
  CHECK_THAT(found.summary.relative_residual, WithinAbs(planted::residual(cumulant, found), 1e-12));
}

TEST_CASE("A callback can stop a decomposition, and its exception reaches the caller", "[decompose]") {
  const auto truth = planted::tensor({20, 30});
  const TensorOptions stop{.callback = [](const Progress& progress) { return progress.iteration < 2; }};
  for (const auto& found : {decompose_symmetric_tensor(truth, stop), decompose_by_ascent(truth, stop)}) {
    CHECK(found.summary.termination == Termination::stopped);
    CHECK(found.summary.iterations == 2);
    CHECK(found.summary.relative_residual < 0.5);
  }
  const TensorOptions fail{.callback = [](const Progress&) -> bool { throw std::domain_error("enough"); }};
  CHECK_THROWS_AS(decompose_symmetric_tensor(truth, fail), std::domain_error);
}

TEST_CASE("Bad options and entries are refused", "[decompose]") {
  Stored tensor(3, 4);
  CHECK_REFUSED(decompose_symmetric_tensor(tensor, {.rank = -1}), "rank");
  CHECK_REFUSED(decompose_symmetric_tensor(tensor, {.threads = -1}), "threads");
  tensor[0, 1, 1, 2] = std::numeric_limits<double>::quiet_NaN();
  CHECK_REFUSED(decompose_symmetric_tensor(tensor), "NaN");
}

/// Large enough that its search is split.
struct Threaded {
  ComponentTensor<double> truth = planted::tensor({36, 200});
  Stored tensor = truth.stored();

  [[nodiscard]] MatrixXd components(int threads) const {
    return decompose_symmetric_tensor(tensor, {.threads = threads}).components;
  }
};

TEST_CASE_METHOD(Threaded, "Two decompositions at once, on the same count of threads, give the same bits",
                 "[threads]") {
  auto other = std::async(std::launch::async, [&] { return components(2); });
  const MatrixXd own = components(2);
  CHECK(other.get() == own);
  CHECK(planted::distances(truth.components(), own).maxCoeff() < 1e-10);
}

#ifdef _OPENMP
TEST_CASE_METHOD(Threaded, "A decomposition in the caller's parallel region runs on that thread alone",
                 "[threads][large]") {
  std::array<MatrixXd, 2> results;
#pragma omp parallel for num_threads(2)
  for (MatrixXd& result : results) result = components(0);  // NOLINT(openmp-exception-escape): it would fail the test.
  const int before = omp_get_max_threads();
  CHECK(results[0] == components(1));
  CHECK(results[1] == results[0]);
  CHECK(omp_get_max_threads() == before);
}
#endif

}  // namespace decompose_test
