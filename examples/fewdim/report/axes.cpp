#include "report/axes.hpp"

#include <algorithm>
#include <cmath>
#include <format>

namespace fewdim::program {
namespace {

int decade(double value) { return static_cast<int>(std::floor(std::log10(value) + 1e-9)); }

/// Every tick of an axis is in one notation, with the digits that `spacing` needs.
std::string tick_label(double value, double spacing, double largest) {
  if (largest >= 1e-3 && largest < 1e6) return std::format("{:.{}f}", value, std::max(-decade(spacing), 0));
  if (value == 0) return "0";
  const std::string label = std::format("{:.{}e}", value, std::max(decade(std::abs(value)) - decade(spacing), 0));
  const auto mark = label.find('e');
  return std::format("{}e{}", label.substr(0, mark), std::stoi(label.substr(mark + 1)));
}

}  // namespace

void Interval::include(double value) {
  constexpr double largest = 1e300;  // Differences and margins must not overflow.
  if (!std::isfinite(value)) return;
  low = std::min(low, std::clamp(value, -largest, largest));
  high = std::max(high, std::clamp(value, -largest, largest));
}

Interval Interval::padded() const {
  if (low > high || std::max(-low, high) < 1e-290) return {.low = -1, .high = 1};
  const double size = std::max(std::abs(low), std::abs(high));
  const double margin = high - low > 1e-12 * size ? 0.05 * (high - low) : 0.05 * size;
  return {.low = low - margin, .high = high + margin};
}

std::vector<Tick> ticks(Interval interval, int most) {
  const double least = (interval.high - interval.low) / most;
  double spacing = std::pow(10.0, decade(least));
  for (const double factor : {2.0, 2.5, 2.0}) spacing *= spacing < least ? factor : 1;  // 1, 2, 5, 10

  std::vector<Tick> result;
  const double largest = std::max(-interval.low, interval.high);
  for (auto k = std::llround(std::ceil(interval.low / spacing)); static_cast<double>(k) * spacing <= interval.high;
       ++k) {
    const double value = static_cast<double>(k) * spacing;
    result.push_back({.value = value, .label = tick_label(value, spacing, largest)});
  }
  return result;
}

double widest(const std::vector<Tick>& ticks) {
  double width = 0;
  for (const Tick& tick : ticks) width = std::max(width, text_width(tick.label));
  return width;
}

double Scale::operator()(double value) const {
  const double share = values.share_at(value);
  return std::lerp(start, end, share > 0 ? std::min(share, 1.0) : 0);
}

void draw_bottom_axis(Drawing& drawing, const Scale& x, double top, double bottom, std::string_view label) {
  constexpr int most_ticks = 9;
  constexpr double gap = 10;
  const double length = x.end - x.start;
  const int room = static_cast<int>(length / (widest(ticks(x.values, most_ticks)) + gap));
  for (const Tick& tick : ticks(x.values, std::clamp(room, 2, most_ticks))) {
    const double at = x(tick.value);
    drawing.line({.x = at, .y = top}, {.x = at, .y = bottom}, "grid");
    if (at + (text_width(tick.label) / 2) < x.end + 14) drawing.text({.x = at, .y = bottom + 12}, tick.label);
  }
  drawing.box({.x = x.start, .y = top}, {.x = x.end, .y = bottom}, "frame");
  drawing.text({.x = x.start + (length / 2), .y = bottom + 32}, fitted_to(label, length + 30), "axis");
}

Plot::Plot(const Axis& across, const Axis& up, double right_margin) {
  y = {.values = up.values, .start = chart_size.y - 44, .end = 10};
  const auto marks = ticks(y.values, 8);
  x = {.values = across.values, .start = 30 + widest(marks), .end = chart_size.x - 16 - right_margin};
  for (const Tick& tick : marks) {
    drawing.line({.x = x.start, .y = y(tick.value)}, {.x = x.end, .y = y(tick.value)}, "grid");
    drawing.text({.x = x.start - 6, .y = y(tick.value)}, tick.label, "end");
  }
  drawing.upright_text({.x = 10, .y = (y.start + y.end) / 2}, fitted_to(up.label, y.start - y.end));
  draw_bottom_axis(drawing, x, y.end, y.start, across.label);
}

}  // namespace fewdim::program
