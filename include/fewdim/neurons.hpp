#pragma once

/// The link between the two papers. Each degree k of y = sum of g_i(a_i . x) is the symmetric tensor sum of
/// c_ik a_i^(x k), so decomposing it gives the single directions a_i, even where there are more of them than the rank.

#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/model.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/tensor/decompose.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/decompose_stored.hpp>
#include <fewdim/tensor/detail/polish.hpp>
#include <fewdim/tensor/symmetric_tensor.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <format>
#include <ranges>
#include <stdexcept>
#include <vector>

namespace fewdim {

/// The model's Hermite terms of one degree k, as a tensor in its variables z: the mean k-th derivative over sqrt(k!).
/// Its squared norm is the variance of those terms, and a term c phi_k(a . z) with a unit vector a gives c a^(x k).
template <std::floating_point Scalar, typename Real = Wide<Scalar>>
SymmetricTensor<Real> hermite_tensor(const LowRankPolynomial<Scalar>& model, Index degree) {
  const auto& basis = model.parts().basis;
  SymmetricTensor<Real> tensor(model.rank(), degree);
  for (Index m = 0; m < basis.size(); ++m) {
    if (total_degree(basis.term(m)) != degree) continue;
    std::vector<Index> indices;
    for (Index variable = 0; const int power : basis.term(m)) indices.insert(indices.end(), power, variable++);
    tensor[indices] = model.parts().coefficients(m);
  }
  tensor.packed().array() /= tensor.packing().template multiplicities<Real>(degree).array().sqrt();
  return tensor;
}

template <std::floating_point Scalar>
struct Neurons {
  /// n x m, in the caller's own coordinates, the strongest first. Each has length 1 and its largest entry positive.
  Matrix<Scalar> directions;
  /// About the standard deviation of each neuron's terms of degree 3 and up, in the units of y.
  Vector<Scalar> strengths;
  /// Its residual is that of all the degrees from 3 up. It has converged if that is within the model's own error.
  TensorSummary summary;
};

namespace detail {

/// The terms of one degree, and the norm of their error.
template <std::floating_point Real>
struct DegreePart {
  SymmetricTensor<Real> tensor;
  Real noise;
};

/// From the highest degree down to 3.
template <std::floating_point Scalar, typename Real = Wide<Scalar>>
std::vector<DegreePart<Real>> degree_parts(const LowRankPolynomial<Scalar>& model) {
  const auto& basis = model.parts().basis;
  const Matrix<Real>& spread = model.parts().uncertainty.coefficients;
  const Real rounding = std::sqrt(epsilon<Scalar>) * model.parts().coefficients.tail(basis.size() - 1).blueNorm();
  std::vector<DegreePart<Real>> parts;
  for (Index degree = basis.degree(); degree >= min_tensor_order; --degree) {
    Real noise = rounding;
    for (Index m = 0; m < spread.rows(); ++m) {
      if (total_degree(basis.term(m)) == degree) noise = std::hypot(noise, spread.row(m).blueNorm());
    }
    parts.push_back({hermite_tensor(model, degree), noise});
  }
  return parts;
}

/// Gathers directions from one degree after another. High degrees can tell more of them apart, while low degrees are
/// better known, and hold the neurons that have no high terms.
template <std::floating_point Real>
class NeuronSearch {
 public:
  /// How the directions found so far account for one part.
  struct Account {
    Vector<Real> weights;
    Real residual;
    bool complete;  ///< The residual is no more than the errors of the part and of the directions.
  };

  NeuronSearch(Index rank, const TensorOptions& options) : options_(&options), directions_(rank, 0) {}

  [[nodiscard]] const Matrix<Real>& directions() const { return directions_; }
  [[nodiscard]] const SolverSummary& summary() const { return summary_; }

  /// Takes the terms of `part` if they explain it to within its noise, or else only if `anyhow`.
  void add(const DegreePart<Real>& part, bool anyhow) {
    const Real norm = part.tensor.norm();
    if (!summary_.converged() || norm <= margin * part.noise) return;
    const auto found = decomposed(part);
    if (!anyhow && found.summary.relative_residual * norm > margin * part.noise) return;
    const bool complete = account(part).complete;
    const Index known = directions_.cols();
    for (Index i = 0; i < found.weights.size(); ++i) {
      const Real error = part.noise / std::abs(found.weights(i));
      const Vector<Real> direction = found.components.col(i);
      if (error < 1 && !recognised(direction, error, known) && !complete) append(direction, error);
    }
  }

  [[nodiscard]] Account account(const DegreePart<Real>& part) const {
    const Vector<Real> weights = power_gram(directions_, part.tensor.order()).solve(part.tensor.values(directions_));
    auto rest = part.tensor;
    rest.add(-weights, directions_);
    const Real allowed = margin * (part.noise + weights.cwiseProduct(errors_).blueNorm());
    return {.weights = weights, .residual = rest.norm(), .complete = rest.norm() <= allowed};
  }

 private:
  static constexpr Real margin = 3;  ///< Standard errors.

  /// A small tensor has too few singular values to show its rank under noise, but here the noise is known.
  TensorDecomposition<Real> decomposed(const DegreePart<Real>& part) {
    const Index reach = reachable_rank(part.tensor.packing());
    TensorOptions options = *options_;
    for (options.rank = 1;; ++*options.rank) {
      auto found = decompose_symmetric_tensor(part.tensor, options);
      summary_.iterations += found.summary.iterations;
      if (found.summary.termination == Termination::stopped) summary_.termination = Termination::stopped;
      if (!summary_.converged() || options.rank >= std::min(reach, options_->rank.value_or(reach))) return found;
      if (found.summary.relative_residual * part.tensor.norm() <= 1.5 * part.noise) return found;
    }
  }

  /// Whether `direction` is among the first `known`, to within their errors. If so, the better of the two stays.
  bool recognised(const Vector<Real>& direction, Real error, Index known) {
    if (known == 0) return false;
    Index nearest = 0;
    const Real cosine = inner<Real>(directions_.leftCols(known), direction).col(0).cwiseAbs().maxCoeff(&nearest);
    if (1 - (cosine * cosine) > std::pow(2 * margin * (error + errors_(nearest)), 2)) return false;
    if (error < errors_(nearest) / 2) {
      directions_.col(nearest) = direction;
      errors_(nearest) = error;
    }
    return true;
  }

  void append(const Vector<Real>& direction, Real error) {
    directions_ = side_by_side<Real>(directions_, direction);
    errors_.conservativeResize(directions_.cols());
    errors_(errors_.size() - 1) = error;
  }

  const TensorOptions* options_;
  Matrix<Real> directions_;  ///< In z.
  Vector<Real> errors_;      ///< About the angle by which each may be off.
  SolverSummary summary_;
};

}  // namespace detail

/// The directions a_i of a model y = sum of g_i(a_i . x). Only those whose g_i has a term of degree 3 or more can be
/// told apart, so a model of lower degree throws `std::invalid_argument`.
template <std::floating_point Scalar>
Neurons<Scalar> find_neurons(const LowRankPolynomial<Scalar>& model, const TensorOptions& options = {}) {
  using Real = Wide<Scalar>;
  if (model.degree() < min_tensor_order) {
    throw std::invalid_argument(std::format("single neurons show only from degree {} up, and the model has degree {}",
                                            min_tensor_order, model.degree()));
  }
  const auto parts = detail::degree_parts(model);
  detail::NeuronSearch<Real> search(model.rank(), options);
  for (const auto& part : parts) search.add(part, false);
  for (const auto& part : parts) {
    if (search.directions().cols() == 0) search.add(part, true);
  }

  TensorSummary summary{search.summary()};
  Vector<Real> strengths = Vector<Real>::Zero(search.directions().cols());
  Real residual = 0;
  Real whole = 0;
  for (const auto& part : parts) {
    const auto account = search.account(part);
    for (Index i = 0; i < strengths.size(); ++i) strengths(i) = std::hypot(strengths(i), account.weights(i));
    residual = std::hypot(residual, account.residual);
    whole = std::hypot(whole, part.tensor.norm());
    if (summary.converged() && !account.complete) summary.termination = Termination::stalled;
  }
  summary.relative_residual = whole > 0 ? static_cast<double>(residual / whole) : 0;

  const auto& inputs = model.parts().inputs;
  const auto units = Standardisation<Real>::from(inputs.mean, inputs.deviation);
  const Matrix<Real> frame = units.expand(units.shrink(model.parts().frame, false), true);
  auto found = detail::Terms<Real>{strengths, detail::product<Real>(frame, search.directions())}.strongest(
      options.rank.value_or(strengths.size()));
  for (Index i = 0; i < found.size(); ++i) {
    found.components.col(i) /= found.components.col(i).blueNorm();
    detail::make_largest_entry_positive<Real>(found.components.col(i));
  }
  return {found.components.template cast<Scalar>(), found.weights.template cast<Scalar>(), summary};
}

}  // namespace fewdim
