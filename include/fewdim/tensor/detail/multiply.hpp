#pragma once

/// The matrix product of the tensor code. Nearly all of a decomposition is products with one side a few dozen wide.
/// Eigen copies both factors before it multiplies, which those never earn back; this reads the right factor in place,
/// and takes far less time to compile.

#include <fewdim/detail/pack.hpp>
#include <fewdim/detail/parallel.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace fewdim::detail {

/// Into how many parts to split vectorised work. A solver sets the threads for all that it calls with `EigenThreads`.
inline int vectorised_parts(Index multiplications) {
  constexpr double speedup = 4;  // of a matrix product, over the loops that `part_count` has in mind
  return part_count(thread_count(0), static_cast<double>(multiplications) / speedup);
}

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
struct TiledProduct {
  /// Two registers by six columns: twelve sums hide the latency of a multiplication, and fit in sixteen registers.
  static constexpr Index height = 2 * lanes<Real>;
  static constexpr std::size_t width = 6;

  Panel<Real> out;
  Strided<Real> left;
  Strided<Real> right;
  Index depth;
  Real factor;
  bool add;

  void run() const {
    const Index strips = (out.rows + height - 1) / height;
    const Index tiles = (out.cols + Index{width} - 1) / Index{width};
    const int parts = vectorised_parts(out.rows * out.cols * depth);
    for_each_part(parts, [&](int part) {
      Matrix<Real> rows;
      Index held = -1;
      for (Index tile = strips * tiles * part / parts; tile < strips * tiles * (part + 1) / parts; ++tile) {
        const Index row = tile / tiles * height;
        if (row != held) copy_rows(rows, held = row);
        multiply_tile(rows.data(), row, tile % tiles * Index{width});
      }
    });
  }

 private:
  /// One strip of the left factor, contiguous, and padded with zeros.
  void copy_rows(Matrix<Real>& rows, Index row) const {
    const Index count = std::min(height, out.rows - row);
    rows.resize(height, depth);
    if (count < height) rows.setZero();
    for (Index k = 0; k < depth; ++k) {
      const Real* from = left.at(row, k);
      Real* to = &rows(0, k);
      if (left.row_stride == 1) {
        for_each_pack<Real>(count, [=]<Index Lanes>(Index i) { store(to + i, load<Real, Lanes>(from + i)); });
      } else {
        for (Index i = 0; i < count; ++i) to[i] = from[i * left.row_stride];
      }
    }
  }

  [[gnu::noinline]] void multiply_tile(const Real* rows, Index row, Index col) const {
    std::array<const Real*, width> columns{};
    std::array<std::array<Pack<Real>, 2>, width> sums{};
#pragma GCC unroll 6
    for (std::size_t j = 0; j < width; ++j) columns[j] = right.at(0, std::min(col + Index(j), out.cols - 1));
    for (Index k = 0; k < depth; ++k, rows += height) {
      const auto upper = load<Real>(rows);
      const auto lower = load<Real>(rows + lanes<Real>);
#pragma GCC unroll 6
      for (std::size_t j = 0; j < width; ++j) {
        const Real entry = columns[j][k * right.row_stride];
        sums[j][0] += upper * entry;
        sums[j][1] += lower * entry;
      }
    }

    std::array<Real, height * width> tile;  // NOLINT(*-member-init): filled on the next lines
#pragma GCC unroll 12
    for (std::size_t i = 0; i < 2 * width; ++i) store(&tile[i * lanes<Real>], factor * sums[i / 2][i % 2]);
    for (Index j = 0; j < std::min(Index{width}, out.cols - col); ++j) {
      const Real* from = tile.data() + (j * height);
      Real* to = &out(row, col + j);
      for_each_pack<Real>(std::min(height, out.rows - row), [&]<Index Lanes>(Index i) {
        const auto sum = load<Real, Lanes>(from + i);
        store(to + i, add ? load<Real, Lanes>(to + i) + sum : sum);
      });
    }
  }
};

enum class Transposed : std::uint8_t { neither, left, right };

/// out += factor * left * right, with one of the two transposed. Or else out = that, if not `add`.
template <std::floating_point Real, Transposed Which = Transposed::neither>
void multiply_add(Panel<Real> out, Real factor, Panel<const Real> left, Panel<const Real> right, bool add = true) {
  TiledProduct<Real>{.out = out,
                     .left = {left, Which == Transposed::left},
                     .right = {right, Which == Transposed::right},
                     .depth = Which == Transposed::left ? left.rows : left.cols,
                     .factor = factor,
                     .add = add}
      .run();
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
