/// The figure of the first two directions.

#include "report/axes.hpp"
#include "report/figures.hpp"
#include "report/trend.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>
#include <vector>

namespace fewdim::program {
namespace {

constexpr Index grid_side = 64;

double grid_value(const Scale& scale, double index) {
  return std::lerp(scale.values.low, scale.values.high, index / (grid_side - 1));
}

/// The fit on a grid over the plot. It is NaN away from the rows, where a polynomial says nothing about the table.
Matrix<double> surface(const Findings& findings, const Plot& plot, const std::vector<Point>& points) {
  // About twice the distance between neighbouring rows, in steps of the grid.
  const auto reach = std::max<Index>(std::lround(1.5 * grid_side / std::sqrt(static_cast<double>(points.size()))), 4);
  Matrix<double> heights = Matrix<double>::Constant(grid_side, grid_side, std::numeric_limits<double>::quiet_NaN());
  for (const Point& point : points) {
    const Index across = std::lround(plot.x.values.share_at(point.first) * (grid_side - 1));
    const Index up = std::lround(plot.y.values.share_at(point.second) * (grid_side - 1));
    for (Index j = std::max<Index>(up - reach, 0); j < std::min(up + reach + 1, grid_side); ++j) {
      for (Index i = std::max<Index>(across - reach, 0); i < std::min(across + reach + 1, grid_side); ++i) {
        if (((i - across) * (i - across)) + ((j - up) * (j - up)) <= reach * reach) heights(i, j) = 0;
      }
    }
  }
  const auto is_near = [&heights](Index node) { return heights(node) == 0; };
  const auto near =
      std::views::iota(Index{0}, heights.size()) | std::views::filter(is_near) | std::ranges::to<std::vector>();
  Matrix<double> nodes(std::ssize(near), 2);
  for (const auto [k, node] : std::views::enumerate(near)) {
    const Index i = node % grid_side;
    const Index j = node / grid_side;
    nodes.row(k) << grid_value(plot.x, static_cast<double>(i)), grid_value(plot.y, static_cast<double>(j));
  }
  for (const Vector<double> values = trend(findings, nodes); const auto [k, node] : std::views::enumerate(near))
    heights(node) = values(k);
  return heights;
}

/// Marching squares: within each cell, the points at which its edges cross `level` are joined in pairs.
std::string contour(const Matrix<double>& heights, double level, const Plot& plot) {
  constexpr auto corners = std::to_array<std::array<Index, 2>>({{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}});
  std::string steps;
  for (Index j = 0; j + 1 < grid_side; ++j) {
    for (Index i = 0; i + 1 < grid_side; ++i) {
      if (!heights.block<2, 2>(i, j).allFinite()) continue;
      bool drawing = false;
      for (const auto& [from, to] : corners | std::views::pairwise) {
        const double start = heights(i + from[0], j + from[1]);
        const double end = heights(i + to[0], j + to[1]);
        if ((start < level) == (end < level)) continue;
        const auto between = [share = (level - start) / (end - start)](Index a, Index b) {
          return std::lerp(static_cast<double>(a), static_cast<double>(b), share);
        };
        steps += step(drawing ? 'L' : 'M', plot.at(grid_value(plot.x, between(i + from[0], i + to[0])),
                                                   grid_value(plot.y, between(j + from[1], j + to[1]))));
        drawing = !drawing;
      }
    }
  }
  return steps;
}

void draw_colour_bar(Plot& plot, Interval colours, const std::vector<Tick>& levels, std::string_view label) {
  constexpr int bands = 48;
  const double left = plot.x.end + 16;
  const Scale bar{.values = colours, .start = plot.y.start, .end = plot.y.end};
  for (int band = 0; band < bands; ++band) {
    // Each band runs to the top and is covered by the next, which leaves no seams.
    plot.drawing.box({.x = left, .y = std::lerp(bar.start, bar.end, 1.0 * band / bands)},
                     {.x = left + 12, .y = bar.end}, "", shade((band + 0.5) / bands));
  }
  for (const Tick& level : levels) plot.drawing.text({.x = left + 16, .y = bar(level.value)}, level.label, "start");
  plot.drawing.upright_text({.x = chart_size.x - 10, .y = (bar.start + bar.end) / 2},
                            fitted_to(label, bar.start - bar.end));
}

}  // namespace

std::string contour_figure(const Findings& findings) {
  const std::vector<Point> points = findings.points_of(Point::Kind::fitted);
  Interval across;
  Interval up;
  Interval colours;
  for (const Point& point : points) {
    across.include(point.first);
    up.include(point.second);
    colours.include(point.actual);
  }
  colours = colours.padded();
  const auto levels = ticks(colours, 12);

  Plot plot({.label = "direction 1", .values = across.padded()}, {.label = "direction 2", .values = up.padded()},
            38 + widest(levels));
  const Matrix<double> heights = surface(findings, plot, points);
  for (const Point& point : points) {
    plot.drawing.dot(plot.at(point.first, point.second), dot_radius(findings), "coloured",
                     shade(colours.share_at(point.actual)));
  }
  for (const Tick& level : levels) {
    // A good fit's line has the colour of the rows beneath it, and would vanish without a dark edge.
    const std::string steps = contour(heights, level.value, plot);
    plot.drawing.path(steps, "casing");
    plot.drawing.path(steps, "contour", shade(colours.share_at(level.value)));
  }
  draw_colour_bar(plot, colours, levels, findings.target());
  return plot.drawing.svg(chart_size, "The first two directions, coloured by " + findings.target());
}

}  // namespace fewdim::program
