#pragma once

/// The correlation C = X^T X / N = L L^T of a standardised table, where it is worth its O(N n^2).

#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/random.hpp>
#include <fewdim/table.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <numeric>
#include <vector>

namespace fewdim {

/// Whitened inputs are L^-1 x, so a direction V becomes L^T V. Where C is close to I, L is taken to be I.
template <std::floating_point Real>
class Whitening {
 public:
  /// Columns of the table, of which the last follows from the others.
  using Group = std::vector<Index>;

  Whitening() = default;

  /// `rows` counts those of all processes. Where `collinear` is not empty afterwards, the caller should leave the last
  /// column of each group out, and start again.
  Whitening(const Table<Real>& table, Real rows, Random& random) {
    const Index n = table.cols();
    const bool invertible = rows > Real(n + 2);
    const bool wanted = n <= always_up_to || (n <= affordable_up_to && rows < Real(n * close_to_identity_from));
    if (!invertible || !wanted) {
      probe(table, rows, random);
      if (!invertible || (!correlated_ && collinear_.empty())) return;
    }
    const auto shares = static_cast<Index>(rows / Real(n * enough_rows));
    if (n <= affordable_up_to || shares < 2 || !factorise(table, rows, shares)) factorise(table, rows, 1);
  }

  /// Whether C is further from I than independent inputs would put it.
  [[nodiscard]] bool correlated() const { return correlated_; }
  [[nodiscard]] const std::vector<Group>& collinear() const { return collinear_; }

  /// L, if it was formed.
  [[nodiscard]] const detail::Cholesky<Real>* factor() const { return factor_.get(); }

  /// L^-1 G, for inputs or sums of them.
  [[nodiscard]] Matrix<Real> whiten(const Matrix<Real>& g) const { return factor_ ? factor_->forward(g) : g; }

  /// L^T V, for directions.
  [[nodiscard]] Matrix<Real> to_white(const Matrix<Real>& v) const {
    return factor_ ? detail::inner<Real>(factor_->lower(), v) : v;
  }

  /// L^-T U: the inverse of `to_white`.
  [[nodiscard]] Matrix<Real> from_white(const Matrix<Real>& u) const { return factor_ ? factor_->backward(u) : u; }

  /// C V.
  [[nodiscard]] Matrix<Real> times(const Matrix<Real>& v) const {
    return factor_ ? detail::product<Real>(factor_->lower(), to_white(v)) : v;
  }

  /// C^-1 G.
  [[nodiscard]] Matrix<Real> solve(const Matrix<Real>& g) const { return from_white(whiten(g)); }

 private:
  static constexpr Index always_up_to = 64;       ///< Inputs, up to which C costs a few passes.
  static constexpr Index affordable_up_to = 256;  ///< Inputs, up to which it costs less than the fit of a short table.
  static constexpr Index close_to_identity_from = 16;  ///< Rows for each input.
  static constexpr Index enough_rows = 12;  ///< For each input: C from so many preconditions as well as from all.
  static constexpr Index probes = 4;        ///< As many as one pass takes for free.
  /// A column follows from those before it when they leave this share of its variance: six digits in a file leave less.
  static constexpr Real dependent = 1e-11;

  /// For independent inputs, the mean over the rows of C - I of their squared length is (n - 1) / N.
  static bool exceeds_chance(Real mean_square, Index n, Real vectors, Real rows) {
    constexpr Real deviations = 5;
    return mean_square > Real(n - 1) / rows * (1 + (deviations * 2 / std::sqrt(vectors * Real(n))));
  }

  /// One pass for C times random signs. That gives the size of each row of C - I, and columns that repeat give equal
  /// rows.
  void probe(const Table<Real>& table, Real rows, Random& random) {
    const Index n = table.cols();
    constexpr Real stands_out = 10;  // chance does that to one input in ten million
    Matrix<Real> signs(n, probes);
    for (Index i = 0; i < signs.size(); ++i) signs(i) = random.uniform() < 0.5 ? -1 : 1;
    const auto pass_through = [](const auto& block) { block.weights = block.projected; };
    const Matrix<Real> image = table.pass(signs, {.outputs = probes}, pass_through).product / rows;
    const Vector<Real> excess = detail::row_squares<Real>(Matrix<Real>(image - signs)) / Real(probes);
    correlated_ = exceeds_chance(excess.mean(), n, probes, rows) || excess.maxCoeff() > stands_out * Real(n) / rows;

    std::vector<Index> order(static_cast<std::size_t>(n));
    std::ranges::iota(order, 0);
    std::ranges::sort(order, {}, [&](Index i) { return std::abs(image(i, 0)); });
    const auto repeats = [&](Index i, Index j) {
      const Real sign = image(i, 0) * image(j, 0) < 0 ? -1 : 1;
      Real distance = 0;
      for (Index k = 0; k < probes; ++k) distance += std::pow(image(i, k) - (sign * image(j, k)), Real{2});
      return distance < dependent;
    };
    for (auto run = order.begin(); run != order.end();) {
      const auto end = std::find_if(run + 1, order.end(), [&](Index j) { return !repeats(*run, j); });
      const Index first = *std::min_element(run, end);
      for (; run != end; ++run) {
        if (*run != first) collinear_.push_back({first, *run});
      }
    }
  }

  /// Returns whether these rows can stand for all: not if columns agree on them, or vary mostly on others.
  bool factorise(const Table<Real>& table, Real rows, Index every) {
    constexpr Real least_variance = 0.5;
    const Index n = table.cols();
    const Matrix<Real> correlation = table.mean_gram(every);
    factor_ = std::make_shared<detail::Cholesky<Real>>(correlation, dependent / 100);
    correlated_ = exceeds_chance((correlation.squaredNorm() - correlation.diagonal().squaredNorm()) / Real(n), n,
                                 Real(n), rows / Real(every));
    find_collinear();
    return collinear_.empty() && correlation.diagonal().minCoeff() > least_variance;
  }

  void find_collinear() {
    collinear_.clear();
    constexpr Real least_part = 1e-4;  // a smaller coefficient is the rounding of a zero
    const Matrix<Real>& lower = factor_->lower();
    for (Index j = 1; j < lower.rows(); ++j) {
      if (lower(j, j) * lower(j, j) > dependent) continue;
      Matrix<Real> parts =
          factor_->backward(detail::transposed<Real>(detail::Panel<const Real>(lower).columns(0, j).block(j, 1)));
      for (const Group& earlier : collinear_) parts(earlier.back()) = 0;
      Group group;
      for (Index i = 0; i < j; ++i) {
        if (std::abs(parts(i)) > least_part) group.push_back(i);
      }
      group.push_back(j);
      collinear_.push_back(std::move(group));
    }
  }

  std::shared_ptr<const detail::Cholesky<Real>> factor_;
  bool correlated_ = false;
  std::vector<Group> collinear_;
};

}  // namespace fewdim
