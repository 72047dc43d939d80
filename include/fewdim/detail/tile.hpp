#pragma once

/// The innermost loop of the matrix products that are bound by their arithmetic. That is five times faster on the
/// widest registers than on those that a compiler may assume, so it is compiled for each width.

#include <fewdim/detail/pack.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstring>

namespace fewdim::detail {

/// A panel, or its transpose.
template <std::floating_point Real>
struct Strided {
  const Real* data;
  Index row_stride;
  Index col_stride;

  Strided(Panel<const Real> panel, bool transposed)
      : data(panel.data), row_stride(transposed ? panel.stride : 1), col_stride(transposed ? 1 : panel.stride) {}

  [[nodiscard]] const Real* at(Index row, Index col) const { return data + (row * row_stride) + (col * col_stride); }
};

/// out = factor * left * right, or out += that.
template <std::floating_point Real>
struct Product {
  Panel<Real> out;
  Strided<Real> left;
  Strided<Real> right;
  Index depth;
  Real factor;
  bool add;
};

/// Fills `strip` with the rows of the left factor from `row` on, and pads it with zeros.
template <std::floating_point Real>
void copy_strip(const Product<Real>& product, Index row, Matrix<Real>& strip) {
  const Index count = std::min(strip.rows(), product.out.rows - row);
  const Index stride = product.left.row_stride;
  if (count < strip.rows()) strip.setZero();
  for (Index k = 0; k < product.depth; ++k) {
    const Real* from = product.left.at(row, k);
    Real* to = &strip(0, k);
    if (stride == 1) {
      // Columns lie too far apart for the processor to foresee the next strip.
      __builtin_prefetch(from + count, 0, 2);
      __builtin_prefetch(from + count + (count / 2), 0, 2);
      for_each_pack<Real>(count, [=]<Index Lanes>(Index i) { store(to + i, load<Real, Lanes>(from + i)); });
    } else {
      for (Index i = 0; i < count; ++i) to[i] = from[i * stride];
    }
  }
}

/// A tile is two registers by six columns: twelve sums hide the latency of a multiplication, and fit in 16 registers.
inline constexpr std::size_t tile_columns = 6;

/// The tile of `product` at (`row`, `col`), given those rows of its left factor as a contiguous `strip`.
template <Index Lanes, std::floating_point Real>
[[gnu::always_inline]] inline void multiply_tile(const Product<Real>& product, const Real* strip, Index row,
                                                 Index col) {
  // Registers are moved by memcpy: to pass one that is wider than the default target's would change the ABI.
  using Register = Pack<Real, Lanes>;
  const Panel<Real> out = product.out;
  std::array<const Real*, tile_columns> columns{};
  std::array<std::array<Register, 2>, tile_columns> sums{};
#pragma GCC unroll 6
  for (std::size_t j = 0; j < tile_columns; ++j)
    columns[j] = product.right.at(0, std::min(col + static_cast<Index>(j), out.cols - 1));
  for (Index k = 0; k < product.depth; ++k, strip += 2 * Lanes) {
    Register upper{};
    Register lower{};
    std::memcpy(&upper, strip, sizeof upper);
    std::memcpy(&lower, strip + Lanes, sizeof lower);
#pragma GCC unroll 6
    for (std::size_t j = 0; j < tile_columns; ++j) {
      const Real entry = columns[j][k * product.right.row_stride];
      sums[j][0] += upper * entry;
      sums[j][1] += lower * entry;
    }
  }

  std::array<Register, 2 * tile_columns> tile;  // NOLINT(*-member-init): filled on the next lines
#pragma GCC unroll 12
  for (std::size_t i = 0; i < tile.size(); ++i) tile[i] = product.factor * sums[i / 2][i % 2];
  for (Index i = 0; i < 2 * std::min(Index{tile_columns}, out.cols - col); ++i) {
    const Index first = row + (i % 2 * Lanes);
    if (first >= out.rows) continue;
    Real* to = &out(first, col + (i / 2));
    Register& sum = tile[static_cast<std::size_t>(i)];
    if (first + Lanes <= out.rows) {
      Register before{};
      if (product.add) std::memcpy(&before, to, sizeof before);
      sum += before;
      std::memcpy(to, &sum, sizeof sum);
    } else if constexpr (Lanes > 1) {
      for (Index lane = 0; lane < out.rows - first; ++lane) to[lane] = product.add ? to[lane] + sum[lane] : sum[lane];
    }
  }
}

template <std::floating_point Real>
struct TileKernel {
  Index height;
  void (*multiply)(const Product<Real>&, const Real* strip, Index row, Index col);

  /// For the registers that the program was compiled for.
  static TileKernel portable() { return {2 * lanes<Real>, on_default}; }

  /// For those of the processor that runs it.
  static TileKernel widest() {
#if defined(__x86_64__) && !defined(__AVX512F__)
    if constexpr (lanes<Real> > 1) {
      if (__builtin_cpu_supports("avx512f")) return {2 * (64 / sizeof(Real)), on_avx512};
      if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return {2 * (32 / sizeof(Real)), on_avx2};
    }
#endif
    return portable();
  }

 private:
  /// Not inlined, which leaves all the registers to its loop.
  [[gnu::noinline]] static void on_default(const Product<Real>& product, const Real* strip, Index row, Index col) {
    multiply_tile<lanes<Real>>(product, strip, row, col);
  }
#ifdef __x86_64__
  [[gnu::target("avx512f")]] static void on_avx512(const Product<Real>& product, const Real* strip, Index row,
                                                   Index col) {
    multiply_tile<64 / sizeof(Real)>(product, strip, row, col);
  }
  [[gnu::target("avx2,fma")]] static void on_avx2(const Product<Real>& product, const Real* strip, Index row,
                                                  Index col) {
    multiply_tile<32 / sizeof(Real)>(product, strip, row, col);
  }
#endif
};

}  // namespace fewdim::detail
