#pragma once

/// The matrix product of the tensor code. Nearly all of a decomposition is products with one side a few dozen wide.
/// Eigen copies both factors before it multiplies, which those never earn back; this reads the right factor in place,
/// and takes far less time to compile.

#include <fewdim/detail/parallel.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/tile.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>

namespace fewdim::detail {

/// Into how many parts to split vectorised work. A solver sets the threads for all that it calls with `EigenThreads`.
inline int vectorised_parts(Index multiplications) {
  constexpr double speedup = 16;  // of a matrix product, over the loops that `part_count` has in mind
  return part_count(thread_count(0), static_cast<double>(multiplications) / speedup);
}

/// Threads take whole tiles, so their count does not change the result.
template <std::floating_point Real>
void multiply_tiles(const Product<Real>& product, TileKernel<Real> kernel = TileKernel<Real>::widest()) {
  constexpr Index width = tile_columns;
  if (product.out.rows == 0) return;
  if (product.depth == 0) {  // The factors have no data to point into.
    for (Index j = 0; j < product.out.cols && !product.add; ++j) std::fill_n(product.out.col(j), product.out.rows, 0);
    return;
  }
  const Index strips = (product.out.rows + kernel.height - 1) / kernel.height;
  const Index tiles = (product.out.cols + width - 1) / width;
  const int parts = vectorised_parts(product.out.rows * product.out.cols * product.depth);
  for_each_part(parts, [&](int part) {
    Matrix<Real> strip(kernel.height, product.depth);
    Index held = -1;
    for (Index tile = strips * tiles * part / parts; tile < strips * tiles * (part + 1) / parts; ++tile) {
      const Index row = tile / tiles * kernel.height;
      if (row != held) copy_strip(product, held = row, strip);
      kernel.multiply(product, strip.data(), row, tile % tiles * width);
    }
  });
}

enum class Transposed : std::uint8_t { neither, left, right };

/// out += factor * left * right, with one of the two transposed. Or else out = that, if not `add`.
template <std::floating_point Real, Transposed Which = Transposed::neither>
void multiply_add(Panel<Real> out, Real factor, Panel<const Real> left, Panel<const Real> right, bool add = true) {
  multiply_tiles<Real>({.out = out,
                        .left = {left, Which == Transposed::left},
                        .right = {right, Which == Transposed::right},
                        .depth = Which == Transposed::left ? left.rows : left.cols,
                        .factor = factor,
                        .add = add});
}

/// left * right, with one of the two transposed.
template <std::floating_point Real, Transposed Which = Transposed::neither>
Matrix<Real> multiply(Panel<const Real> left, Panel<const Real> right) {
  Matrix<Real> result(Which == Transposed::left ? left.cols : left.rows,
                      Which == Transposed::right ? right.rows : right.cols);
  multiply_add<Real, Which>(result, 1, left, right, false);
  return result;
}

}  // namespace fewdim::detail
