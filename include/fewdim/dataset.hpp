#pragma once

/// A table and its response, checked and standardised: what every algorithm on a table reads.

#include <fewdim/detail/histogram.hpp>
#include <fewdim/detail/measure.hpp>
#include <fewdim/detail/row_sum.hpp>
#include <fewdim/random.hpp>
#include <fewdim/table.hpp>
#include <fewdim/types.hpp>
#include <fewdim/whitening.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

namespace fewdim {

template <std::floating_point Real>
struct Dataset {
  Table<Real> table;     ///< Without the inputs that are left out.
  Vector<Real> y;        ///< Less `centre`, over `scale`.
  Vector<Real> weights;  ///< With mean 1 over the rows that count: those where they are positive.
  Real count = 0;        ///< The rows that count, on all processes.
  Real centre = 0;
  Real scale = 1;
  bool has_outliers = true;  ///< Whether a fit may set rows aside.
  InputStatistics<Real> inputs{};
  Whitening<Real> whitening{};
  std::vector<std::vector<Index>> collinear{};        ///< Inputs, of which each last one is left out.
  std::shared_ptr<const RowMatrix<Real>> own_rows{};  ///< What `table` views, in a sample of another dataset.

  /// Checks the rows, leaves out constant inputs, and standardises. `raw` is a table in the caller's units; empty
  /// `row_weights` are ones. Throws `std::invalid_argument` on every process where one has bad data.
  static Dataset standardise(const Table<Real>& raw, Vector<Real> response, Vector<Real> row_weights = {}) {
    detail::check_shapes(raw, response, row_weights);
    if (row_weights.size() == 0) row_weights.setOnes(raw.rows());
    const Real counted = detail::normalise_weights(raw.sum(), row_weights);
    auto statistics = detail::measure_inputs(raw);
    const auto [middle, spread] = detail::standardise_response(raw.sum(), response, row_weights);
    return {.table = raw.standardised(Standardisation<Real>::from(statistics.mean, statistics.deviation)),
            .y = std::move(response),
            .weights = std::move(row_weights),
            .count = counted,
            .centre = middle,
            .scale = spread,
            .inputs = std::move(statistics)};
  }

  [[nodiscard]] Index rows() const { return table.rows(); }  ///< On this process.
  [[nodiscard]] Index cols() const { return table.cols(); }
  [[nodiscard]] const detail::RowSum<Real>& sum() const { return table.sum(); }

  [[nodiscard]] detail::Histogram<Real> histogram(const Vector<Real>& values) const { return {sum(), values, weights}; }

  /// The mean of `values` over the rows that count, with their weights.
  [[nodiscard]] Real mean(const Vector<Real>& values) const { return sum().inner(values, weights)(0) / count; }

  /// Leaves out these inputs, in the caller's numbering.
  void leave_out(const std::vector<Index>& unwanted) {
    Vector<Real> deviation = Vector<Real>::Zero(inputs.mean.size());
    for (const Index input : table.units().kept) deviation(input) = inputs.deviation(input);
    for (const Index input : unwanted) deviation(input) = 0;
    table = table.standardised(Standardisation<Real>::from(inputs.mean, deviation));
  }

  /// Sets `whitening`, and leaves out each input that follows from earlier ones.
  void whiten(Random& random) {
    if (cols() == 0) return;
    const Real all_rows = sum().total(static_cast<Real>(rows()));
    for (whitening = {table, all_rows, random}; !whitening.collinear().empty(); whitening = {table, all_rows, random}) {
      std::vector<Index> unwanted;
      for (auto group : whitening.collinear()) {
        for (Index& column : group) column = table.units().input(column);
        unwanted.push_back(group.back());
        collinear.push_back(std::move(group));
      }
      leave_out(unwanted);
    }
  }

  /// A copy of about `wanted` rows in all: one at random from each stretch, so that the order of the table is no trap.
  /// Its inputs are the standardised ones of this dataset.
  [[nodiscard]] Dataset sample(Real wanted, Random& random) const {
    Random own(random.bits());  // processes draw different numbers of rows, and `random` must stay the same on all
    const Real stretch = count / wanted;
    std::vector<Index> chosen;
    Real seen = 0;
    Real next = stretch * own.uniform();
    for (Index i = 0; i < rows(); ++i) {
      if (weights(i) <= 0 || ++seen <= next) continue;
      chosen.push_back(i);
      next = stretch * (static_cast<Real>(chosen.size()) + own.uniform());
    }
    const auto size = std::ssize(chosen);
    auto copied = std::make_shared<RowMatrix<Real>>(size, cols());
    Vector<Real> response(size);
    Vector<Real> row_weights(size);
    sum().over(size)({.work = 4 * cols()}, [&](detail::RowRange range, Vector<Real>&) {
      for (Index i = range.first; i < range.first + range.count; ++i) {
        const Index row = chosen[static_cast<std::size_t>(i)];
        table.copy({.first = row, .count = 1}, {copied->data() + (i * cols()), 1, cols(), 1});
        response(i) = y(row);
        row_weights(i) = weights(row);
      }
    });
    const Real counted = detail::normalise_weights(sum(), row_weights);
    return {.table = table.of_rows(*copied),
            .y = std::move(response),
            .weights = std::move(row_weights),
            .count = counted,
            .has_outliers = has_outliers,
            .whitening = whitening,
            .own_rows = std::move(copied)};
  }
};

/// The dataset of `x`, which must outlive it, and `y`, ready for `trimmed_pca` and `gauss_newton`. Their frames have a
/// row for each input that is kept, and `data.table.units().expand(frame, true)` gives one in the caller's coordinates.
template <DenseMatrix Inputs, DenseMatrix Response, typename Real = Wide<typename Inputs::Scalar>>
Dataset<Real> make_dataset(const Inputs& x, const Response& y, int threads = 0) {
  auto data = Dataset<Real>::standardise(Table<Real>(x, threads), detail::response_vector<Real>(y));
  Random random;
  data.whiten(random);
  return data;
}

}  // namespace fewdim
