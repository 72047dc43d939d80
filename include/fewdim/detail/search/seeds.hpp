#pragma once

/// Guesses at the next direction, from the residual of those found so far.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/gram.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/random.hpp>
#include <fewdim/trimmed_pca.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>

namespace fewdim::detail {

template <std::floating_point Real>
struct MomentSeed {
  Matrix<Real> directions;   ///< The best one, and after it any others that also stand out.
  bool significant = false;  ///< Whether the best stands out from what pure noise would give.
};

/// One pass. Unless the link is even in a missing direction, a bounded function of the residual, times some low term
/// in the directions found, correlates with it. Returns up to `most` directions, and at least one.
template <std::floating_point Real>
MomentSeed<Real> moment_seed(const Dataset<Real>& data, const Estimate<Real>& estimate, Index degree, Index most) {
  constexpr Real deviations = 3;
  const Index found = estimate.rank();
  const HermiteBasis<Real> low(found, std::clamp<Index>(degree - 1, 0, found <= 6 ? 2 : 1));
  const Index m = low.size();

  Vector<Real> taper = row_squares<Real>(estimate.z);
  taper.array() = 1 / (1 + (taper.array() / Real(std::max<Index>(found, 1))));
  Vector<Real> signal = taper.cwiseProduct(estimate.residual);
  signal.array() -= data.histogram(signal).median();
  const Real knee = std::max(2 * data.histogram(signal.cwiseAbs()).median(), epsilon<Real>);
  signal.array() *= taper.array() * (data.weights.array() / (signal.array().square() + (knee * knee))).sqrt();

  const auto visit = [&](const auto& block) {
    const Panel<Real> columns = block.here().panel(block.weights);
    low.evaluate(block.rows.panel(estimate.z), columns, signal.data() + block.rows.first);
    add_gram<Real>(columns, {block.extras, m, m, m});
  };
  const auto sums = data.table.pass(Matrix<Real>(data.cols(), 0), {.outputs = m, .extras = m * m}, visit);
  const Matrix<Real> orthonormalising = Cholesky<Real>({sums.extras.data(), m, m, m}).inverse_root(m);
  Matrix<Real> moments = product<Real>(data.whitening.whiten(sums.product), orthonormalising);
  const Matrix<Real> known = orthonormalised(data.whitening.to_white(estimate.frame));
  moments -= product<Real>(known, inner<Real>(known, moments));

  // Pure noise gives entries of variance 1, whose largest singular value is close to this.
  const Real chance = std::sqrt(Real(data.cols() - found)) + std::sqrt(Real(m - 1)) + (deviations / std::sqrt(Real{2}));
  const auto singular = spectrum(inner<Real>(moments, moments));
  const Index standing_out =
      std::ranges::count_if(singular.values, [&](Real square) { return square > chance * chance; });
  const auto top = Panel<const Real>(singular.vectors).columns(0, std::clamp<Index>(standing_out, 1, most));
  // A symmetric design can make the moments vanish exactly. The axes then make up the number.
  Matrix<Real> directions = orthonormalised(side_by_side<Real>(known, product<Real>(moments, top)), known.cols());
  directions = completed(directions, known.cols() + top.cols);
  return {.directions = data.whitening.from_white(directions.rightCols(top.cols)), .significant = standing_out > 0};
}

/// The top eigenvectors for the rank filter of the residual, or of its negative.
template <std::floating_point Real>
Matrix<Real> spectral_seeds(const Dataset<Real>& data, const Estimate<Real>& estimate, Index count, Index steps,
                            Random& random, RankFilter filter = {}, Real sign = 1) {
  return filtered_directions(data, filter(data, Vector<Real>(sign * estimate.residual), estimate.z), estimate.frame,
                             count, steps, random);
}

/// Appends directions. The polynomial is left to be given its new terms and refitted.
template <std::floating_point Real>
void append_directions(const Dataset<Real>& data, Estimate<Real>& estimate, const Matrix<Real>& directions) {
  estimate.set_frame(data, side_by_side<Real>(estimate.frame, directions),
                     side_by_side<Real>(estimate.z, data.table.times(directions)));
}

/// Turns the frame to the eigenvectors of the mean of w g g^T, keeps the `count` strongest, and zeroes the polynomial.
template <std::floating_point Real>
void keep_strongest(const Dataset<Real>& data, Estimate<Real>& estimate, Index count) {
  const auto strength = estimate.information(data);
  const auto kept = Panel<const Real>(strength.vectors).columns(0, count);
  estimate.frame = product<Real>(estimate.frame, kept);
  estimate.z = product<Real>(estimate.z, kept);
  estimate.coefficients.setZero();
}

}  // namespace fewdim::detail
