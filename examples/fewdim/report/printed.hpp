#pragma once

/// What `fit` prints.

#include "findings.hpp"

#include <string>

namespace fewdim::program {

std::string summary_text(const Findings& findings);
std::string summary_json(const Findings& findings);

}  // namespace fewdim::program
