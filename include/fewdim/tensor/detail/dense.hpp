#pragma once

/// From all the entries of a tensor to its distinct ones, with the checks that this needs.

#include <fewdim/tensor/detail/packing.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <format>
#include <functional>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// Such as "(0, 2, 1)".
inline std::string index_text(std::span<const Index> indices) {
  std::string text;
  for (const Index index : indices) text += std::format("{}{}", text.empty() ? "" : ", ", index);
  return "(" + text + ")";
}

/// The packed position of each entry of a dense tensor of `degree`.
inline std::vector<Packing::Position> dense_positions(const Packing& packing, Index degree) {
  std::vector<Packing::Position> positions{0};
  for (Index lower = 0; lower < degree; ++lower) {
    std::vector<Packing::Position> next(positions.size() * static_cast<std::size_t>(packing.dimension()));
    auto to = next.begin();
    for (Index variable = 0; variable < packing.dimension(); ++variable) {
      const auto raised = packing.raised(lower, variable);
      for (const auto position : positions) *to++ = raised[position];
    }
    positions = std::move(next);
  }
  return positions;
}

/// Throws for the entry of `dense` at `offset`, which differs from `expected` or is not finite.
template <std::floating_point Scalar>
[[noreturn]] void refuse_entry(const Packing& packing, std::span<const Scalar> dense, Index offset, Scalar expected) {
  const auto not_finite = std::ranges::find_if(dense, [](Scalar entry) { return !std::isfinite(entry); });
  if (not_finite != dense.end()) offset = not_finite - dense.begin();
  const Scalar found = dense[static_cast<std::size_t>(offset)];
  std::vector<Index> indices(static_cast<std::size_t>(packing.order()));
  for (auto index = indices.rbegin(); index != indices.rend(); ++index, offset /= packing.dimension()) {
    *index = offset % packing.dimension();
  }
  const std::string where = index_text(indices);
  if (!std::isfinite(found)) {
    throw std::invalid_argument(
        std::format("the tensor's entry {} is not finite: it is {}", where, std::isnan(found) ? "NaN" : "infinite"));
  }
  std::ranges::sort(indices, std::greater{});
  throw std::invalid_argument(std::format("the tensor is not symmetric: entry {} is {}, but entry {} is {}", where,
                                          found, index_text(indices), expected));
}

/// Keeps the entries whose indices fall, and checks all the others against them.
template <std::floating_point Scalar>
Vector<Scalar> pack_dense(const Packing& packing, std::span<const Scalar> dense) {
  const Index n = packing.dimension();
  const Index order = packing.order();
  std::vector<Index> offsets{0};  // in `dense`, of each packed entry of the degree in hand
  Index stride = 1;
  for (Index degree = 1; degree <= order; ++degree, stride *= n) {
    std::vector<Index> next;
    next.reserve(static_cast<std::size_t>(packing.size(degree)));
    for (Index last = 0; last < n; ++last) {
      for (const Index rest : std::span(offsets.begin(), offsets.begin() + packing.count(degree - 1, last + 1))) {
        next.push_back((last * stride) + rest);
      }
    }
    offsets = std::move(next);
  }
  Vector<Scalar> packed(packing.size(order));
  Scalar largest = 0;
  for (Index i = 0; const Index offset : offsets) {
    packed(i) = dense[static_cast<std::size_t>(offset)];
    largest = std::max(largest, std::abs(packed(i++)));
  }

  // Sums taken in different orders differ by many roundings, so a third of the digits may differ.
  const Scalar tolerance = largest * std::pow(std::numeric_limits<Scalar>::epsilon(), Scalar{2} / 3);
  const auto rest = dense_positions(packing, order - 1);
  const Scalar* entry = dense.data();
  for (Index first = 0; first < n; ++first) {
    const auto raised = packing.raised(order - 1, first);
    for (const auto position : rest) {
      const Scalar expected = packed(raised[position]);
      if (!(std::abs(*entry - expected) <= tolerance)) refuse_entry(packing, dense, entry - dense.data(), expected);
      ++entry;
    }
  }
  return packed;
}

}  // namespace fewdim::detail
