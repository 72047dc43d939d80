#pragma once

/// A view of a table of inputs, with the one operation that reads it.

#include <fewdim/detail/gram.hpp>
#include <fewdim/detail/parallel.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/row_sum.hpp>
#include <fewdim/detail/storage.hpp>
#include <fewdim/types.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

namespace fewdim {

/// Each input over the rows of the fit. A standardised input is (x - mean) / deviation, or 0 where the deviation is 0.
template <std::floating_point Real>
struct InputStatistics {
  Vector<Real> mean, deviation, lower, upper;
};

/// Column j of a standardised table is (x[kept[j]] - mean[kept[j]]) * scale[j].
template <std::floating_point Real>
struct Standardisation {
  Vector<Real> mean;  ///< For every input.
  std::vector<Index> kept;
  Vector<Real> scale;  ///< For each input that is kept.

  static Standardisation identity(Index inputs) {
    std::vector<Index> all(static_cast<std::size_t>(inputs));
    std::ranges::iota(all, 0);
    return {.mean = Vector<Real>::Zero(inputs), .kept = std::move(all), .scale = Vector<Real>::Ones(inputs)};
  }

  /// Keeps the inputs whose `deviation` is positive.
  static Standardisation from(const Vector<Real>& mean, const Vector<Real>& deviation) {
    Standardisation result{.mean = mean, .kept = {}, .scale = {}};
    for (Index i = 0; i < deviation.size(); ++i) {
      if (deviation(i) > 0) result.kept.push_back(i);
    }
    result.scale.resize(std::ssize(result.kept));
    for (Index j = 0; j < result.scale.size(); ++j) result.scale(j) = 1 / deviation(result.input(j));
    return result;
  }

  [[nodiscard]] Index input(Index column) const { return kept[static_cast<std::size_t>(column)]; }

  /// The rows of `all`, which has one for every input, that are kept; each times its scale if `scaled`.
  [[nodiscard]] Matrix<Real> shrink(detail::Panel<const Real> all, bool scaled) const {
    Matrix<Real> result(scale.size(), all.cols);
    for (Index k = 0; k < all.cols; ++k) {
      for (Index j = 0; j < scale.size(); ++j) result(j, k) = all(input(j), k) * (scaled ? scale(j) : 1);
    }
    return result;
  }

  /// The adjoint of `shrink`: inputs that are left out get a row of zeros.
  [[nodiscard]] Matrix<Real> expand(detail::Panel<const Real> some, bool scaled) const {
    Matrix<Real> result = Matrix<Real>::Zero(mean.size(), some.cols);
    for (Index k = 0; k < some.cols; ++k) {
      for (Index j = 0; j < scale.size(); ++j) result(input(j), k) = some(j, k) * (scaled ? scale(j) : 1);
    }
    return result;
  }
};

/// The standardised rows X of a matrix that the caller owns. The matrix is never copied or changed: the kernel centres
/// it as it reads, and scales are applied to the thin factors. Copies of a table are cheap.
template <std::floating_point Real>
class Table {
 public:
  using RowRange = detail::RowRange;

  /// One block of a pass.
  struct Block {
    RowRange rows;
    const Matrix<Real>& projected;  ///< X B in its first `rows.count` rows.
    Matrix<Real>& weights;          ///< To be filled likewise with U.
    Real* extras;                   ///< More sums, which ride along.

    /// The rows of `projected` and `weights` that are in use.
    [[nodiscard]] RowRange here() const { return rows.at_top(); }
  };

  struct Sums {
    Matrix<Real> product;  ///< X^T U.
    Vector<Real> extras;
  };

  struct PassShape {
    Index outputs = 0;  ///< Columns of U.
    Index extras = 0;
    Index work = 0;         ///< Multiplications for each row, besides those with X.
    detail::Share share{};  ///< The rows to read: all, by default.
  };

  /// Views `x`, which must outlive the table. Zero threads means OpenMP's own count.
  template <DenseMatrix Source>
  explicit Table(const Source& x, int threads = 0, detail::Combine<Real> combine = {},
                 std::shared_ptr<const Standardisation<Real>> units = {})
      : storage_(detail::view_storage<Real>(x.derived())),
        units_(units ? std::move(units)
                     : std::make_shared<Standardisation<Real>>(Standardisation<Real>::identity(x.cols()))),
        sum_(x.rows(), detail::thread_count(threads), std::move(combine)) {}

  [[nodiscard]] Table standardised(Standardisation<Real> units) const {
    Table result = *this;
    result.units_ = std::make_shared<Standardisation<Real>>(std::move(units));
    return result;
  }

  /// A view of other rows, on the same threads and processes.
  [[nodiscard]] Table of_rows(const RowMatrix<Real>& rows) const {
    Table result(rows);
    result.sum_ = sum_.over(rows.rows());
    return result;
  }

  [[nodiscard]] Index rows() const { return sum_.rows(); }  ///< On this process.
  [[nodiscard]] Index cols() const { return units_->scale.size(); }
  [[nodiscard]] const Standardisation<Real>& units() const { return *units_; }

  /// The sum over rows, for work that does not read X.
  [[nodiscard]] const detail::RowSum<Real>& sum() const { return sum_; }

  /// One read of the table: for each block, forms X B, lets `visit` make U of it, and adds X^T U while the block is
  /// still in the cache. B may have no columns, and so may U. Each thread calls its own copy of `visit`.
  Sums pass(const Matrix<Real>& b, const PassShape& shape, std::function<void(const Block&)> visit) const {
    const Index inputs = units_->mean.size();
    const Index height = std::min(storage_->block_rows(), std::max<Index>(rows(), 1));
    const Matrix<Real> raw = units_->expand(b, true);
    const Index size = inputs * shape.outputs;
    const Vector<Real> total =
        sum_({.sums = size + shape.extras,
              .work = shape.work + (inputs * (b.cols() + shape.outputs + 2)),
              .block_rows = height,
              .share = shape.share},
             [&, visit = std::move(visit), projected = Matrix<Real>(), weights = Matrix<Real>(), buffer = Buffer()](
                 RowRange range, Vector<Real>& partial) mutable {
               projected.resize(height, b.cols());
               weights.resize(height, shape.outputs);
               auto block = storage_->open(range, buffer);
               block.read_twice = b.cols() > 0 && shape.outputs > 0;
               const Real* centre = units_->mean.data();
               storage_->multiply(block, centre, raw, detail::Panel<Real>(projected).block(0, range.count));
               visit({.rows = range, .projected = projected, .weights = weights, .extras = partial.data() + size});
               storage_->accumulate(block, centre, detail::Panel<const Real>(weights).block(0, range.count),
                                    {partial.data(), inputs, shape.outputs, inputs});
             });
    return {.product = units_->shrink({total.data(), inputs, shape.outputs, inputs}, true),
            .extras = total.tail(shape.extras)};
  }

  /// X B.
  [[nodiscard]] Matrix<Real> times(const Matrix<Real>& b) const {
    Matrix<Real> result(rows(), b.cols());
    pass(b, {}, [&](const Block& block) {
      for (Index k = 0; k < b.cols(); ++k) block.rows.of(result, k) = block.here().of(block.projected, k);
    });
    return result;
  }

  /// X^T U.
  [[nodiscard]] Matrix<Real> transposed_times(const Matrix<Real>& u) const {
    const auto fill = [&](const Block& block) {
      for (Index k = 0; k < u.cols(); ++k) block.here().of(block.weights, k) = block.rows.of(u, k);
    };
    return pass(Matrix<Real>(cols(), 0), {.outputs = u.cols()}, fill).product;
  }

  /// Writes the standardised rows of `range` into `out`, for sums whose cost for each row is far above n.
  void copy(RowRange range, detail::Panel<Real> out) const {
    Buffer buffer;
    storage_->copy(storage_->open(range, buffer), units_->mean.data(), units_->kept, units_->scale.data(),
                   out.columns(0, cols()));
  }

  /// X^T X over the count of rows. With `every` above 1, that is taken on so small a share of each block of rows.
  [[nodiscard]] Matrix<Real> mean_gram(Index every = 1) const {
    const Index n = cols();
    const auto visit = [&, block = Matrix<Real>()](RowRange range, Vector<Real>& partial) mutable {
      range.count = (range.count + every - 1) / every;
      block.resize(range.count, n);
      copy(range, block);
      detail::add_gram<Real>(block, {partial.data(), n, n, n});
      partial(n * n) += static_cast<Real>(range.count);
    };
    const Index block_rows = every * detail::SumShape{}.block_rows;
    const Vector<Real> sums = sum_({.sums = (n * n) + 1, .work = n * n / 2 / every, .block_rows = block_rows}, visit);
    Matrix<Real> result = detail::as_matrix(sums.data(), n, n) / sums(n * n);
    detail::mirror_lower<Real>(result);
    return result;
  }

  /// For each of the caller's columns: the sums of x - `centre` and of its square, and the maxima of x and of -x.
  [[nodiscard]] Matrix<Real> moments(const Vector<Real>& centre) const {
    const Index n = centre.size();
    const detail::SumShape shape{.sums = 2 * n, .maxima = 2 * n, .work = 4 * n, .block_rows = storage_->block_rows()};
    const auto visit = [&, buffer = Buffer()](RowRange range, Vector<Real>& partial) mutable {
      storage_->measure(storage_->open(range, buffer), centre.data(), {partial.data(), n, 4, n});
    };
    return detail::as_matrix(sum_(shape, visit).data(), n, 4);
  }

 private:
  using Buffer = detail::Storage<Real>::Buffer;

  std::shared_ptr<const detail::Storage<Real>> storage_;
  std::shared_ptr<const Standardisation<Real>> units_;
  detail::RowSum<Real> sum_;
};

template <DenseMatrix Source>
Table(const Source&, int = 0) -> Table<Wide<typename Source::Scalar>>;

}  // namespace fewdim
