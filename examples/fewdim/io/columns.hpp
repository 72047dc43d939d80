#pragma once

#include "io/refuse.hpp"

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fewdim::program {

/// The columns of a table file, and the ways in which a user may refer to one.
class Columns {
 public:
  /// Columns that have only their positions.
  Columns(std::string path, Index count);

  /// Refuses two columns of one name. `T` and `t` are two names.
  Columns(std::string path, std::vector<std::string> names, Index header_line);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Index size() const { return std::ssize(names_); }
  [[nodiscard]] bool named() const { return named_; }

  /// "column 3" where the file gives none.
  [[nodiscard]] const std::string& name(Index column) const { return names_[static_cast<std::size_t>(column)]; }

  /// The column as a message refers to it.
  [[nodiscard]] std::string describe(Index column) const;

  /// The column of exactly this name, or else the one that has it in another letter case.
  [[nodiscard]] std::optional<Index> find(std::string_view name) const;

  /// The column of this name, or of this number from 1.
  [[nodiscard]] Index choose(std::string_view name_or_number) const;

  /// The same for several. An item that is no column's name may be a list with commas.
  [[nodiscard]] std::vector<Index> choose_all(const std::vector<std::string>& items) const;

  /// Refuses `name`, and lists the names that there are.
  [[noreturn]] void refuse_unknown(std::string_view name) const;

 private:
  std::string path_;
  std::vector<std::string> names_;
  std::multimap<std::wstring, Index> by_folded_name_;
  bool named_;
};

}  // namespace fewdim::program
