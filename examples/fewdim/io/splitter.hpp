#pragma once

#include <csv.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fewdim::program {

/// Splits lines into the cells of a row, with libcsv. A space as the separator stands for any run of spaces and tabs.
class Splitter {
 public:
  explicit Splitter(char separator);
  ~Splitter();
  Splitter(const Splitter&) = delete;
  Splitter(Splitter&&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  Splitter& operator=(Splitter&&) = delete;

  /// Takes a line, and says whether it ends a row. It does not where a quoted cell goes on in the next line.
  bool feed(std::string_view line);

  /// Whether a quote is open.
  [[nodiscard]] bool within_row() const { return !ended_; }

  /// The bytes that were fed for this row.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  [[nodiscard]] std::size_t size() const { return bounds_.size() - 1; }

  std::string_view operator[](std::size_t cell) const {
    return std::string_view(cells_).substr(bounds_[cell], bounds_[cell + 1] - bounds_[cell]);
  }

  /// How many cells there are up to the last one that is not empty.
  [[nodiscard]] std::size_t extent() const;

  /// A copy of those cells.
  [[nodiscard]] std::vector<std::string> cells() const;

 private:
  void parse(std::string_view text);
  static void end_cell(void* text, std::size_t size, void* splitter) noexcept;
  static void end_row(int terminator, void* splitter) noexcept;

  csv_parser parser_{};
  std::string cells_;  ///< One after another, from its start.
  std::vector<std::size_t> bounds_{0};
  std::string respaced_;
  std::size_t bytes_ = 0;
  bool aligned_;
  bool ended_ = true;
  bool odd_quotes_ = false;
};

/// Whether a line is blank or a `#` comment.
bool is_remark(std::string_view line);

/// The cells of one line.
std::vector<std::string> split(std::string_view line, char separator);

}  // namespace fewdim::program
