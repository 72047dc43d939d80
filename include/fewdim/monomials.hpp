#pragma once

/// Polynomials in ordinary monomials z_1^a1 ... z_r^ar, for reading and for export. At high degree their coefficients
/// are large and cancel, so compute with the Hermite form.

#include <fewdim/detail/taylor.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/model.hpp>
#include <fewdim/types.hpp>

#include <concepts>
#include <cstddef>
#include <ranges>
#include <type_traits>
#include <vector>

namespace fewdim {

/// Entry m of the result multiplies the monomial with the exponents `basis.term(m)`.
template <std::floating_point Real>
Vector<Real> to_monomials(const HermiteBasis<Real>& basis, const std::type_identity_t<Vector<Real>>& coefficients) {
  const detail::Taylor taylor(basis);
  return taylor.blurred(taylor.from_hermite(coefficients), -1).cwiseQuotient(taylor.factorials());
}

/// The inverse of `to_monomials`.
template <std::floating_point Real>
Vector<Real> from_monomials(const HermiteBasis<Real>& basis, const std::type_identity_t<Vector<Real>>& coefficients) {
  const detail::Taylor taylor(basis);
  return taylor.blurred(taylor.from_monomials(coefficients), 1).cwiseQuotient(taylor.factorials().cwiseSqrt());
}

template <std::floating_point Real>
struct Monomial {
  Exponents exponents;
  Real coefficient;
};

/// The model's polynomial in the coordinates that `model.project` gives: every term up to its degree, the lowest first.
template <std::floating_point Scalar, typename Real = Wide<Scalar>>
std::vector<Monomial<Real>> monomials(const LowRankPolynomial<Scalar>& model) {
  const auto& parts = model.parts();
  const HermiteBasis<Real> basis(model.rank(), parts.basis.degree());
  const detail::Taylor taylor(basis);
  const Vector<Real> in_z = taylor.blurred(taylor.from_hermite(basis.transfer(parts.basis, parts.coefficients)), -1);
  const Vector<Real> projected = taylor.substituted(in_z, model.unprojection());

  std::vector<Monomial<Real>> terms;
  terms.reserve(static_cast<std::size_t>(basis.size()));
  for (Index m = 0; m < basis.size(); ++m) {
    terms.emplace_back(Exponents(std::from_range, basis.term(m)), projected(m) / taylor.factorials()(m));
  }
  return terms;
}

}  // namespace fewdim
