#pragma once

/// Calculus on a polynomial that is held as its derivatives at zero, t_a = a! times the coefficient of z^a.
///
/// It serves Hermite expansions too. As He_a = exp(-Laplacian / 2) z^a, an expansion with the orthonormal coefficients
/// c is the polynomial t_a = sqrt(a!) c_a, blurred with the covariance -I.

#include <fewdim/hermite.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <format>
#include <ranges>
#include <stdexcept>

namespace fewdim::detail {

/// Vectors follow the order of the basis's terms, and may stop after any degree.
template <std::floating_point Real>
class Taylor {
 public:
  explicit Taylor(const HermiteBasis<Real>& basis) : basis_(basis), factorials_(Vector<Real>::Ones(basis.size())) {
    for (Index m = 1; m < basis.size(); ++m) {
      const Index j = last_variable(m);
      factorials_(m) = factorials_(basis.lowered(m, j)) * static_cast<Real>(power(m, j));
    }
  }

  /// a! for each term.
  [[nodiscard]] const Vector<Real>& factorials() const { return factorials_; }

  /// t for the polynomial with these coefficients of z^a.
  [[nodiscard]] Vector<Real> from_monomials(const Vector<Real>& coefficients) const {
    if (coefficients.size() != basis_.size()) {
      throw std::invalid_argument(
          std::format("{} coefficients do not fit {} terms", coefficients.size(), basis_.size()));
    }
    return coefficients.cwiseProduct(factorials_);
  }

  /// t for the Hermite expansion with these coefficients, before its blur.
  [[nodiscard]] Vector<Real> from_hermite(const Vector<Real>& coefficients) const {
    return from_monomials(coefficients).cwiseQuotient(factorials_.cwiseSqrt());
  }

  /// The derivative along `direction`. It is one degree shorter, so that of a constant is empty.
  [[nodiscard]] Vector<Real> derivative(const Vector<Real>& t, const Vector<Real>& direction) const {
    const int degree = t.size() > 0 ? total_degree(basis_.term(t.size() - 1)) : 0;
    const auto is_lower = [&](Index m) { return total_degree(basis_.term(m)) < degree; };
    const auto terms = std::views::iota(Index{0}, t.size());
    Vector<Real> result = Vector<Real>::Zero(std::ranges::partition_point(terms, is_lower) - terms.begin());
    for (Index m = 1; m < t.size(); ++m) {
      for (Index j = 0; j < direction.size(); ++j) {
        if (power(m, j) > 0) result(basis_.lowered(m, j)) += direction(j) * t(m);
      }
    }
    return result;
  }

  /// z -> E p(z + w) for w ~ N(0, C), by the series of exp(d^T C d / 2), which is defined for any symmetric C.
  [[nodiscard]] Vector<Real> blurred(Vector<Real> t, const Matrix<Real>& covariance) const {
    Vector<Real> term = t;
    for (Index order = 2; order <= basis_.degree(); order += 2) {
      Vector<Real> next = Vector<Real>::Zero(term.size());
      for (Index j = 0; j < basis_.rank(); ++j) {
        const Vector<Real> part = derivative(derivative(term, covariance.col(j)), Vector<Real>::Unit(basis_.rank(), j));
        next.head(part.size()) += part;
      }
      term = next / static_cast<Real>(order);
      t += term;
    }
    return t;
  }

  /// The same, with the covariance `variance` I.
  [[nodiscard]] Vector<Real> blurred(const Vector<Real>& t, Real variance) const {
    return blurred(t, variance * Matrix<Real>::Identity(basis_.rank(), basis_.rank()));
  }

  /// w -> p(A w), for a square A. The basis must hold every term up to its degree.
  [[nodiscard]] Vector<Real> substituted(const Vector<Real>& t, const Matrix<Real>& map) const {
    Vector<Real> result(t.size());
    Exponents term(static_cast<std::size_t>(basis_.rank()));
    // Differentiating in w_j is differentiating along column j. Taking the j in order reaches each term once.
    const auto visit = [&](this const auto& self, const Vector<Real>& partial, Index first) -> void {
      result(basis_.find(term).value_or(0)) = partial(0);
      for (Index j = first; j < map.cols() && partial.size() > 1; ++j) {
        ++term[static_cast<std::size_t>(j)];
        self(derivative(partial, map.col(j)), j);
        --term[static_cast<std::size_t>(j)];
      }
    };
    visit(t, 0);
    return result;
  }

 private:
  [[nodiscard]] int power(Index term, Index variable) const {
    return basis_.term(term)[static_cast<std::size_t>(variable)];
  }

  [[nodiscard]] Index last_variable(Index term) const {
    Index variable = basis_.rank() - 1;
    while (power(term, variable) == 0) --variable;
    return variable;
  }

  const HermiteBasis<Real>& basis_;
  Vector<Real> factorials_;
};

}  // namespace fewdim::detail
