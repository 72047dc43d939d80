#pragma once

#include <span>
#include <string>

namespace fewdim::program {

/// Adds a line of names. A spreadsheet that opens it shows each as text, and runs none as a formula.
void append_names(std::string& csv, std::span<const std::string> names);

/// Adds a line of numbers, each with the digits that it takes to read it back. NaN is an empty cell.
void append_numbers(std::string& csv, std::span<const double> numbers);

}  // namespace fewdim::program
