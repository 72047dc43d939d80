#pragma once

/// Drawing in SVG. Lengths are in the drawing's own pixels, and the page's style sheet gives each class its look.

#include <string>
#include <string_view>

namespace fewdim::program {

struct Pixel {
  double x = 0;
  double y = 0;
};

/// The text as HTML and SVG show it, within an element or an attribute.
std::string escaped(std::string_view text);

/// A generous estimate of how wide a label is drawn.
double text_width(std::string_view text);

/// The text, cut if it would be drawn wider than `width`.
std::string fitted_to(std::string_view text, double width);

/// A colour for a value from 0 to 1. It grows lighter all the way, so it reads in grey and to the colour-blind.
std::string shade(double value);

class Drawing {
 public:
  void line(Pixel from, Pixel to, std::string_view style);
  void box(Pixel corner, Pixel opposite, std::string_view style, std::string_view fill = "");
  void dot(Pixel centre, double radius, std::string_view style, std::string_view fill = "");
  void path(std::string_view steps, std::string_view style, std::string_view stroke = "");

  /// Centred on the height of `at`. The styles "start" and "end" put that end there, in place of the middle.
  void text(Pixel at, std::string_view text, std::string_view style = "");

  /// Turned to read upwards.
  void upright_text(Pixel at, std::string_view text);

  [[nodiscard]] std::string svg(Pixel size, std::string_view description) const;

 private:
  std::string elements_;
};

/// A step of a path: `verb` is 'M' to move, or 'L' to draw.
std::string step(char verb, Pixel to);

}  // namespace fewdim::program
