#include "io/csv_output.hpp"

#include <csv.h>

#include <cmath>
#include <format>
#include <iterator>
#include <ranges>

namespace fewdim::program {
namespace {

std::string text_cell(std::string name) {
  if (name.find_first_of("=+-@") == 0) name.insert(0, "'");
  if (name.find_first_of(",;\"#") == std::string::npos) return name;
  std::string cell(csv_write(nullptr, 0, name.data(), name.size()), '\0');
  csv_write(cell.data(), cell.size(), name.data(), name.size());
  return cell;
}

}  // namespace

void append_names(std::string& csv, std::span<const std::string> names) {
  csv.append_range(names | std::views::transform(text_cell) | std::views::join_with(','));
  csv += '\n';
}

void append_numbers(std::string& csv, std::span<const double> numbers) {
  // A blank line is no row to pandas or to this program, so a lone empty cell is quoted.
  if (numbers.size() == 1 && std::isnan(numbers.front())) csv += "\"\"";
  for (const double number : numbers) {
    if (!std::isnan(number)) std::format_to(std::back_inserter(csv), "{}", number);
    csv += ',';
  }
  csv.back() = '\n';
}

}  // namespace fewdim::program
