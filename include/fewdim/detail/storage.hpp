#pragma once

/// The caller's matrix behind one interface, so that the algorithms are compiled once for all layouts and types.

#include <fewdim/detail/pack.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/row_sum.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// Rows of the caller's matrix, where they lie or as they were gathered.
struct OpenBlock {
  const void* data = nullptr;
  Index count = 0;
  Index stride = 0;
  Index next = 0;  ///< How far on the next block lies, if it is worth fetching.
  bool read_twice = false;
};

/// Below, X is a block less `centre`, which has an entry for each column.
template <std::floating_point Real>
class Storage {
 public:
  using Buffer = std::vector<std::byte>;

  Storage() = default;
  Storage(const Storage&) = delete;
  Storage(Storage&&) = delete;
  Storage& operator=(const Storage&) = delete;
  Storage& operator=(Storage&&) = delete;
  virtual ~Storage() = default;

  /// So many rows stay in the cache from one product to the next.
  [[nodiscard]] virtual Index block_rows() const = 0;
  [[nodiscard]] virtual OpenBlock open(RowRange rows, Buffer& buffer) const = 0;

  /// out = X B.
  virtual void multiply(OpenBlock block, const Real* centre, Panel<const Real> b, Panel<Real> out) const = 0;
  /// sum += X^T U.
  virtual void accumulate(OpenBlock block, const Real* centre, Panel<const Real> u, Panel<Real> sum) const = 0;
  /// Column j of `out` is column `columns[j]` of X times `scale[j]`.
  virtual void copy(OpenBlock block, const Real* centre, std::span<const Index> columns, const Real* scale,
                    Panel<Real> out) const = 0;
  /// Brings the columns of `moments` up to date: the sums of X and of its squares, and the maxima of the uncentred
  /// entries and of their negatives.
  virtual void measure(OpenBlock block, const Real* centre, Panel<Real> moments) const = 0;
};

template <std::floating_point Real, std::floating_point Stored, bool RowMajor>
class DenseStorage final : public Storage<Real> {
 public:
  using Gather = std::function<void(RowRange, Stored* to, Index stride)>;

  DenseStorage(Index rows, Index cols, const Stored* data, Index stride)
      : cols_(cols), data_(data), stride_(stride), cached_(rows * cols <= most_cached_entries) {}
  DenseStorage(Index cols, Gather gather) : cols_(cols), gather_(std::move(gather)) {}

  [[nodiscard]] Index block_rows() const override {
    constexpr Index cached_entries = 16384;       // this block and the next fill half of a second cache of 512 kB
    constexpr Index least = RowMajor ? 16 : 256;  // shorter runs of a column waste the memory's bandwidth
    const auto fitting = std::bit_floor(static_cast<std::size_t>(cached_entries / std::max<Index>(cols_, 1)));
    return std::clamp<Index>(static_cast<Index>(fitting), least, 256);
  }

  [[nodiscard]] OpenBlock open(RowRange rows, Storage<Real>::Buffer& buffer) const override {
    if (!gather_) {
      const Index step = RowMajor ? stride_ : 1;
      return {.data = data_ + (rows.first * step),
              .count = rows.count,
              .stride = stride_,
              .next = cached_ ? 0 : rows.count * step};
    }
    buffer.resize(static_cast<std::size_t>(rows.count * cols_) * sizeof(Stored));
    const Index stride = RowMajor ? cols_ : rows.count;
    gather_(rows, reinterpret_cast<Stored*>(buffer.data()), stride);  // NOLINT(*-reinterpret-cast)
    return {.data = buffer.data(), .count = rows.count, .stride = stride, .next = 0};
  }

  void multiply(OpenBlock block, const Real* centre, Panel<const Real> b, Panel<Real> out) const override {
    for (Index k = 0; k < out.cols; ++k) std::fill_n(out.col(k), out.rows, Real{0});
    if constexpr (RowMajor) {
      add_inner<Real>(factor(block, centre, true), b, out);
    } else {
      add_product<Real>(factor(block, centre, true), b, out);
    }
  }

  void accumulate(OpenBlock block, const Real* centre, Panel<const Real> u, Panel<Real> sum) const override {
    if constexpr (RowMajor) {
      add_product<Real>(factor(block, centre, false), u, sum);
    } else {
      add_inner<Real>(factor(block, centre, false), u, sum);
    }
  }

  void copy(OpenBlock block, const Real* centre, std::span<const Index> columns, const Real* scale,
            Panel<Real> out) const override {
    const auto x = panel(block);
    for (Index j = 0; j < out.cols; ++j) {
      const Index column = columns[static_cast<std::size_t>(j)];
      const Real middle = centre[column];
      const Real factor = scale[j];
      Real* to = out.col(j);
      if constexpr (RowMajor) {
        for (Index i = 0; i < block.count; ++i) to[i] = (x(column, i) - middle) * factor;
      } else {
        for_each_pack<Real>(block.count, [&]<Index Lanes>(Index i) {
          store(to + i, (load<Real, Lanes>(&x(i, column)) - middle) * factor);
        });
      }
    }
  }

  void measure(OpenBlock block, const Real* centre, Panel<Real> moments) const override {
    const auto x = panel(block);
    if constexpr (RowMajor) {
      constexpr Index streams = 8;
      for (Index first = 0; first < block.count; first += streams) {
        const Index last = std::min(first + streams, block.count);
        for_each_pack<Real>(cols_, [&]<Index Lanes>(Index j) {
          Moments<Pack<Real, Lanes>> running{load<Real, Lanes>(&moments(j, 0)), load<Real, Lanes>(&moments(j, 1)),
                                             load<Real, Lanes>(&moments(j, 2)), load<Real, Lanes>(&moments(j, 3))};
          for (Index i = first; i < last; ++i) {
            __builtin_prefetch(&x(j, i) + block.next, 0, 2);
            running.add(load<Real, Lanes>(&x(j, i)), load<Real, Lanes>(centre + j));
          }
          running.write(moments, j);
        });
      }
    } else {
      for (Index j = 0; j < cols_; ++j) {
        Moments<Real> single{moments(j, 0), moments(j, 1), moments(j, 2), moments(j, 3)};
        Moments<Pack<Real>> packed{{}, {}, Pack<Real>{} + single.top, Pack<Real>{} + single.negated_top};
        for_each_pack<Real>(block.count, [&]<Index Lanes>(Index i) {
          if constexpr (Lanes == 1) {
            single.add(x(i, j), centre[j]);
          } else {
            __builtin_prefetch(&x(i, j) + (4 * block.stride), 0, 2);
            packed.add(load<Real>(&x(i, j)), centre[j]);
          }
        });
        std::array<Real, 4 * lanes<Real>> spilled{};
        const Panel<Real> each(spilled.data(), lanes<Real>, 4, lanes<Real>);
        packed.write(each, 0);
        for (Index lane = 0; lane < lanes<Real>; ++lane) {
          single = {single.sum + each(lane, 0), single.squares + each(lane, 1), std::max(single.top, each(lane, 2)),
                    std::max(single.negated_top, each(lane, 3))};
        }
        single.write(moments, j);
      }
    }
  }

 private:
  /// So small a table stays in the caches, and fetching ahead only takes the turns of its loads.
  static constexpr Index most_cached_entries = 1 << 19;

  template <typename Value>
  struct Moments {
    Value sum, squares, top, negated_top;

    void add(Value value, auto centre) {
      sum += value - centre;
      squares += (value - centre) * (value - centre);
      top = value > top ? value : top;
      negated_top = -value > negated_top ? -value : negated_top;
    }

    void write(Panel<Real> to, Index row) const {
      store(&to(row, 0), sum);
      store(&to(row, 1), squares);
      store(&to(row, 2), top);
      store(&to(row, 3), negated_top);
    }
  };

  /// A row-major block is the column-major panel of its transpose.
  [[nodiscard]] Panel<const Stored> panel(OpenBlock block) const {
    return {static_cast<const Stored*>(block.data), RowMajor ? cols_ : block.count, RowMajor ? block.count : cols_,
            block.stride};
  }

  /// Each product fetches its share of the next block, so that memory never idles while the arithmetic runs.
  [[nodiscard]] auto factor(OpenBlock block, const Real* centre, bool first) const {
    const std::array ahead{first || !block.read_twice ? block.next : 0, first && block.read_twice ? 0 : block.next};
    return Factor<Real, Stored, RowMajor ? Centring::each_row : Centring::each_column>{panel(block), centre, ahead};
  }

  Index cols_;
  const Stored* data_ = nullptr;
  Index stride_ = 0;
  bool cached_ = true;
  Gather gather_;
};

/// Evaluates blocks of `x`, in its own order, into rows or into columns.
template <DenseMatrix Source>
auto gather_from(const Source& x, bool into_rows) {
  // An evaluator computes a product within `x` once, where each `x.coeff` would compute it again.
  const auto entries = std::make_shared<const Eigen::internal::evaluator<Source>>(x);
  return [entries, cols = x.cols(), into_rows](RowRange rows, Source::Scalar* to, Index stride) {
    constexpr bool row_major = Source::IsRowMajor != 0;
    const auto [row_step, column_step] = into_rows ? std::pair(stride, Index{1}) : std::pair(Index{1}, stride);
    const auto [lines, length] = row_major ? std::pair(rows.count, cols) : std::pair(cols, rows.count);
    for (Index outer = 0; outer < lines; ++outer) {
      for (Index inner = 0; inner < length; ++inner) {
        const auto [i, j] = row_major ? std::pair(outer, inner) : std::pair(inner, outer);
        to[(i * row_step) + (j * column_step)] = entries->coeff(rows.first + i, j);
      }
    }
  };
}

/// Views `x` in place where its rows or columns are contiguous. Anything else is evaluated a block at a time, and so
/// are rows too short to fill a register. `x` must outlive the view.
template <std::floating_point Real, DenseMatrix Source>
std::shared_ptr<const Storage<Real>> view_storage(const Source& x) {
  using Stored = Source::Scalar;
  constexpr bool row_major = Source::IsRowMajor != 0;
  using Along = DenseStorage<Real, Stored, row_major>;
  const bool narrow = row_major && x.cols() < lanes<Real>;
  if constexpr ((Source::Flags & Eigen::DirectAccessBit) != 0) {
    if (x.innerStride() == 1 && !narrow) return std::make_shared<Along>(x.rows(), x.cols(), x.data(), x.outerStride());
  }
  if (narrow) return std::make_shared<DenseStorage<Real, Stored, false>>(x.cols(), gather_from(x, false));
  return std::make_shared<Along>(x.cols(), gather_from(x, row_major));
}

}  // namespace fewdim::detail
