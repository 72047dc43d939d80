#pragma once

/// Cumulants from central moments. A symmetric tensor T is the form T(x, ..., x), and forms multiply; the recursion is
/// written once, for forms that are held whole and for those known only at some points.

#include <fewdim/hermite.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/detail/packing.hpp>
#include <fewdim/types.hpp>

#include <concepts>
#include <cstddef>
#include <map>
#include <type_traits>
#include <vector>

namespace fewdim::detail {

template <std::floating_point Real>
struct PackedForm {
  const Packing* packing = nullptr;
  Index degree = 0;
  Vector<Real> entries;

  /// An entry times its multiplicity is the coefficient of its monomial.
  void add_product(Real factor, const PackedForm& left, const PackedForm& right) {
    const Vector<Real> first = left.entries.cwiseProduct(packing->multiplicities<Real>(left.degree));
    const Vector<Real> second = right.entries.cwiseProduct(packing->multiplicities<Real>(right.degree));
    const Vector<Real> multiplicities = packing->multiplicities<Real>(degree);
    for (Index j = 0; j < second.size(); ++j) {
      for (Index i = 0;
           const auto at : packing->joined(left.degree, first.size(), packing->variables(right.degree, j))) {
        entries(at) += factor * first(i++) * second(j) / multiplicities(at);
      }
    }
  }
};

template <std::floating_point Real>
struct ContractedForm {
  const Matrix<Real>* points = nullptr;
  Index degree = 0;
  Matrix<Real> vectors;                ///< The gradient over the degree k, at each point.
  std::vector<Matrix<Real>> matrices;  ///< The Hessian over k (k - 1), at each point or at none.

  /// By the product rule.
  void add_product(Real factor, const ContractedForm& left, const ContractedForm& right) {
    const auto a = static_cast<Real>(left.degree);
    const auto b = static_cast<Real>(right.degree);
    for (Index j = 0; j < vectors.cols(); ++j) {
      const Vector<Real> first = left.vectors.col(j);
      const Vector<Real> second = right.vectors.col(j);
      const Real first_value = first.dot(points->col(j));
      const Real second_value = second.dot(points->col(j));
      vectors.col(j) += factor / (a + b) * ((a * second_value * first) + (b * first_value * second));
      if (matrices.empty()) continue;
      const auto at = static_cast<std::size_t>(j);
      const Matrix<Real> cross = multiply<Real, Transposed::right>(first, second);
      matrices[at] += factor / ((a + b) * (a + b - 1)) *
                      ((a * (a - 1) * second_value * left.matrices[at]) + (a * b * (cross + cross.transpose())) +
                       (b * (b - 1) * first_value * right.matrices[at]));
    }
  }
};

/// kappa_k = m_k - sum over j of C(k - 1, j - 1) kappa_j m_{k-j}. As m_1 is zero, j runs from 2 to k - 2.
template <std::invocable<Index> Moment>
auto cumulant(Index order, const Moment& moment) {
  std::map<Index, std::invoke_result_t<Moment, Index>> moments;
  auto cumulants = moments;
  for (Index k = 2; k <= order; ++k) {
    if (k == order - 1) continue;
    auto& form = cumulants[k] = moments[k] = moment(k);
    for (Index j = 2; j <= k - 2; ++j) form.add_product(-term_count(j - 1, k - j), cumulants[j], moments[k - j]);
  }
  return cumulants[order];
}

}  // namespace fewdim::detail
