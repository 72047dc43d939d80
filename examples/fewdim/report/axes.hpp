#pragma once

#include "report/svg.hpp"

#include <limits>
#include <string>
#include <vector>

namespace fewdim::program {

/// Of a chart that takes half of the page's width.
inline constexpr Pixel chart_size{.x = 480, .y = 350};

/// The values that an axis spans.
struct Interval {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  /// Grows to hold `value`, if that is finite.
  void include(double value);

  /// With a margin at each end, and so never empty.
  [[nodiscard]] Interval padded() const;

  [[nodiscard]] bool contains(double value) const { return value >= low && value <= high; }
  [[nodiscard]] double share_at(double value) const { return (value - low) / (high - low); }
};

struct Tick {
  double value = 0;
  std::string label;
};

/// Round values within `interval`, no more than `most` + 1, with the digits to tell them apart.
std::vector<Tick> ticks(Interval interval, int most);

/// How wide the widest label is drawn.
double widest(const std::vector<Tick>& ticks);

/// Maps values to pixels along one direction. What is beyond an end is put at that end.
struct Scale {
  Interval values;
  double start = 0;
  double end = 0;

  double operator()(double value) const;
};

/// Draws the grid, the ticks and the label of an axis that runs along the bottom of a plot.
void draw_bottom_axis(Drawing& drawing, const Scale& x, double top, double bottom, std::string_view label);

/// A drawing with two labelled axes.
struct Plot {
  struct Axis {
    std::string label;
    Interval values;
  };

  /// `right_margin` leaves room for a colour bar.
  Plot(const Axis& across, const Axis& up, double right_margin = 0);

  [[nodiscard]] Pixel at(double across, double up) const { return {.x = x(across), .y = y(up)}; }

  Drawing drawing;
  Scale x;
  Scale y;
};

}  // namespace fewdim::program
