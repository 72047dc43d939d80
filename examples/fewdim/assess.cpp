#include "assess.hpp"

#include "io/text.hpp"

#include <fewdim/random.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

namespace fewdim::program {
namespace {

// More points than these add to the weight of a page, and not to what it shows.
constexpr Index most_fitted_points = 2000;
constexpr Index most_other_points = 500;

/// One row at random from each of `most` equal stretches, so that neither order nor a period in the table misleads.
std::vector<Index> thinned(std::span<const Index> rows, Index most) {
  const Index count = std::ssize(rows);
  const Index kept = std::min(count, most);
  Random random;
  std::vector<Index> some;
  some.reserve(static_cast<std::size_t>(kept));
  for (Index k = 0; k < kept; ++k) {
    const Index first = k * count / kept;
    some.push_back(rows[static_cast<std::size_t>(first + random.below(((k + 1) * count / kept) - first))]);
  }
  return some;
}

void add_points(Findings& findings, const RowsOf& some, Point::Kind kind, int threads) {
  if (some.rows.empty()) return;
  const auto& polynomial = findings.polynomial();
  const Matrix<double> coordinates = polynomial.project(some.runs.copy(some.rows, polynomial.dimension()), threads);
  const Vector<double> predicted = polynomial.predict_projected(coordinates);
  const Vector<double> actual = some.runs.copy_column(some.rows, polynomial.dimension());
  for (const auto [i, row] : std::views::enumerate(some.rows)) {
    findings.points.push_back({.kind = kind,
                               .place = some.runs.file().place(row),
                               .actual = actual(i),
                               .predicted = predicted(i),
                               .first = polynomial.rank() > 0 ? coordinates(i, 0) : 0,
                               .second = polynomial.rank() > 1 ? coordinates(i, 1) : 0});
  }
}

/// Each input's share of the mean squared change in the predictions when it alone is taken from another row: Jansen's
/// estimate of its total effect, over the table's own values. Slopes would overrate a steep, narrow edge.
Vector<double> importance(const LowRankPolynomial<double>& polynomial, const RowMatrix<double>& x, int threads) {
  constexpr Index pairs = 2000;  // Each share is then good to a few parts in a hundred of itself.
  Vector<double> changes = Vector<double>::Zero(polynomial.dimension());
  if (polynomial.rank() == 0) return changes;
  const Matrix<double> projected = polynomial.project(x, threads);
  Matrix<double> from(pairs, polynomial.rank());
  std::vector<std::pair<Index, Index>> rows;
  Random random;
  for (Index k = 0; k < pairs; ++k) {
    rows.emplace_back(k % x.rows(), random.below(x.rows()));
    from.row(k) = projected.row(rows.back().first);
  }
  const Vector<double> before = polynomial.predict_projected(from);
  const Matrix<double> directions = polynomial.directions();
  for (const auto [i, deviation] : std::views::enumerate(polynomial.parts().inputs.deviation)) {
    if (deviation == 0) continue;
    const Vector<double> input = x.col(i) / deviation;
    Matrix<double> to = from;
    for (const auto [k, pair] : std::views::enumerate(rows))
      to.row(k) += (input(pair.second) - input(pair.first)) * directions.row(i);
    changes(i) = (polynomial.predict_projected(to) - before).stableNorm();
  }
  return changes.stableNormalized().cwiseAbs2();
}

double usual_margin(const LowRankPolynomial<double>& polynomial, const RowsOf& fitted, int threads) {
  constexpr Index enough_rows = 101;  // Each may cost n^2.
  Vector<double> errors =
      polynomial.standard_errors(fitted.runs.copy(thinned(fitted.rows, enough_rows), polynomial.dimension()), threads);
  std::ranges::sort(std::span(errors.data(), static_cast<std::size_t>(errors.size())));
  return errors_in_95_percent * errors(errors.size() / 2);
}

}  // namespace

std::vector<Index> largest(const Vector<double>& values, Index most) {
  auto order = std::views::iota(Index{0}, values.size()) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(order, std::greater{}, [&values](Index i) { return std::abs(values(i)); });
  order.resize(static_cast<std::size_t>(std::min(most, values.size())));
  return order;
}

std::vector<Index> places(const RowsOf& some) {
  const auto place = [&file = some.runs.file()](Index row) { return file.place(row); };
  return some.rows | std::views::transform(place) | std::ranges::to<std::vector>();
}

void assess_fit(Findings& findings, const RowsOf& fitted, int threads) {
  std::vector<Index> outliers;
  outliers.reserve(findings.summary.outliers.size());
  for (const Index i : findings.summary.outliers) outliers.push_back(fitted.rows[static_cast<std::size_t>(i)]);
  std::ranges::sort(outliers);
  findings.outliers = places({.runs = fitted.runs, .rows = outliers});

  std::vector<Index> shown;
  std::ranges::set_difference(thinned(fitted.rows, most_fitted_points), outliers, std::back_inserter(shown));
  const auto& polynomial = findings.polynomial();
  findings.importance = importance(polynomial, fitted.runs.copy(shown, polynomial.dimension()), threads);
  findings.margin = usual_margin(polynomial, fitted, threads);
  add_points(findings, {.runs = fitted.runs, .rows = shown}, Point::Kind::fitted, threads);
  add_points(findings, {.runs = fitted.runs, .rows = thinned(outliers, most_other_points)}, Point::Kind::outlier,
             threads);
}

void assess_test(Findings& findings, const RowsOf& tested, const std::optional<std::string>& table, int threads) {
  const auto& polynomial = findings.polynomial();
  const Vector<double> actual = tested.runs.copy_column(tested.rows, polynomial.dimension());
  Vector<double> predicted(actual.size());
  const Index batch = batch_rows(polynomial.dimension());
  for (Index first = 0; first < actual.size(); first += batch) {
    const auto rows = tested.rows | std::views::drop(first) | std::views::take(batch);
    predicted.segment(first, std::ssize(rows)) =
        polynomial.predict(tested.runs.copy(rows, polynomial.dimension()), threads);
  }
  const double spread = (actual.array() - actual.mean()).matrix().stableNorm();
  const Vector<double> misses = ((actual - predicted) / spread).cwiseAbs2();
  const double error = misses.sum();
  Index worst = 0;
  const double worst_miss = misses.maxCoeff(&worst);
  findings.test = {.table = table.transform(file_name),
                   .rows = std::ssize(tested.rows),
                   .error = actual.minCoeff() < actual.maxCoeff() ? error : std::numeric_limits<double>::quiet_NaN(),
                   .worst = tested.runs.file().place(tested.rows[static_cast<std::size_t>(worst)]),
                   .worst_share = worst_miss / error,
                   .failed = table ? places({.runs = tested.runs, .rows = tested.runs.failed()}) : std::vector<Index>(),
                   .unit = std::string(tested.runs.file().unit())};
  add_points(findings, {.runs = tested.runs, .rows = thinned(tested.rows, most_other_points)}, Point::Kind::tested,
             threads);
}

}  // namespace fewdim::program
