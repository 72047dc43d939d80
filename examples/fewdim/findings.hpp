#pragma once

/// All that the program says of a fit, whether as text, as JSON or as a page.

#include "model_file.hpp"

#include <fewdim/summary.hpp>
#include <fewdim/types.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

namespace fewdim::program {

inline constexpr double errors_in_95_percent = 1.96;

/// Rows that the fit has not seen.
struct Test {
  std::optional<std::string> table;  ///< Unset: they were held out.
  Index rows = 0;
  double error = 0;           ///< 1 - R^2, or NaN where their target is constant.
  Index worst = 0;            ///< The place of the row that is missed by the most.
  double worst_share = 0;     ///< Its share of the error.
  std::vector<Index> failed;  ///< The places of the rows that were left out of `table`.
  std::string unit;
};

/// One row, as a chart shows it. The values are on the scale of the fit.
struct Point {
  enum class Kind : std::uint8_t { fitted, outlier, tested };

  Kind kind = Kind::fitted;
  Index place = 0;
  double actual = 0;
  double predicted = 0;
  double first = 0;   ///< Its coordinate along the first direction.
  double second = 0;  ///< Likewise.
};

struct Findings {
  std::string table;
  std::string format;  ///< How the file was understood.
  std::string unit;    ///< What the places of rows count: "line" or "row".
  TableModel model;
  Summary summary;
  std::vector<Index> failed;      ///< The places of the rows that were left out.
  std::vector<Index> outliers{};  ///< The places of the summary's outliers.
  std::optional<Test> test{};
  Vector<double> importance{};  ///< Each input's share of the total effects. They add up to 1, or are all 0.
  double margin = 0;            ///< Half the width of the 95 % interval of the median prediction.
  std::vector<Point> points{};  ///< Every row, or a sample of a long table.

  [[nodiscard]] const LowRankPolynomial<double>& polynomial() const { return model.polynomial; }
  [[nodiscard]] std::string input(Index i) const { return model.roles.inputs[static_cast<std::size_t>(i)].label(); }
  [[nodiscard]] std::string target() const { return model.roles.target.label(); }

  [[nodiscard]] std::vector<Point> points_of(Point::Kind kind) const {
    const auto is_wanted = [kind](const Point& point) { return point.kind == kind; };
    return points | std::views::filter(is_wanted) | std::ranges::to<std::vector>();
  }
};

/// The positions of the `most` entries that are largest in size, the largest first.
std::vector<Index> largest(const Vector<double>& values, Index most);

}  // namespace fewdim::program
