#pragma once

/// Symmetric tensors: the three kinds, the landscape of Ge and Ma, and the decomposition.

// IWYU pragma: begin_exports
#include <fewdim/tensor/ascent.hpp>
#include <fewdim/tensor/component_tensor.hpp>
#include <fewdim/tensor/concept.hpp>
#include <fewdim/tensor/decompose.hpp>
#include <fewdim/tensor/kac_rice.hpp>
#include <fewdim/tensor/local_maxima.hpp>
#include <fewdim/tensor/moment_tensor.hpp>
#include <fewdim/tensor/sphere.hpp>
#include <fewdim/tensor/symmetric_tensor.hpp>
// IWYU pragma: end_exports
