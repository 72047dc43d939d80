#pragma once

#include "runs.hpp"

#include <fewdim/model.hpp>
#include <fewdim/options.hpp>
#include <fewdim/summary.hpp>

#include <span>

namespace fewdim::program {

struct Learned {
  LowRankPolynomial<double> polynomial;
  Summary summary;
};

/// Fits the chosen column that follows the first `inputs` to those.
Learned learn(const Runs& runs, std::span<const Index> rows, Index inputs, const Options& options);

}  // namespace fewdim::program
