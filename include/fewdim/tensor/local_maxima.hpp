#pragma once

/// The local maxima of f(x) = T(x, ..., x) on the unit sphere.

#include <fewdim/detail/parallel.hpp>
#include <fewdim/detail/products.hpp>
#include <fewdim/detail/symmetric.hpp>
#include <fewdim/random.hpp>
#include <fewdim/tensor/ascent.hpp>
#include <fewdim/tensor/concept.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/sphere.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <format>
#include <functional>
#include <optional>
#include <stdexcept>
#include <vector>

namespace fewdim {

template <std::floating_point Scalar>
struct Peak {
  Scalar value = 0;
  Vector<Scalar> point{};
  Index starts = 0;  ///< How many reached it. Where some peaks were reached only once, others were probably missed.
};

struct MaximaOptions {
  /// Unset: from 1024 to 32768, until every maximum has been reached four times.
  std::optional<Index> starts{};
  std::optional<double> level{};  ///< Maxima below it are left out.
  std::uint64_t seed = default_seed;
  int threads = 0;  ///< Zero: OpenMP's own count.
};

namespace detail {

/// The first of `peaks` within the distance `radius` of `point`, or of its opposite where `even`.
template <std::floating_point Scalar>
Peak<Scalar>* peak_near(std::vector<Peak<Scalar>>& peaks, const Vector<Scalar>& point, Scalar radius, bool even) {
  const auto near = std::ranges::find_if(peaks, [&](const Peak<Scalar>& peak) {
    const Scalar side = even && peak.point.dot(point) < 0 ? -1 : 1;
    return (peak.point - (side * point)).squaredNorm() < radius * radius;
  });
  return near == peaks.end() ? nullptr : &*near;
}

}  // namespace detail

/// The maxima that ascent from random starts reaches, each with a certificate, the highest first. At even order x and
/// -x count once, and the largest entry of the point is positive. A maximum whose Hessian is singular is left out.
template <Tensor T, typename Scalar = T::Scalar>
std::vector<Peak<Scalar>> local_maxima(const T& tensor, const MaximaOptions& options = {}) {
  constexpr Index batch = 256;
  constexpr Index fewest_starts = 1024;
  constexpr Index most_starts = 32768;
  constexpr Index enough_visits = 4;
  if (options.starts.value_or(1) < 1) {
    throw std::invalid_argument(std::format("the search needs 1 start or more, not {}", *options.starts));
  }
  const detail::EigenThreads threads(detail::thread_count(options.threads));
  const Scalar norm = tensor_norm(tensor);
  if (!std::isfinite(norm)) throw std::invalid_argument("the tensor holds NaN or infinity, or its norm overflows");

  // Every start gets half the digits, which tells the maxima apart. Only a new one gets the rest.
  const Scalar rough = std::sqrt(detail::epsilon<Scalar>);
  const Scalar radius = 2 * std::cbrt(detail::epsilon<Scalar>);
  const bool even = tensor.order() % 2 == 0;
  Random random(options.seed);
  std::vector<Peak<Scalar>> peaks;
  const auto revisits = [&](const Vector<Scalar>& point) {
    auto* known = detail::peak_near(peaks, point, radius, even);
    if (known != nullptr) ++known->starts;
    return known != nullptr;
  };

  const Index limit = options.starts.value_or(most_starts);
  for (Index used = 0; used < limit; used += batch) {
    const auto well_known = [](const Peak<Scalar>& peak) { return peak.starts >= enough_visits; };
    if (!options.starts && used >= fewest_starts && std::ranges::all_of(peaks, well_known)) break;

    const auto starts = random.gaussian<Scalar>(tensor.dimension(), std::min(batch, limit - used));
    const auto ended = gradient_ascent(tensor, starts, {.tolerance = rough});
    std::vector<Index> fresh;
    for (Index j = 0; j < starts.cols(); ++j) {
      if (!(options.level > ended.values(j)) && !revisits(ended.points.col(j))) fresh.push_back(j);
    }
    const auto finished = gradient_ascent(tensor, detail::chosen_columns(ended.points, fresh));
    for (Index j = 0; j < finished.points.cols(); ++j) {
      Vector<Scalar> point = finished.points.col(j);
      if (revisits(point) || !certify_local_maximum(tensor, point, norm).holds(radius)) continue;
      if (even) detail::make_largest_entry_positive<Scalar>(point);
      peaks.push_back({.value = finished.values(j), .point = point, .starts = 1});
    }
  }
  std::ranges::stable_sort(peaks, std::ranges::greater{}, &Peak<Scalar>::value);
  return peaks;
}

}  // namespace fewdim
