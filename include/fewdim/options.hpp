#pragma once

#include <fewdim/random.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/types.hpp>

#include <cstdint>
#include <optional>

namespace fewdim {

enum class Refiner : std::uint8_t {
  geo_sgd,       ///< One geodesic step for each sample. Its memory does not grow with the samples.
  gauss_newton,  ///< Second-order steps on rows that are kept. It needs the fewest samples.
};

/// The choices of Chen and Meka as published. Each one that is set replaces the library's own, which needs no tuning.
/// The steps are in standardised units, and select GeoSGD.
struct PaperChoices {
  /// Start from TrimmedPCA alone (Algorithm 2), with the threshold that this share of |y| exceeds.
  std::optional<double> threshold_share{};
  /// The constant learning rate of SubspaceDescent (Algorithm 3).
  std::optional<double> subspace_step{};
  /// The learning rate of gradient steps in RealignPolynomial (Algorithm 4), in place of least squares.
  std::optional<double> coefficient_step{};
};

struct Options {
  std::optional<Index> rank{};       ///< Unset: chosen from the data.
  std::optional<Index> degree{};     ///< Unset: chosen from the data.
  std::optional<Refiner> refiner{};  ///< Unset: Gauss-Newton for a table, GeoSGD for a sampler.
  std::uint64_t seed = default_seed;
  int threads = 0;  ///< Zero: OpenMP's own count.

  /// The subspace error at which a fit to exact data stops. Unset: 2e-11 in double, and in step for other types.
  std::optional<double> tolerance{};
  std::optional<Index> max_samples{};  ///< The most rows to draw from a sampler.
  std::optional<Index> max_steps{};    ///< The most iterations in all: Gauss-Newton steps and rounds of GeoSGD.

  Matrix<double> start{};    ///< Columns that span a subspace to start from, in the caller's own coordinates.
  Vector<double> weights{};  ///< One for each row of a table: the inverse of its noise variance, up to a factor.
  Callback callback{};
  PaperChoices paper{};
};

}  // namespace fewdim
