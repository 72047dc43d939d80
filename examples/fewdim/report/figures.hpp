#pragma once

/// The charts of the report, each as SVG.

#include "findings.hpp"

#include <algorithm>
#include <cmath>
#include <string>

namespace fewdim::program {

/// A chart of bars has no more than this many, and shows the largest.
inline constexpr Index most_bars = 25;

/// A few rows need bold dots, and many would merge.
inline double dot_radius(const Findings& findings) {
  return std::clamp(9 / std::pow(static_cast<double>(findings.points.size()), 0.2), 2.0, 3.6);
}

// Of rows.
std::string ridge_figure(const Findings& findings);    ///< Needs one direction.
std::string contour_figure(const Findings& findings);  ///< Needs two.
std::string prediction_figure(const Findings& findings);
std::string residual_figure(const Findings& findings);

// Of inputs.
std::string weights_figure(const Findings& findings, Index direction);
std::string importance_figure(const Findings& findings);

// Of the search.
std::string candidates_figure(const Findings& findings);

}  // namespace fewdim::program
