#pragma once

/// Approximate message passing, for tables near the information limit. There Gauss-Newton overfits into a false
/// minimum; this keeps the uncertainty of each row's projection, and gets past it.

#include <fewdim/dataset.hpp>
#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/gram.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/random.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace fewdim::detail {

template <std::floating_point Real>
class MessagePassing {
 public:
  /// Trusts `start` only a little.
  MessagePassing(const Dataset<Real>& data, const Estimate<Real>& start)
      : data_(&data),
        basis_(start.basis),
        coefficients_(start.coefficients),
        frame_(trust * start.frame),
        centres_(trust * start.z),
        covariance_((1 - (trust * trust)) * Matrix<Real>::Identity(start.rank(), start.rank())),
        means_(start.z),
        variance_(variance_of(data)) {}

  [[nodiscard]] const Matrix<Real>& frame() const { return frame_; }

  /// Iterates until the projections are well known and get no better.
  void run(Random& random) {
    constexpr int most_steps = 150;
    constexpr Real sure = 0.05;  // of the variance of a projection
    constexpr Real progress = 0.8;
    constexpr int window = 5;
    Real mark = 1;
    for (int step = 1; step <= most_steps; ++step) {
      const Matrix<Real> within = denoise(offsets(random));
      if (!(data_->whitening.correlated() ? pass_whitened(within) : pass_independent(within))) break;
      if (step % window != 0) continue;
      const Real doubt = covariance_.trace() / Real(frame_.cols());
      if (doubt < sure && doubt > progress * mark) break;
      mark = doubt;
    }
  }

 private:
  static constexpr Real trust = 0.5;
  static constexpr Real first_noise = 0.3;  ///< As shares of the variance of y.
  static constexpr Real least_noise = 1e-3;
  static constexpr Real least_precision = 1e-3;
  static constexpr Real farthest = 100;  ///< Responses beyond this many spreads are cut off.
  static constexpr Index points_for_each_direction = 64;

  static Matrix<Real> inverse(const Matrix<Real>& covariance) {
    return matrix_power<Real>(covariance, -1, least_precision * least_precision);
  }

  /// A function of a matrix of precisions, whose eigenvalues are first raised to be positive.
  static auto functions_of(const Matrix<Real>& precisions) {
    return [parts = spectrum(precisions)](auto function) {
      return parts.map([&](Real value) { return function(std::max(value, least_precision)); });
    };
  }

  // Both passes take the mean covariance within a row, and return false, keeping the frame, where they break down.

  /// The generalised form, for independent inputs. It needs about a quarter fewer rows, as whitening throws away what
  /// is known of the length of the frame.
  bool pass_independent(const Matrix<Real>& within) {
    const Real alpha = Real(data_->cols()) / data_->count;
    const Matrix<Real> precision = inverse(covariance_);
    const Matrix<Real> pulls =
        scaled_rows<Real>(product<Real>(Matrix<Real>(means_ - centres_), precision), data_->weights.data());
    const auto of_gain = functions_of(precision - product<Real>(precision, product<Real>(within, precision)));
    Matrix<Real> frame = product<Real>(frame_, of_gain([&](Real gain) { return gain / (gain + alpha); }));
    add_product<Real>(data_->table.transposed_times(pulls),
                      of_gain([&](Real gain) { return 1 / ((gain + alpha) * data_->count); }), frame);
    if (!std::isfinite(frame.squaredNorm())) return false;
    const Matrix<Real> covariance = of_gain([&](Real gain) { return alpha / (gain + alpha); });
    const auto approach = [](Matrix<Real>& value, const Matrix<Real>& goal) {
      constexpr Real share = 0.75;  // undamped, it oscillates
      value += share * (goal - value);
    };
    approach(frame_, frame);
    approach(covariance_, covariance);
    approach(centres_, data_->table.times(frame) - product<Real>(pulls, covariance));
    return true;
  }

  /// The vector form, which holds for any correlation.
  bool pass_whitened(const Matrix<Real>& within) {
    const Real alpha = Real(data_->cols()) / data_->count;
    const Matrix<Real> precision = inverse(covariance_);
    const Matrix<Real> sharpened = inverse(within);
    const auto of_gain = functions_of(sharpened - precision);
    const Matrix<Real> evidence = scaled_rows<Real>(
        Matrix<Real>(product<Real>(means_, sharpened) - product<Real>(centres_, precision)), data_->weights.data());
    const Matrix<Real> frame = product<Real>(data_->whitening.solve(data_->table.transposed_times(evidence)),
                                             of_gain([&](Real gain) { return 1 / ((gain + alpha) * data_->count); }));
    if (!std::isfinite(frame.squaredNorm())) return false;
    frame_ = frame;
    covariance_ = of_gain([&](Real gain) { return 1 / (((gain + alpha) / alpha) - gain); });
    const Matrix<Real> lifted = product<Real>(frame_, of_gain([&](Real gain) { return (gain + alpha) / alpha; }));
    centres_ = product<Real>(Matrix<Real>(data_->table.times(lifted) - evidence), covariance_);
    return true;
  }

  static Real variance_of(const Dataset<Real>& data) {
    const Vector<Real> y = data.y.cwiseMin(farthest).cwiseMax(-farthest);
    return data.mean(y.cwiseAbs2()) - std::pow(data.mean(y), Real{2});
  }

  /// Points that all rows share, with mean 0 and exactly the present covariance.
  Matrix<Real> offsets(Random& random) const {
    const Index rank = frame_.cols();
    const Index half = points_for_each_direction * std::max<Index>(1, rank - 1) / 2;
    Matrix<Real> points(2 * half, rank);
    for (Index j = 0; j < rank; ++j) {
      for (Index i = 0; i < half; ++i) {
        // On a line, even cover beats chance: this logistic curve is close to the normal's quantiles.
        const Real share = (Real(i) + Real{0.5}) / Real(2 * half);
        points(i, j) = rank == 1 ? std::log(share / (1 - share)) : static_cast<Real>(random.normal());
        points(half + i, j) = -points(i, j);
      }
    }
    const Matrix<Real> moment = inner<Real>(points, points) / Real(2 * half);
    return product<Real>(points, product<Real>(matrix_power<Real>(moment, -0.5), matrix_power<Real>(covariance_, 0.5)));
  }

  /// Weighs each row's points by how well they explain its response. Sets `means_`, refits the polynomial to all the
  /// weighted points, and returns the mean covariance within a row.
  Matrix<Real> denoise(const Matrix<Real>& offsets) {
    const Index rank = frame_.cols();
    const Index count = offsets.rows();
    const Index side = basis_.size() + 1;
    const auto visit = [&, points = offsets, terms = Matrix<Real>(count, side), weights = Vector<Real>(count)](
                           RowRange range, Vector<Real>& partial) mutable {
      const RowRange all{.first = 0, .count = count};
      const auto features = Panel<Real>(terms).columns(0, side - 1);
      for (Index i = range.first; i < range.first + range.count; ++i) {
        for (Index j = 0; j < rank; ++j) all.of(points, j) = all.of(offsets, j) + centres_(i, j);
        basis_.evaluate(points, features);
        all.of(terms, side - 1).setConstant(-std::clamp(data_->y(i), -farthest, farthest));
        add_product<Real>(features, coefficients_, terms.col(side - 1));
        all.of(weights) = all.of(terms, side - 1).square();
        all.of(weights) = ((weights.minCoeff() - all.of(weights)) / (4 * noise_)).max(-30).exp();
        weights /= weights.norm();  // roots of weights that sum to 1
        for (Index j = 0; j < rank; ++j) {
          means_(i, j) = (all.of(points, j) * all.of(weights).square()).sum();
          all.of(points, j) -= means_(i, j);
        }
        weights *= std::sqrt(data_->weights(i));
        for (Index j = 0; j < rank; ++j) all.of(points, j) *= all.of(weights);
        for (Index m = 0; m < side; ++m) all.of(terms, m) *= all.of(weights);
        add_gram<Real>(terms, {partial.data(), side, side, side});
        add_inner<Real>(points, points, {partial.data() + (side * side), rank, rank, rank});
      }
    };
    const Vector<Real> sums = data_->sum()({.sums = (side * side) + (rank * rank), .work = count * side * side}, visit);
    // The last row of the factor holds the least-squares solution half solved, and then what it leaves.
    const Cholesky<Real> factor({sums.data(), side, side, side}, 100 * epsilon<Real>);
    coefficients_ -=
        factor.backward(transposed<Real>(Panel<const Real>(factor.lower()).columns(0, side - 1).block(side - 1, 1)));
    noise_ = std::max(std::pow(factor.lower()(side - 1, side - 1), Real{2}) / data_->count, least_noise * variance_);
    return as_matrix(sums.data() + (side * side), rank, rank) / data_->count;
  }

  const Dataset<Real>* data_;
  HermiteBasis<Real> basis_;
  Vector<Real> coefficients_;
  Matrix<Real> frame_;
  Matrix<Real> centres_;     ///< Where the other rows put each row's projection...
  Matrix<Real> covariance_;  ///< ...and how surely.
  Matrix<Real> means_;       ///< Where it lies once its own response is heard too.
  Real variance_;
  Real noise_ = first_noise * variance_;
};

}  // namespace fewdim::detail
