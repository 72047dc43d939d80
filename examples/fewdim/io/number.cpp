#include "io/number.hpp"

#include "io/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <memory>
#include <string>

namespace fewdim::program {
namespace {

/// The number that fills `text`, in the one spelling that `from_chars` knows.
std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const char* const last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  if (end != last || error == std::errc::invalid_argument) return std::nullopt;
  // `from_chars` does not say which end of the range was passed. `strtod` gives zero or infinity.
  return error == std::errc::result_out_of_range ? std::strtod(std::string(text).c_str(), nullptr) : value;
}

std::optional<double> parse_respelled(std::string_view text, char decimal_mark) {
  constexpr std::string_view typographic_minus = "−";
  const bool negated = text.starts_with(typographic_minus);
  if (negated || text.starts_with('+')) {
    text.remove_prefix(negated ? typographic_minus.size() : 1);
    if (text.starts_with('-')) return std::nullopt;
  }
  std::array<char, 64> plain{};
  if (text.size() > plain.size()) return std::nullopt;
  respell(std::span(plain).first(text.copy(plain.data(), plain.size())), decimal_mark);
  return parse_plain({plain.data(), text.size()}).transform([negated](double x) { return negated ? -x : x; });
}

bool marks_failure(std::string_view text) {
  constexpr auto marks = std::to_array<std::string_view>({"", "NA", "N/A", "n/a", "<NA>", "NULL", "null", "None"});
  return std::ranges::contains(marks, text) || starts_with_spreadsheet_error(text);
}

}  // namespace

std::optional<double> parse_number(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const auto value = parse_plain(cell)) return value;
  }
  cell = trimmed(cell);
  if (const auto value = parse_respelled(cell, decimal_mark)) return value;
  if (marks_failure(cell)) return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

void respell(std::span<char> text, char decimal_mark) {
  const char point = decimal_mark == '.' ? '.' : ',';  // The wrong mark must not pass.
  for (char& letter : text) {
    // Three selections and no branch, so that the loop is vectorised.
    char plain = letter == '.' ? point : letter;
    plain = letter == decimal_mark ? '.' : plain;
    letter = letter == 'D' || letter == 'd' ? 'e' : plain;
  }
}

bool starts_with_spreadsheet_error(std::string_view text) {
  constexpr auto errors =
      std::to_array<std::string_view>({"#N/A", "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NAME?", "#NULL!"});
  return std::ranges::any_of(errors, [text](std::string_view error) { return text.starts_with(error); });
}

}  // namespace fewdim::program
