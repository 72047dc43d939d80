#pragma once

#include "findings.hpp"

#include <string>

namespace fewdim::program {

/// The report: one HTML file that runs no script and loads nothing.
std::string report_page(const Findings& findings);

}  // namespace fewdim::program
