#pragma once

/// The first lines of a text table, from which its layout is worked out.

#include "io/lines.hpp"
#include "io/refuse.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace fewdim::program {

/// A row that is not all empty, and what its cells hold. A cell that marks a failed run is neither number nor word.
struct HeadRow {
  Index line = 0;
  std::vector<std::string> cells;  ///< Up to the last that is not empty.
  std::size_t numbers = 0;         ///< With either decimal mark.
  std::size_t words = 0;
  bool garbled = false;  ///< A word is mostly numbers run together, which betrays a wrong separator.
};

/// The first lines, as one separator splits them.
struct Head {
  char separator = ',';
  std::vector<HeadRow> rows;
  std::size_t width = 0;   ///< The usual count of cells in a row that holds numbers.
  std::size_t labels = 0;  ///< The usual count of words in such a row.
};

/// Enough lines to get past any title and to see what the rows are like.
std::vector<std::string> first_lines(Lines& lines);

Head split_head(const std::vector<std::string>& lines, char separator);

/// The lines as the separator that makes the best table of them splits them.
Head best_head(const std::vector<std::string>& lines);

/// `cells` with what they hold.
HeadRow classify(Index line, std::vector<std::string> cells);

}  // namespace fewdim::program
