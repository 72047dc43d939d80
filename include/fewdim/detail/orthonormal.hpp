#pragma once

#include <fewdim/detail/products.hpp>
#include <fewdim/types.hpp>

#include <concepts>

namespace fewdim::detail {

/// Gram-Schmidt, twice over, which keeps the span of the first k columns for each k. A column that lies in the span of
/// those before it, to rounding, is dropped. The first `done` columns are orthonormal already.
template <std::floating_point Real>
Matrix<Real> orthonormalised(Matrix<Real> columns, Index done = 0) {
  constexpr Real tolerance = 1000 * epsilon<Real>;
  Index kept = done;
  for (Index j = done; j < columns.cols(); ++j) {
    Vector<Real> column = columns.col(j);
    const Real length = column.norm();
    const auto basis = Panel<const Real>(columns).columns(0, kept);
    for (int round = 0; round < 2; ++round) column -= product<Real>(basis, inner<Real>(basis, column));
    if (const Real left = column.norm(); left > tolerance * length) columns.col(kept++) = column / left;
  }
  return columns.leftCols(kept);
}

/// Orthonormal `columns`, with as many axes after them as it takes to have `count`.
template <std::floating_point Real>
Matrix<Real> completed(Matrix<Real> columns, Index count) {
  for (Index axis = 0; columns.cols() < count && axis < columns.rows(); ++axis) {
    Vector<Real> unit = Vector<Real>::Zero(columns.rows());
    unit(axis) = 1;
    columns = orthonormalised(side_by_side<Real>(columns, unit), columns.cols());
  }
  return columns;
}

}  // namespace fewdim::detail
