#include "io/layout.hpp"

#include "io/head.hpp"
#include "io/header.hpp"
#include "io/number.hpp"
#include "io/splitter.hpp"
#include "io/text.hpp"

#include <algorithm>
#include <ranges>
#include <span>
#include <string_view>

namespace fewdim::program {
namespace {

/// Whether `rival` has as good a claim to be the separator as the one that made `head`.
bool is_rival(char rival, const std::vector<std::string>& lines, const Head& head, const Header& header,
              std::span<const HeadRow> body) {
  const Index top = header.line > 0 ? header.line : header.first_row_line - 1;
  if (rival == head.separator || top == 0 || body.empty()) return false;
  const auto cells_in = [&](Index line) { return split(lines[static_cast<std::size_t>(line - 1)], rival); };
  const std::size_t names = cells_in(top).size();

  // `a;b;y` over `1,2,3`.
  if (header.line == 0 && names > 1) return names == head.width && !is_remark(lines[static_cast<std::size_t>(top - 1)]);
  // `a,b;y` over `1,2;3`, or `x` over `1,5`.
  return names > (header.line > 0 ? 1U : 0U) && std::ranges::all_of(body, [&](const HeadRow& row) {
           const HeadRow rivals = classify(row.line, cells_in(row.line));
           return rivals.cells.size() == names && (header.line > 0 || (rivals.numbers == 1 && head.width > 1));
         });
}

/// Whether the comma in a number could as well set off its thousands: `1,234`, but not `0,234` or `1,23`.
bool may_group_thousands(std::string_view number) {
  number.remove_prefix(number.starts_with('-') ? 1 : 0);
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number.size() == comma + 4 && !number.starts_with('0') &&
         number.find_first_not_of("0123456789,") == std::string_view::npos;
}

char find_decimal_mark(const std::string& path, char separator, std::span<const HeadRow> body) {
  Index points = 0;
  Index commas = 0;
  Index plain_commas = 0;
  std::string doubt;
  for (const HeadRow& row : body) {
    for (const std::string& cell : row.cells) {
      if (cell.contains('.') && parse_number(cell, '.')) ++points;
      if (!cell.contains(',') || !parse_number(cell, ',')) continue;
      ++commas;
      if (separator == ';' || !may_group_thousands(cell)) {
        ++plain_commas;
      } else if (doubt.empty()) {
        doubt = std::format("line {}: the comma in {}", row.line, in_quotes(cell));
      }
    }
  }
  if (commas == 0 && points == 0) return separator == ';' ? ',' : '.';
  if (points >= commas) return '.';
  if (plain_commas > 0) return ',';
  refuse("{}: {} is ambiguous. If it is a decimal mark, add --decimal comma; if not, save the numbers without it", path,
         doubt);
}

void find_columns(const Header& header, std::span<const HeadRow> body, Layout& layout) {
  const auto is_used = [body](std::size_t cell) {
    return std::ranges::any_of(
        body, [cell](const HeadRow& row) { return cell < row.cells.size() && !row.cells[cell].empty(); });
  };
  for (std::size_t cell = 0; cell < layout.row_width; ++cell) {
    const std::string name = header.line > 0 ? printable(header.names[cell]) : "";
    // pandas leaves its index without a name, and calls it "Unnamed: 0" after a round trip.
    const bool is_index = header.line > 0 && layout.cells.empty() && (name.empty() || name.starts_with("Unnamed: 0"));
    if (is_index || (name.empty() && !is_used(cell))) continue;
    layout.cells.push_back(cell);
    if (header.line > 0) layout.names.push_back(name);
  }
}

}  // namespace

Layout find_layout(const std::string& path, const std::vector<std::string>& lines, const FormatHints& hints) {
  const Head head = hints.separator ? split_head(lines, *hints.separator) : best_head(lines);
  const Header header = find_header(lines, head, hints.header_line);
  if (hints.header_line > 0 && header.names.empty()) refuse("{}: line {} holds no names", path, *hints.header_line);
  const std::span body(std::ranges::lower_bound(head.rows, header.first_row_line, {}, &HeadRow::line), head.rows.end());

  for (const char rival : {',', ';'}) {
    if (hints.separator || !is_rival(rival, lines, head, header, body)) continue;
    refuse("{}: line {}: the separator is ambiguous, as both {} and {} could split the table. Choose with --separator",
           path, body.front().line, separator_name(head.separator), separator_name(rival));
  }

  Layout layout{
      .separator = head.separator,
      .decimal_mark = hints.decimal_mark ? *hints.decimal_mark : find_decimal_mark(path, head.separator, body),
      .header_line = header.line,
      .first_row_line = header.first_row_line,
      .row_width = header.line > 0 ? header.names.size() : head.width,
      .cells = {},
      .names = {}};
  if (std::cmp_greater(layout.row_width, limit::columns))
    refuse("{}: is over the limit of {} columns", path, limit::columns);
  find_columns(header, body, layout);
  if (layout.cells.empty()) refuse("{}: has no rows of numbers", path);
  return layout;
}

std::string separator_name(char separator) {
  switch (separator) {
    case ',':
      return "commas";
    case ';':
      return "semicolons";
    case '\t':
      return "tabs";
    case ' ':
      return "spaces";
    default:
      return in_quotes({&separator, 1});
  }
}

}  // namespace fewdim::program
