#pragma once

/// Which of a text table's first lines names the columns, and where its rows begin.

#include "io/head.hpp"
#include "io/refuse.hpp"

#include <optional>
#include <string>
#include <vector>

namespace fewdim::program {

struct Header {
  Index line = 0;                  ///< Zero: there is none.
  std::vector<std::string> names;  ///< One for each cell of a row. That of a column of row names is empty.
  Index first_row_line = 1;        ///< No line above this one is data.
};

/// `line` is the user's word on which line it is, with zero for none.
Header find_header(const std::vector<std::string>& lines, const Head& head, std::optional<Index> line);

}  // namespace fewdim::program
