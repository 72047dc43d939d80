/// The figures that show each input as a bar.

#include "report/axes.hpp"
#include "report/figures.hpp"
#include "report/sentences.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <vector>

namespace fewdim::program {
namespace {

struct Bar {
  std::string name;
  double value = 0;
  double margin = 0;  ///< Half the length of its error bar.
  std::string label;
};

std::string bar_chart(const std::vector<Bar>& bars, const Plot::Axis& axis) {
  constexpr double pitch = 17;
  constexpr double top = 4;
  constexpr double widest_name = 170;
  constexpr double label_width = 58;
  double name_width = 0;
  for (const Bar& bar : bars) name_width = std::max(name_width, std::min(text_width(bar.name), widest_name));

  Drawing drawing;
  const Scale x{.values = axis.values, .start = name_width + 12, .end = chart_size.x - label_width};
  const double bottom = top + (pitch * static_cast<double>(bars.size())) + 6;
  draw_bottom_axis(drawing, x, top, bottom, axis.label);
  for (const auto& [row, bar] : std::views::enumerate(bars)) {
    const double y = top + 3 + (pitch * (static_cast<double>(row) + 0.5));
    drawing.text({.x = x.start - 6, .y = y}, fitted_to(bar.name, widest_name), "end");
    drawing.box({.x = x(0), .y = y - 5.5}, {.x = x(bar.value), .y = y + 5.5}, "bar");
    if (bar.margin > 0) {
      const auto cap = [&](double value) { return step('M', {.x = x(value), .y = y - 3}) + "v6m0-3"; };
      drawing.path(std::format("{}H{:.1f}{}", cap(bar.value - bar.margin), x(bar.value + bar.margin),
                               cap(bar.value + bar.margin)),
                   "whisker");
    }
    drawing.text({.x = chart_size.x - 2, .y = y}, bar.label, "end");
  }
  drawing.line({.x = x(0), .y = top}, {.x = x(0), .y = bottom}, "zero");
  return drawing.svg({.x = chart_size.x, .y = bottom + 44}, axis.label);
}

}  // namespace

std::string weights_figure(const Findings& findings, Index direction) {
  const Vector<double> weights = findings.polynomial().directions().col(direction);
  const Vector<double> errors = findings.polynomial().direction_errors().col(direction);
  auto inputs = largest(weights, most_bars);
  std::ranges::sort(inputs);  // The table's own order, which often means something.

  std::vector<Bar> bars;
  Interval values{.low = 0, .high = 0};
  for (const Index i : inputs) {
    const double margin = errors_in_95_percent * errors(i);
    bars.push_back(
        {.name = findings.input(i), .value = weights(i), .margin = margin, .label = weight_text(weights(i))});
    values.include(std::max(weights(i) - margin, -1.0));
    values.include(std::min(weights(i) + margin, 1.0));
  }
  return bar_chart(bars, {.label = std::format("weight in direction {}", direction + 1), .values = values.padded()});
}

std::string importance_figure(const Findings& findings) {
  std::vector<Bar> bars;
  for (const Index i : largest(findings.importance, most_bars)) {
    const double share = findings.importance(i);
    bars.push_back({.name = findings.input(i), .value = 100 * share, .margin = 0, .label = share_text(share)});
  }
  return bar_chart(bars,
                   {.label = "importance, %", .values = {.low = 0, .high = std::max(1.05 * bars.front().value, 1e-3)}});
}

}  // namespace fewdim::program
