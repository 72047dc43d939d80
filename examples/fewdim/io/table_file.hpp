#pragma once

/// A table in a file, whether text or `.npy`.

#include "io/columns.hpp"
#include "io/format_hints.hpp"
#include "io/refuse.hpp"

#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace fewdim::program {

/// A view of the chosen columns of some rows. A cell that marks a failed run is NaN.
struct Cells {
  std::variant<const double*, const float*> data;
  Index rows = 0;
  Index row_stride = 0;
  std::vector<Index> offsets;  ///< Of each chosen column, from the start of a row.
};

class TableFile {
 public:
  static constexpr Index all_rows = std::numeric_limits<Index>::max();

  TableFile() = default;
  virtual ~TableFile() = default;
  TableFile(const TableFile&) = delete;
  TableFile(TableFile&&) = delete;
  TableFile& operator=(const TableFile&) = delete;
  TableFile& operator=(TableFile&&) = delete;

  [[nodiscard]] virtual const Columns& columns() const = 0;

  /// The next rows, `most` at most and none at the end. The view is valid until the next call.
  virtual Cells read(const std::vector<Index>& chosen, Index most) = 0;

  /// What the user counts to find a row: "line" or "row".
  [[nodiscard]] virtual std::string_view unit() const = 0;

  /// That count, from 1, for a row of the latest `read`.
  [[nodiscard]] virtual Index place(Index row) const = 0;

  /// Whether a row of the latest `read` has only empty cells. It is a gap between runs, not a run that failed.
  [[nodiscard]] virtual bool is_gap(Index row) const = 0;

  /// How the file was understood, in a few words.
  [[nodiscard]] virtual std::string format() const = 0;
};

/// A file whose name ends in `.npy` is NumPy's, and any other is text.
std::unique_ptr<TableFile> open_table(const std::string& path, const FormatHints& hints = {});

}  // namespace fewdim::program
