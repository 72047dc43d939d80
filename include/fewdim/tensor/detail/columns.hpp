#pragma once

/// Small operations on the columns of a matrix, each compiled once.

#include <fewdim/detail/products.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// Each entry to a power of 0 or more.
template <std::floating_point Real>
Matrix<Real> entrywise_power(const Matrix<Real>& base, Index exponent) {
  if (exponent == 0) return Matrix<Real>::Ones(base.rows(), base.cols());
  Matrix<Real> result = base;
  for (Index j = 0; j < base.cols(); ++j) {
    for (Index power = 1; power < exponent; ++power) result.col(j).array() *= base.col(j).array();
  }
  return result;
}

/// The dot product of each column of `left` with the same column of `right`.
template <std::floating_point Real>
Vector<Real> column_dots(const Matrix<Real>& left, const Matrix<Real>& right) {
  Vector<Real> result(left.cols());
  for (Index j = 0; j < left.cols(); ++j) result(j) = left.col(j).dot(right.col(j));
  return result;
}

/// matrix * diag(factors).
template <std::floating_point Real>
Matrix<Real> scaled_columns(Matrix<Real> matrix, const Vector<Real>& factors) {
  for (Index j = 0; j < matrix.cols(); ++j) matrix.col(j) *= factors(j);
  return matrix;
}

template <std::floating_point Real>
Matrix<Real> unit_columns(Matrix<Real> matrix) {
  for (Index j = 0; j < matrix.cols(); ++j) matrix.col(j).normalize();
  return matrix;
}

/// Settles the sign of a direction. Returns whether it changed.
template <std::floating_point Real>
bool make_largest_entry_positive(Panel<Real> column) {
  Eigen::Map<Vector<Real>> entries(column.data, column.rows);
  const bool negative = entries.maxCoeff() < -entries.minCoeff();
  if (negative) entries = -entries;
  return negative;
}

/// The columns of `matrix` that `chosen` lists.
template <std::floating_point Real>
Matrix<Real> chosen_columns(const Matrix<Real>& matrix, std::span<const Index> chosen) {
  Matrix<Real> result(matrix.rows(), std::ssize(chosen));
  for (Index j = 0; const Index column : chosen) result.col(j++) = matrix.col(column);
  return result;
}

/// The indices of `values`, from the largest value to the smallest.
template <std::floating_point Real>
std::vector<Index> falling_order(const Vector<Real>& values) {
  std::vector<Index> order(static_cast<std::size_t>(values.size()));
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](Index i) { return std::pair(-values(i), i); });
  return order;
}

}  // namespace fewdim::detail
