#pragma once

/// What the refiners take and give, in the standardised units that they work in.

#include <fewdim/hermite.hpp>
#include <fewdim/solver.hpp>
#include <fewdim/types.hpp>

namespace fewdim {

/// y = sum of coefficients[m] * basis term m at frame^T x.
template <std::floating_point Scalar>
struct RidgePolynomial {
  Matrix<Scalar> frame{};
  HermiteBasis<Scalar> basis{};
  Vector<Scalar> coefficients = Vector<Scalar>::Zero(1);

  [[nodiscard]] Index rank() const { return frame.cols(); }
  [[nodiscard]] Index degree() const { return basis.degree(); }

  /// P: how many numbers define it.
  [[nodiscard]] Scalar unknowns() const {
    return static_cast<Scalar>((rank() * (frame.rows() - rank())) + basis.size());
  }
};

template <std::floating_point Scalar>
struct Refinement {
  RidgePolynomial<Scalar> polynomial;
  SolverSummary summary;
};

/// P for every term up to a degree. No method can do with fewer samples.
constexpr double unknown_count(Index inputs, Index rank, Index degree) {
  return static_cast<double>(rank * (inputs - rank)) + term_count(rank, degree);
}

}  // namespace fewdim
