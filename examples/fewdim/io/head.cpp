#include "io/head.hpp"

#include "io/format_hints.hpp"
#include "io/number.hpp"
#include "io/splitter.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>
#include <string_view>
#include <tuple>
#include <utility>

namespace fewdim::program {
namespace {

bool is_garbled(std::string_view word) {
  Index numbers_over_words = 0;
  while (!word.empty()) {
    const std::string_view piece = word.substr(0, word.find_first_of(usual_separators));
    if (!piece.empty()) numbers_over_words += parse_number(piece, '.') ? 1 : -1;
    word.remove_prefix(std::min(piece.size() + 1, word.size()));
  }
  return numbers_over_words > 0;
}

bool holds_numbers(const HeadRow& row) { return row.numbers > 0; }

/// The commonest `measure` among the rows that hold numbers. In a tie the later rows win, as titles come first.
template <std::invocable<const HeadRow&> Measure>
std::size_t usual(const std::vector<HeadRow>& rows, Measure measure) {
  std::map<std::size_t, Index> counts;
  std::size_t commonest = 0;
  for (const HeadRow& row : rows | std::views::filter(holds_numbers)) {
    const Index count = ++counts[measure(row)];
    if (count >= counts[commonest]) commonest = measure(row);
  }
  return commonest;
}

/// Higher for a head that is more like a table of numbers.
auto merit(const Head& head) {
  const auto count = [&head](auto test) { return std::ranges::count_if(head.rows, test); };
  const auto clean = count([](const HeadRow& row) { return holds_numbers(row) && !row.garbled; });
  const auto ragged =
      count([&head](const HeadRow& row) { return row.numbers > row.words && row.cells.size() != head.width; });
  return std::tuple(clean, count(holds_numbers), head.width > 1, ragged == 0);
}

}  // namespace

HeadRow classify(Index line, std::vector<std::string> cells) {
  HeadRow row{.line = line, .cells = std::move(cells)};
  for (const std::string& cell : row.cells) {
    // A comma at the end is a separator, as in `1, 2, 3`.
    const auto value = parse_number(cell, cell.contains(',') && !cell.ends_with(',') ? ',' : '.');
    if (value) {
      row.numbers += std::isnan(*value) ? 0U : 1U;
    } else {
      ++row.words;
      row.garbled = row.garbled || is_garbled(cell);
    }
  }
  return row;
}

std::vector<std::string> first_lines(Lines& lines) {
  // Each separator is tried on all of them, so a wide table gives fewer.
  constexpr std::size_t most_rows = 300;
  constexpr std::size_t least_rows = 12;
  constexpr std::size_t enough_bytes = 20'000;
  constexpr std::size_t most_lines = 100'000;
  std::vector<std::string> head;
  std::size_t rows = 0;
  std::size_t bytes = 0;
  std::size_t bytes_with_remarks = 0;
  while (rows < most_rows && (rows < least_rows || bytes < enough_bytes) && head.size() < most_lines &&
         bytes_with_remarks < 2 * limit::row_bytes) {
    const auto line = lines.next();
    if (!line) break;
    head.emplace_back(*line);
    bytes_with_remarks += line->size();
    if (is_remark(*line)) continue;
    ++rows;
    bytes += line->size();
  }
  return head;
}

Head split_head(const std::vector<std::string>& lines, char separator) {
  Head head{.separator = separator, .rows = {}};
  Splitter splitter(separator);
  Index first_line = 0;
  for (const auto [index, line] : std::views::enumerate(lines)) {
    if (!splitter.within_row()) {
      if (is_remark(line)) continue;
      first_line = index + 1;
    }
    if (!splitter.feed(line) || splitter.extent() == 0) continue;
    head.rows.push_back(classify(first_line, splitter.cells()));
  }
  head.width = usual(head.rows, [](const HeadRow& row) { return row.cells.size(); });
  head.labels = usual(head.rows, [](const HeadRow& row) { return row.words; });
  return head;
}

Head best_head(const std::vector<std::string>& lines) {
  Head best = split_head(lines, ',');
  const auto rank = [](const Head& head) {
    return std::pair(merit(head), -static_cast<Index>(usual_separators.find(head.separator)));
  };
  for (const char separator : usual_separators) {
    const bool occurs = std::ranges::any_of(lines, [separator](const auto& line) { return line.contains(separator); });
    if (separator == ',' || !occurs) continue;
    if (Head head = split_head(lines, separator); head.width > 0 && rank(head) > rank(best)) best = std::move(head);
  }
  return best;
}

}  // namespace fewdim::program
