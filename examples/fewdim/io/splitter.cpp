#include "io/splitter.hpp"

#include "io/number.hpp"
#include "io/refuse.hpp"

#include <algorithm>
#include <cstring>
#include <new>

namespace fewdim::program {

Splitter::Splitter(char separator) : aligned_(separator == ' ') {
  csv_init(&parser_, CSV_EMPTY_IS_NULL | CSV_REPALL_NL);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  csv_set_blk_size(&parser_, 1U << 16U);  // Its buffer grows by this much at a time, not by doubling.
}

Splitter::~Splitter() { csv_free(&parser_); }

bool Splitter::feed(std::string_view line) {
  if (ended_) {
    bounds_.resize(1);
    bytes_ = 0;
    ended_ = odd_quotes_ = false;
  }
  // No exception may cross libcsv, so the room that its callbacks need is made here.
  bytes_ += line.size() + 1;
  if (cells_.size() < bytes_) cells_.resize(2 * bytes_);
  bounds_.reserve(bounds_.size() + line.size() + 1);

  if (aligned_) {
    respaced_ = line;
    std::ranges::replace(respaced_, '\t', ' ');
    line = respaced_;
  }
  parse(line);
  parse("\n");
  if (ended_) return true;

  // After `"a"b` libcsv still waits for a closing quote, and would join the rows below into this cell.
  odd_quotes_ = odd_quotes_ != (std::ranges::count(line, '"') % 2 == 1);
  if (!odd_quotes_) csv_fini(&parser_, end_cell, end_row, this);
  return ended_;
}

std::size_t Splitter::extent() const {
  return static_cast<std::size_t>(std::ranges::lower_bound(bounds_, bounds_.back()) - bounds_.begin());
}

std::vector<std::string> Splitter::cells() const {
  // One cell past the limit is enough for the row to be refused.
  std::vector<std::string> cells(std::min(extent(), static_cast<std::size_t>(limit::columns) + 1));
  for (std::size_t cell = 0; cell < cells.size(); ++cell) cells[cell] = (*this)[cell];
  return cells;
}

void Splitter::parse(std::string_view text) {
  // As it is not strict, it stops early only for lack of memory.
  if (csv_parse(&parser_, text.data(), text.size(), end_cell, end_row, this) != text.size()) throw std::bad_alloc();
}

void Splitter::end_cell(void* text, std::size_t size, void* splitter) noexcept {
  auto& self = *static_cast<Splitter*>(splitter);
  if (text == nullptr && self.aligned_) return;
  const std::size_t start = self.bounds_.back();
  if (text != nullptr) std::memcpy(&self.cells_[start], text, size);
  self.bounds_.push_back(start + size);
}

void Splitter::end_row(int /*terminator*/, void* splitter) noexcept { static_cast<Splitter*>(splitter)->ended_ = true; }

bool is_remark(std::string_view line) {
  const auto first = line.find_first_not_of(' ');
  if (first == std::string_view::npos) return true;
  return line[first] == '#' && !starts_with_spreadsheet_error(line.substr(first));
}

std::vector<std::string> split(std::string_view line, char separator) {
  Splitter splitter(separator);
  splitter.feed(line);
  return splitter.cells();
}

}  // namespace fewdim::program
