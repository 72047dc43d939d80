#include <fewdim/tensor.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "catch.hpp"
#include "planted_tensor.hpp"

namespace landscape_test {

using namespace fewdim;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// In three dimensions, from the distinct entries in the order of their sorted indices, as papers list them.
SymmetricTensor<double> published(Index order, const std::vector<double>& entries) {
  SymmetricTensor<double> tensor(3, order);
  std::vector<Index> indices(static_cast<std::size_t>(order));
  for (const double entry : entries) {
    tensor[indices] = entry;
    const auto last = std::ranges::find(indices, 2);
    if (last != indices.begin()) std::fill(last - 1, indices.end(), *(last - 1) + 1);
  }
  return tensor;
}

template <typename Scalar>
void check_maxima(const SymmetricTensor<Scalar>& tensor, const std::vector<double>& values, double tolerance) {
  const auto peaks = local_maxima(tensor);
  REQUIRE(peaks.size() == values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    CHECK_THAT(peaks[i].value, WithinAbs(values[i], tolerance));
    CHECK(riemannian_gradient(tensor, peaks[i].point).norm() < 100 * tolerance);
  }
}

TEST_CASE("The maxima and minima of Kofidis and Regalia (2002), Example 1", "[landscape]") {
  const auto tensor = published(4, {0.2883, -0.0031, 0.1973, -0.2485, -0.2939, 0.3847, 0.2972, 0.1862, 0.0919, -0.3619,
                                    0.1241, -0.3420, 0.2127, 0.2727, -0.3054});
  check_maxima(tensor, {0.8893220, 0.8168813, 0.3633060}, 1e-7);
  check_maxima(tensor.divided_by<double>(-1), {1.0953517, 0.5629171, 0.0450922}, 1e-7);
}

TEST_CASE("The maxima of Kolda and Mayo (2011), Example 3.6", "[landscape]") {
  const auto tensor =
      published(3, {-0.1281, 0.0516, -0.0954, -0.1958, -0.1790, -0.2676, 0.3251, 0.2513, 0.1773, 0.0338});
  check_maxima(tensor, {0.8729851, 0.4305864, 0.0179813, -0.0005655}, 1e-7);
  check_maxima(tensor.divided_by<float>(1), {0.8729851, 0.4305864, 0.0179813, -0.0005655}, 1e-6);
}

TEST_CASE("Every kind of tensor has the same maxima", "[landscape]") {
  const auto sum = planted::gaussian_tensor(4, 9);
  const MatrixXd rows = sum.components().transpose();
  std::vector<double> values;
  for (const auto& peak : local_maxima(sum)) values.push_back(peak.value);
  check_maxima(sum.stored(), values, 1e-9);
  const auto peaks = local_maxima(MomentTensor(rows, 4));
  REQUIRE(peaks.size() == values.size());
  CHECK_THAT(9 * peaks.back().value, WithinRel(values.back(), 1e-12));
  CHECK(local_maxima(sum, {.level = values.front() - 1e-6}).size() == 1);
}

TEST_CASE("The gradient and the Hessian are the derivatives along a great circle", "[landscape]") {
  constexpr double step = 1e-4;
  const auto tensor = planted::tensor({5, 12, GENERATE(3, 4, 7)}, 1, planted::Weights::mixed_signs);
  const MatrixXd frame = detail::orthonormalised(Random().gaussian<double>(5, 2));
  const VectorXd x = frame.col(0);
  const VectorXd along = frame.col(1);
  const auto value = [&](double angle) { return tensor.values(std::cos(angle) * x + std::sin(angle) * along)(0); };
  const VectorXd gradient = riemannian_gradient(tensor, x);
  const MatrixXd hessian = riemannian_hessian(tensor, x);
  CHECK_THAT(gradient.dot(along), WithinAbs((value(step) - value(-step)) / (2 * step), 1e-6));
  CHECK_THAT(along.dot(hessian.lazyProduct(along)),
             WithinAbs((value(step) - 2 * value(0) + value(-step)) / (step * step), 1e-5));
  CHECK_THAT(gradient.dot(x), WithinAbs(0, 1e-13));
  CHECK(hessian.lazyProduct(x).norm() < 1e-13);
}

TEST_CASE("A certificate holds at a maximum and next to it, but not at a saddle or on a slope", "[landscape]") {
  const ComponentTensor<double> axes(VectorXd::Ones(3), MatrixXd::Identity(3, 3), 4);
  CHECK(certify_local_maximum(axes, VectorXd{{1, 0, 0}}).holds(1e-12));
  CHECK_THAT(certify_local_maximum(axes, VectorXd{{1, 0, 0}}).curvature, WithinAbs(-4, 1e-12));
  const auto near = certify_local_maximum(axes, VectorXd{{1, 1e-5, 0}});
  CHECK(near.holds());
  CHECK(near.radius >= 1e-5);
  CHECK_FALSE(certify_local_maximum(axes, VectorXd{{1, 1, 0}}).holds());
  CHECK_FALSE(certify_local_maximum(axes, VectorXd{{1, 0.3, 0}}).holds());
}

TEST_CASE("In many dimensions both methods climb from random starts to the components", "[landscape]") {
  constexpr Index n = 60;
  constexpr Index m = 120;
  const auto tensor = planted::gaussian_tensor(n, m);
  const MatrixXd starts = Random().gaussian<double>(n, 8);
  const auto by_rate = gradient_ascent(tensor, starts, {.rate = 0.1 / (n * n)});
  for (const auto& ends : {power_iteration(tensor, starts), gradient_ascent(tensor, starts), by_rate}) {
    CHECK(std::ranges::all_of(ends.summaries, &SolverSummary::converged));
    CHECK(ends.values.minCoeff() > ge_ma_level(m, 0.1));
    CHECK(planted::distances(ends.points, detail::unit_columns(tensor.components())).maxCoeff() < 0.2);
  }
  const auto early = gradient_ascent(tensor, starts, {.level = ge_ma_level(m, 0.1)});
  CHECK(std::ranges::max(early.summaries, {}, &SolverSummary::iterations).iterations < 4);
  CHECK_REFUSED(power_iteration(tensor, MatrixXd::Zero(n, 1)), "start 0");
}

TEST_CASE("The level is 1 + zeta times the mean of the tensor over the sphere", "[landscape]") {
  const auto tensor = planted::tensor({4, 10});
  const double mean = tensor.values(detail::unit_columns(Random().gaussian<double>(4, 20000))).mean();
  CHECK_THAT(ge_ma_level(tensor, 0.5), WithinRel(1.5 * mean, 0.02));
  CHECK(ge_ma_level(10, 0.5) == 45);
}

TEST_CASE("The Kac-Rice count is the mean count on a fine grid of the circle", "[landscape][large]") {
  constexpr Index m = 4;
  constexpr Index grid = 180;  // over half the circle, as f is even
  constexpr int trials = 2000;
  const double level = GENERATE(0.0, ge_ma_level(m, 0.5));
  MatrixXd points(2, grid);
  for (Index j = 0; j < grid; ++j) {
    const double angle = std::numbers::pi * static_cast<double>(j) / grid;
    points.col(j) << std::cos(angle), std::sin(angle);
  }
  double mean = 0;
  for (int seed = 0; seed < trials; ++seed) {
    const VectorXd f = planted::gaussian_tensor(2, m, seed).values(points);
    for (Index j = 0; j < grid; ++j) {
      if (f(j) > std::max({level, f((j + 1) % grid), f((j + grid - 1) % grid)})) mean += 2.0 / trials;
    }
  }
  const auto count = kac_rice_count(2, m, level, {.samples = 20000});
  CHECK(count.standard_error < 0.05);
  CHECK_THAT(count.mean, WithinAbs(mean, 0.12));
}

TEST_CASE("The Kac-Rice count is the mean count of a search in four dimensions", "[landscape][large]") {
  constexpr int trials = 100;
  const double level = ge_ma_level(8, 0.1);
  double mean = 0;
  for (int seed = 0; seed < trials; ++seed) {
    const auto peaks = local_maxima(planted::gaussian_tensor(4, 8, seed), {.starts = 48, .level = level});
    mean += 2 * static_cast<double>(peaks.size()) / trials;
  }
  CHECK_THAT(kac_rice_count(4, 8, level, {.samples = 20000}).mean, WithinRel(mean, 0.12));
  CHECK_REFUSED(kac_rice_count(1, 8, level), "2 or more");
}

}  // namespace landscape_test
