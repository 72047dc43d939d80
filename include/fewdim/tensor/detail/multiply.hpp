#pragma once

/// The large matrix products of the tensor code. They go through one function, so that Eigen's product is compiled
/// once for each scalar type, and is split over threads only where that pays.

#include <fewdim/detail/parallel.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/types.hpp>

#include <concepts>
#include <cstdint>

namespace fewdim::detail {

/// Into how many parts to split vectorised work. A solver sets the threads for all that it calls with `EigenThreads`.
inline int vectorised_parts(Index multiplications) {
  constexpr double speedup = 4;  // of a matrix product, over the loops that `part_count` has in mind
  return part_count(thread_count(0), static_cast<double>(multiplications) / speedup);
}

enum class Transposed : std::uint8_t { neither, left, right };

/// out += factor * left * right, with one of the two transposed.
template <std::floating_point Real, Transposed Which = Transposed::neither>
void multiply_add(Panel<Real> out, Real factor, Panel<const Real> left, Panel<const Real> right) {
  using View = Eigen::Map<const Matrix<Real>, 0, Eigen::OuterStride<>>;
  const auto view = [](Panel<const Real> panel) { return View(panel.data, panel.rows, panel.cols, panel.stride); };
  const Index depth = Which == Transposed::left ? left.rows : left.cols;
  if (out.rows * out.cols * depth == 0) return;

  const int parts = vectorised_parts(out.rows * out.cols * depth);
  for_each_part(parts, [&](int part) {
    const EigenThreads serial(1);
    const bool tall = out.rows > out.cols;
    const auto cut = [&](Index size, bool split, int at) { return split ? size * (part + at) / parts : size * at; };
    const Index row = cut(out.rows, tall, 0);
    const Index col = cut(out.cols, !tall, 0);
    const Index rows = cut(out.rows, tall, 1) - row;
    const Index cols = cut(out.cols, !tall, 1) - col;
    Eigen::Map<Matrix<Real>, 0, Eigen::OuterStride<>> share(&out(row, col), rows, cols, out.stride);
    if constexpr (Which == Transposed::left) {
      share.noalias() += factor * view(left.columns(row, rows)).transpose() * view(right.columns(col, cols));
    } else if constexpr (Which == Transposed::right) {
      share.noalias() += factor * view(left.block(row, rows)) * view(right.block(col, cols)).transpose();
    } else {
      share.noalias() += factor * view(left.block(row, rows)) * view(right.columns(col, cols));
    }
  });
}

/// left * right, with one of the two transposed.
template <std::floating_point Real, Transposed Which = Transposed::neither>
Matrix<Real> multiply(Panel<const Real> left, Panel<const Real> right) {
  Matrix<Real> result = Matrix<Real>::Zero(Which == Transposed::left ? left.cols : left.rows,
                                           Which == Transposed::right ? right.rows : right.cols);
  multiply_add<Real, Which>(result, 1, left, right);
  return result;
}

}  // namespace fewdim::detail
