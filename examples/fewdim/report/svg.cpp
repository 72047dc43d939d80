#include "report/svg.hpp"

#include "io/text.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

namespace fewdim::program {
namespace {

std::string attribute(std::string_view name, std::string_view value) {
  return value.empty() ? "" : std::format(R"( {}="{}")", name, value);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    result += std::string_view("&<>\"'").contains(letter) ? std::format("&#{};", int{letter}) : std::string(1, letter);
    if (result.ends_with(" %")) result.replace(result.size() - 2, 1, "&nbsp;");  // No line may start with the sign.
  }
  return result;
}

double text_width(std::string_view text) {
  // At 12 pixels. Most characters take no more than a digit; capitals do, and so do many that need several bytes.
  const auto width = [](unsigned char byte) {
    if (byte >= 0x80) return 4.5;
    if (std::string_view("MWmw%@").contains(static_cast<char>(byte))) return 12.0;
    return byte >= 'A' && byte <= 'Z' ? 9.0 : 7.5;
  };
  return std::ranges::fold_left(text | std::views::transform(width), 0.0, std::plus{});
}

std::string fitted_to(std::string_view text, double width) {
  constexpr double narrowest = 4;
  std::string cut = shortened(text, static_cast<std::size_t>(width / narrowest));
  while (text_width(cut) > width && length(cut) > 2) cut = shortened(text, length(cut) - 1);
  return cut;
}

std::string shade(double value) {
  // Five points of van der Walt and Smith's viridis.
  constexpr std::array<std::array<double, 3>, 5> stops{
      {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
  const double position = (value > 0 ? std::min(value, 1.0) : 0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  std::string colour = "#";
  for (const auto [low, high] : std::views::zip(stops.at(below), stops.at(below + 1))) {
    colour += std::format("{:02x}", std::lround(std::lerp(low, high, position - static_cast<double>(below))));
  }
  return colour;
}

std::string step(char verb, Pixel to) { return std::format("{}{:.1f} {:.1f}", verb, to.x, to.y); }

void Drawing::line(Pixel from, Pixel to, std::string_view style) { path(step('M', from) + step('L', to), style); }

void Drawing::box(Pixel corner, Pixel opposite, std::string_view style, std::string_view fill) {
  elements_ +=
      std::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"{}{}/>)", std::min(corner.x, opposite.x),
                  std::min(corner.y, opposite.y), std::abs(opposite.x - corner.x), std::abs(opposite.y - corner.y),
                  attribute("class", style), attribute("fill", fill));
}

void Drawing::dot(Pixel centre, double radius, std::string_view style, std::string_view fill) {
  elements_ += std::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}"{}{}/>)", centre.x, centre.y, radius,
                           attribute("class", style), attribute("fill", fill));
}

void Drawing::path(std::string_view steps, std::string_view style, std::string_view stroke) {
  if (steps.empty()) return;
  elements_ += std::format(R"(<path d="{}"{}{}/>)", steps, attribute("class", style), attribute("stroke", stroke));
}

void Drawing::text(Pixel at, std::string_view text, std::string_view style) {
  elements_ +=
      std::format(R"(<text x="{:.1f}" y="{:.1f}"{}>{}</text>)", at.x, at.y, attribute("class", style), escaped(text));
}

void Drawing::upright_text(Pixel at, std::string_view text) {
  elements_ += std::format(R"svg(<text transform="translate({:.1f} {:.1f}) rotate(-90)" class="axis">{}</text>)svg",
                           at.x, at.y, escaped(text));
}

std::string Drawing::svg(Pixel size, std::string_view description) const {
  return std::format(R"(<svg viewBox="0 0 {0:.0f} {1:.0f}" width="{0:.0f}" role="img" aria-label="{2}">{3}</svg>)",
                     size.x, size.y, escaped(description), elements_);
}

}  // namespace fewdim::program
