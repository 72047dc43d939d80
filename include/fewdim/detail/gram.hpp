#pragma once

/// A^T A for a block of rows: most of the time of whitening, and of a noisy fit.

#include <fewdim/detail/products.hpp>
#include <fewdim/detail/tile.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <concepts>

namespace fewdim::detail {

/// The lower triangle of out += A^T A, from `first_row` down. Entries above the diagonal are left in no particular
/// state. Its rounding depends on the processor, so under MPI it serves only sums that the processes then share.
template <std::floating_point Real>
void add_gram(Panel<const Real> a, Panel<Real> out, Index first_row = 0) {
  constexpr Index worth_copying = 48;  // columns, from which a copied strip is used often enough
  if (a.cols < worth_copying) {
    for (Index k = 0; k < a.cols; k += tile_width) {
      const Index width = std::min<Index>(tile_width, a.cols - k);
      const Index top = std::max(first_row, k);
      add_inner<Real>(a.columns(top, a.cols - top), a.columns(k, width),
                      out.columns(k, width).block(top, a.cols - top));
    }
    return;
  }
  const auto kernel = TileKernel<Real>::widest();
  const Product<Real> whole{
      .out = out, .left = {a, true}, .right = {a, false}, .depth = a.rows, .factor = 1, .add = true};
  Matrix<Real> strip(kernel.height, a.rows);
  for (Index row = first_row; row < a.cols; row += kernel.height) {
    copy_strip(whole, row, strip);
    for (Index col = 0; col < std::min(row + kernel.height, a.cols); col += Index{tile_columns})
      kernel.multiply(whole, strip.data(), row, col);
  }
}

}  // namespace fewdim::detail
