#pragma once

/// The two decompositions of a symmetric matrix that the fit uses. They stand on the thin products, as Eigen's own
/// would add fifteen seconds to every user's build.

#include <fewdim/detail/orthonormal.hpp>
#include <fewdim/detail/pack.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/types.hpp>

#include <Eigen/Eigenvalues>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <limits>

namespace fewdim::detail {

template <std::floating_point Real>
struct Spectrum {
  Vector<Real> values;  ///< Falling.
  Matrix<Real> vectors;

  /// The matrix with `function` applied to each eigenvalue.
  [[nodiscard]] Matrix<Real> map(const std::invocable<Real> auto& function) const {
    Matrix<Real> scaled = vectors;
    for (Index j = 0; j < values.size(); ++j) scaled.col(j) *= function(values(j));
    return product<Real>(scaled, transposed<Real>(vectors));
  }
};

/// Makes a symmetric matrix tridiagonal by reflections I - v v^T, and returns its subdiagonal. Each v is left below the
/// diagonal of its column.
template <std::floating_point Real>
Vector<Real> tridiagonalise(Matrix<Real>& a) {
  Vector<Real> subdiagonal(a.rows() - 1);
  for (Index k = 0; k < subdiagonal.size(); ++k) {
    const Index left = subdiagonal.size() - k;
    auto v = Vector<Real>::Map(&a(k + 1, k), left);
    const Real length = v.norm();
    subdiagonal(k) = -std::copysign(length, v(0));
    v(0) -= subdiagonal(k);
    v *= length > epsilon<Real> * epsilon<Real> ? 1 / std::sqrt(length * std::abs(v(0))) : 0;

    const auto rest = Panel<Real>(a).columns(k + 1, left).block(k + 1, left);
    Vector<Real> w = product<Real>(rest, v);
    w = (v.dot(w) / 2 * v) - w;
    add_product<Real>(side_by_side<Real>(v, w), transposed<Real>(side_by_side<Real>(w, v)), rest);
  }
  return subdiagonal;
}

/// Of a symmetric matrix, of which only the lower triangle is read.
template <std::floating_point Real>
Spectrum<Real> spectrum(Matrix<Real> symmetric) {
  const Index n = symmetric.rows();
  if (n == 0) return {};
  mirror_lower<Real>(symmetric);
  const Real scale = std::max(symmetric.cwiseAbs().maxCoeff(), std::numeric_limits<Real>::min());
  symmetric /= scale;
  const Vector<Real> subdiagonal = tridiagonalise(symmetric);
  Eigen::SelfAdjointEigenSolver<Matrix<Real>> solver;
  solver.computeFromTridiagonal(symmetric.diagonal(), subdiagonal);

  Spectrum<Real> result{.values = Vector<Real>(n), .vectors = Matrix<Real>(n, n)};
  for (Index j = 0; j < n; ++j) {
    result.values(j) = scale * solver.eigenvalues()(n - 1 - j);
    std::copy_n(&solver.eigenvectors()(0, n - 1 - j), n, &result.vectors(0, j));
  }
  for (Index k = n - 2; k >= 0; --k) {
    const auto v = Panel<const Real>(symmetric).columns(k, 1).block(k + 1, n - k - 1);
    const auto rows = Panel<Real>(result.vectors).block(k + 1, v.rows);
    const Matrix<Real> along = -inner<Real>(rows, v);
    add_product<Real>(v, {along.data(), 1, n, 1}, rows);
  }
  return result;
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

  explicit Cholesky(Panel<const Real> symmetric, Real jitter = 0)
      : lower_(Matrix<Real>::Zero(symmetric.rows, symmetric.rows)) {
    for (;; jitter = std::max(100 * jitter, 16 * epsilon<Real>)) {
      for (Index j = 0; j < size(); ++j) std::copy_n(&symmetric(j, j), size() - j, &lower_(j, j));
      for (Index i = 0; i < size(); ++i) lower_(i, i) = lower_(i, i) > 0 ? lower_(i, i) * (1 + jitter) : 1;
      if (factorise() || jitter > 1) break;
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
    Matrix<Real> result = Matrix<Real>::Zero(count, count);
    for (Index j = 0; j < count; ++j) result(j, j) = 1;
    for (Index first = 0; first < count; first += strip) {
      const Index last = std::min(first + strip, count);
      for (Index from = 0; from < first; from += depth) {
        const Index to = std::min(from + depth, first);  // these columns are zero from here down
        eliminate(Panel<Real>(result).block(0, to), from, to, first, last);
      }
      for (Index j = first; j < last; ++j) {
        eliminate(Panel<Real>(result).block(0, last), first, j, j, j + 1);
        Vector<Real>::Map(&result(0, j), last) *= 1 / lower_(j, j);
      }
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
  static constexpr Index depth = 64;  ///< Columns eliminated at a time, whose factors stay in the first cache.

  [[nodiscard]] Panel<const Real> below(Index first, Index last, Index end) const {
    return Panel<const Real>(lower_).columns(first, last - first).block(last, end - last);
  }

  /// Takes from columns [first, last) of `b` its columns [from, to), times L's entries in those rows and columns.
  void eliminate(Panel<Real> b, Index from, Index to, Index first, Index last) const {
    std::array<Real, depth * strip> negated;  // NOLINT(*-member-init): filled before each use
    for (; from < to; from += depth) {
      const Panel<Real> factors(negated.data(), std::min(depth, to - from), last - first, depth);
      for (Index k = 0; k < factors.rows; ++k) {
        for (Index j = 0; j < factors.cols; ++j) factors(k, j) = -lower_(first + j, from + k);
      }
      add_product<Real>(b.columns(from, factors.rows), factors, b.columns(first, factors.cols));
    }
  }

  /// In place. Returns false at a pivot that is not positive.
  bool factorise() {
    for (Index first = 0; first < size(); first += strip) {
      const Index last = std::min(first + strip, size());
      const auto rows = Panel<Real>(lower_).block(first, size() - first);
      eliminate(rows, 0, first, first, last);
      for (Index j = first; j < last; ++j) {
        eliminate(rows, first, j, j, j + 1);
        if (!(lower_(j, j) > 0)) return false;
        Vector<Real>::Map(&lower_(j, j), size() - j) *= 1 / std::sqrt(lower_(j, j));
      }
    }
    return true;
  }

  Matrix<Real> lower_;
};

}  // namespace fewdim::detail
