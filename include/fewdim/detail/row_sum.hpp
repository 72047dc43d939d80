#pragma once

/// The one sum over rows. Threads and processes are two ways of running it, and no algorithm knows of either.

#include <fewdim/detail/parallel.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// Consecutive rows.
struct RowRange {
  Index first = 0;
  Index count = 0;

  /// As many rows, from the first: where a buffer for one block holds them.
  [[nodiscard]] RowRange at_top() const { return {.first = 0, .count = count}; }

  /// These rows of a vector, as an array.
  template <typename Values>
  [[nodiscard]] auto of(Values& values) const {
    using Array = Eigen::Array<typename Values::Scalar, Eigen::Dynamic, 1>;
    constexpr bool writable = !std::is_const_v<std::remove_pointer_t<decltype(values.data())>>;
    return Eigen::Map<std::conditional_t<writable, Array, const Array>>(values.data() + first, count);
  }

  /// These rows of a matrix.
  template <typename Values>
  [[nodiscard]] auto panel(Values& values) const {
    return Panel(values.data(), values.rows(), values.cols(), values.rows()).block(first, count);
  }

  /// These rows of one column of a matrix, as an array.
  template <typename Values>
  [[nodiscard]] auto of(Values& values, Index column) const {
    return RowRange{.first = first + (column * values.rows()), .count = count}.of(values);
  }
};

/// Replaces `sums` by their sums, and `maxima` by their maxima, over all processes, with the same bits on each.
template <typename Real>
using Combine = std::function<void(std::span<Real> sums, std::span<Real> maxima)>;

/// One of several equal stretches of each process's rows.
struct Share {
  Index index = 0;
  Index count = 1;

  [[nodiscard]] RowRange of(Index rows) const {
    const Index first = rows * index / count;
    return {.first = first, .count = (rows * (index + 1) / count) - first};
  }
};

/// What a sum over rows gathers, and how it is split.
struct SumShape {
  Index sums = 0;          ///< Entries that add up. They start at zero.
  Index maxima = 0;        ///< Entries after those, of which the largest is kept. They start at minus infinity.
  Index work = 1;          ///< About how many multiplications a row takes.
  Index block_rows = 256;  ///< Enough to hide a call, and few enough for the first cache.
  Share share{};           ///< The rows to sum over.
};

template <std::floating_point Real>
class RowSum {
 public:
  /// Adds one block to its thread's partial result. Each thread calls its own copy, so scratch is captured by value.
  using Visit = std::function<void(RowRange, Vector<Real>&)>;

  /// `rows` are this process's. An empty `combine` means that there is no other process.
  RowSum(Index rows, int threads, Combine<Real> combine)
      : rows_(rows), threads_(threads), combine_(std::move(combine)) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] bool distributed() const { return static_cast<bool>(combine_); }

  /// The same threads and processes, over other rows.
  [[nodiscard]] RowSum over(Index rows) const { return {rows, threads_, combine_}; }

  /// Partial results are added in the order of their rows, so the same count of threads gives the same bits.
  Vector<Real> operator()(const SumShape& shape, Visit visit) const {
    const RowRange rows = shape.share.of(rows_);
    const int parts = part_count(threads_, static_cast<double>(rows.count) * static_cast<double>(shape.work));
    const auto run = [&](int part, Visit& own) {
      Vector<Real> partial = Vector<Real>::Zero(shape.sums + shape.maxima);
      std::fill_n(partial.data() + shape.sums, shape.maxima, -std::numeric_limits<Real>::infinity());
      const RowRange stretch = Share{.index = part, .count = parts}.of(rows.count);
      for (Index done = 0; done < stretch.count; done += shape.block_rows) {
        own({.first = rows.first + stretch.first + done, .count = std::min(shape.block_rows, stretch.count - done)},
            partial);
      }
      return partial;
    };
    if (parts == 1) return combined(run(0, visit), shape.maxima);

    std::vector<Vector<Real>> partials(static_cast<std::size_t>(parts));
    for_each_part(parts, [&](int part) {
      Visit own = visit;
      partials[static_cast<std::size_t>(part)] = run(part, own);
    });
    Vector<Real> total = std::move(partials.front());
    for (const auto& partial : std::span(partials).subspan(1)) {
      for (Index i = 0; i < shape.sums; ++i) total(i) += partial(i);
      for (Index i = shape.sums; i < total.size(); ++i) total(i) = std::max(total(i), partial(i));
    }
    return combined(std::move(total), shape.maxima);
  }

  /// Sums `values` over the processes, but keeps the largest of each of the last `maxima`.
  [[nodiscard]] Vector<Real> combined(Vector<Real> values, Index maxima = 0) const {
    if (combine_ && values.size() > 0) {
      const std::span all(values.data(), static_cast<std::size_t>(values.size()));
      combine_(all.first(all.size() - static_cast<std::size_t>(maxima)), all.last(static_cast<std::size_t>(maxima)));
    }
    return values;
  }

  /// A^T B, where both have a row for each row.
  [[nodiscard]] Matrix<Real> inner(Panel<const Real> a, Panel<const Real> b) const {
    const auto visit = [&](RowRange range, Vector<Real>& partial) {
      add_inner<Real>(a.block(range.first, range.count), b.block(range.first, range.count),
                      {partial.data(), a.cols, b.cols, a.cols});
    };
    return as_matrix<Real>((*this)({.sums = a.cols * b.cols, .work = a.cols * b.cols}, visit).data(), a.cols, b.cols);
  }

  /// The largest of one number from each process.
  [[nodiscard]] Real largest(Real own) const { return combine_ ? combined(Vector<Real>::Constant(1, own), 1)(0) : own; }

  /// The sum of one number from each process.
  [[nodiscard]] Real total(Real own) const { return combine_ ? combined(Vector<Real>::Constant(1, own))(0) : own; }

 private:
  Index rows_;
  int threads_;
  Combine<Real> combine_;
};

}  // namespace fewdim::detail
