#pragma once

// As compiled_fit.hpp, for the programs that decompose tensors.

#include <fewdim/tensor/decompose.hpp>

#ifndef FEWDIM_EXTERN
#define FEWDIM_EXTERN extern
#endif

namespace fewdim {

FEWDIM_EXTERN template TensorDecomposition<double> decompose_symmetric_tensor<double>(const SymmetricTensor<double>&,
                                                                                      const TensorOptions&);

}  // namespace fewdim
