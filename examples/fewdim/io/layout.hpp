#pragma once

#include "io/format_hints.hpp"
#include "io/refuse.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace fewdim::program {

/// How a text table is written.
struct Layout {
  char separator = ',';
  char decimal_mark = '.';
  Index header_line = 0;  ///< Zero: there is none.
  Index first_row_line = 1;
  std::size_t row_width = 0;       ///< The cells in a row, without the empty ones that a trailing separator adds.
  std::vector<std::size_t> cells;  ///< For each column, its cell in a row. Row names and padding are no columns.
  std::vector<std::string> names;  ///< For each column, where there is a header.
};

/// Works out from the first `lines` what `hints` leaves open, and refuses a table that can be read in two ways.
Layout find_layout(const std::string& path, const std::vector<std::string>& lines, const FormatHints& hints);

/// "commas", "tabs" and so on.
std::string separator_name(char separator);

}  // namespace fewdim::program
