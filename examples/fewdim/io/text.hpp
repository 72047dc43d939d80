#pragma once

/// Small operations on the user's text, and on the phrases that the program makes of it.

#include "io/refuse.hpp"

#include <algorithm>
#include <cstddef>
#include <format>
#include <ranges>
#include <string>
#include <string_view>

namespace fewdim::program {

std::string_view trimmed(std::string_view text);

/// The text on one line and in valid UTF-8, safe for a terminal, for JSON and for a page.
std::string printable(std::string_view text);

/// The name of a file without its folders, which mean nothing to whoever is sent a report.
std::string file_name(const std::string& path);

/// The text, cut to `most` characters with an ellipsis.
std::string shortened(std::string_view text, std::size_t most);

/// The text as a message quotes it.
std::string in_quotes(std::string_view text);

/// The characters in UTF-8 text.
std::size_t length(std::string_view text);

/// What is left of a name when its letter case is set aside.
std::wstring folded(std::string_view name);

/// "1 row", "2 rows".
std::string counted(Index count, std::string_view noun);

/// "a, b and c". Past `most` items: "a, b and 7 more".
template <std::ranges::sized_range Items>
std::string listed(const Items& items, std::size_t most = 20) {
  const std::size_t count = std::ranges::size(items);
  std::string list;
  std::size_t done = 0;
  for (const auto& item : items) {
    if (done == most) return std::format("{} and {} more", list, count - most);
    if (done++ > 0) list += done == count ? " and " : ", ";
    list += std::format("{}", item);
  }
  return list;
}

}  // namespace fewdim::program
