#pragma once

/// The priors whose strength is learned from the data. They fade as the noise does.

#include <fewdim/detail/estimate.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/refine/loop.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <queue>
#include <span>
#include <utility>
#include <vector>

namespace fewdim::detail {

/// The coefficient of the term with exponents a is normal, with a log variance of t + sum_j (u_j a_j + v_j log(1 +
/// a_j)): each direction learns how fast its own coefficients decay. Each input's weights are normal too, with a
/// variance of their own: its relevance.
template <std::floating_point Real>
class Prior {
 public:
  explicit Prior(Index inputs) : relevance_(Vector<Real>::Constant(inputs, 1 / Real(inputs))) {}

  [[nodiscard]] Real noise() const { return noise_; }  ///< Its variance.
  void set_noise(Real variance) { noise_ = std::max(variance, least_noise); }

  /// Directions that stay keep their decay, and new ones start from the default.
  void set_rank(Index rank) {
    const Index kept = std::min(decay_.size(), 1 + (2 * rank));
    decay_.conservativeResize(1 + (2 * rank));
    for (Index k = kept; k < decay_.size(); ++k) decay_(k) = expected(k);
  }

  [[nodiscard]] Penalty<Real> penalty(const HermiteBasis<Real>& basis) const {
    Penalty<Real> result{.terms = noise_ * precisions(features(basis)), .inputs = noise_ * relevance_.cwiseInverse()};
    result.terms(0) = noise_ / constant_variance;
    return result;
  }

  /// The negative log density of the decay, by which the evidence pays for having learned it.
  [[nodiscard]] Real surprise() const {
    Real sum = 0;
    for (Index k = 0; k < decay_.size(); ++k) sum += pull(k) * std::pow(decay_(k) - expected(k), Real{2}) / 2;
    return sum * 0;
  }

  /// MacKay's updates: each variance moves to the square of what it governs, over how well the data fix that.
  void learn(const Estimate<Real>& estimate, const Determination<Real>& determination) {
    constexpr int newton_steps = 3;
    Matrix<Real> f = features(estimate.basis);
    f(0, 0) = 0;  // the constant term has a prior of its own
    for (int step = 0; step < newton_steps; ++step) {
      const Vector<Real> squares = estimate.coefficients.cwiseAbs2().cwiseProduct(precisions(f));
      const Matrix<Real> weighted = squares.cwiseMax(determination.terms).asDiagonal() * f;
      Matrix<Real> curvature = inner<Real>(weighted, f);
      Vector<Real> slope = inner<Real>(f, Vector<Real>(squares - determination.terms));
      for (Index k = 0; k < decay_.size(); ++k) {
        curvature(k, k) += pull(k);
        slope(k) -= pull(k) * (decay_(k) - expected(k));
      }
      const Vector<Real> change = Cholesky<Real>(curvature).solve(slope);
      decay_ += change / std::max<Real>(1, change.cwiseAbs().maxCoeff());
    }

    // As if each input had shown two more weights, a tenth as relevant as the average: none is switched off for good.
    const Real pseudo_weights = 2;
    const Real pseudo_share = 0.1;
    const Vector<Real> squares = row_squares<Real>(estimate.frame);
    const Real floor = pseudo_weights * pseudo_share / Real(squares.size());
    relevance_.array() = (squares.array() + floor) / (determination.inputs.array() + pseudo_weights);
  }

  /// The terms up to `degree` whose prior variance the noise does not drown in so many `rows`: the likeliest first, and
  /// no more than `most`. The others would cost time and change nothing.
  [[nodiscard]] HermiteBasis<Real> likely_terms(Index degree, Real rows, Index most) const {
    const Index rank = decay_.size() / 2;
    if (term_count(rank, degree) <= std::min<double>(60, static_cast<double>(most))) return {rank, degree};
    // The most that any power from k on adds. It never rises with k, so a term is never likelier than one below it.
    Matrix<Real> ceiling(degree + 1, rank);
    for (Index j = 0; j < rank; ++j) {
      for (Index k = degree; k >= 0; --k) {
        const Real own = (decay_(1 + (2 * j)) * Real(k)) + (decay_(2 + (2 * j)) * std::log1p(Real(k)));
        ceiling(k, j) = k == degree ? own : std::max(own, ceiling(k + 1, j));
      }
    }
    struct Entry {
      Real log_variance;
      int lowness;  // breaks ties, so that a term comes after all below it
      Exponents term;
      auto operator<=>(const Entry&) const = default;
    };
    const auto entry = [&](Exponents term) {
      Real log_variance = decay_(0);
      for (Index j = 0; j < rank; ++j) log_variance += ceiling(term[static_cast<std::size_t>(j)], j);
      return Entry{log_variance, -total_degree(term), std::move(term)};
    };
    const Real least = std::log(0.01 * noise_ / rows);
    std::vector<Exponents> terms;
    std::priority_queue<Entry> waiting;
    waiting.push(entry(Exponents(static_cast<std::size_t>(rank))));
    while (!waiting.empty() && std::ssize(terms) < most) {
      Entry next = waiting.top();
      waiting.pop();
      if (least > next.log_variance && std::ssize(terms) > 60) break;
      terms.push_back(next.term);
      // Each term has one parent: itself, less one in its last variable.
      for (auto j = next.term.size(); j-- > 0 && -next.lowness < degree;) {
        Exponents raised = next.term;
        ++raised[j];
        waiting.push(entry(std::move(raised)));
        if (next.term[j] > 0) break;
      }
    }
    return HermiteBasis<Real>(std::move(terms));
  }

 private:
  static constexpr Real least_noise = 1e-24;      ///< Keeps the normal matrix definite on exact data.
  static constexpr Real constant_variance = 100;  ///< Flat, for a standardised response.

  /// The decay starts at, and is pulled weakly towards, a factor of e for each degree.
  static Real expected(Index k) { return k % 2 == 1 ? -1 : 0; }
  static Real pull(Index k) { return k == 0 ? 0.001 : 0.1; }

  [[nodiscard]] static Matrix<Real> features(const HermiteBasis<Real>& basis) {
    std::vector<Real> logs;
    for (Index k = 0; k <= basis.degree(); ++k) logs.push_back(std::log1p(Real(k)));
    Matrix<Real> result(basis.size(), 1 + (2 * basis.rank()));
    for (Index m = 0; m < basis.size(); ++m) {
      Index k = 0;
      result(m, k++) = 1;
      for (const int power : basis.term(m)) {
        result(m, k++) = Real(power);
        result(m, k++) = logs[static_cast<std::size_t>(power)];
      }
    }
    return result;
  }

  [[nodiscard]] Vector<Real> precisions(const Matrix<Real>& f) const {
    Vector<Real> result = product<Real>(f, decay_);
    for (Real& value : result) value = std::exp(-std::clamp<Real>(value, -80, 20));
    return result;
  }

  Vector<Real> decay_ = Vector<Real>::Zero(1);  ///< t, u_1, v_1, u_2, v_2, ...
  Vector<Real> relevance_;
  Real noise_ = 0.5;
};

}  // namespace fewdim::detail
