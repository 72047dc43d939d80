#pragma once

#include <fewdim/planted.hpp>

#include <algorithm>
#include <ranges>
#include <vector>

/// The same rows, from the least response up.
inline fewdim::Samples<double> sorted_by_response(const fewdim::Samples<double>& rows) {
  auto order = std::views::iota(fewdim::Index{0}, rows.y.size()) | std::ranges::to<std::vector>();
  std::ranges::sort(order, {}, [&](fewdim::Index row) { return rows.y(row); });
  return {.X = rows.X(order, Eigen::indexing::all), .y = rows.y(order)};
}
