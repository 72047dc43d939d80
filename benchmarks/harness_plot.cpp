// Line plots as SVG, for the documentation.

#include <array>
#include <cmath>
#include <format>
#include <ranges>
#include <string_view>

#include "harness.hpp"

namespace fewdim::bench {

namespace {

/// Okabe and Ito's colours, which the colour-blind can tell apart.
constexpr std::array palette{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};

constexpr double plot_left = 76;
constexpr double plot_right = 540;
constexpr double plot_top = 44;
constexpr double plot_bottom = 344;

std::string text_element(double x, double y, std::string_view attributes, std::string_view text) {
  std::string escaped;
  for (const char letter : text)
    escaped += letter == '<' || letter == '&' ? std::format("&#{:d};", letter) : std::string{letter};
  return std::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes, escaped);
}

/// Maps values to pixels, between the round numbers that enclose them.
class Scale {
 public:
  Scale(const Axis& axis, std::ranges::input_range auto values, double from, double to)
      : logarithmic_(axis.logarithmic), from_(from), to_(to) {
    for (const double value : values | std::views::filter([&](double v) { return shows(v); })) {
      low_ = std::min(low_, warp(value));
      high_ = std::max(high_, warp(value));
    }
    if (low_ > high_) low_ = high_ = 0;
    if (low_ == high_) high_ += 1;

    const double least_step = (high_ - low_) / 8;
    const double decade = std::pow(10, std::floor(std::log10(least_step)));
    for (const double multiple : {10, 5, 2, 1}) {
      if (multiple * decade >= least_step) step_ = multiple * decade;
    }
    if (logarithmic_) step_ = std::ceil(step_);
    low_ = step_ * std::floor(low_ / step_);
    high_ = step_ * std::ceil(high_ / step_);
  }

  [[nodiscard]] bool shows(double value) const { return std::isfinite(warp(value)); }
  [[nodiscard]] double pixel(double value) const {
    return std::lerp(from_, to_, (warp(value) - low_) / (high_ - low_));
  }

  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    for (auto tick = std::lround(low_ / step_); tick <= std::lround(high_ / step_); ++tick) {
      const double position = static_cast<double>(tick) * step_;
      values.push_back(logarithmic_ ? std::pow(10, position) : position);
    }
    return values;
  }

 private:
  [[nodiscard]] double warp(double value) const { return logarithmic_ ? std::log10(value) : value; }

  bool logarithmic_;
  double from_;
  double to_;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -low_;
  double step_ = 1;
};

std::string draw_axes(const Plot& plot, const Scale& x, const Scale& y) {
  std::string svg;
  for (const double tick : x.ticks()) {
    svg += std::format("<path d='M{:.1f} {}V{}' stroke='#ddd'/>\n", x.pixel(tick), plot_top, plot_bottom);
    svg += text_element(x.pixel(tick), plot_bottom + 18, "text-anchor='middle'", std::format("{:g}", tick));
  }
  for (const double tick : y.ticks()) {
    svg += std::format("<path d='M{} {:.1f}H{}' stroke='#ddd'/>\n", plot_left, y.pixel(tick), plot_right);
    svg += text_element(plot_left - 8, y.pixel(tick) + 4, "text-anchor='end'", std::format("{:g}", tick));
  }
  return svg + text_element(plot_left, plot_top - 18, "font-weight='bold'", plot.title) +
         text_element((plot_left + plot_right) / 2, plot_bottom + 42, "text-anchor='middle'", plot.x.label) +
         text_element(-(plot_top + plot_bottom) / 2, 18, "text-anchor='middle' transform='rotate(-90)'", plot.y.label);
}

std::string draw_series(const Series& series, std::size_t number, const Scale& x, const Scale& y) {
  constexpr std::size_t most_markers = 20;
  const char* colour = palette.at(number % palette.size());
  std::string points;
  std::string markers;
  for (const auto [at, value] : std::views::zip(series.x, series.y)) {
    if (!x.shows(at) || !y.shows(value)) continue;
    points += std::format("{:.1f},{:.1f} ", x.pixel(at), y.pixel(value));
    if (series.dashed || series.x.size() > most_markers) continue;
    markers += std::format("<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'/>\n", x.pixel(at), y.pixel(value), colour);
  }
  const double key = plot_top + 8 + 20 * static_cast<double>(number);
  return std::format(
             "<g fill='none' stroke='{}' stroke-width='2' stroke-dasharray='{}'><polyline points='{}'/>"
             "<path d='M{} {}h22'/></g>\n",
             colour, series.dashed ? "5 4" : "none", points, plot_right + 16, key) +
         markers + text_element(plot_right + 44, key + 4, "", series.name);
}

}  // namespace

std::string to_svg(const Plot& plot) {
  const Scale x(plot.x, plot.series | std::views::transform(&Series::x) | std::views::join, plot_left, plot_right);
  const Scale y(plot.y, plot.series | std::views::transform(&Series::y) | std::views::join, plot_bottom, plot_top);
  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' width='780' height='400' font-family='sans-serif' font-size='13'>\n"
      "<rect width='100%' height='100%' fill='white'/>\n" +
      draw_axes(plot, x, y);
  for (std::size_t number = 0; number < plot.series.size(); ++number)
    svg += draw_series(plot.series[number], number, x, y);
  return svg + "</svg>\n";
}

}  // namespace fewdim::bench
