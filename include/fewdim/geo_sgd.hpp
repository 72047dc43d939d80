#pragma once

/// GeoSGD (Chen and Meka, Algorithm 5): rounds of SubspaceDescent, each followed by RealignPolynomial.

#include <fewdim/detail/arguments.hpp>
#include <fewdim/detail/histogram.hpp>
#include <fewdim/detail/monitor.hpp>
#include <fewdim/detail/sample_source.hpp>
#include <fewdim/options.hpp>
#include <fewdim/realign_polynomial.hpp>
#include <fewdim/ridge.hpp>
#include <fewdim/sampler.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/subspace_descent.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <optional>
#include <stdexcept>
#include <utility>

namespace fewdim {

namespace detail {

/// The step stays large for as long as the residuals fall, and then shrinks as 1 / t, which averages the noise away.
template <std::floating_point Scalar>
class GeoSgd {
 public:
  struct Settings {
    Scalar tolerance;
    PaperChoices paper{};
    Scalar averaged = 0;        ///< Noisy samples behind the start. Zero: the data may be exact.
    Scalar least_averaged = 0;  ///< Noise is averaged over at least so many samples, or until the tolerance is met.
  };

  GeoSgd(RidgePolynomial<Scalar> start, const Settings& settings)
      : settings_(settings),
        unknowns_(start.unknowns()),
        realign_(start.basis),
        descent_(std::move(start)),
        averaged_(settings.averaged) {}

  [[nodiscard]] const RidgePolynomial<Scalar>& polynomial() const { return descent_.polynomial(); }
  [[nodiscard]] Scalar averaged() const { return averaged_; }

  Termination run(const DrawRows<Scalar>& draw, Monitor& monitor) {
    constexpr Index rows_for_each_term = 4;  // so that realigning adds less error than it removes
    constexpr Index least_round = 32;        // for a median
    const Index length =
        std::max({polynomial().frame.size(), rows_for_each_term * polynomial().basis.size(), least_round});
    while (monitor.allows_step()) {
      const Round round = descend(draw, length);
      const bool whole = round.y.size() == length;
      if ((whole || remembered_) && !realign(round)) return Termination::stalled;
      if (whole) size_ = median(round.sizes);
      if (round.y.size() > 0) monitor.record(polynomial().rank(), polynomial().degree(), relative_error());
      if (const auto ending = whole ? judge(static_cast<Scalar>(length)) : Termination::out_of_samples)
        return monitor.termination(*ending);
    }
    return monitor.termination(Termination::step_limit);
  }

 private:
  struct Round {
    Matrix<Scalar> z;
    Vector<Scalar> y, weights;
    Vector<Scalar> sizes;  ///< Of the residuals before each step, as if the sample were of average steepness.
  };

  static Scalar median(Vector<Scalar> values) {
    Scalar* middle = values.data() + (values.size() / 2);
    std::nth_element(values.data(), middle, values.data() + values.size());
    return *middle;
  }

  [[nodiscard]] Scalar damping() const {
    constexpr Scalar least = 0.1;  // of the mean steepness
    return std::max(least * Scalar(std::max<Index>(polynomial().rank(), 1)),
                    averaged_ / Scalar(polynomial().frame.rows()));
  }

  [[nodiscard]] double relative_error() const {
    const Scalar noise = std::pow(Scalar{normal_over_median} * size_.value_or(0), Scalar{2});
    return noise > 0 ? static_cast<double>(noise / (noise + polynomial().basis.variance(polynomial().coefficients)))
                     : 0;
  }

  /// Observes a sample. Returns the size of its residual, and its weight in the loss that the step descends.
  std::pair<Scalar, Scalar> observe(const Scalar* x, Scalar y) {
    const auto [residual, steepness] = descent_.observe(x, y);
    const Scalar weight = (Scalar(polynomial().rank()) + damping()) / (steepness + damping());
    return {std::abs(residual) * std::sqrt(weight), weight};
  }

  /// One step for each of `length` samples, or of as many as there are. X is held a few rows at a time.
  Round descend(const DrawRows<Scalar>& draw, Index length) {
    constexpr Index chunk = 64;
    constexpr Scalar outlying = 10;  // times the median size: seven deviations
    const Index n = polynomial().frame.rows();
    Round round{Matrix<Scalar>(length, polynomial().rank()), Vector<Scalar>(length), Vector<Scalar>(length),
                Vector<Scalar>(length)};
    Vector<Scalar> x(chunk * n);
    Index done = 0;
    for (Index count = chunk; done < length && count > 0; done += count) {
      count = draw(x.data(), round.y.data() + done, std::min(chunk, length - done));
      if (!size_ && count > 0) {
        for (Index i = 0; i < count; ++i) round.sizes(i) = observe(x.data() + (i * n), round.y(i)).first;
        size_ = median(round.sizes.head(count));
      }
      const Scalar limit = std::max(outlying * size_.value_or(0), epsilon<Scalar>);
      for (Index i = done; i < done + count; ++i) {
        const auto [size, weight] = observe(x.data() + ((i - done) * n), round.y(i));
        const Scalar trust = size > limit ? std::pow(limit / size, Scalar{2}) : 1;
        for (Index j = 0; j < round.z.cols(); ++j) round.z(i, j) = descent_.projection()(j);
        round.sizes(i) = size;
        round.weights(i) = trust * weight;
        if (const auto rate = settings_.paper.subspace_step) {
          descent_.gradient_step(static_cast<Scalar>(*rate));
        } else {
          descent_.step(damping(), trust);
        }
        if (averaged_ > 0) ++averaged_;
      }
    }
    if (done == length) return round;
    return {round.z.topRows(done), round.y.head(done), round.weights.head(done), round.sizes.head(done)};
  }

  /// Returns false, and changes nothing, where the paper's constant rate has made the coefficients overflow.
  bool realign(const Round& round) {
    constexpr Scalar exact_memory = 0.3;  // steadies terms that few rows reach
    Vector<Scalar> coefficients = polynomial().coefficients;
    if (const auto rate = settings_.paper.coefficient_step) {
      coefficients = realign_.gradient_steps(coefficients, round.z, round.y, static_cast<Scalar>(*rate));
    } else {
      if (averaged_ == 0) realign_.scale_memory(exact_memory);
      // The first round also stands in for the samples behind the start.
      const Scalar times =
          std::exchange(remembered_, true) ? 1 : std::max<Scalar>(averaged_ / Scalar(round.y.size()), 1);
      coefficients = realign_.least_squares(coefficients, round.z, round.y, round.weights, times);
    }
    if (!std::isfinite(coefficients.squaredNorm())) return false;
    descent_.set_coefficients(coefficients);
    if (averaged_ > 0) gather_information(round);
    return true;
  }

  /// K becomes what the steps have really used. Under a Gaussian much of it lies in rare steep samples, which each step
  /// damps; counting those in full would shrink the step too soon.
  void gather_information(const Round& round) {
    const Matrix<Scalar> slopes = polynomial().basis.gradients(round.z, polynomial().coefficients);
    Matrix<Scalar> fresh = inner<Scalar>(scaled_rows<Scalar>(slopes, round.weights.data()), slopes);
    fresh *= damping() / (Scalar(polynomial().rank()) + damping());
    // The first round also stands in for the samples behind the start.
    information_ =
        information_.size() == 0 ? Matrix<Scalar>(fresh * (averaged_ / Scalar(round.y.size()))) : information_ + fresh;
    descent_.set_moment(information_ / averaged_);
  }

  /// Whether to stop after a round, and why. It also switches between the two kinds of step.
  std::optional<Termination> judge(Scalar length) {
    constexpr Scalar enough_rows = 100;  // for each unknown: more could lower the error of predictions by only 1 %
    constexpr Scalar window = 4;         // rows for each unknown, in which to make progress
    constexpr Scalar progress = 0.7;     // exact data cut the residuals by far more in a window
    constexpr Scalar breakthrough = 0.25;
    const Scalar size = size_.value_or(0);
    const Scalar rank = std::max<Scalar>(Scalar(polynomial().rank()), 1);
    const Scalar angle =
        Scalar{normal_over_median} * size * std::sqrt(std::max(descent_.inverse_trace() / rank, epsilon<Scalar>));
    seen_ += length;
    if (angle * (averaged_ > 0 ? std::sqrt(unknowns_ / averaged_) : 1) <= settings_.tolerance)
      return Termination::converged;
    if (averaged_ > 0) {
      if (mark_.seen == 0) mark_ = {seen_, size};
      if (size < breakthrough * mark_.size) {
        averaged_ = 0;
        information_.resize(0, 0);
        mark_ = {seen_, size};
      }
      if (averaged_ >= std::max(enough_rows * unknowns_, settings_.least_averaged)) return Termination::converged;
    } else if (size < progress * mark_.size) {
      mark_ = {seen_, size};
    } else if (settings_.paper.subspace_step) {
      // A constant rate may be as slow as the caller likes, so it gets as long again as it has had.
      if (seen_ > std::max(2 * mark_.seen, 10 * enough_rows * unknowns_)) return Termination::stalled;
    } else if (seen_ - mark_.seen >= window * std::max(unknowns_, length)) {
      averaged_ = unknowns_;
    }
    return std::nullopt;
  }

  /// When the residuals last fell by a good share, and to what size.
  struct Mark {
    Scalar seen = 0;
    Scalar size = std::numeric_limits<Scalar>::infinity();
  };

  Settings settings_;
  Scalar unknowns_;
  RealignPolynomial<Scalar> realign_;
  SubspaceDescent<Scalar> descent_;
  Scalar averaged_;             ///< t, or zero while the step is large.
  Matrix<Scalar> information_;  ///< t K.
  Scalar seen_ = 0;
  std::optional<Scalar> size_;  ///< The median size of the residuals in the last round.
  Mark mark_;
  bool remembered_ = false;
};

/// Under noise, a tolerance and a limit together ask for samples until one of them is met.
inline double samples_to_average(const Options& options) {
  return options.tolerance && options.max_samples ? std::numeric_limits<double>::infinity() : 0;
}

}  // namespace detail

/// Refines `start` on fresh samples whose inputs have mean 0 and covariance I. Its frame must be orthonormal and
/// roughly right; its coefficients may be zero. Of `options` it reads the tolerance, the limits, the callback and the
/// paper's steps.
template <Sampler Source, std::floating_point Scalar>
Refinement<Scalar> geo_sgd(Source& sampler, RidgePolynomial<Scalar> start, const Options& options = {}) {
  detail::Monitor monitor(options.callback, options.max_steps);
  detail::SampleSource<Scalar> source(sampler, options.max_samples, monitor);
  if (const auto fault = detail::option_fault(options, source.inputs()); !fault.empty())
    throw std::invalid_argument(fault);
  if (start.frame.rows() != source.inputs() || start.rank() != start.basis.rank() || start.rank() > source.inputs()) {
    throw std::invalid_argument(
        std::format("the frame is {} x {}, but the sampler has {} inputs and the basis {} variables",
                    start.frame.rows(), start.rank(), source.inputs(), start.basis.rank()));
  }
  detail::GeoSgd<Scalar> solver(
      std::move(start), {.tolerance = static_cast<Scalar>(detail::tolerance_of<typename Source::Scalar>(options)),
                         .paper = options.paper,
                         .least_averaged = static_cast<Scalar>(detail::samples_to_average(options))});
  const Termination termination =
      solver.run([&](Scalar* x, Scalar* y, Index count) { return source.draw(x, y, count); }, monitor);
  return {.polynomial = solver.polynomial(),
          .summary = {.termination = termination, .iterations = monitor.iterations()}};
}

}  // namespace fewdim
