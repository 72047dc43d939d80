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

/// The plane that best fits the (x, y, height) of the `rows` within about `reach` of `node`. The weights have long
/// tails, so that it rests on rows farther off where there are none nearby.
Plane local_plane(const Eigen::ArrayX3d& rows, const Eigen::Vector2d& node, double reach) {
  const Eigen::ArrayXd x = (rows.col(0) - node(0)) * (1 / reach);
  const Eigen::ArrayXd y = (rows.col(1) - node(1)) * (1 / reach);
  const Eigen::ArrayXd weight = (1 + x.square() + y.square()).square().square().inverse();
  const auto sums_with = [&](const auto& factor) {
    return Eigen::Vector3d((weight * factor).sum(), (weight * factor * x).sum(), (weight * factor * y).sum());
  };
  const double support = weight.sum();
  Eigen::Matrix3d normal;
  normal << sums_with(1.0), sums_with(x), sums_with(y);
  constexpr double levelling = 1e-4;  // The plane is level along a direction in which the rows do not spread.
  normal.diagonal().tail<2>().array() += levelling * support;
  return {.height = normal.inverse().row(0).dot(sums_with(rows.col(2))), .support = support};
}

/// The share of the variance of the heights that is scatter about their local planes, from some of the rows.
double scatter_share(const Eigen::ArrayX3d& rows, double reach) {
  constexpr Index probes = 100;
  double squares = 0;
  for (Index k = 0; k < probes; ++k) {
    const Eigen::Vector3d row = rows.row(k * rows.rows() / probes);
    squares += std::pow(row(2) - local_plane(rows, row.head<2>(), reach).height, 2);
  }
  return squares / probes / (rows.col(2) - rows.col(2).mean()).square().mean();
}

}  // namespace

Vector<double> trend(const Findings& findings, const Matrix<double>& nodes) {
  const Index shown = nodes.cols();
  if (findings.polynomial().rank() == shown) return findings.polynomial().predict_projected(nodes);

  // Lengths are shares of an axis.
  const auto length = [&nodes](Index j) { return nodes.col(j).maxCoeff() - nodes.col(j).minCoeff(); };
  const Eigen::Vector2d scale(1 / length(0), shown > 1 ? 1 / length(1) : 0);
  const std::vector<Point> points = findings.points_of(Point::Kind::fitted);
  Eigen::ArrayX3d rows(std::ssize(points), 3);
  for (const auto& [i, point] : std::views::enumerate(points))
    rows.row(i) << scale(0) * point.first, scale(1) * point.second, point.predicted;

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
