#pragma once

/// A frame and a polynomial, with what they give on each row; and the refit of the polynomial with the frame fixed.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/gram.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/ridge.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace fewdim::detail {

/// The quadratic prior, times the noise variance. An empty vector is a flat prior.
template <std::floating_point Real>
struct Penalty {
  Vector<Real> terms{};   ///< On the square of each coefficient.
  Vector<Real> inputs{};  ///< On the squared length of each row of the frame.

  [[nodiscard]] bool flat() const { return terms.size() == 0; }

  [[nodiscard]] Real operator()(const Matrix<Real>& frame, const Vector<Real>& coefficients) const {
    Real sum = 0;
    for (Index m = 0; m < terms.size(); ++m) sum += terms(m) * coefficients(m) * coefficients(m);
    for (Index j = 0; j < frame.cols(); ++j) {
      for (Index i = 0; i < inputs.size(); ++i) sum += inputs(i) * frame(i, j) * frame(i, j);
    }
    return sum;
  }
};

template <std::floating_point Real>
struct Estimate {
  Matrix<Real> frame{};  ///< On the standardised inputs, scaled so that z^T z / N = I.
  HermiteBasis<Real> basis{};
  Vector<Real> coefficients = Vector<Real>::Zero(1);

  Matrix<Real> z{};             ///< X times the frame.
  Vector<Real> residual{};      ///< y - p(z).
  Matrix<Real> gradient{};      ///< Of p, at z.
  Vector<Real> root_weights{};  ///< The roots of the rows' weights in the loss.
  Matrix<Real> gram{};          ///< The lower triangle of Phi^T W Phi, as of the last refit.
  Real loss = 0;                ///< The weighted sum of squared residuals.

  /// The constant 0, which is the centre of the response.
  static Estimate constant(const Dataset<Real>& data) {
    return {.frame = Matrix<Real>(data.cols(), 0),
            .z = Matrix<Real>(data.rows(), 0),
            .residual = data.y,
            .gradient = Matrix<Real>(data.rows(), 0),
            .root_weights = data.weights.cwiseSqrt()};
  }

  [[nodiscard]] Index rank() const { return frame.cols(); }
  [[nodiscard]] Index degree() const { return basis.degree(); }
  [[nodiscard]] Real unknowns() const { return static_cast<Real>((rank() * (frame.rows() - rank())) + basis.size()); }
  [[nodiscard]] RidgePolynomial<Real> polynomial() const { return {frame, basis, coefficients}; }

  /// About how many multiplications it takes to form the terms of one row and use each `uses` times.
  [[nodiscard]] Index work(Index uses) const { return basis.size() * (uses + 4); }

  /// The terms at some rows, times the roots of their weights, into the first columns of `out`.
  void weighted_terms(RowRange range, Panel<Real> out) const {
    basis.evaluate(range.panel(z), out.columns(0, basis.size()), root_weights.data() + range.first);
  }

  /// Takes any independent `directions` and their projections, and scales them by Gram-Schmidt on the projections.
  /// Returns whether those were independent by more than rounding.
  bool set_frame(const Dataset<Real>& data, const Matrix<Real>& directions, const Matrix<Real>& projections) {
    const Real rows = data.sum().total(static_cast<Real>(data.rows()));
    const Matrix<Real> moment = data.sum().inner(projections, projections) / rows;
    const Matrix<Real> scaling = Cholesky<Real>(moment).inverse_root(directions.cols());
    frame = product<Real>(directions, scaling);
    z = product<Real>(projections, scaling);
    const auto stands_alone = [&](Index j) {
      return moment(j, j) * scaling(j, j) * scaling(j, j) < 1 / std::sqrt(epsilon<Real>);
    };
    return std::ranges::all_of(std::views::iota(Index{0}, rank()), stands_alone);
  }

  /// Keeps as much of the polynomial as `terms` can hold.
  void set_basis(HermiteBasis<Real> terms) {
    coefficients = terms.transfer(basis, coefficients);
    basis = std::move(terms);
    gram.resize(0, 0);
  }

  /// Brings `residual`, `gradient` and `loss` up to date.
  void evaluate(const Dataset<Real>& data) {
    const Matrix<Real> slopes = basis.derivatives(coefficients);
    const Vector<Real> negated = -coefficients;
    residual.resize(data.rows());
    gradient.resize(data.rows(), rank());
    const auto visit = [&, terms = Matrix<Real>()](RowRange range, Vector<Real>& partial) mutable {
      terms.resize(range.count, basis.size());
      basis.evaluate(range.panel(z), terms);
      range.of(residual) = range.of(data.y);
      for (Index j = 0; j < rank(); ++j) range.of(gradient, j).setZero();
      add_product<Real>(terms, negated, range.panel(residual));
      add_product<Real>(terms, slopes, range.panel(gradient));
      partial(0) += (range.of(residual) * range.of(root_weights)).square().sum();
    };
    loss = data.sum()({.sums = 1, .work = work(rank() + 1)}, visit)(0);
  }

  /// Phi^T W (y - Phi c). Forms `gram` on the way if that is empty.
  Vector<Real> correlate(const Dataset<Real>& data) {
    const Index size = basis.size();
    const bool fresh = gram.size() == 0;
    const Vector<Real> negated = -coefficients;
    const auto visit = [&, terms = Matrix<Real>(), left = Vector<Real>()](RowRange range,
                                                                          Vector<Real>& partial) mutable {
      terms.resize(range.count, size);
      left.resize(range.count);
      weighted_terms(range, terms);
      left.array() = range.of(data.y) * range.of(root_weights);
      add_product<Real>(terms, negated, left);
      add_inner<Real>(terms, left, {partial.data(), size, 1, size});
      if (fresh) add_gram<Real>(terms, {partial.data() + size, size, size, size});
    };
    const Vector<Real> sums =
        data.sum()({.sums = size * (fresh ? size + 1 : 1), .work = work(fresh ? size / 2 : 2)}, visit);
    if (fresh) gram = as_matrix(sums.data() + size, size, size);
    return sums.head(size);
  }

  /// Of K, the sum of w g g^T: how much the rows say about each direction.
  [[nodiscard]] Spectrum<Real> information(const Dataset<Real>& data) const {
    const Index r = rank();
    const auto visit = [&](RowRange range, Vector<Real>& partial) {
      const Matrix<Real> scaled = scaled_rows<Real>(range.panel(gradient), root_weights.data() + range.first);
      add_inner<Real>(scaled, scaled, {partial.data(), r, r, r});
    };
    return spectrum(as_matrix(data.sum()({.sums = r * r, .work = r * (r + 1)}, visit).data(), r, r));
  }

  [[nodiscard]] Cholesky<Real> factor_terms(const Penalty<Real>& penalty) const {
    constexpr Real jitter = 100 * epsilon<Real>;  // inputs with few levels make terms that repeat each other
    Matrix<Real> normal = gram;
    for (Index m = 0; m < penalty.terms.size(); ++m) normal(m, m) += penalty.terms(m);
    return Cholesky<Real>(normal, jitter);
  }

  /// The best polynomial for this frame and these weights. It solves for the change in the coefficients, so repeated
  /// calls remove the rounding error of the normal equations. Empty `gram` first if z or the weights have changed.
  void refit(const Dataset<Real>& data, const Penalty<Real>& penalty = {}) {
    Vector<Real> pull = correlate(data);
    for (Index m = 0; m < penalty.terms.size(); ++m) pull(m) -= penalty.terms(m) * coefficients(m);
    coefficients += factor_terms(penalty).solve(pull);
    evaluate(data);
  }

  /// The same frame and polynomial on other rows.
  [[nodiscard]] Estimate moved_to(const Dataset<Real>& data) const {
    Estimate result{.frame = frame,
                    .basis = basis,
                    .coefficients = coefficients,
                    .z = data.table.times(frame),
                    .root_weights = data.weights.cwiseSqrt()};
    result.evaluate(data);
    return result;
  }
};

}  // namespace fewdim::detail
