#pragma once

/// A tensor that uses only some of its dimensions, as does the cumulant of fewer sources than sensors.

#include <fewdim/tensor/detail/column_space.hpp>
#include <fewdim/tensor/detail/columns.hpp>
#include <fewdim/tensor/detail/packing.hpp>
#include <fewdim/tensor/detail/terms.hpp>
#include <fewdim/tensor/symmetric_tensor.hpp>
#include <fewdim/types.hpp>

#include <concepts>
#include <optional>
#include <utility>

namespace fewdim::detail {

/// The flattening with one row for each variable, and the same dot products as the dense tensor.
template <std::floating_point Real>
Matrix<Real> fibres(const SymmetricTensor<Real>& tensor) {
  const Packing& packing = tensor.packing();
  Matrix<Real> result(tensor.dimension(), packing.size(tensor.order() - 1));
  for (Index variable = 0; variable < tensor.dimension(); ++variable) {
    for (Index j = 0; const auto position : packing.raised(tensor.order() - 1, variable)) {
      result(variable, j++) = tensor.packed()(position);
    }
  }
  return scaled_columns<Real>(std::move(result), packing.multiplicities<Real>(tensor.order() - 1).cwiseSqrt());
}

/// An orthonormal basis of the directions that a tensor of norm 1 uses, if they are at most `most`.
template <std::floating_point Real>
std::optional<Matrix<Real>> used_directions(const SymmetricTensor<Real>& tensor, Index most,
                                            TensorProblem<Real>& problem) {
  const auto space = exact_column_space(fibres(tensor), most, problem.exact_residual(), problem.random);
  if (!space) return std::nullopt;
  return space->stacked.topRows(space->height);
}

/// The tensor z -> T(frame z, ..., frame z). It contracts one index after another with each column of `frame`, and
/// keeps one row for each distinct choice of columns.
template <std::floating_point Real>
SymmetricTensor<Real> restricted(const SymmetricTensor<Real>& tensor, const Matrix<Real>& frame) {
  SymmetricTensor<Real> result(frame.cols(), tensor.order());
  const Packing& inner = result.packing();
  Matrix<Real> rows = tensor.packed().transpose();
  for (Index done = 0; done < tensor.order(); ++done) {
    const Index left = tensor.order() - done - 1;
    Matrix<Real> next(inner.size(done + 1), tensor.packing().size(left));
    for (Index last = 0; last < frame.cols(); ++last) {
      const Index count = inner.count(done, last + 1);
      next.middleRows(inner.count(done + 1, last), count) = tensor.packing().template contract<Real>(
          rows.topRows(count), left + 1, frame.col(last).transpose().replicate(count, 1), left);
    }
    rows = std::move(next);
  }
  result.packed() = rows.col(0);
  return result;
}

}  // namespace fewdim::detail
