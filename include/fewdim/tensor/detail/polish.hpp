#pragma once

/// Gauss-Newton on all the terms together, damped where a full step fails (Levenberg and Marquardt).
///
/// Moving the terms by k sym(u_i a_i^(k-1)) leads to the normal equations
///   U G_{k-1} + (k - 1) A (G_{k-2} o U^T A) = [R(a_i, ..., a_i, .)],
/// where G_j is A^T A with each entry to the power j. Their cost does not depend on the size of the tensor.

#include <fewdim/detail/symmetric.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/detail/terms.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <functional>
#include <utility>

namespace fewdim::detail {

/// Solves the normal equations by conjugate gradients in `Fast`. Each step need only gain a few digits, so float will
/// do unless the equations are ill-conditioned. Here A and U are transposed, which makes the products faster.
template <std::floating_point Fast, std::floating_point Real>
class NormalEquations {
 public:
  NormalEquations(const Matrix<Real>& components, Index order, Real damping)
      : order_(static_cast<Fast>(order)),
        components_(components.transpose().template cast<Fast>()),
        gram_(multiply<Fast, Transposed::right>(components_, components_)),
        lower_gram_(entrywise_power(gram_, order - 2)) {
    gram_.array() *= lower_gram_.array();
    gram_.diagonal().array() += static_cast<Fast>(damping);
  }

  /// The inverse of G_{k-1}, which preconditions the equations for as long as the components move little.
  [[nodiscard]] Matrix<Fast> gram_inverse() const {
    const Cholesky<Real> factor(Matrix<Real>(gram_.template cast<Real>()), 100 * epsilon<Fast>);
    const Matrix<Fast> root = factor.inverse_root(gram_.rows()).template cast<Fast>();
    return multiply<Fast, Transposed::right>(root, root);
  }

  [[nodiscard]] Matrix<Real> solve(const Matrix<Real>& pull, const Matrix<Fast>& inverse, Real tolerance) const {
    const Real scale = pull.norm();
    Matrix<Fast> residual = (pull.transpose() / scale).template cast<Fast>();
    Matrix<Fast> solution = Matrix<Fast>::Zero(residual.rows(), residual.cols());
    Matrix<Fast> direction = balanced(multiply<Fast>(inverse, balanced(residual)));
    Fast energy = dot(residual, direction);
    const Fast goal = energy * static_cast<Fast>(tolerance * tolerance);
    for (Index iteration = 0; iteration < most_iterations && energy > goal; ++iteration) {
      const Matrix<Fast> image = apply(direction);
      const Fast curvature = dot(direction, image);
      if (!(curvature > 0)) break;
      solution += (energy / curvature) * direction;
      residual -= (energy / curvature) * image;
      const Matrix<Fast> preconditioned = balanced(multiply<Fast>(inverse, balanced(residual)));
      const Fast before = std::exchange(energy, dot(residual, preconditioned));
      direction = preconditioned + ((energy / before) * direction);
    }
    return solution.transpose().template cast<Real>() * scale;
  }

 private:
  static constexpr Index most_iterations = std::same_as<Fast, Real> ? 500 : 100;

  static Fast dot(const Matrix<Fast>& left, const Matrix<Fast>& right) { return left.cwiseProduct(right).sum(); }

  [[nodiscard]] Matrix<Fast> apply(const Matrix<Fast>& moves) const {
    Matrix<Fast> coupling = multiply<Fast, Transposed::right>(components_, moves);
    coupling.array() *= lower_gram_.array();
    Matrix<Fast> result = multiply<Fast>(gram_, moves);
    multiply_add<Fast>(result, order_ - 1, coupling, components_);
    return result;
  }

  /// A move along its own component counts k times in the equations. This undoes the root of that.
  [[nodiscard]] Matrix<Fast> balanced(Matrix<Fast> moves) const {
    Vector<Fast> along = Vector<Fast>::Zero(moves.rows());
    for (Index j = 0; j < moves.cols(); ++j) along += moves.col(j).cwiseProduct(components_.col(j));
    along *= 1 - (1 / std::sqrt(order_));
    for (Index j = 0; j < moves.cols(); ++j) moves.col(j) -= along.cwiseProduct(components_.col(j));
    return moves;
  }

  Fast order_;
  Matrix<Fast> components_;
  Matrix<Fast> gram_;        ///< G_{k-1}, with the damping.
  Matrix<Fast> lower_gram_;  ///< G_{k-2}.
};

template <std::floating_point Real>
using Compare = std::function<Misfit<Real>(const Terms<Real>&)>;

/// The part of a move along its component changes the weight, and the rest turns the component.
template <std::floating_point Real>
Terms<Real> moved(Terms<Real> terms, const Matrix<Real>& moves, Index order) {
  constexpr Real longest_turn = 0.3;  // beyond it the linear model of a power means nothing
  for (Index i = 0; i < terms.size(); ++i) {
    auto component = terms.components.col(i);
    const Real along = component.dot(moves.col(i));
    const Vector<Real> across = moves.col(i) - (along * component);
    terms.weights(i) += static_cast<Real>(order) * along;
    const Real inertia = std::max(std::abs(terms.weights(i)), across.norm() / longest_turn);
    if (inertia > 0) component += across / std::copysign(inertia, terms.weights(i));
    component.normalize();
  }
  return terms;
}

/// The dot products of the powers of unit `components`, factored. Solving with the values of a tensor at them gives the
/// weights with which they come nearest to it.
template <std::floating_point Real>
Cholesky<Real> power_gram(const Matrix<Real>& components, Index order) {
  constexpr Real ridge = 1e-12;  // so that repeated components share their weight
  return Cholesky<Real>(entrywise_power(multiply<Real, Transposed::left>(components, components), order), ridge);
}

/// The same components with their least-squares weights.
template <std::floating_point Real>
Terms<Real> reweighted(Terms<Real> terms, const Compare<Real>& compare, Index order) {
  terms.weights.setZero();
  terms.weights = power_gram(terms.components, order).solve(column_dots(terms.components, compare(terms).pull));
  return terms;
}

/// Its termination is `converged` where the fit is stationary, however large its residual.
template <std::floating_point Fast, std::floating_point Real>
TensorFit<Real> polish(Terms<Real> terms, const Compare<Real>& compare, TensorProblem<Real>& problem,
                       Index most_steps) {
  constexpr Real poor_start = 0.1;      // a residual at which the given weights are not to be trusted
  constexpr Real stationary = 1e-6;     // a step that promises less than this share of |R|^2 is not worth taking
  constexpr Real first_damping = 1e-3;  // times the residual, so that it never hides a step towards an exact fit
  constexpr Real small_turn = 0.02;     // that leaves the preconditioner good
  const Real best_tolerance = std::same_as<Fast, Real> ? 1e-8 : 1e-4;

  Misfit<Real> misfit = compare(terms);
  if (!(misfit.norm < poor_start)) misfit = compare(terms = reweighted(std::move(terms), compare, problem.order));
  const auto finish = [&](Termination why) { return TensorFit<Real>{std::move(terms), misfit.norm, why}; };

  Real damping = 0;
  Matrix<Fast> inverse;
  bool settled = false;
  for (Index step = 0; problem.proceed(terms.size(), misfit.norm); ++step) {
    if (settled || misfit.norm <= rounding_residual<Real> || misfit.pull.isZero(0))
      return finish(Termination::converged);
    if (step == most_steps) return finish(Termination::step_limit);

    const NormalEquations<Fast, Real> equations(terms.components, problem.order, damping);
    if (inverse.size() == 0) inverse = equations.gram_inverse();
    // A step gains no more digits than the fit has, and needs no more than are left to gain.
    const Real needed = std::max(misfit.norm, rounding_residual<Real> / (10 * misfit.norm));
    const Matrix<Real> moves = equations.solve(misfit.pull, inverse, std::clamp<Real>(needed, best_tolerance, 0.03));
    const Real promised = static_cast<Real>(problem.order) * moves.cwiseProduct(misfit.pull).sum();

    Terms<Real> trial = moved(terms, moves, problem.order);
    Misfit<Real> next = compare(trial);
    const bool at_rounding = misfit.norm < problem.exact_residual() && !(next.norm < misfit.norm / 2);
    settled = at_rounding || promised < stationary * misfit.norm * misfit.norm;
    const bool better = next.loss < misfit.loss + misfit.doubt;
    if (damping > 0 || !better || (trial.components - terms.components).cwiseAbs().maxCoeff() > small_turn)
      inverse = {};
    damping = better ? damping / 5 : std::max(10 * damping, first_damping * misfit.norm);
    if (better) {
      terms = std::move(trial);
      misfit = std::move(next);
    }
  }
  return finish(Termination::stopped);
}

}  // namespace fewdim::detail
