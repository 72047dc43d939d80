#pragma once

/// A Gauss-Newton step by conjugate gradients, one pass for each iteration. The N x nr Jacobian is never formed.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/detail/refine/preconditioner.hpp>
#include <fewdim/types.hpp>

#include <utility>

namespace fewdim::detail {

template <std::floating_point Real>
class ConjugateGradients {
 public:
  ConjugateGradients(const Dataset<Real>& data, const Estimate<Real>& estimate, const Penalty<Real>& penalty)
      : data_(data), estimate_(estimate), penalty_(penalty) {}

  /// Stops when the residual of the normal equations is down to a share `forcing` of their right side.
  [[nodiscard]] Step<Real> solve(const BlockNormal<Real>& normal, Real forcing, Index most_iterations) const {
    const Index rank = estimate_.rank();
    const Index size = estimate_.basis.size();
    auto [residual, normals] = right_side();
    const bool whiten = penalty_.flat() || data_.whitening.correlated();
    const Preconditioner<Real> precondition(normal, penalty_, normals, whiten ? &data_.whitening : nullptr);
    Vector<Real> solution = Vector<Real>::Zero(residual.size());
    Matrix<Real> moved = Matrix<Real>::Zero(data_.rows(), rank);
    Matrix<Real> projections(data_.rows(), rank);
    Vector<Real> direction = precondition(residual);
    Real energy = residual.dot(direction);
    const Real goal = energy * forcing * forcing;
    for (Index iteration = 0; iteration < most_iterations && energy > goal; ++iteration) {
      const Vector<Real> image = apply(direction, projections);
      const Real curvature = direction.dot(image);
      if (!(curvature > 0)) break;
      const Real length = energy / curvature;
      solution += length * direction;
      moved += length * projections;
      residual -= length * image;
      const Vector<Real> preconditioned = precondition(residual);
      const Real before = std::exchange(energy, residual.dot(preconditioned));
      direction = preconditioned + ((energy / before) * direction);
    }
    return {.frame = as_matrix(solution.data(), data_.cols(), rank),
            .z = std::move(moved),
            .coefficients = solution.tail(size)};
  }

 private:
  using Block = Table<Real>::Block;

  void add_penalty(const Vector<Real>& unknowns, Real factor, Vector<Real>& to) const {
    if (penalty_.flat()) return;
    const Index entries = estimate_.frame.size();
    for (Index i = 0; i < to.size(); ++i) {
      to(i) += factor * unknowns(i) * (i < entries ? penalty_.inputs(i % data_.cols()) : penalty_.terms(i - entries));
    }
  }

  /// The block's part of J^T times `weighted`, which has the roots of the weights in it, as `terms` do.
  void pull_back(const Block& block, const Matrix<Real>& terms, Vector<Real>& weighted) const {
    add_inner<Real>(terms, weighted, {block.extras, terms.cols(), 1, terms.cols()});
    block.here().of(weighted) *= block.rows.of(estimate_.root_weights);
    for (Index j = 0; j < estimate_.rank(); ++j) {
      block.here().of(block.weights, j) = block.here().of(weighted) * block.rows.of(estimate_.gradient, j);
    }
  }

  /// J^T W e less the pull of the prior; and C V, to which a move must be orthogonal.
  [[nodiscard]] std::pair<Vector<Real>, Matrix<Real>> right_side() const {
    const Index n = data_.cols();
    const Index r = estimate_.rank();
    const Index size = estimate_.basis.size();
    // A prior makes the scale of the frame matter, so its steps need C V itself, and not only a complement of V.
    const Index outputs = penalty_.flat() ? r : 2 * r;
    const auto visit = [&, terms = Matrix<Real>(), weighted = Vector<Real>()](const Block& block) mutable {
      terms.resize(block.rows.count, size);
      weighted.resize(block.rows.count);
      estimate_.weighted_terms(block.rows, terms);
      block.here().of(weighted) = block.rows.of(estimate_.residual) * block.rows.of(estimate_.root_weights);
      pull_back(block, terms, weighted);
      for (Index j = r; j < outputs; ++j) block.here().of(block.weights, j) = block.rows.of(estimate_.z, j - r);
    };
    const auto sums =
        data_.table.pass(Matrix<Real>(n, 0), {.outputs = outputs, .extras = size, .work = estimate_.work(1)}, visit);
    Vector<Real> right = joined(as_matrix(sums.product.data(), n, r), sums.extras.data(), size);
    add_penalty(joined(estimate_.frame, estimate_.coefficients.data(), size), -1, right);
    return {std::move(right),
            outputs > r ? as_matrix(sums.product.data() + (n * r), n, r) : data_.whitening.times(estimate_.frame)};
  }

  /// The normal matrix times `direction`. Leaves X times its frame part in `projections`.
  Vector<Real> apply(const Vector<Real>& direction, Matrix<Real>& projections) const {
    const Index n = data_.cols();
    const Index r = estimate_.rank();
    const Index size = estimate_.basis.size();
    const auto visit = [&, terms = Matrix<Real>(), change = Vector<Real>()](const Block& block) mutable {
      const RowRange rows = block.rows;
      const RowRange here = block.here();
      change.setZero(rows.count);
      for (Index j = 0; j < r; ++j) {
        rows.of(projections, j) = here.of(block.projected, j);
        here.of(change) += here.of(block.projected, j) * rows.of(estimate_.gradient, j);
      }
      here.of(change) *= rows.of(estimate_.root_weights);
      terms.resize(rows.count, size);
      estimate_.weighted_terms(rows, terms);
      add_product<Real>(terms, {direction.data() + (n * r), size, 1, size}, change);
      pull_back(block, terms, change);
    };
    const auto sums = data_.table.pass(as_matrix(direction.data(), n, r),
                                       {.outputs = r, .extras = size, .work = estimate_.work(2)}, visit);
    Vector<Real> image = joined(sums.product, sums.extras.data(), size);
    add_penalty(direction, 1, image);
    return image;
  }

  const Dataset<Real>& data_;
  const Estimate<Real>& estimate_;
  const Penalty<Real>& penalty_;
};

}  // namespace fewdim::detail
