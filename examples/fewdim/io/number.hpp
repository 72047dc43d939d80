#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace fewdim::program {

/// The number in a cell, as people and programs write it: `+1.5E+00`, Fortran's `1.5D+00`, or `1,5` where that is the
/// decimal mark. NaN for a cell that marks a failed run, and nothing for a word.
std::optional<double> parse_number(std::string_view cell, char decimal_mark);

/// Turns `decimal_mark` and Fortran's exponent into those that `from_chars` knows.
void respell(std::span<char> text, char decimal_mark);

/// Whether the text begins with what a spreadsheet shows for a formula that failed, such as `#DIV/0!`.
bool starts_with_spreadsheet_error(std::string_view text);

}  // namespace fewdim::program
