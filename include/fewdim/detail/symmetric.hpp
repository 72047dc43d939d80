#pragma once

/// The two decompositions that the fit uses, each on one matrix type: every further kind costs users seconds of build.

#include <fewdim/detail/products.hpp>
#include <fewdim/types.hpp>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>

namespace fewdim::detail {

template <std::floating_point Real>
inline constexpr Real epsilon = std::numeric_limits<Real>::epsilon();

template <std::floating_point Real>
struct Spectrum {
  Vector<Real> values;  ///< Falling.
  Matrix<Real> vectors;

  /// The matrix with `function` applied to each eigenvalue.
  [[nodiscard]] Matrix<Real> map(const std::invocable<Real> auto& function) const {
    Matrix<Real> scaled = vectors.transpose();
    const Matrix<Real> plain = scaled;
    for (Index j = 0; j < values.size(); ++j) scaled.row(j) *= function(values(j));
    return inner<Real>(scaled, plain);
  }
};

/// Of a symmetric matrix, of which only the lower triangle is read.
template <std::floating_point Real>
Spectrum<Real> spectrum(const Matrix<Real>& symmetric) {
  if (symmetric.rows() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Matrix<Real>> solver(symmetric);
  return {.values = solver.eigenvalues().reverse(), .vectors = solver.eigenvectors().rowwise().reverse()};
}

/// A power of a positive semidefinite matrix, with its eigenvalues raised to `floor` times the largest.
template <std::floating_point Real>
Matrix<Real> matrix_power(const Matrix<Real>& symmetric, Real exponent, Real floor = epsilon<Real>) {
  const auto parts = spectrum(symmetric);
  const Real least = parts.values.size() > 0 && parts.values(0) > 0 ? floor * parts.values(0) : 1;
  return parts.map([&](Real value) { return std::pow(std::max(value, least), exponent); });
}

/// L L^T = A for a positive semidefinite A, of which only the lower triangle is read. The diagonal is raised by the
/// least relative amount, from `jitter` up, that lets the factorisation finish.
template <std::floating_point Real>
class Cholesky {
 public:
  Cholesky() = default;

  explicit Cholesky(Panel<const Real> symmetric, Real jitter = 0) : lower_(symmetric.rows, symmetric.rows) {
    for (;; jitter = std::max(100 * jitter, 16 * epsilon<Real>)) {
      for (Index j = 0; j < size(); ++j) std::copy_n(&symmetric(j, j), size() - j, &lower_(j, j));
      for (Index i = 0; i < size(); ++i) lower_(i, i) = lower_(i, i) > 0 ? lower_(i, i) * (1 + jitter) : 1;
      if (Eigen::LLT<Eigen::Ref<Matrix<Real>>>(lower_).info() == Eigen::Success || jitter > 1) break;
    }
    for (Index j = 1; j < size(); ++j) std::fill_n(&lower_(0, j), j, Real{0});
  }

  [[nodiscard]] Index size() const { return lower_.rows(); }
  [[nodiscard]] const Matrix<Real>& lower() const { return lower_; }

  /// L^-1 B, where B may have fewer rows than L: then for the leading part of L.
  [[nodiscard]] Matrix<Real> forward(Matrix<Real> b) const {
    for (Index first = 0; first < b.rows(); first += strip) {
      const Index last = std::min(first + strip, b.rows());
      Matrix<Real> negated(last - first, b.cols());
      for (Index k = 0; k < b.cols(); ++k) {
        for (Index i = first; i < last; ++i) {
          Real value = b(i, k);
          for (Index j = first; j < i; ++j) value -= lower_(i, j) * b(j, k);
          b(i, k) = value / lower_(i, i);
          negated(i - first, k) = -b(i, k);
        }
      }
      add_product<Real>(below(first, last, b.rows()), negated, Panel<Real>(b).block(last, b.rows() - last));
    }
    return b;
  }

  /// L^-T B, likewise.
  [[nodiscard]] Matrix<Real> backward(Matrix<Real> b) const {
    for (Index last = b.rows(); last > 0; last -= strip) {
      const Index first = std::max<Index>(last - strip, 0);
      const Matrix<Real> known =
          inner<Real>(below(first, last, b.rows()), Panel<const Real>(b).block(last, b.rows() - last));
      for (Index k = 0; k < b.cols(); ++k) {
        for (Index i = last - 1; i >= first; --i) {
          Real value = b(i, k) - known(i - first, k);
          for (Index j = i + 1; j < last; ++j) value -= lower_(j, i) * b(j, k);
          b(i, k) = value / lower_(i, i);
        }
      }
    }
    return b;
  }

  /// A^-1 B, likewise.
  [[nodiscard]] Matrix<Real> solve(const Matrix<Real>& b) const { return backward(forward(b)); }

  /// The first `count` rows and columns of L^-T. Times its own transpose it is the inverse of that part of A.
  [[nodiscard]] Matrix<Real> inverse_root(Index count) const {
    constexpr Index width = 32;  // columns solved together, so that the zeros below them cost nothing
    Matrix<Real> result = Matrix<Real>::Zero(count, count);
    for (Index first = 0; first < count; first += width) {
      const Index last = std::min(first + width, count);
      Matrix<Real> units = Matrix<Real>::Zero(last, last - first);
      for (Index j = first; j < last; ++j) units(j, j - first) = 1;
      result.block(0, first, last, last - first) = backward(std::move(units));
    }
    return result;
  }

  /// log det of the first `count` rows and columns of A.
  [[nodiscard]] Real log_determinant(Index count) const {
    Real sum = 0;
    for (Index i = 0; i < count; ++i) sum += 2 * std::log(lower_(i, i));
    return sum;
  }

 private:
  /// Rows solved one by one; the rest of the work is thin products.
  static constexpr Index strip = 8;

  [[nodiscard]] Panel<const Real> below(Index first, Index last, Index end) const {
    return Panel<const Real>(lower_).columns(first, last - first).block(last, end - last);
  }

  Matrix<Real> lower_;
};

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

/// [left, right].
template <std::floating_point Real>
Matrix<Real> side_by_side(Panel<const Real> left, Panel<const Real> right) {
  Matrix<Real> result(left.rows, left.cols + right.cols);
  for (Index j = 0; j < result.cols(); ++j) {
    std::copy_n(j < left.cols ? left.col(j) : right.col(j - left.cols), left.rows, result.data() + (j * left.rows));
  }
  return result;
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
