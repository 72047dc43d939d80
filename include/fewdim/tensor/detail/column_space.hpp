#pragma once

/// The column space of a tensor's flattening F, which is the span of the powers a_i^p of its components.

#include <fewdim/detail/products.hpp>
#include <fewdim/random.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// What the flattening says about the residual that a right fit leaves.
enum class Evidence : std::uint8_t {
  exact,   ///< It has this rank to rounding.
  noisy,   ///< It has this rank and noise, or the caller says so.
  fading,  ///< Its components sink into noise at about this rank.
  none,    ///< It shows no rank that the method can reach.
};

template <std::floating_point Real>
struct ColumnSpace {
  /// An orthonormal basis Q on top of a matrix Z with F Z = Q. Any mixing of the columns keeps that true.
  Matrix<Real> stacked;
  Index height = 0;  ///< Of Q.
  Evidence evidence = Evidence::exact;
  Real noise = 0;  ///< The estimated norm of the noise in the tensor.
  Real leak = 0;   ///< About the sine of the angle by which noise has turned the space.

  [[nodiscard]] Index rank() const { return stacked.cols(); }
  [[nodiscard]] Panel<const Real> basis() const { return Panel<const Real>(stacked).block(0, height); }
  [[nodiscard]] Panel<const Real> preimage() const {
    return Panel<const Real>(stacked).block(height, stacked.rows() - height);
  }

  /// The factor by which an error in one component typically grows in the others, for a flattening of norm 1.
  [[nodiscard]] Real amplification() const {
    return stacked.bottomRows(stacked.rows() - height).norm() / static_cast<Real>(rank());
  }
};

/// Subtracts from `columns` the mix of `stacked` that makes their top `height` rows orthogonal to its own.
template <std::floating_point Real>
void project_out(Panel<Real> columns, Panel<const Real> stacked, Index height) {
  const auto overlap = multiply<Real, Transposed::left>(columns.block(0, height), stacked.block(0, height));
  multiply_add<Real, Transposed::right>(columns, -1, stacked, overlap);
}

/// Gram-Schmidt on the top `height` rows of a few columns, the longest first, until those left are far shorter. Returns
/// the length of each that it took; they are the first columns afterwards.
template <std::floating_point Real>
std::vector<Real> take_longest(Matrix<Real>& columns, Index height) {
  constexpr Real least_share = 0.05;  // a shorter column waits, as the rest of F may hold a better one
  Vector<Real> squares = columns.topRows(height).colwise().squaredNorm();
  std::vector<Real> lengths;
  for (Index j = 0; j < columns.cols(); ++j) {
    const Index longest = std::max_element(squares.data() + j, squares.data() + squares.size()) - squares.data();
    const Real length = columns.col(longest).head(height).norm();
    if (!(length > (j == 0 ? 0 : least_share * lengths.front()))) break;
    lengths.push_back(length);
    columns.col(j).swap(columns.col(longest));
    std::swap(squares(j), squares(longest));
    columns.col(j) /= length;
    for (Index later = j + 1; later < columns.cols(); ++later) {
      const Real overlap = columns.col(j).head(height).dot(columns.col(later).head(height));
      columns.col(later) -= overlap * columns.col(j);
      squares(later) -= overlap * overlap;
    }
  }
  return lengths;
}

/// The column space of a flattening of norm 1, if its rank is at most `most` to within `rounding`.
///
/// It orthogonalises the longest columns of what is left of F, a panel at a time. A few random probes tell which those
/// are, so what is left is never formed. That takes O(S m^2) for S rows, where a diagonalisation takes O(S^3).
template <std::floating_point Real>
std::optional<ColumnSpace<Real>> exact_column_space(const Matrix<Real>& flat, Index most, Real rounding,
                                                    Random& random) {
  constexpr Index probe_count = 4;
  constexpr Index panel_width = 32;
  constexpr Real cliff = 30;  // an exact rank shows as a sudden fall to rounding
  const Index height = flat.rows();
  Matrix<Real> probes = random.gaussian<Real>(height, probe_count) / std::sqrt(Real{probe_count});
  Matrix<Real> stacked(height + flat.cols(), most + panel_width);  // pages that stay unused are never touched
  Index rank = 0;
  Real last_length = 1;
  while (rank <= most) {
    const Vector<Real> left = inner<Real>(flat, probes).rowwise().squaredNorm();
    if (const Real residual = std::sqrt(left.sum()); residual < rounding) {
      if (last_length < cliff * residual) break;
      return ColumnSpace<Real>{.stacked = stacked.leftCols(rank), .height = height, .leak = residual / last_length};
    }
    const auto longest = falling_order(left);
    Matrix<Real> panel = Matrix<Real>::Zero(stacked.rows(), std::min(panel_width, flat.cols()));
    for (Index j = 0; j < panel.cols(); ++j) {
      const Index column = longest[static_cast<std::size_t>(j)];
      panel.col(j).head(height) = flat.col(column);
      panel(height + column, j) = 1;
    }
    for (int round = 0; round < 2; ++round) project_out<Real>(panel, stacked.leftCols(rank), height);
    const auto lengths = take_longest(panel, height);
    if (lengths.empty()) break;
    last_length = lengths.back();
    stacked.middleCols(rank, std::ssize(lengths)) = panel.leftCols(std::ssize(lengths));
    rank += std::ssize(lengths);
    project_out<Real>(probes, stacked.leftCols(rank), height);
  }
  return std::nullopt;
}

}  // namespace fewdim::detail
