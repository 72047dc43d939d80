#pragma once

/// Damped Gauss-Newton steps from the normal matrix H itself, for up to some hundreds of unknowns. Unlike its stand-in,
/// H sees how the frame and the polynomial trade against each other, which matters on small, non-Gaussian tables.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/gram.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>

namespace fewdim::detail {

/// The unknowns are the coefficients, and then the frame by columns. It needs a prior on both.
template <std::floating_point Real>
class DenseSolver {
 public:
  explicit DenseSolver(const Dataset<Real>& data) : data_(&data) {}

  void linearise(const Estimate<Real>& estimate, const Penalty<Real>& penalty) {
    const Index n = data_->cols();
    const Index r = estimate.rank();
    const Index terms = estimate.basis.size();
    const Index size = terms + (n * r);
    const Index side = size + 1;  // the residual is one more column, so its row of the sum is the right side
    const auto visit = [&, x = Matrix<Real>(), rows = Matrix<Real>()](RowRange range, Vector<Real>& partial) mutable {
      jacobian(estimate, range, x, rows);
      add_gram<Real>(rows, {partial.data(), side, side, side}, terms);
      add_inner<Real>(x, range.panel(estimate.z), {partial.data() + (side * side), n, r, n});
    };
    Vector<Real> sums = data_->sum()({.sums = (side * side) + (n * r), .work = side * side / 2}, visit);

    const Panel<Real> normal(sums.data(), side, side, side);
    right_.resize(size);
    for (Index k = 0; k < size; ++k) {
      const bool term = k < terms;
      const Real strength = term ? penalty.terms(k) : penalty.inputs((k - terms) % n);
      if (term) std::copy_n(&estimate.gram(k, k), terms - k, &normal(k, k));
      normal(k, k) += strength;
      right_(k) = normal(size, k) - (strength * (term ? estimate.coefficients(k) : estimate.frame(k - terms)));
    }
    fix_scale(normal.columns(terms, n * r).block(terms, n * r), {sums.data() + (side * side), n, r, n}, penalty);
    factor_ = Cholesky<Real>(normal.columns(0, size).block(0, size), 100 * epsilon<Real>);
  }

  /// Damping applies to the frame alone, through the Schur complement S = L22 L22^T.
  const Step<Real>& propose(const Estimate<Real>& estimate, const Penalty<Real>& /*penalty*/) {
    const Index entries = estimate.frame.size();
    const Index terms = estimate.basis.size();
    const auto corner = Panel<const Real>(factor_.lower()).columns(terms, entries).block(terms, entries);
    Vector<Real> halfway = factor_.forward(right_);
    const Vector<Real> pull = product<Real>(corner, halfway.tail(entries));
    if (damping_ > 0) {
      Matrix<Real> schur = product<Real>(corner, transposed(corner));
      for (Index i = 0; i < entries; ++i) schur(i, i) += damping_;
      halfway.tail(entries) = inner<Real>(corner, Cholesky<Real>(schur).solve(pull));
    }
    const Vector<Real> solution = factor_.backward(halfway);
    step_.coefficients = solution.head(terms);
    step_.frame = as_matrix(solution.data() + terms, data_->cols(), estimate.rank());
    step_.z = data_->table.times(step_.frame);
    curvature_ = inner<Real>(pull, solution.tail(entries))(0) / std::max(step_.frame.squaredNorm(), epsilon<Real>);
    return step_;
  }

  void rejected() { damping_ = std::max<Real>(8 * damping_, 0.3 * curvature_); }
  void accepted(Real /*ratio*/) { damping_ /= 4; }

  [[nodiscard]] Determination<Real> determination(const Estimate<Real>& estimate, const Penalty<Real>& penalty) const {
    const Index n = data_->cols();
    const Index r = estimate.rank();
    const Vector<Real> variances = row_squares<Real>(factor_.inverse_root(factor_.size()));
    Determination<Real> result{.terms = term_determination(variances, penalty), .inputs = Vector<Real>::Zero(n)};
    for (Index k = 0; k < n * r; ++k) {
      result.inputs(k % n) += std::clamp<Real>(1 - (penalty.inputs(k % n) * variances(result.terms.size() + k)), 0, 1);
    }
    result.degrees_of_freedom = result.terms.sum() + std::max<Real>(result.inputs.sum() - (Real(r * (r + 1)) / 2), 0);
    result.log_determinant = factor_.log_determinant(factor_.size()) - prior_log_determinant_;
    return result;
  }

  /// How much of each row's fitted value is its own response.
  [[nodiscard]] Vector<Real> leverage(const Estimate<Real>& estimate) const {
    const Matrix<Real> root = factor_.inverse_root(factor_.size());
    Vector<Real> result(data_->rows());
    data_->sum()({.work = root.size()},
                 [&, x = Matrix<Real>(), rows = Matrix<Real>()](RowRange range, Vector<Real>&) mutable {
                   jacobian(estimate, range, x, rows);
                   range.of(result) = row_squares<Real>(product<Real>(rows, root));
                 });
    return result;
  }

 private:
  /// Fills `x` with the inputs, and `rows` with the weighted derivatives of the prediction and then the residual.
  void jacobian(const Estimate<Real>& estimate, RowRange range, Matrix<Real>& x, Matrix<Real>& rows) const {
    const RowRange here = range.at_top();
    const auto roots = range.of(estimate.root_weights);
    x.resize(range.count, data_->cols());
    rows.resize(range.count, estimate.basis.size() + estimate.frame.size() + 1);
    data_->table.copy(range, x);
    estimate.weighted_terms(range, rows);
    Index column = estimate.basis.size();
    for (Index j = 0; j < estimate.rank(); ++j) {
      for (Index i = 0; i < x.cols(); ++i)
        here.of(rows, column++) = here.of(x, i) * range.of(estimate.gradient, j) * roots;
    }
    here.of(rows, column) = range.of(estimate.residual) * roots;
  }

  /// Keeps V^T C V = I to first order by a stiff penalty on its change, which counts as part of the prior. Turns within
  /// the subspace stay free, as the prior on the coefficients can tell them apart.
  void fix_scale(Panel<Real> normal, Panel<const Real> correlated, const Penalty<Real>& penalty) {
    constexpr Real stiffness = 1e3;  // over the stiffest unknown
    const Index n = correlated.rows;
    const Index r = correlated.cols;
    Real stiffest = 0;
    for (Index k = 0; k < n * r; ++k) stiffest = std::max(stiffest, normal(k, k));
    const Real gain = std::sqrt(stiffness * stiffest) / data_->count;
    Matrix<Real> constraints = Matrix<Real>::Zero(n * r, r * (r + 1) / 2);
    for (Index j = 0, next = 0; j < r; ++j) {
      for (Index k = 0; k <= j; ++k, ++next) {
        for (Index i = 0; i < n; ++i) {
          constraints((j * n) + i, next) += gain * correlated(i, k);
          constraints((k * n) + i, next) += gain * correlated(i, j);
        }
      }
    }
    add_product<Real>(constraints, transposed<Real>(constraints), normal);

    prior_log_determinant_ = 0;
    for (Index k = 0; k < n * r; ++k) {
      const Real strength = penalty.inputs(k % n);
      prior_log_determinant_ += std::log(strength);
      for (Index c = 0; c < constraints.cols(); ++c) constraints(k, c) /= std::sqrt(strength);
    }
    Matrix<Real> capacitance = inner<Real>(constraints, constraints);
    for (Index c = 0; c < capacitance.cols(); ++c) capacitance(c, c) += 1;
    prior_log_determinant_ += Cholesky<Real>(capacitance).log_determinant(capacitance.cols());
  }

  const Dataset<Real>* data_;
  Cholesky<Real> factor_;
  Vector<Real> right_;
  Step<Real> step_;
  Real prior_log_determinant_ = 0;
  Real damping_ = 0;
  Real curvature_ = 0;  ///< Along the last proposal.
};

}  // namespace fewdim::detail
