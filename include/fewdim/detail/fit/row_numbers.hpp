#pragma once

/// Columns that count the rows. As inputs they would fit noise, and predict nonsense for later rows. But a sweep over
/// whole numbers looks the same, so the response has the last word.

#include <fewdim/dataset.hpp>
#include <fewdim/table.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace fewdim::detail {

template <std::floating_point Real>
Vector<Real> input_column(const Table<Real>& raw, Index input) {
  return raw.times(Vector<Real>::Unit(raw.cols(), input));
}

/// The inputs that are whole, rising, and have few gaps. None where no other input varies.
template <std::floating_point Real>
std::vector<Index> find_row_numbers(const Table<Real>& raw, const Dataset<Real>& data) {
  constexpr Real least_to_tell = 10;
  const Real rows = raw.sum().total(static_cast<Real>(raw.rows()));
  std::vector<Index> found;
  for (Index j = 0; j < raw.cols() && rows >= least_to_tell; ++j) {
    const Real range = data.inputs.upper(j) - data.inputs.lower(j);
    if (range < rows - 1 || range > 2 * rows || range != std::floor(range)) continue;
    const Vector<Real> column = input_column(raw, j);
    bool counts = true;
    for (Index i = 0; i < column.size() && counts; ++i) {
      counts = column(i) == std::floor(column(i)) && (i == 0 || column(i) > column(i - 1));
    }
    if (raw.sum().largest(counts ? 0 : 1) == 0) found.push_back(j);
  }
  if (std::ssize(found) == data.cols()) found.clear();
  return found;
}

/// Whether the ranks of the residuals, or of their sizes, follow a line or a parabola in this input beyond chance.
/// Never in a table that is sorted by its response, where the row's number only gives that away.
template <std::floating_point Real>
bool residual_follows(const Table<Real>& raw, const Dataset<Real>& data, const Vector<Real>& residual, Index input) {
  constexpr Real deviations = 4;
  const Real* y = data.y.data();
  const bool sorted = std::is_sorted(y, y + data.rows()) || std::is_sorted(y, y + data.rows(), std::greater{});
  if (data.sum().largest(sorted ? 0 : 1) == 0) return false;

  const Vector<Real> position =
      (input_column(raw, input).array() - data.inputs.mean(input)) / data.inputs.deviation(input);
  const auto follows = [&](Vector<Real> values) {
    const auto spread = data.histogram(values);
    for (Real& value : values) value = std::sqrt(Real{12}) * (spread.rank(value) - Real{0.5});
    const Real line = data.mean(values.cwiseProduct(position));
    const Real parabola = data.mean(values.array() * (position.array().square() - 1));
    return std::max(std::abs(line), std::abs(parabola)) * std::sqrt(data.count) > deviations;
  };
  return follows(residual) || follows(residual.cwiseAbs());
}

}  // namespace fewdim::detail
