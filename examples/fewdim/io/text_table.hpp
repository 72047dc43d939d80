#pragma once

#include "io/columns.hpp"
#include "io/layout.hpp"
#include "io/lines.hpp"
#include "io/splitter.hpp"
#include "io/table_file.hpp"

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fewdim::program {

/// A table as people save it: CSV in its dialects, or columns aligned with spaces. It holds only the numbers asked for.
class TextTable final : public TableFile {
 public:
  TextTable(const std::string& path, const FormatHints& hints);

  [[nodiscard]] const Columns& columns() const override { return columns_; }
  Cells read(const std::vector<Index>& chosen, Index most) override;
  [[nodiscard]] std::string_view unit() const override { return "line"; }
  [[nodiscard]] Index place(Index row) const override;
  [[nodiscard]] bool is_gap(Index row) const override;
  [[nodiscard]] std::string format() const override;

 private:
  std::optional<std::string_view> next_line();  ///< That starts a row.
  void split_row(std::string_view first_line);
  void make_room(std::size_t columns);
  void add_row(const std::vector<Index>& chosen);
  [[noreturn]] void refuse_width() const;
  [[noreturn]] void refuse_word(Index column) const;

  Lines lines_;
  std::vector<std::string> head_;
  Layout layout_;
  Columns columns_;
  Splitter row_;
  Index row_line_ = 0;
  Index comments_ = 0;  ///< Among the rows. They may be runs whose label starts with #, so the user is told.
  bool first_row_ = true;

  std::vector<double> values_;
  std::map<Index, Index> line_offsets_;  ///< Line less row, at each row where that changes.
  std::vector<Index> gaps_;
};

}  // namespace fewdim::program
