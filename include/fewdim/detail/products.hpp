#pragma once

/// A B and A^T B where B is thin. Eigen's general product first repacks A, which for a few columns costs more than the
/// arithmetic; these read A once, in place, and can centre it on the way.

#include <fewdim/detail/pack.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace fewdim::detail {

/// A view of column-major numbers. Unlike `Eigen::Ref`, it never copies and costs nothing to compile.
template <typename T>
struct Panel {
  T* data;
  Index rows;
  Index cols;
  Index stride;

  Panel(T* first, Index row_count, Index col_count, Index column_stride)
      : data(first), rows(row_count), cols(col_count), stride(column_stride) {}

  template <typename Dense, typename Plain = std::remove_cvref_t<Dense>>
    requires(Plain::IsRowMajor == 0 && Plain::InnerStrideAtCompileTime == 1)
  Panel(Dense&& dense)  // NOLINT: converts implicitly, and only views its argument
      : Panel(dense.data(), dense.rows(), dense.cols(), dense.outerStride()) {}

  operator Panel<const T>() const { return {data, rows, cols, stride}; }  // NOLINT: as T* converts to const T*

  T& operator()(Index row, Index column) const { return data[row + (column * stride)]; }
  [[nodiscard]] T* col(Index column) const { return data + (column * stride); }

  // An empty matrix has a null pointer, to which nothing may be added.
  [[nodiscard]] Panel columns(Index first, Index count) const {
    return {data == nullptr ? data : col(first), rows, count, stride};
  }
  [[nodiscard]] Panel block(Index first_row, Index row_count) const {
    return {data == nullptr ? data : data + first_row, row_count, cols, stride};
  }
};

enum class Centring : std::uint8_t { none, each_row, each_column };

/// The left factor of a product: a panel, less a centre for each of its rows or columns.
template <typename Real, typename Stored = Real, Centring Kind = Centring::none>
struct Factor {
  Panel<const Stored> panel;
  const Real* centre = nullptr;
  std::array<Index, 2> ahead{};  ///< For even and odd columns: entries this far on are fetched meanwhile.

  template <Index Lanes = lanes<Real>>
  [[nodiscard, gnu::always_inline]] Pack<Real, Lanes> at(Index row, Index column) const {
    const auto values = load<Real, Lanes>(&panel(row, column));
    if constexpr (Kind == Centring::none) {
      return values;
    } else {
      const Index distance = ahead[static_cast<std::size_t>(column) % 2];
      if (distance != 0) __builtin_prefetch(&panel(row, column) + distance, 0, 2);
      if constexpr (Kind == Centring::each_row) return values - load<Real, Lanes>(centre + row);
      if constexpr (Kind == Centring::each_column) return values - centre[column];
    }
  }
};

/// The most columns of the thin factor in one tile.
inline constexpr std::size_t tile_width = 4;

/// The other side of a tile, such that its sums fill about half of the vector registers.
template <std::size_t Width>
inline constexpr std::size_t tile_height = register_bytes == 64 || Width <= 2 ? 4 : 3;

/// Calls `strip.operator()<Width>(first)` to cover `count` columns.
template <typename Strip>
void for_each_strip(Index count, const Strip& strip) {
  Index first = 0;
  for (; first + Index{tile_width} <= count; first += tile_width) strip.template operator()<tile_width>(first);
  if (count - first == 3) strip.template operator()<3>(first);
  if (count - first == 2) strip.template operator()<2>(first);
  if (count - first == 1) strip.template operator()<1>(first);
}

/// One tile of A^T B: `Height` columns of A from `first`, against the `Width` columns of `b`.
template <std::size_t Height, std::size_t Width, typename Real, typename Left>
[[gnu::always_inline]] inline void add_inner_tile(const Left& a, Index first, Panel<const Real> b, Panel<Real> out) {
  std::array<Pack<Real>, Height * Width> sums{};
  const auto step = [&] [[gnu::always_inline]] (Index row, auto keep) {
    std::array<Pack<Real>, Height> left{};
#pragma GCC unroll 4
    for (std::size_t j = 0; j < Height; ++j) left[j] = a.at(row, first + static_cast<Index>(j));
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Width; ++k) {
      const auto right = load<Real>(b.col(static_cast<Index>(k)) + row) * keep;
#pragma GCC unroll 4
      for (std::size_t j = 0; j < Height; ++j) sums[(k * Height) + j] += left[j] * right;
    }
  };
  Index row = 0;
  for (; row + lanes<Real> <= b.rows; row += lanes<Real>) step(row, Real{1});
  if (row < b.rows) step(b.rows - lanes<Real>, last_lanes<Real>(b.rows - row));  // overlaps the pack before

  const auto totals = lane_sums<Real, Height * Width>(sums);
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Height * Width; ++i)
    out(first + static_cast<Index>(i % Height), static_cast<Index>(i / Height)) += totals[i];
}

/// One tile of A B: `Height` packs of rows from `row`, summed over the columns of A from `first` up to `last`.
template <std::size_t Height, std::size_t Width, typename Real, typename Left, typename Keep>
[[gnu::always_inline]] inline void add_product_tile(const Left& a, Index row, Index first, Index last,
                                                    Panel<const Real> b, Panel<Real> out, Keep keep) {
  std::array<Pack<Real>, Height * Width> sums{};
  for (Index column = first; column < last; ++column) {
#pragma GCC unroll 4
    for (std::size_t j = 0; j < Height; ++j) {
      const auto left = a.at(row + (static_cast<Index>(j) * lanes<Real>), column);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < Width; ++k) sums[(k * Height) + j] += left * b(column, static_cast<Index>(k));
    }
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < Height * Width; ++i) {
    Real* to = &out(row + (static_cast<Index>(i % Height) * lanes<Real>), static_cast<Index>(i / Height));
    store(to, load<Real>(to) + (sums[i] * keep));
  }
}

/// out += A^T B.
template <typename Real, typename Stored, Centring Kind>
void add_inner(const Factor<Real, Stored, Kind> a, Panel<const Real> b, Panel<Real> out) {
  if (b.rows < lanes<Real>) {
    for (Index k = 0; k < b.cols; ++k) {
      for (Index j = 0; j < a.panel.cols; ++j) {
        for (Index i = 0; i < b.rows; ++i) out(j, k) += a.template at<1>(i, j) * b(i, k);
      }
    }
    return;
  }
  for_each_strip(b.cols, [&]<std::size_t Width>(Index k) {
    constexpr std::size_t height = tile_height<Width>;
    const auto right = b.columns(k, Width);
    const auto to = out.columns(k, Width);
    const auto left = a;  // a local copy stays in registers
    Index j = 0;
    for (; j + Index{height} <= left.panel.cols; j += height) add_inner_tile<height, Width>(left, j, right, to);
    for (; j < left.panel.cols; ++j) add_inner_tile<1, Width>(left, j, right, to);
  });
}

/// out += A B.
template <typename Real, typename Stored, Centring Kind>
void add_product(const Factor<Real, Stored, Kind> a, Panel<const Real> b, Panel<Real> out) {
  if (out.rows < lanes<Real>) {
    for (Index k = 0; k < b.cols; ++k) {
      for (Index j = 0; j < b.rows; ++j) {
        for (Index i = 0; i < out.rows; ++i) out(i, k) += a.template at<1>(i, j) * b(j, k);
      }
    }
    return;
  }
  constexpr Index streams = 16;  // columns read side by side: the hardware prefetcher follows no more
  for (Index first = 0; first < b.rows; first += streams) {
    const Index last = std::min(first + streams, b.rows);
    for_each_strip(b.cols, [&]<std::size_t Width>(Index k) {
      constexpr std::size_t height = tile_height<Width>;
      constexpr Index span = Index{height} * lanes<Real>;
      const auto right = b.columns(k, Width);
      const auto to = out.columns(k, Width);
      const auto left = a;
      Index row = 0;
      for (; row + span <= to.rows; row += span)
        add_product_tile<height, Width>(left, row, first, last, right, to, Real{1});
      for (; row < to.rows; row += lanes<Real>) {
        const Index fresh = std::min(lanes<Real>, to.rows - row);
        add_product_tile<1, Width>(left, row + fresh - lanes<Real>, first, last, right, to, last_lanes<Real>(fresh));
      }
    });
  }
}

template <typename Real>
void add_inner(Panel<const Real> a, Panel<const Real> b, Panel<Real> out) {
  add_inner<Real>(Factor<Real>{a}, b, out);
}

template <typename Real>
void add_product(Panel<const Real> a, Panel<const Real> b, Panel<Real> out) {
  add_product<Real>(Factor<Real>{a}, b, out);
}

/// A copy of column-major numbers.
template <typename Real>
Matrix<Real> as_matrix(const Real* values, Index rows, Index cols) {
  Matrix<Real> result(rows, cols);
  std::copy_n(values, result.size(), result.data());
  return result;
}

template <typename Real>
Matrix<Real> transposed(Panel<const Real> a) {
  Matrix<Real> result(a.cols, a.rows);
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) result(j, i) = a(i, j);
  }
  return result;
}

/// [left, right].
template <std::floating_point Real>
Matrix<Real> side_by_side(Panel<const Real> left, Panel<const Real> right) {
  Matrix<Real> result(left.rows, left.cols + right.cols);
  for (Index j = 0; j < result.cols(); ++j) {
    std::copy_n(j < left.cols ? left.col(j) : right.col(j - left.cols), left.rows, result.data() + (j * left.rows));
  }
  return result;
}

/// A, with each row times its entry of `scales`.
template <std::floating_point Real>
Matrix<Real> scaled_rows(Panel<const Real> a, const Real* scales) {
  Matrix<Real> result(a.rows, a.cols);
  for (Index j = 0; j < a.cols; ++j) {
    for_each_pack<Real>(a.rows, [&]<Index Lanes>(Index i) {
      store(&result(i, j), load<Real, Lanes>(&a(i, j)) * load<Real, Lanes>(scales + i));
    });
  }
  return result;
}

/// The squared length of each row: the diagonal of A A^T.
template <std::floating_point Real>
Vector<Real> row_squares(Panel<const Real> a) {
  Vector<Real> result = Vector<Real>::Zero(a.rows);
  for (Index j = 0; j < a.cols; ++j) {
    for_each_pack<Real>(a.rows, [&]<Index Lanes>(Index i) {
      const auto entry = load<Real, Lanes>(&a(i, j));
      store(&result(i), load<Real, Lanes>(&result(i)) + (entry * entry));
    });
  }
  return result;
}

/// Copies the lower triangle to the upper.
template <typename Real>
void mirror_lower(Panel<Real> square) {
  for (Index j = 0; j < square.cols; ++j) {
    for (Index i = 0; i < j; ++i) square(i, j) = square(j, i);
  }
}

/// A^T B.
template <typename Real>
Matrix<Real> inner(Panel<const Real> a, Panel<const Real> b) {
  Matrix<Real> result = Matrix<Real>::Zero(a.cols, b.cols);
  add_inner<Real>(a, b, result);
  return result;
}

/// A B.
template <typename Real>
Matrix<Real> product(Panel<const Real> a, Panel<const Real> b) {
  Matrix<Real> result = Matrix<Real>::Zero(a.rows, b.cols);
  add_product<Real>(a, b, result);
  return result;
}

}  // namespace fewdim::detail
