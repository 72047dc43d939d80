#include "io/columns.hpp"

#include "io/text.hpp"

#include <algorithm>
#include <charconv>
#include <memory>
#include <ranges>
#include <utility>

namespace fewdim::program {
namespace {

std::string positional_name(Index column) { return std::format("column {}", column + 1); }

}  // namespace

Columns::Columns(std::string path, Index count)
    : Columns(std::move(path), std::vector<std::string>(static_cast<std::size_t>(count)), 0) {}

Columns::Columns(std::string path, std::vector<std::string> names, Index header_line)
    : path_(std::move(path)), names_(std::move(names)), named_(header_line > 0) {
  std::map<std::string_view, Index> seen;
  for (auto [column, name] : std::views::enumerate(names_)) {
    if (name.empty()) name = positional_name(column);
    if (const auto [first, is_new] = seen.emplace(name, column); !is_new) {
      refuse("{}: line {}: columns {} and {} are both named {}", path_, header_line, first->second + 1, column + 1,
             in_quotes(name));
    }
    by_folded_name_.emplace(folded(name), column);
  }
}

std::string Columns::describe(Index column) const {
  return name(column) == positional_name(column) ? name(column) : "column " + in_quotes(name(column));
}

std::optional<Index> Columns::find(std::string_view name) const {
  const auto [first, last] = by_folded_name_.equal_range(folded(name));
  if (first == last) return std::nullopt;
  for (const Index column : std::ranges::subrange(first, last) | std::views::values) {
    if (this->name(column) == name) return column;
  }
  if (const auto second = std::next(first); second != last) {
    refuse("{}: {} could be {} or {}", path_, in_quotes(name), describe(first->second), describe(second->second));
  }
  return first->second;
}

Index Columns::choose(std::string_view name_or_number) const {
  if (const auto column = find(name_or_number)) return *column;
  Index number = 0;
  const char* const last = std::to_address(name_or_number.end());
  const bool is_number = std::from_chars(std::to_address(name_or_number.begin()), last, number).ptr == last;
  if (!is_number || number < 1 || number > size()) refuse_unknown(name_or_number);
  return number - 1;
}

std::vector<Index> Columns::choose_all(const std::vector<std::string>& items) const {
  std::vector<Index> chosen;
  for (const std::string& item : items) {
    if (const auto column = find(item)) {
      chosen.push_back(*column);
      continue;
    }
    for (const auto part : std::views::split(item, ',')) chosen.push_back(choose(std::string_view(part)));
  }
  return chosen;
}

void Columns::refuse_unknown(std::string_view name) const {
  if (!named_) {
    refuse("{}: has no column {}. No names were found, so its columns are the numbers 1 to {}", path_, in_quotes(name),
           size());
  }
  constexpr std::size_t most_listed = 200;
  refuse("{}: has no column {}. Its columns are {}", path_, in_quotes(name),
         listed(names_ | std::views::transform(in_quotes), most_listed));
}

}  // namespace fewdim::program
