#pragma once

/// Medians and ranks from a summary of fixed size, which adds up over blocks, threads and processes like any sum.

#include <fewdim/detail/row_sum.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

namespace fewdim::detail {

/// The standard deviation of a normal over the median of its size.
inline constexpr double normal_over_median = 1.4826;

/// Counts in bins of equal relative width, read off the bits of each value, and interpolated within a bin.
template <std::floating_point Real>
class Histogram {
 public:
  /// Of `values`, over the rows whose `weights` are positive.
  Histogram(const RowSum<Real>& sum, const Vector<Real>& values, const Vector<Real>& weights) {
    const auto visit = [&](RowRange range, Vector<Real>& counts) {
      for (Index i = range.first; i < range.first + range.count; ++i) {
        counts(bin(static_cast<double>(values(i))) + 1) += weights(i) > 0 ? 1 : 0;
      }
    };
    below_ = sum({.sums = (2 * bins) + 2, .work = work_for_each}, visit);
    Real running = 0;
    for (Real& count : below_) count = count > 0 ? running += count : running;
  }

  /// The value that this share of the rows lies below.
  [[nodiscard]] Real quantile(double share) const {
    const Real wanted = static_cast<Real>(share) * total();
    const Real* first = below_.data();
    const Index at = std::lower_bound(first + 1, first + below_.size() - 1, wanted) - first - 1;
    const Real inside = below_(at + 1) - below_(at);
    if (at == bins || inside <= 0) return 0;
    return edge(at) + ((edge(at + 1) - edge(at)) * (wanted - below_(at)) / inside);
  }

  [[nodiscard]] Real median() const { return quantile(0.5); }

  /// The share of the rows that lies below `value`.
  [[nodiscard]] Real rank(Real value) const {
    const Index at = bin(static_cast<double>(value));
    const Real within = at == bins ? Real{0.5} : std::clamp<Real>((value - edge(at)) / (edge(at + 1) - edge(at)), 0, 1);
    return (below_(at) + (within * (below_(at + 1) - below_(at)))) / total();
  }

 private:
  // Four bins to an octave from 2^-128, the square of any rounding error, up to 2^48. Bin `bins` holds what is smaller.
  static constexpr unsigned dropped_bits = 50;
  static constexpr Index lowest = static_cast<Index>(std::bit_cast<std::uint64_t>(0x1p-128) >> dropped_bits) - 1;
  static constexpr Index bins = Index{4} * (128 + 48);
  static constexpr Index work_for_each = 40;

  static Index bin(double value) {
    const auto bits = static_cast<Index>(std::bit_cast<std::uint64_t>(std::abs(value)) >> dropped_bits);
    const Index size = std::clamp<Index>(bits - lowest, 0, bins);
    return bins + (std::signbit(value) ? -size : size);
  }

  /// The lower edge of a bin.
  static Real edge(Index at) {
    const Index size = at > bins ? at - bins : bins - at + 1;
    const auto magnitude = std::bit_cast<double>(static_cast<std::uint64_t>(size + lowest) << dropped_bits);
    return at > bins ? magnitude : -magnitude;
  }

  [[nodiscard]] Real total() const { return below_(below_.size() - 1); }

  Vector<Real> below_;  ///< How many rows lie in the bins before each.
};

}  // namespace fewdim::detail
