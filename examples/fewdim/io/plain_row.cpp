#include "io/plain_row.hpp"

#include "io/number.hpp"

#include <charconv>
#include <memory>

namespace fewdim::program {
namespace {

const char* pass_blanks(const char* at) {
  while (*at == ' ') ++at;
  return at;
}

}  // namespace

PlainRow::PlainRow(const Layout& layout, const std::vector<Index>& chosen)
    : separator_(layout.separator), decimal_mark_(layout.decimal_mark), cells_(layout.row_width) {
  for (const Index column : chosen) {
    chosen_.push_back(layout.cells[static_cast<std::size_t>(column)]);
    cells_[chosen_.back()] = 0;
  }
}

bool PlainRow::append(std::string_view line, std::vector<double>& values) {
  if (!usual_separators.contains(separator_) || separator_ == decimal_mark_) return false;
  line_ = line;  // Its closing zero ends every scan below.
  respell(line_, decimal_mark_);
  const char* const end = std::to_address(line_.end());
  const char* at = line_.data();
  for (std::optional<double>& cell : cells_) {
    at = pass_blanks(at);
    if (at == end) return false;
    if (cell) {
      if (at[0] == '+' && at[1] != '-') ++at;
      const auto [stop, error] = std::from_chars(at, end, *cell);
      if (error != std::errc()) return false;
      at = stop;
    } else {
      at = pass_cell(at);
    }
    if (separator_ != ' ') at = pass_blanks(at);
    if (*at == separator_) {
      ++at;
    } else if (at != end) {
      return false;
    }
  }
  while (*at == separator_ || *at == ' ') ++at;
  if (at != end) return false;
  for (const std::size_t cell : chosen_) values.push_back(cells_[cell].value_or(0));
  return true;
}

/// Stops short of the separator at whatever only libcsv can judge: any quotes but those of a simple `"label"`.
const char* PlainRow::pass_cell(const char* at) const {
  const auto pass_word = [this](const char* letter) {
    while (*letter != separator_ && *letter != '"' && *letter != '\t' && *letter != '\0') ++letter;
    return letter;
  };
  if (*at != '"') return pass_word(at);
  const char* const closing = pass_word(at + 1);
  return *closing == '"' ? closing + 1 : at;
}

}  // namespace fewdim::program
