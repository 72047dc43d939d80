#pragma once

/// The change of variables that makes a tensor equally large in every direction. The sampling noise of a cumulant is as
/// uneven as its sensors are, and this evens it out, as whitening the samples would.

#include <fewdim/detail/symmetric.hpp>
#include <fewdim/tensor/detail/multiply.hpp>
#include <fewdim/tensor/detail/restriction.hpp>
#include <fewdim/tensor/symmetric_tensor.hpp>
#include <fewdim/types.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <optional>

namespace fewdim::detail {

/// Its values are the squared sizes of the tensor along its principal directions.
template <std::floating_point Real>
Spectrum<Real> principal_sizes(const SymmetricTensor<Real>& tensor) {
  const Matrix<Real> all = fibres(tensor);
  return spectrum(multiply<Real, Transposed::right>(all, all));
}

template <std::floating_point Real>
bool is_even(const Spectrum<Real>& sizes) {
  return sizes.values(0) <= 2 * sizes.values(sizes.values.size() - 1);
}

template <std::floating_point Real>
struct Balanced {
  SymmetricTensor<Real> tensor;  ///< The change keeps volumes, so the norms of residuals before and after it compare.
  Matrix<Real> back;             ///< Takes a component to the original variables.
};

/// Nothing if the tensor is balanced already, or leaves a direction unused.
template <std::floating_point Real>
std::optional<Balanced<Real>> balanced(const SymmetricTensor<Real>& tensor, Real rounding) {
  constexpr int most_steps = 30;
  const Index n = tensor.dimension();
  const Real exponent = 1 / static_cast<Real>(2 * tensor.order());  // evens out orthogonal components in one step
  auto sizes = principal_sizes(tensor);
  if (is_even(sizes) || sizes.values(n - 1) < 64 * std::max(epsilon<Real>, rounding * rounding)) return std::nullopt;

  Balanced<Real> result{.tensor = tensor, .back = Matrix<Real>::Identity(n, n)};
  for (int step = 0; step < most_steps && !is_even(sizes); ++step) {
    const Real mean = std::exp(sizes.values.array().log().mean());
    result.tensor = restricted(result.tensor, sizes.map([&](Real size) { return std::pow(mean / size, exponent); }));
    result.back = multiply<Real>(result.back, sizes.map([&](Real size) { return std::pow(size / mean, exponent); }));
    sizes = principal_sizes(result.tensor);
  }
  return result;
}

}  // namespace fewdim::detail
