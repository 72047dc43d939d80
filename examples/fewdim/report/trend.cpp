#include "report/trend.hpp"

#include <Eigen/LU>

#include <cmath>
#include <ranges>
#include <vector>

namespace fewdim::program {
namespace {

struct Plane {
  double height = 0;
  double support = 0;  ///< About how many rows it rests on.
};

/// The plane that best fits the (x, y, height) columns of `rows` within about `reach` of `node`. The weights have long
/// tails, so that it rests on rows farther off where there are none nearby.
Plane local_plane(const Eigen::Matrix3Xd& rows, const Eigen::Vector2d& node, double reach) {
  const double scale = 1 / reach;
  Eigen::Matrix<double, 4, 3> sums = Eigen::Matrix<double, 4, 3>::Zero();
  for (const auto& row : rows.colwise()) {
    const Eigen::Vector4d terms(1, scale * (row(0) - node(0)), scale * (row(1) - node(1)), row(2));
    const double nearness = 1 / (1 + (terms(1) * terms(1)) + (terms(2) * terms(2)));
    const double weight = (nearness * nearness) * (nearness * nearness);
    sums.noalias() += terms * (weight * terms.head<3>()).transpose();
  }
  constexpr double levelling = 1e-4;  // The plane is level along a direction in which the rows do not spread.
  const double support = sums(0, 0);
  Eigen::Matrix3d normal = sums.topRows<3>() / support;
  normal.diagonal().tail<2>().array() += levelling;
  return {.height = normal.inverse().row(0).dot(sums.row(3)) / support, .support = support};
}

/// The share of the variance of the heights that is scatter about their local planes, from some of the rows.
double scatter_share(const Eigen::Matrix3Xd& rows, double reach) {
  constexpr Index probes = 100;
  double squares = 0;
  for (Index k = 0; k < probes; ++k) {
    const Eigen::Vector3d row = rows.col(k * rows.cols() / probes);
    squares += std::pow(row(2) - local_plane(rows, row.head<2>(), reach).height, 2);
  }
  return squares / probes / (rows.row(2).array() - rows.row(2).mean()).square().mean();
}

}  // namespace

Vector<double> trend(const Findings& findings, const Matrix<double>& nodes) {
  const Index shown = nodes.cols();
  if (findings.polynomial().rank() == shown) return findings.polynomial().predict_projected(nodes);

  // Lengths are shares of an axis.
  const auto length = [&nodes](Index j) { return nodes.col(j).maxCoeff() - nodes.col(j).minCoeff(); };
  const Eigen::Vector2d scale(1 / length(0), shown > 1 ? 1 / length(1) : 0);
  const std::vector<Point> points = findings.points_of(Point::Kind::fitted);
  Eigen::Matrix3Xd rows(3, std::ssize(points));
  for (const auto& [i, point] : std::views::enumerate(points))
    rows.col(i) << scale(0) * point.first, scale(1) * point.second, point.predicted;

  // The usual rate for a bandwidth, with a factor that takes in an eighth of an axis at 300 rows.
  const double reach = 0.4 * std::pow(static_cast<double>(points.size()), -1 / (4 + static_cast<double>(shown)));
  // Where fewer rows are near, a plane reaches farther, lest it follow their scatter.
  constexpr double tolerated_wobble = 0.05;  // of the deviation of the heights
  const double wanted_rows = scatter_share(rows, reach) / (tolerated_wobble * tolerated_wobble);
  return Vector<double>::NullaryExpr(nodes.rows(), [&](Index i) {
    const Eigen::Vector2d node(scale(0) * nodes(i, 0), scale(1) * nodes(i, shown - 1));
    const double shortage = wanted_rows / (1 + local_plane(rows, node, reach).support);
    return local_plane(rows, node, reach * std::cbrt(1 + shortage)).height;
  });
}

}  // namespace fewdim::program
