#pragma once

/// Writes a symmetric tensor as a sum of powers of single directions, of which there may be more than dimensions.

#include <fewdim/detail/parallel.hpp>
#include <fewdim/random.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/tensor/concept.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/decompose_stored.hpp>
#include <fewdim/tensor/detail/decompose_unformed.hpp>
#include <fewdim/tensor/detail/terms.hpp>
#include <fewdim/tensor/symmetric_tensor.hpp>
#include <fewdim/types.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <format>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace fewdim {

struct TensorOptions {
  std::optional<Index> rank{};  ///< The most components to return. Unset: found from the data.
  std::uint64_t seed = default_seed;
  int threads = 0;      ///< Zero: OpenMP's own count.
  Callback callback{};  ///< Called before each step of the polish.
};

/// A decomposition has converged when no step improves it, and its residual is rounding or noise.
struct TensorSummary : SolverSummary {
  /// The Frobenius norm of what is left, over that of the tensor. An estimate where the tensor was never formed.
  double relative_residual = 0;

  /// One line for a log.
  [[nodiscard]] std::string report() const {
    return std::format("{} after {} iterations; relative residual {:.3g}", to_string(termination), iterations,
                       relative_residual);
  }
};

/// The sum of weights[i] * components.col(i)^(x order), from the largest |weight| down. Each component has length 1,
/// and its largest entry is positive; at odd order that settles the sign of the weight.
template <std::floating_point Scalar>
struct TensorDecomposition {
  Vector<Scalar> weights;
  Matrix<Scalar> components;
  TensorSummary summary;
};

namespace detail {

/// Checks the call, and has `solve` decompose the tensor over its norm. Float tensors are solved in double.
template <Tensor T, typename Solve, typename Scalar = T::Scalar>
TensorDecomposition<Scalar> decompose_scaled(const T& tensor, const TensorOptions& options, const Solve& solve) {
  using Real = Wide<Scalar>;
  if (options.rank.value_or(0) < 0)
    throw std::invalid_argument(std::format("the rank must be 0 or more, not {}", *options.rank));
  if (options.threads < 0)
    throw std::invalid_argument(std::format("the threads must be 0 or more, not {}", options.threads));
  const EigenThreads threads(thread_count(options.threads));
  const Scalar norm = tensor_norm(tensor);
  if (!std::isfinite(norm)) throw std::invalid_argument("the tensor holds NaN or infinity, or its norm overflows");

  TensorProblem<Real> problem{.order = tensor.order(),
                              .rank = options.rank,
                              .rounding = epsilon<Scalar>,
                              .random = Random(options.seed),
                              .callback = options.callback};
  TensorFit<Real> fit{.terms = Terms<Real>::none(tensor.dimension())};
  if (norm == 0) {
    fit.residual = 0;
    fit.termination = Termination::converged;
  } else if (options.rank != 0) {
    fit = solve(norm, problem);
  }

  auto terms = fit.terms.strongest(fit.terms.size());
  for (Index i = 0; i < terms.size(); ++i) {
    const bool flipped = make_largest_entry_positive<Real>(terms.components.col(i));
    terms.weights(i) *= flipped && tensor.order() % 2 == 1 ? -norm : norm;
  }
  return {.weights = terms.weights.template cast<Scalar>(),
          .components = terms.components.template cast<Scalar>(),
          .summary = {{problem.stopped ? Termination::stopped : fit.termination, problem.iterations},
                      static_cast<double>(fit.residual)}};
}

}  // namespace detail

/// The method of Ge and Ma, finished by a joint polish. It only contracts the tensor, but needs many dimensions.
template <Tensor T, typename Scalar = T::Scalar>
TensorDecomposition<Scalar> decompose_by_ascent(const T& tensor, const TensorOptions& options = {}) {
  using Real = Wide<Scalar>;
  return detail::decompose_scaled(tensor, options, [&](Scalar norm, detail::TensorProblem<Real>& problem) {
    const auto vectors = [&](const Matrix<Real>& points) -> Matrix<Real> {
      return tensor.vectors(points.template cast<Scalar>()).template cast<Real>() / Real{norm};
    };
    return detail::decompose_unformed<Real>(vectors, tensor.dimension(), problem);
  });
}

/// By a search in the column space of the flattening. A rank that this cannot reach is no exception: the best fit
/// found is returned, and its summary says that it did not converge.
template <std::floating_point Scalar>
TensorDecomposition<Scalar> decompose_symmetric_tensor(const SymmetricTensor<Scalar>& tensor,
                                                       const TensorOptions& options = {}) {
  using Real = Wide<Scalar>;
  return detail::decompose_scaled(tensor, options, [&](Scalar norm, detail::TensorProblem<Real>& problem) {
    return detail::decompose_stored(tensor.template divided_by<Real>(norm), problem);
  });
}

/// A tensor that is known only by its contractions, by ascent.
template <Tensor T>
TensorDecomposition<typename T::Scalar> decompose_symmetric_tensor(const T& tensor, const TensorOptions& options = {}) {
  return decompose_by_ascent(tensor, options);
}

/// A small tensor is formed, as ascent needs many dimensions. A large one is formed only if ascent fails, and the limit
/// on stored tensors allows it.
template <FormableTensor T>
TensorDecomposition<typename T::Scalar> decompose_symmetric_tensor(const T& tensor, const TensorOptions& options = {}) {
  const detail::EigenThreads threads(detail::thread_count(options.threads));
  const double entries = flattening_entries(tensor.dimension(), tensor.order());
  if (entries <= T::cheap_to_form) return decompose_symmetric_tensor(tensor.stored(), options);

  auto climbed = decompose_by_ascent(tensor, options);
  const bool ended = climbed.summary.converged() || climbed.summary.termination == Termination::stopped;
  if (ended || entries > max_flattening_entries || climbed.weights.size() == options.rank) return climbed;
  auto formed = decompose_symmetric_tensor(tensor.stored(), options);
  const bool better =
      formed.summary.converged() || formed.summary.relative_residual < climbed.summary.relative_residual;
  return better ? formed : climbed;
}

}  // namespace fewdim
