#pragma once

/// Which directions matter most, measured on the rows. Under a Gaussian the answer would come from the tails of the
/// high terms, where a real table has no rows.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/random.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cstdint>

namespace fewdim::detail {

/// `ModelParts::strength`. The directions are the eigenvectors of the rows' mean g g^T. A direction's share follows the
/// mean squared change of p when a row takes its coordinate from another: Jansen's form of the total Sobol index.
template <std::floating_point Real>
Matrix<Real> strength_of(const Dataset<Real>& data, const Estimate<Real>& estimate, Real deviation) {
  constexpr Index most_pairs = 1024;  // for shares to a few percent
  constexpr Real wildest = 6;         // deviations of y: a larger change is the polynomial running wild between rows
  const Index r = estimate.rank();
  if (r < 2) return {};
  Spectrum<Real> strength = estimate.information(data);
  const Matrix<Real> turn_back = transposed<Real>(strength.vectors);
  const auto visit = [&](RowRange range, Vector<Real>& partial) {
    Random random(static_cast<std::uint64_t>(range.first));
    Matrix<Real> z(range.count, r);
    Matrix<Real> apart(range.count, r);
    Vector<Real> value(range.count);
    for (Index i = 0; i < range.count; ++i) {
      const Index row = random.below(data.rows());
      const Index other = random.below(data.rows());
      value(i) = data.y(row) - estimate.residual(row);
      for (Index j = 0; j < r; ++j) {
        z(i, j) = estimate.z(row, j);
        apart(i, j) = data.weights(row) * data.weights(other) > 0 ? estimate.z(other, j) - z(i, j) : 0;
      }
    }
    apart = product<Real>(apart, strength.vectors);
    for (Index j = 0; j < r; ++j) {
      Matrix<Real> moved = z;
      add_product<Real>(Panel<const Real>(apart).columns(j, 1), Panel<const Real>(turn_back).block(j, 1), moved);
      const Vector<Real> change = product<Real>(estimate.basis.values(moved), estimate.coefficients) - value;
      partial(j) += change.cwiseAbs().cwiseMin(wildest * deviation).squaredNorm();
    }
  };
  const Vector<Real> changes =
      data.sum().over(std::min(most_pairs, 4 * data.rows()))({.sums = r, .work = r * estimate.work(1)}, visit);
  if (!(changes.sum() > 0)) return {};
  strength.values = changes / changes.sum();
  return strength.map([](Real share) { return share; });
}

}  // namespace fewdim::detail
