#pragma once

#include "findings.hpp"

#include <fewdim/types.hpp>

namespace fewdim::program {

/// The fit at `nodes`, whose one or two columns are coordinates along its first directions. A fit with more directions
/// is averaged over the others, as the rows nearby have them. A slice at their means would pass below every row of a
/// bowl, and wander off wherever it left the rows.
Vector<double> trend(const Findings& findings, const Matrix<double>& nodes);

}  // namespace fewdim::program
