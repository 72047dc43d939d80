#pragma once

#include "io/layout.hpp"
#include "io/refuse.hpp"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fewdim::program {

/// Reads a row whose chosen cells are all bare numbers, as nearly every row's are. Each number ends where `from_chars`
/// stops, so the row is scanned once and never split, which is over twice as fast.
class PlainRow {
 public:
  PlainRow(const Layout& layout, const std::vector<Index>& chosen);

  /// Adds the chosen numbers of `line` to `values`. It declines any other line, and leaves the verdict to `Splitter`.
  bool append(std::string_view line, std::vector<double>& values);

 private:
  const char* pass_cell(const char* at) const;

  char separator_;
  char decimal_mark_;
  std::vector<std::size_t> chosen_;           ///< As cells of a row.
  std::vector<std::optional<double>> cells_;  ///< Set for those.
  std::string line_;
};

}  // namespace fewdim::program
