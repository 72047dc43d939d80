#pragma once

/// The decomposition of a stored tensor: the column space of its flattening, the search in it, and the polish.

#include <fewdim/solver.hpp>
#include <fewdim/tensor/detail/balance.hpp>
#include <fewdim/tensor/detail/column_space.hpp>
#include <fewdim/tensor/detail/noisy_space.hpp>
#include <fewdim/tensor/detail/packing.hpp>
#include <fewdim/tensor/detail/polish.hpp>
#include <fewdim/tensor/detail/restriction.hpp>
#include <fewdim/tensor/detail/stepwise.hpp>
#include <fewdim/tensor/detail/subspace_search.hpp>
#include <fewdim/tensor/detail/terms.hpp>
#include <fewdim/tensor/symmetric_tensor.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <optional>
#include <utility>

namespace fewdim::detail {

/// The highest rank at which the column space holds no powers but those of the components. In general it takes n
/// spare dimensions. With one fewer it holds p^(n-1) powers, which in two or three dimensions may be just those.
inline Index reachable_rank(const Packing& packing) {
  const Index n = packing.dimension();
  const Index crowded = packing.size(packing.row_degree()) - n + 1;
  const bool unique = std::pow(packing.row_degree(), n - 1) == static_cast<double>(crowded);
  return std::min(packing.size(packing.column_degree()), unique ? crowded : crowded - 1);
}

/// The flattening with the same dot products as the dense tensor.
template <std::floating_point Real>
Matrix<Real> isometric_flattening(const SymmetricTensor<Real>& tensor) {
  const Packing& packing = tensor.packing();
  const Vector<Real> rows = packing.multiplicities<Real>(packing.row_degree()).cwiseSqrt();
  const Vector<Real> cols = packing.multiplicities<Real>(packing.column_degree()).cwiseSqrt();
  Matrix<Real> flat = flattened(packing, tensor.packed(), 0, cols.size());
  for (Index j = 0; j < flat.cols(); ++j) flat.col(j).array() *= cols(j) * rows.array();
  return flat;
}

/// Forms the residual. Only that needs full precision: its contractions are as good in `Fast` as the step made of them.
template <std::floating_point Fast, std::floating_point Real>
Misfit<Real> stored_misfit(const SymmetricTensor<Real>& tensor, const Terms<Real>& terms) {
  const auto rest = residual_of(tensor, terms);
  const Real norm = rest.norm();
  Misfit<Real> misfit{.norm = norm, .loss = norm * norm};
  if (norm > rounding_residual<Real>) {
    const auto residual = rest.template divided_by<Fast>(norm);
    misfit.pull = residual.vectors(terms.components.template cast<Fast>()).template cast<Real>() * norm;
  }
  return misfit;
}

/// `tensor` has a norm of 1.
template <std::floating_point Real>
TensorFit<Real> decompose_stored(const SymmetricTensor<Real>& tensor, TensorProblem<Real>& problem);

/// A fit that was made in other variables, whose components `map` takes to those of `tensor`.
template <std::floating_point Real>
TensorFit<Real> mapped(TensorFit<Real> fit, const Matrix<Real>& map, const SymmetricTensor<Real>& tensor) {
  const Matrix<Real> images = multiply<Real>(map, fit.terms.components);
  for (Index i = 0; i < images.cols(); ++i) fit.terms.weights(i) *= std::pow(images.col(i).norm(), tensor.order());
  fit.terms.components = unit_columns(images);
  fit.residual = residual_of(tensor, fit.terms).norm();
  return fit;
}

template <std::floating_point Real>
class StoredDecomposition {
 public:
  StoredDecomposition(const SymmetricTensor<Real>& tensor, TensorProblem<Real>& problem)
      : tensor_(&tensor),
        problem_(&problem),
        reach_(reachable_rank(tensor.packing())),
        best_{.terms = Terms<Real>::none(tensor.dimension())} {}

  TensorFit<Real> run() {
    const Matrix<Real> flat = isometric_flattening(*tensor_);
    const auto exact =
        exact_column_space(flat, std::max(reach_, flat.cols() - 1), problem_->exact_residual(), problem_->random);
    const bool reachable = exact && exact->rank() <= reach_;
    const bool deficient = exact && (exact->rank() < flat.cols() || flat.cols() == 1);
    if (reachable && deficient) {
      if (const auto frame = filled_subspace(exact->rank())) {
        return mapped(decompose_stored(restricted(*tensor_, *frame), *problem_), *frame, *tensor_);
      }
      search(*exact);
      return best_;
    }
    if (reachable && can_succeed(*exact) && fits_at_full_rank(*exact)) return best_;
    auto space = noisy_column_space(flat, reach_, *problem_);
    if (deficient && exact->leak < sure_leak) space.evidence = Evidence::none;  // the rest is terms, and not noise
    search(space);
    return best_;
  }

 private:
  static constexpr Real sure_leak = 1e-4;     ///< Noise seldom ends in a singular value this far below the one before.
  static constexpr Real beyond_doubt = 1e-4;  ///< No fit leaves a residual this small by chance.
  static constexpr Index most_steps = 100;
  static constexpr Index quick_steps = 12;  ///< A polish that needs more had a bad start, and a new one is cheaper.

  [[nodiscard]] bool done() const { return best_.converged() || problem_->stopped; }

  [[nodiscard]] bool can_succeed(const ColumnSpace<Real>& space) const {
    return space.evidence != Evidence::none && space.rank() <= problem_->most_terms();
  }

  [[nodiscard]] static Care first_care(const ColumnSpace<Real>& space) {
    constexpr Real ill_conditioned = 100;  // above it, the errors of a quick search swamp the weakest components
    return space.amplification() < ill_conditioned ? Care::quick : Care::sharp;
  }

  /// Noise that keeps to a subspace gives the flattening an exact rank too: that of all the powers in the subspace.
  std::optional<Matrix<Real>> filled_subspace(Index rank) {
    const Packing& packing = tensor_->packing();
    for (Index used = 2; used < packing.dimension(); ++used) {
      if (packing.count(packing.column_degree(), used) == rank) return used_directions(*tensor_, used, *problem_);
    }
    return std::nullopt;
  }

  /// At odd order any noise fills the narrow side of the flattening, so a full rank proves nothing until it fits.
  bool fits_at_full_rank(ColumnSpace<Real> space) {
    space.evidence = Evidence::noisy;
    attempt(space, first_care(space), false);
    const bool nearly_exact = best_.residual > problem_->exact_residual() && best_.residual < beyond_doubt;
    if (nearly_exact) attempt(space, Care::sharp, false);
    if (done()) mend(space);
    return done();
  }

  /// Tries with more and more care, until a fit is as good as the space says that it can be.
  void search(const ColumnSpace<Real>& space) {
    attempt(space, first_care(space), true);
    if (!can_succeed(space)) return;
    if (!done()) attempt(space, Care::sharp, true);
    if (!done()) attempt(space, Care::one_by_one, true);
    mend(space);
  }

  void attempt(const ColumnSpace<Real>& space, Care care, bool persist) {
    const auto found = SubspaceSearch<Real>(space, tensor_->packing(), care, problem_->random).run(persist);
    if (!found) return;
    const auto start = found->strongest(problem_->most_terms());
    const bool quick = care == Care::quick;
    const Index steps = can_succeed(space) && quick ? quick_steps : most_steps;
    const auto fit =
        judged(quick || !can_succeed(space) ? polished<float>(start, steps) : polished<Real>(start, steps), space);
    if (fit.residual < best_.residual || fit.converged()) best_ = fit;
  }

  void mend(const ColumnSpace<Real>& space) {
    constexpr Index trial_steps = 30;
    const auto polish = [&](const Terms<Real>& start) { return judged(polished<Real>(start, trial_steps), space); };
    const bool expected = space.evidence == Evidence::fading || problem_->rank.has_value();
    best_ = Stepwise<Real>(*tensor_, *problem_, polish).run(best_, std::min(problem_->most_terms(), reach_), expected);
  }

  template <std::floating_point Fast>
  TensorFit<Real> polished(const Terms<Real>& start, Index steps) {
    const Compare<Real> compare = [&](const Terms<Real>& terms) { return stored_misfit<Fast>(*tensor_, terms); };
    return polish<Fast>(start, compare, *problem_, steps);
  }

  /// A stationary fit has converged only if its residual is rounding or noise.
  [[nodiscard]] TensorFit<Real> judged(TensorFit<Real> fit, const ColumnSpace<Real>& space) const {
    if (fit.residual < problem_->exact_residual()) {
      fit.termination = Termination::converged;
    } else if (fit.converged() && !(can_succeed(space) && is_noise(fit, space))) {
      fit.termination = Termination::stalled;
    }
    return fit;
  }

  /// Whether the residual is the noise that the flattening shows, or too small to hide another term.
  [[nodiscard]] bool is_noise(const TensorFit<Real>& fit, const ColumnSpace<Real>& space) const {
    constexpr Real noise_margin = 1.5;
    if (space.evidence == Evidence::exact) return false;
    if (problem_->rank != fit.terms.size() && may_be_chance(fit, space)) return false;
    return fit.residual < noise_margin * space.noise || fit.terms.dwarf(fit.residual);
  }

  /// With few entries to spare, a tensor of higher rank is often fitted closely too: to a residual r with s of them,
  /// about once in r^-s. Where the flattening shows no noise, that is all the evidence, and it must be far stronger.
  [[nodiscard]] bool may_be_chance(const TensorFit<Real>& fit, const ColumnSpace<Real>& space) const {
    const Real chance = std::pow(fit.residual, spare_entries(*tensor_, fit.terms.size()));
    return fit.residual > beyond_doubt && chance > (space.noise > 0 ? 1e-6 : 1e-40);
  }

  const SymmetricTensor<Real>* tensor_;
  TensorProblem<Real>* problem_;
  Index reach_;
  TensorFit<Real> best_;
};

/// Least squares is best for even noise. Where the residual is uneven, the balanced tensor is decomposed too, and the
/// fit that leaves less noise for each spare entry is the likelier one.
template <std::floating_point Real>
TensorFit<Real> decompose_stored(const SymmetricTensor<Real>& tensor, TensorProblem<Real>& problem) {
  auto plain = StoredDecomposition<Real>(tensor, problem).run();
  if (plain.residual < problem.exact_residual() || problem.stopped) return plain;
  if (plain.converged() && is_even(principal_sizes(residual_of(tensor, plain.terms)))) return plain;
  const auto even = balanced(tensor, problem.rounding);
  if (!even) return plain;

  const Real norm = even->tensor.norm();
  auto fit = StoredDecomposition<Real>(even->tensor.template divided_by<Real>(norm), problem).run();
  const auto noise = [&](const TensorFit<Real>& own, const TensorFit<Real>& other) {
    const Real penalty = own.terms.size() > other.terms.size() ? 2 : 1;  // as in `Stepwise`, more terms must halve it
    const auto spare = static_cast<Real>(std::max<Index>(1, spare_entries(tensor, own.terms.size())));
    return penalty * own.residual / std::sqrt(spare);
  };
  if (!fit.converged() || (plain.converged() && noise(plain, fit) < norm * noise(fit, plain))) return plain;
  fit.terms.weights *= norm;
  return mapped(std::move(fit), even->back, tensor);
}

}  // namespace fewdim::detail
