#include "io/header.hpp"

#include "io/number.hpp"
#include "io/splitter.hpp"
#include "io/text.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <span>
#include <string_view>
#include <utility>

namespace fewdim::program {
namespace {

using HeadRows = std::span<const HeadRow>;

bool is_whole(std::string_view cell) { return cell.find_first_not_of("0123456789") == std::string_view::npos; }

/// Whether a cell is what stands below a name: a unit, or a rule of dashes.
bool is_unit(std::string_view cell) {
  constexpr auto symbols = std::to_array<std::string_view>(
      {"m",   "mm",  "cm",  "km",  "in", "ft", "s", "ms", "g", "kg", "lb",  "N",   "kN",  "Pa",
       "kPa", "MPa", "bar", "psi", "K",  "J",  "W", "kW", "V", "Hz", "rpm", "deg", "rad", "%"});
  return cell.find_first_not_of("-=") == std::string_view::npos || cell.starts_with('[') || cell.starts_with('(') ||
         cell.starts_with("°") || std::ranges::contains(symbols, cell.substr(0, cell.find_first_of("/^")));
}

bool holds_units(const HeadRow& row) { return 2 * std::ranges::count_if(row.cells, is_unit) > std::ssize(row.cells); }

/// Whether the first of `rows` numbers its columns, in even steps and perhaps beside a word: `,0,1,2,y` from pandas, or
/// wavelengths. `labels` is the count of words in a row of data.
bool holds_numbered_names(HeadRows rows, std::size_t labels) {
  const HeadRow& top = rows.front();
  const bool indexed = top.cells.front().empty();
  std::vector<double> numbers;
  for (const std::string& cell : top.cells) {
    if (!cell.empty() && is_whole(cell)) numbers.push_back(parse_number(cell, '.').value_or(0));
  }
  if (numbers.empty() || numbers.size() + top.words + (indexed ? 1 : 0) != top.cells.size()) return false;
  const double step = numbers.size() > 1 ? numbers[1] - numbers[0] : 1;
  const auto is_uneven = [step](double one, double next) { return next - one != step; };
  if (step <= 0 || std::ranges::adjacent_find(numbers, is_uneven) != numbers.end()) return false;
  if (numbers.front() == 0 && step == 1 && (indexed || top.words > labels)) return true;
  // Otherwise only the fractions in every row below set it apart from data.
  const auto has_fraction = [](const HeadRow& row) {
    return std::cmp_less(std::ranges::count_if(row.cells, is_whole), row.cells.size() - row.words);
  };
  return numbers.size() > 2 && std::ranges::all_of(rows.subspan(1), has_fraction);
}

/// R gives its row names no cell in the header. They are all different, and are words or whole numbers.
bool starts_with_row_names(HeadRows rows) {
  std::set<std::string_view> seen;
  return std::ranges::all_of(rows, [&seen](const HeadRow& row) {
    const std::string& cell = row.cells.front();
    return seen.insert(cell).second && (is_whole(cell) || classify(0, {cell}).words == 1);
  });
}

/// Where columns are aligned, a name may hold single spaces: `wing area   span   weight`.
std::vector<std::string> split_at_gaps(std::string_view line) {
  std::vector<std::string> names;
  for (const auto piece : std::views::split(line, std::string_view("  "))) {
    if (const auto name = trimmed(std::string_view(piece)); !name.empty()) names.emplace_back(name);
  }
  return names;
}

class HeaderSearch {
 public:
  HeaderSearch(const std::vector<std::string>& lines, const Head& head) : lines_(lines), head_(&head) {
    const HeadRows rows = head.rows;
    const auto first = std::ranges::find_if(rows, [&head](const HeadRow& row) {
      return row.numbers > 0 && row.words <= head.labels && row.cells.size() >= head.width;
    });
    above_ = {rows.begin(), first};
    body_ = {first, rows.end()};
  }

  [[nodiscard]] Header at(Index line) const {
    if (line == 0) return none();
    const auto row = std::ranges::find(head_->rows, line, &HeadRow::line);
    if (row != head_->rows.end()) return below(*row);
    return line <= std::ssize(lines_) ? below(uncommented(line)) : Header{};
  }

  [[nodiscard]] Header find() const {
    const HeadRows rows = head_->rows;
    if (body_.empty()) {
      // No row is data. Under the first full line, the reader can say what is wrong with them.
      const auto widest = std::ranges::max_element(rows, {}, [](const HeadRow& row) { return row.cells.size(); });
      return widest != rows.end() && widest->words > 0 ? below(*widest) : none();
    }
    // A line of words alone comes first: one that has numbers too may be a row with a slip in it.
    for (const bool words_alone : {true, false}) {
      for (const HeadRow& row : above_ | std::views::reverse) {
        const bool wordy = words_alone ? row.numbers == 0 : row.words > row.numbers + head_->labels;
        if (wordy && could_name(row) && !explains_the_line_above(row)) return below(row);
      }
    }
    for (std::size_t at = above_.empty() ? 0 : above_.size() - 1; at <= above_.size(); ++at) {
      if (rows[at].cells.size() >= head_->width && holds_numbered_names(rows.subspan(at), head_->labels))
        return below(rows[at]);
    }
    return in_comment();
  }

 private:
  /// NumPy, gnuplot and MATLAB's users put the names in the last comment, perhaps over a rule.
  [[nodiscard]] Header in_comment() const {
    Header header = none();
    Index line = header.first_row_line - 1;
    while (line > 0 && text(line).find_first_not_of("-= ") == std::string_view::npos) --line;
    if (line == 0) return header;
    const HeadRow comment = uncommented(line);
    const bool names_columns = comment.numbers == 0 && comment.words > 0 && names_in(comment).size() == head_->width;
    return names_columns ? below(comment) : header;
  }

  [[nodiscard]] std::string_view text(Index line) const {
    const std::string_view whole = lines_[static_cast<std::size_t>(line - 1)];
    return whole.substr(std::min(whole.find_first_not_of("#% "), whole.size()));
  }

  [[nodiscard]] HeadRow uncommented(Index line) const { return classify(line, split(text(line), head_->separator)); }

  [[nodiscard]] std::vector<std::string> names_in(const HeadRow& row) const {
    std::vector<std::string> names = row.cells;
    if (head_->separator == ' ' && names.size() > head_->width) names = split_at_gaps(text(row.line));
    return names;
  }

  [[nodiscard]] bool lacks_row_name(std::size_t names) const {
    return names + 1 == head_->width && starts_with_row_names(body_);
  }

  [[nodiscard]] bool could_name(const HeadRow& row) const {
    if (row.words <= head_->labels || (row.words == 1 && row.cells.size() < head_->width)) return false;
    // Any title splits at spaces. At other separators, a header of the wrong width is a fault to report.
    const std::size_t names = names_in(row).size();
    return head_->separator != ' ' || names == head_->width || lacks_row_name(names);
  }

  [[nodiscard]] bool explains_the_line_above(const HeadRow& row) const {
    const auto before = std::ranges::find(above_, row.line - 1, &HeadRow::line);
    return holds_units(row) && before != above_.end() && before->cells.size() >= row.cells.size() &&
           could_name(*before);
  }

  [[nodiscard]] Header below(const HeadRow& row) const {
    Header header{.line = row.line, .names = names_in(row), .first_row_line = row.line + 1};
    if (lacks_row_name(header.names.size()) && !header.names.empty() && !header.names.front().empty()) {
      header.names.insert(header.names.begin(), "");
    }
    for (const HeadRow& next : above_) {
      if (next.line > row.line && next.numbers == 0 && next.words > 0 && holds_units(next))
        header.first_row_line = next.line + 1;
    }
    return header;
  }

  [[nodiscard]] Header none() const {
    // A faulty first row must be reported like any other, and not be passed over as a title.
    const auto first = std::ranges::find_if(head_->rows, [this](const HeadRow& row) {
      const bool full = row.numbers > 0 && row.cells.size() >= head_->width;
      return row.words == 0 || row.numbers > row.words ||
             (full && (head_->separator != ' ' || row.words <= head_->labels));
    });
    return {.names = {}, .first_row_line = first == head_->rows.end() ? std::ssize(lines_) + 1 : first->line};
  }

  std::span<const std::string> lines_;
  const Head* head_;
  HeadRows above_;  ///< The rows before the first that is plainly data.
  HeadRows body_;   ///< That row and the rest.
};

}  // namespace

Header find_header(const std::vector<std::string>& lines, const Head& head, std::optional<Index> line) {
  const HeaderSearch search(lines, head);
  return line ? search.at(*line) : search.find();
}

}  // namespace fewdim::program
