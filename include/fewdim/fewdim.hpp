#pragma once

/// Everything that needs only Eigen. `json.hpp` and `mpi.hpp` need more, and are included by themselves.

#include <fewdim/gauss_newton.hpp>
#include <fewdim/geo_sgd.hpp>
#include <fewdim/grassmann.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/importance.hpp>
#include <fewdim/learn.hpp>
#include <fewdim/model.hpp>
#include <fewdim/monomials.hpp>
#include <fewdim/neurons.hpp>
#include <fewdim/planted.hpp>
#include <fewdim/sampler.hpp>
#include <fewdim/tensor.hpp>
#include <fewdim/trimmed_pca.hpp>
