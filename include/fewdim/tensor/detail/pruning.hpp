#pragma once

/// Removes the terms that peeling adds in error, and that the polish then only makes harmless.

#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/decompose_stored.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/detail/terms.hpp>
#include <fewdim/tensor/symmetric_tensor.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// Joins terms that have come to the same component, and drops those whose weight is `negligible`.
template <std::floating_point Real>
Terms<Real> without_twins(const Terms<Real>& all, Index order, Real negligible) {
  constexpr Real same_cosine = 0.999;
  auto terms = all.strongest(all.size());
  const Matrix<Real> cosines = multiply<Real, Transposed::left>(terms.components, terms.components);
  for (Index weaker = terms.size() - 1; weaker > 0; --weaker) {
    Index twin = 0;
    if (cosines.col(weaker).head(weaker).cwiseAbs().maxCoeff(&twin) < same_cosine) continue;
    terms.weights(twin) += std::exchange(terms.weights(weaker), 0) * std::pow(cosines(twin, weaker), order);
  }
  return terms.strongest(std::max<Index>(1, (terms.weights.array().abs() > negligible).count()));
}

/// The same sum as the terms that lie in the orthonormal `plane`, in fewer terms if it has such a form.
template <std::floating_point Real>
Terms<Real> shortened_in_plane(Terms<Real> terms, const Matrix<Real>& plane, const TensorProblem<Real>& problem) {
  const Real tolerance = std::sqrt(problem.exact_residual());
  const Matrix<Real> coordinates = inner<Real>(plane, terms.components);
  std::vector<Index> inside;
  for (Index i = 0; i < terms.size(); ++i) {
    if (coordinates.col(i).norm() > 1 - tolerance && terms.weights(i) != 0) inside.push_back(i);
  }
  if (inside.size() <= 2) return terms;

  SymmetricTensor<Real> sum(2, problem.order);
  sum.add(chosen_columns<Real>(terms.weights.transpose(), inside).transpose(), chosen_columns(coordinates, inside));
  TensorProblem<Real> small{.order = problem.order, .rounding = tolerance / 64, .random = problem.random};
  const auto fit = decompose_stored(sum.template divided_by<Real>(sum.norm()), small);
  if (fit.residual > tolerance || fit.terms.size() >= std::ssize(inside)) return terms;
  for (const Index i : inside) terms.weights(i) = 0;
  terms.append({.weights = sum.norm() * fit.terms.weights, .components = product<Real>(plane, fit.terms.components)});
  return terms.strongest((terms.weights.array() != 0).count());
}

/// Two components can be matched exactly by three or more terms in their plane, of which two are then close together.
template <std::floating_point Real>
Terms<Real> without_coplanar(const Terms<Real>& all, const TensorProblem<Real>& problem) {
  constexpr Real close_cosine = 0.5;
  Matrix<Real> cosines = multiply<Real, Transposed::left>(all.components, all.components);
  cosines.diagonal().setZero();
  auto terms = all;
  for (Index i = 0; i < all.size(); ++i) {
    Index nearest = 0;
    if (cosines.col(i).cwiseAbs().maxCoeff(&nearest) < close_cosine) continue;
    const auto plane = orthonormalised(side_by_side<Real>(all.components.col(i), all.components.col(nearest)));
    if (plane.cols() == 2) terms = shortened_in_plane(std::move(terms), plane, problem);
  }
  return terms;
}

}  // namespace fewdim::detail
