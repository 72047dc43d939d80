#include "io/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <locale>

namespace fewdim::program {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\n";
  const auto first = text.find_first_not_of(blanks);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string printable(std::string_view text) {
  using nlohmann::json;
  // Of the libraries at hand, the JSON writer is the one that can replace what is not UTF-8.
  auto valid = json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace)).get<std::string>();
  std::ranges::replace_if(valid, [](unsigned char byte) { return byte < ' ' || byte == '\x7F'; }, ' ');
  return std::string(trimmed(valid));
}

std::string file_name(const std::string& path) { return printable(std::filesystem::path(path).filename().string()); }

std::size_t length(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

std::string shortened(std::string_view text, std::size_t most) {
  if (length(text) <= most) return std::string(text);
  std::size_t end = 0;
  for (std::size_t started = 0; started < most; ++end) started += starts_character(text[end]) ? 1U : 0U;
  return std::string(text.substr(0, end - 1)) + "…";
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 60;
  return std::format("'{}'", shortened(printable(text), longest));
}

std::wstring folded(std::string_view name) {
  static const std::locale unicode("C.UTF-8");
  const std::string valid = printable(name);
  std::wstring wide = std::filesystem::path(std::u8string(valid.begin(), valid.end())).wstring();
  for (wchar_t& letter : wide) letter = std::tolower(letter, unicode);
  return wide;
}

std::string counted(Index count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace fewdim::program
