#pragma once

/// TrimmedPCA (Chen and Meka, Algorithm 2), with the filter as a parameter.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/random.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <format>
#include <stdexcept>

namespace fewdim {

/// Gives each row a weight T, from its response and its projections on the directions found so far.
template <typename F, typename Real>
concept Filter = requires(const F filter, const Dataset<Real>& data, const Vector<Real>& y, const Matrix<Real>& z) {
  { filter(data, y, z) } -> std::convertible_to<Vector<Real>>;
};

/// The paper's filter (equation 51): 1 where |y| is above a threshold and no projection is above 1. Like the paper's,
/// the response is taken to be centred.
struct ThresholdFilter {
  double share = 0.1;  ///< Of the rows, above the threshold.

  template <std::floating_point Real>
  Vector<Real> operator()(const Dataset<Real>& data, const Vector<Real>& y, const Matrix<Real>& z) const {
    Vector<Real> result = y.cwiseAbs();
    const Real threshold = data.histogram(result).quantile(1 - share);
    for (Index i = 0; i < result.size(); ++i) {
      bool kept = result(i) > threshold;
      for (Index j = 0; j < z.cols(); ++j) kept = kept && std::abs(z(i, j)) <= 1;
      result(i) = kept ? 1 : 0;
    }
    return result;
  }
};

/// A function of the rank of each response: a bounded form of the filter that is optimal for phase retrieval. It needs
/// far fewer samples than a threshold, as it also uses the rows with small responses.
struct RankFilter {
  bool two_sided = true;  ///< Rank the distance from the median. Otherwise rank the response itself.

  template <std::floating_point Real>
  Vector<Real> operator()(const Dataset<Real>& data, const Vector<Real>& y, const Matrix<Real>& /*z*/) const {
    constexpr Real offset = 0.15;
    constexpr Real lowest = -3;
    Vector<Real> result = y;
    if (two_sided) result = (y.array() - data.histogram(y).median()).abs();
    const auto spread = data.histogram(result);
    for (Real& value : result) value = std::max(1 - (1 / (offset - std::log1p(-spread.rank(value)))), lowest);
    return result;
  }
};

/// The top `count` eigenvectors of mean[T (x x^T - I)] in whitened inputs, among those uncorrelated with `found`. Block
/// Lanczos takes one pass for each of its `steps`. Fewer come back where the inputs have no more.
template <std::floating_point Real>
Matrix<Real> filtered_directions(const Dataset<Real>& data, Vector<Real> filter, const Matrix<Real>& found, Index count,
                                 Index steps, Random& random) {
  using detail::Panel;
  const Real mean = data.mean(filter);
  filter.array() = (filter.array() - mean) * data.weights.array();
  const auto weigh = [&](const auto& block) {
    for (Index k = 0; k < block.weights.cols(); ++k) {
      block.here().of(block.weights, k) = block.here().of(block.projected, k) * block.rows.of(filter);
    }
  };

  Matrix<Real> basis = detail::orthonormalised(data.whitening.to_white(found));
  const Index known = basis.cols();
  Matrix<Real> images(data.cols(), 0);
  Matrix<Real> block = random.gaussian<Real>(data.cols(), std::max<Index>(count, 2));
  for (Index step = 0; step < steps; ++step) {
    const Index before = basis.cols();
    basis = detail::orthonormalised(detail::side_by_side<Real>(basis, block), before);
    if (basis.cols() == before) break;
    const Matrix<Real> fresh = data.whitening.from_white(basis.rightCols(basis.cols() - before));
    block = data.whitening.whiten(data.table.pass(fresh, {.outputs = fresh.cols()}, weigh).product);
    images = detail::side_by_side<Real>(images, block);
  }
  const auto krylov = Panel<const Real>(basis).columns(known, images.cols());
  const auto ritz = detail::spectrum(detail::inner<Real>(krylov, images));
  const auto top = Panel<const Real>(ritz.vectors).columns(0, std::min(count, images.cols()));
  return data.whitening.from_white(detail::product<Real>(krylov, top));
}

/// Finds `rank` directions one at a time, each the top eigenvector for the filter of those before it. They are
/// orthonormal in whitened inputs.
template <std::floating_point Real, Filter<Real> F = RankFilter>
Matrix<Real> trimmed_pca(const Dataset<Real>& data, Index rank, Random& random, const F& filter = {}) {
  constexpr Index lanczos_steps = 20;
  if (rank < 0 || rank > data.cols()) {
    throw std::invalid_argument(std::format("the rank is {}, but {} inputs vary independently", rank, data.cols()));
  }
  Matrix<Real> frame(data.cols(), 0);
  for (Index found = 0; found < rank; ++found) {
    const Vector<Real> weights = filter(data, data.y, data.table.times(frame));
    frame = detail::side_by_side<Real>(frame, filtered_directions(data, weights, frame, 1, lanczos_steps, random));
  }
  return frame;
}

}  // namespace fewdim
