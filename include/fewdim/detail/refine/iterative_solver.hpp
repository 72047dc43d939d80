#pragma once

/// Gauss-Newton steps by conjugate gradients, one pass for each iteration. The N x nr Jacobian is never formed.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// For Gaussian inputs the normal matrix is on average block diagonal: Phi^T W Phi for the coefficients, and C (x) K
/// for the frame, where K = sum of w g g^T. That is the preconditioner, so the iterations do not grow with n.
template <std::floating_point Real>
class IterativeSolver {
 public:
  static constexpr Index default_iterations = 15;

  explicit IterativeSolver(const Dataset<Real>& data, Index most_iterations = default_iterations)
      : data_(&data), most_iterations_(most_iterations) {}

  /// Solving further than this share of the right side would gain nothing.
  void set_enough(Real share) { enough_ = share; }

  /// Of K, at the last linearisation.
  [[nodiscard]] const Spectrum<Real>& information() const { return information_; }

  void linearise(const Estimate<Real>& estimate, const Penalty<Real>& penalty) {
    const Index r = estimate.rank();
    const Index size = estimate.basis.size();
    // A prior makes the scale of the frame matter, so its steps need C V itself, and not only a complement of V.
    const Index outputs = penalty.flat() ? r : 2 * r;
    const auto visit = [&, terms = Matrix<Real>(), scaled = Matrix<Real>()](const auto& block) mutable {
      const RowRange rows = block.rows;
      const RowRange here = block.here();
      scaled.resize(rows.count, r + 1);
      here.of(scaled, r) = rows.of(estimate.residual) * rows.of(estimate.root_weights);
      for (Index j = 0; j < r; ++j) {
        here.of(scaled, j) = rows.of(estimate.gradient, j) * rows.of(estimate.root_weights);
        here.of(block.weights, j) = here.of(scaled, j) * here.of(scaled, r);
        if (outputs > r) here.of(block.weights, r + j) = rows.of(estimate.z, j);
      }
      terms.resize(rows.count, size);
      estimate.weighted_terms(rows, terms);
      const Panel<const Real> all = scaled;
      add_inner<Real>(terms, all.columns(r, 1), {block.extras, size, 1, size});
      add_inner<Real>(all.columns(0, r), all.columns(0, r), {block.extras + size, r, r, r});
    };
    const auto sums =
        data_->table.pass(Matrix<Real>(data_->cols(), 0),
                          {.outputs = outputs, .extras = size + (r * r), .work = estimate.work(1)}, visit);
    const Index n = data_->cols();
    right_ = joined(sums.product.data(), n * r, sums.extras.data(), size);
    add_penalty(penalty, joined(estimate.frame.data(), n * r, estimate.coefficients.data(), size), -1, right_);
    normals_ = outputs > r ? as_matrix(sums.product.data() + (n * r), n, r) : data_->whitening.times(estimate.frame);
    information_ = spectrum(as_matrix(sums.extras.data() + size, r, r));
    terms_ = estimate.factor_terms(penalty);
    solved_ = false;
  }

  const Step<Real>& propose(const Estimate<Real>& estimate, const Penalty<Real>& penalty) {
    if (!std::exchange(solved_, true)) solve(estimate, penalty);
    return step_;
  }

  void rejected() {
    constexpr Real shrink = 0.35;
    step_.frame *= shrink;
    step_.z *= shrink;
    step_.coefficients *= shrink;
  }

  /// Once steps cut the loss well, the linear model is worth solving as closely as it holds.
  void accepted(Real ratio) {
    constexpr Real good_ratio = 0.2;
    const Real length = data_->whitening.to_white(step_.frame).norm();
    forcing_ = ratio < good_ratio ? std::min(loose_forcing, length * std::sqrt(ratio)) : loose_forcing;
  }

  /// From the preconditioner, with a correction from random matrix theory that matters where rows are few: each
  /// unknown sees only the rows that the others have not used up.
  [[nodiscard]] Determination<Real> determination(const Estimate<Real>& estimate, const Penalty<Real>& penalty) const {
    constexpr int bisections = 20;
    const Index n = data_->cols();
    const Index size = terms_.size();
    const Real rows = data_->count;
    const Real across = Real(n - estimate.rank()) / Real(n);
    Determination<Real> result{.terms = term_determination(row_squares<Real>(terms_.inverse_root(size)), penalty),
                               .inputs = Vector<Real>(n)};
    const Real term_freedom = result.terms.sum();
    const auto for_each_entry = [&](Real left_share, const auto& use) {
      for (const Real value : information_.values) {
        for (Index i = 0; i < n; ++i) use(i, std::max<Real>(value, 0) * left_share / penalty.inputs(i));
      }
    };
    Real low = 0;
    Real high = 1;
    for (int round = 0; round < bisections; ++round) {
      const Real left_share = (low + high) / 2;
      result.inputs.setZero();
      for_each_entry(left_share, [&](Index i, Real ratio) { result.inputs(i) += across * ratio / (1 + ratio); });
      result.degrees_of_freedom = term_freedom + result.inputs.sum();
      (result.degrees_of_freedom > rows * (1 - left_share) ? high : low) = left_share;
    }
    const Real frame_share = high + (term_freedom / rows);
    result.log_determinant = terms_.log_determinant(size) - (rows * std::log(frame_share)) - result.inputs.sum();
    for_each_entry(high, [&](Index, Real ratio) { result.log_determinant += across * std::log1p(ratio); });
    return result;
  }

 private:
  static constexpr Real loose_forcing = 0.3;

  /// The unknowns as one vector: the frame, and then the coefficients.
  static Vector<Real> joined(const Real* frame, Index entries, const Real* coefficients, Index size) {
    Vector<Real> result(entries + size);
    std::copy_n(coefficients, size, std::copy_n(frame, entries, result.data()));
    return result;
  }

  static void add_penalty(const Penalty<Real>& penalty, const Vector<Real>& unknowns, Real factor, Vector<Real>& to) {
    if (penalty.flat()) return;
    const Index entries = to.size() - penalty.terms.size();
    for (Index i = 0; i < to.size(); ++i) {
      to(i) +=
          factor * unknowns(i) * (i < entries ? penalty.inputs(i % penalty.inputs.size()) : penalty.terms(i - entries));
    }
  }

  /// Inverts the preconditioner on the moves that are orthogonal to `normals_`.
  class Preconditioner {
   public:
    Preconditioner(const IterativeSolver& solver, const Penalty<Real>& penalty)
        : solver_(&solver), whiten_(penalty.flat() || solver.data_->whitening.correlated()), gains_(solver.normals_) {
      constexpr Real weakest = 1e-6;  // a direction on which p barely depends must not swallow the step
      const Vector<Real>& values = solver.information_.values;
      const Real typical = penalty.flat() ? 0 : penalty.inputs.minCoeff();
      const Matrix<Real> normals = whitened(solver.normals_);
      for (Index j = 0; j < values.size(); ++j) {
        const Real value = std::max({values(j), weakest * values(0), epsilon<Real>});
        for (Index i = 0; i < gains_.rows(); ++i) gains_(i, j) = 1 / (value + (whiten_ ? typical : penalty.inputs(i)));
        const Matrix<Real> images = gains_.col(j).asDiagonal() * normals;
        const Matrix<Real> root = Cholesky<Real>(inner<Real>(normals, images)).inverse_root(values.size());
        corrections_.push_back(product<Real>(images, root));
      }
    }

    Vector<Real> operator()(const Vector<Real>& residual) const {
      const Index n = gains_.rows();
      const Index r = gains_.cols();
      const Matrix<Real>& turn = solver_->information_.vectors;
      Matrix<Real> move = whitened(product<Real>({residual.data(), n, r, n}, turn));
      for (Index j = 0; j < r; ++j) {
        const Matrix<Real>& correction = corrections_[static_cast<std::size_t>(j)];
        const Matrix<Real> along = -inner<Real>(correction, move.col(j));
        move.col(j).array() *= gains_.col(j).array();
        add_product<Real>(correction, along, move.col(j));
      }
      move = product<Real>(whiten_ ? solver_->data_->whitening.from_white(move) : move, transposed<Real>(turn));
      const Index size = solver_->terms_.size();
      return joined(move.data(), n * r, solver_->terms_.solve(as_matrix(residual.data() + (n * r), size, 1)).data(),
                    size);
    }

   private:
    [[nodiscard]] Matrix<Real> whitened(const Matrix<Real>& g) const {
      return whiten_ ? solver_->data_->whitening.whiten(g) : g;
    }

    const IterativeSolver* solver_;
    bool whiten_;
    Matrix<Real> gains_;
    std::vector<Matrix<Real>> corrections_;
  };

  /// The normal matrix times `direction`. Leaves X times its frame part in `projections`.
  Vector<Real> apply(const Estimate<Real>& estimate, const Vector<Real>& direction, Matrix<Real>& projections) const {
    const Index n = data_->cols();
    const Index r = estimate.rank();
    const Index size = estimate.basis.size();
    const auto visit = [&, terms = Matrix<Real>(), change = Vector<Real>()](const auto& block) mutable {
      const RowRange rows = block.rows;
      const RowRange here = block.here();
      change.setZero(rows.count);
      for (Index j = 0; j < r; ++j) {
        rows.of(projections, j) = here.of(block.projected, j);
        here.of(change) += here.of(block.projected, j) * rows.of(estimate.gradient, j);
      }
      here.of(change) *= rows.of(estimate.root_weights);
      terms.resize(rows.count, size);
      estimate.weighted_terms(rows, terms);
      add_product<Real>(terms, {direction.data() + (n * r), size, 1, size}, change);
      add_inner<Real>(terms, change, {block.extras, size, 1, size});
      here.of(change) *= rows.of(estimate.root_weights);
      for (Index j = 0; j < r; ++j) here.of(block.weights, j) = here.of(change) * rows.of(estimate.gradient, j);
    };
    const auto sums = data_->table.pass(as_matrix(direction.data(), n, r),
                                        {.outputs = r, .extras = size, .work = estimate.work(2)}, visit);
    return joined(sums.product.data(), n * r, sums.extras.data(), size);
  }

  void solve(const Estimate<Real>& estimate, const Penalty<Real>& penalty) {
    const Preconditioner precondition(*this, penalty);
    Vector<Real> solution = Vector<Real>::Zero(right_.size());
    Vector<Real> residual = right_;
    Vector<Real> direction = precondition(residual);
    Real energy = residual.dot(direction);
    const Real goal = energy * std::pow(std::max(forcing_, std::min(enough_, loose_forcing)), Real{2});
    Matrix<Real> projections(data_->rows(), estimate.rank());
    step_.z.setZero(data_->rows(), estimate.rank());
    for (Index iteration = 0; iteration < most_iterations_ && energy > goal; ++iteration) {
      Vector<Real> image = apply(estimate, direction, projections);
      add_penalty(penalty, direction, 1, image);
      const Real curvature = direction.dot(image);
      if (!(curvature > 0)) break;
      const Real length = energy / curvature;
      solution += length * direction;
      step_.z += length * projections;
      residual -= length * image;
      const Vector<Real> preconditioned = precondition(residual);
      const Real before = std::exchange(energy, residual.dot(preconditioned));
      direction = preconditioned + ((energy / before) * direction);
    }
    step_.frame = as_matrix(solution.data(), data_->cols(), estimate.rank());
    step_.coefficients = solution.tail(estimate.basis.size());
  }

  const Dataset<Real>* data_;
  Index most_iterations_;
  Real forcing_ = loose_forcing;
  Real enough_ = 0;
  Vector<Real> right_;
  Matrix<Real> normals_;
  Spectrum<Real> information_;
  Cholesky<Real> terms_;
  Step<Real> step_;
  bool solved_ = false;
};

}  // namespace fewdim::detail
