#pragma once

// As compiled_fit.hpp, for the programs that decompose tensors.

#include <fewdim/tensor/decompose.hpp>

#ifndef FEWDIM_EXTERN
#define FEWDIM_EXTERN extern
#endif

namespace fewdim::detail {

FEWDIM_EXTERN template TensorFit<double> decompose_stored(const SymmetricTensor<double>&, TensorProblem<double>&);
FEWDIM_EXTERN template TensorFit<double> decompose_unformed(const Contraction<double>&, Index, TensorProblem<double>&);
FEWDIM_EXTERN template Ascent<double> ascend(const Contraction<double>&, Index, const Matrix<double>&, AscentRule,
                                             const AscentOptions&);

}  // namespace fewdim::detail
