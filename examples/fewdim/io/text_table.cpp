#include "io/text_table.hpp"

#include "io/head.hpp"
#include "io/number.hpp"
#include "io/plain_row.hpp"
#include "io/text.hpp"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <ranges>
#include <system_error>

namespace fewdim::program {
namespace {

Columns columns_of(const std::string& path, const Layout& layout) {
  if (layout.header_line == 0) return {path, std::ssize(layout.cells)};
  return {path, layout.names, layout.header_line};
}

}  // namespace

TextTable::TextTable(const std::string& path, const FormatHints& hints)
    : lines_(path),
      head_(first_lines(lines_)),
      layout_(find_layout(path, head_, hints)),
      columns_(columns_of(path, layout_)),
      row_(layout_.separator) {
  lines_.rewind();
  // The header is split, not skipped, as a quoted name may run over several lines.
  while (lines_.number() < layout_.header_line - 1) lines_.next();
  if (layout_.header_line > 0 && !is_remark(head_[static_cast<std::size_t>(lines_.number())]))
    split_row(next_line().value_or(""));
  while (lines_.number() < layout_.first_row_line - 1 && lines_.next()) continue;
}

Cells TextTable::read(const std::vector<Index>& chosen, Index most) {
  values_.clear();
  line_offsets_.clear();
  gaps_.clear();
  if (most == all_rows) make_room(chosen.size());

  PlainRow plain(layout_, chosen);
  Index rows = 0;
  Index waiting = 0;  // Gaps count as rows only where a run follows them.
  while (rows < most) {
    const auto line = next_line();
    if (!line) break;
    if (rows + waiting >= limit::rows ||
        static_cast<std::size_t>(rows + waiting + 1) * chosen.size() > limit::text_numbers) {
      refuse("{}: line {} is over the limit of {} rows or {} numbers. Save the table as .npy", columns_.path(),
             row_line_, limit::rows, limit::text_numbers);
    }
    if (!plain.append(*line, values_)) {
      split_row(*line);
      if (row_.extent() == 0) {
        waiting += row_.size() == 0 ? 0 : 1;
        continue;
      }
      add_row(chosen);
    }
    values_.insert(values_.end() - std::ssize(chosen), static_cast<std::size_t>(waiting) * chosen.size(),
                   std::numeric_limits<double>::quiet_NaN());
    for (; waiting > 0; --waiting) gaps_.push_back(rows++);
    if (line_offsets_.empty() || line_offsets_.rbegin()->second != row_line_ - rows)
      line_offsets_[rows] = row_line_ - rows;
    ++rows;
    first_row_ = false;
  }
  return {.data = values_.data(),
          .rows = rows,
          .row_stride = std::ssize(chosen),
          .offsets = std::views::iota(Index{0}, std::ssize(chosen)) | std::ranges::to<std::vector>()};
}

Index TextTable::place(Index row) const { return row + std::prev(line_offsets_.upper_bound(row))->second; }

bool TextTable::is_gap(Index row) const { return std::ranges::binary_search(gaps_, row); }

std::string TextTable::format() const {
  return std::format("{}{}, {}{}", separator_name(layout_.separator),
                     layout_.decimal_mark == ',' ? " with decimal commas" : "",
                     layout_.header_line > 0 ? std::format("names on line {}", layout_.header_line)
                                             : std::format("no names, rows from line {}", layout_.first_row_line),
                     comments_ > 0 ? std::format(", {} with # skipped below", counted(comments_, "line")) : "");
}

std::optional<std::string_view> TextTable::next_line() {
  auto line = lines_.next();
  for (; line && is_remark(*line); line = lines_.next()) comments_ += line->contains('#') ? 1 : 0;
  row_line_ = lines_.number();
  return line;
}

void TextTable::split_row(std::string_view first_line) {
  for (std::optional line = first_line; !row_.feed(*line);) {
    line = lines_.next();
    if (!line || row_.bytes() > limit::row_bytes)
      refuse("{}: line {} opens a quote that is never closed", columns_.path(), row_line_);
  }
}

/// Reserves for as many rows as the file's size suggests, so that the numbers are not copied as they grow.
void TextTable::make_room(std::size_t columns) {
  std::error_code has_no_size;
  const std::size_t bytes = std::filesystem::file_size(columns_.path(), has_no_size);
  if (has_no_size) return;
  if (bytes > limit::text_bytes) {
    refuse("{}: is over the limit of {} bytes for a text table. Save it as .npy", columns_.path(), limit::text_bytes);
  }
  constexpr double margin = 1.1;
  const auto late_lines = head_ | std::views::drop(head_.size() / 2);
  const std::size_t late_bytes = std::ranges::distance(late_lines | std::views::join) + late_lines.size();
  const std::size_t line_bytes = std::max(late_bytes / late_lines.size(), 2 * layout_.row_width);
  const double numbers = margin * static_cast<double>(bytes * columns) / static_cast<double>(line_bytes);
  values_.reserve(std::min(static_cast<std::size_t>(numbers), limit::text_numbers));
}

void TextTable::add_row(const std::vector<Index>& chosen) {
  if (row_.size() < layout_.row_width || (row_.size() > layout_.row_width && row_.extent() > layout_.row_width))
    refuse_width();
  for (const Index column : chosen) {
    const auto value = parse_number(row_[layout_.cells[static_cast<std::size_t>(column)]], layout_.decimal_mark);
    if (!value) refuse_word(column);
    values_.push_back(*value);
  }
}

void TextTable::refuse_width() const {
  const bool is_short = row_.size() < layout_.row_width;
  std::string cause =
      std::format("{}: line {} has {} where {} are expected", columns_.path(), row_line_,
                  counted(static_cast<Index>(is_short ? row_.size() : row_.extent()), "cell"), layout_.row_width);
  if (is_short) {
    const Index missing = std::ranges::lower_bound(layout_.cells, row_.size()) - layout_.cells.begin();
    cause += std::format(", so {} has no value", columns_.describe(std::min(missing, columns_.size() - 1)));
    for (const char other : {',', ';', '\t'}) {
      if (other == layout_.separator || split(row_[0], other).size() != layout_.row_width) continue;
      cause += std::format(". The separator is ambiguous: {} here, and {} above", separator_name(other),
                           separator_name(layout_.separator));
    }
  } else {
    cause += std::format(", and goes on after {}", columns_.describe(columns_.size() - 1));
    if (layout_.separator == ',')
      cause += ". Commas within numbers make the separator ambiguous: save with semicolons, or quote them";
  }
  if (first_row_) cause += ". If the wrong line was taken for the header, choose it with --header";
  throw std::invalid_argument(cause);
}

void TextTable::refuse_word(Index column) const {
  const std::string_view word = row_[layout_.cells[static_cast<std::size_t>(column)]];
  std::string advice = "Mend it, or empty it to leave the row out";
  if (parse_number(word, layout_.decimal_mark == '.' ? ',' : '.')) {
    advice = std::format(
        "The decimal mark was taken to be '{}'. Use one mark throughout and none for thousands, or choose with "
        "--decimal",
        layout_.decimal_mark);
  } else if (word.find_first_not_of("0123456789+-.,' \u00A0\u202F") == std::string_view::npos &&
             word.find_first_of(",' \u00A0\u202F") != std::string_view::npos) {
    advice = "Save the numbers with no mark between thousands";
  } else if (first_row_) {
    advice = "To fit without a column of labels, add --ignore; if the line holds names, choose it with --header";
  }
  refuse("{}: line {}, {}: {} is not a number. {}", columns_.path(), row_line_, columns_.describe(column),
         in_quotes(word), advice);
}

}  // namespace fewdim::program
