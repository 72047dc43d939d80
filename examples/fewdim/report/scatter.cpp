/// The figures that show each row as a mark.

#include "report/axes.hpp"
#include "report/figures.hpp"
#include "report/trend.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <ranges>
#include <vector>

namespace fewdim::program {
namespace {

using Measure = std::function<double(const Point&)>;

double residual(const Point& point) { return point.actual - point.predicted; }

/// Outliers and test rows widen an axis only while the fitted rows keep a third of it. Beyond that they are at its end.
Interval span_of(const Findings& findings, const Measure& measure) {
  Interval usual;
  for (const Point& point : findings.points) {
    if (point.kind == Point::Kind::fitted) usual.include(measure(point));
  }
  const double size = usual.high - usual.low;
  const Interval reach{.low = usual.low - size, .high = usual.high + size};
  for (const Point& point : findings.points) {
    if (reach.contains(measure(point))) usual.include(measure(point));
  }
  return usual.padded();
}

/// Each kind of row has its own shape as well as its own colour.
void draw_points(Plot& plot, const Findings& findings, const Measure& across, const Measure& up) {
  for (const Point& point : findings.points) {
    const Pixel at = plot.at(across(point), up(point));
    if (point.kind == Point::Kind::fitted) {
      plot.drawing.dot(at, dot_radius(findings), "fitted");
    } else if (point.kind == Point::Kind::outlier) {
      plot.drawing.path(step('M', at) + "m-4-4l8 8m-8 0l8-8", "outlier");
    } else {
      plot.drawing.path(step('M', at) + "m0-3.5l3.5 3.5-3.5 3.5-3.5-3.5z", "tested");
    }
  }
}

/// Numbers the outliers, the worst first, wherever a label does not cover another.
void label_outliers(Plot& plot, const Findings& findings) {
  std::vector<Point> outliers = findings.points_of(Point::Kind::outlier);
  std::ranges::sort(outliers, std::greater{}, [](const Point& point) { return std::abs(residual(point)); });
  constexpr double height = 15;
  constexpr std::size_t most_labels = 30;
  std::vector<std::pair<Pixel, double>> taken;
  for (const Point& point : outliers) {
    const std::string label = std::format("{} {}", findings.unit, point.place);
    const double width = text_width(label);
    const Pixel mark = plot.at(point.predicted, residual(point));
    // Towards the middle of the plot, which always has room.
    const Pixel centre{.x = std::clamp(mark.x, plot.x.start + (width / 2), plot.x.end - (width / 2)),
                       .y = mark.y + (2 * mark.y < plot.y.start + plot.y.end ? 13 : -13)};
    const auto collides = [&](const auto& other) {
      return std::abs(other.first.y - centre.y) < height &&
             2 * std::abs(other.first.x - centre.x) < other.second + width;
    };
    if (taken.size() == most_labels || std::ranges::any_of(taken, collides)) continue;
    plot.drawing.text(centre, label, "flag");
    taken.emplace_back(centre, width);
  }
}

}  // namespace

std::string ridge_figure(const Findings& findings) {
  Plot plot({.label = "direction 1", .values = span_of(findings, &Point::first)},
            {.label = findings.target(), .values = span_of(findings, &Point::actual)});
  draw_points(plot, findings, &Point::first, &Point::actual);

  constexpr Index samples = 300;
  const auto [left, right] =
      std::ranges::minmax(findings.points_of(Point::Kind::fitted) | std::views::transform(&Point::first));
  const Matrix<double> along = Vector<double>::LinSpaced(samples, left, right);
  const Vector<double> heights = trend(findings, along);
  std::string curve;
  bool drawing = false;
  for (Index i = 0; i < samples; ++i) {
    const bool within = plot.y.values.contains(heights(i));
    if (within) curve += step(drawing ? 'L' : 'M', plot.at(along(i, 0), heights(i)));
    drawing = within;
  }
  plot.drawing.path(curve, "curve");
  return plot.drawing.svg(chart_size, findings.target() + " against the first direction");
}

std::string prediction_figure(const Findings& findings) {
  Interval values = span_of(findings, &Point::actual);
  const Interval predicted = span_of(findings, &Point::predicted);
  values.include(predicted.low);
  values.include(predicted.high);
  Plot plot({.label = "actual " + findings.target(), .values = values},
            {.label = "predicted " + findings.target(), .values = values});
  plot.drawing.line(plot.at(values.low, values.low), plot.at(values.high, values.high), "guide");
  draw_points(plot, findings, &Point::actual, &Point::predicted);
  return plot.drawing.svg(chart_size, "Predicted against actual");
}

std::string residual_figure(const Findings& findings) {
  Interval residuals = span_of(findings, residual);
  residuals.include(0);
  Plot plot({.label = "predicted " + findings.target(), .values = span_of(findings, &Point::predicted)},
            {.label = "actual − predicted", .values = residuals});
  plot.drawing.line(plot.at(plot.x.values.low, 0), plot.at(plot.x.values.high, 0), "guide");
  draw_points(plot, findings, &Point::predicted, residual);
  label_outliers(plot, findings);
  return plot.drawing.svg(chart_size, "Residuals");
}

}  // namespace fewdim::program
