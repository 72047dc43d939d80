#pragma once

#include "io/refuse.hpp"

#include <cstddef>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

namespace fewdim::program {

/// The lines of a text file or a pipe, whichever of LF, CRLF and CR ends them. It holds only a little of the file.
class Lines {
 public:
  explicit Lines(std::string path);

  /// The next line, without its end. It is valid until the next call.
  std::optional<std::string_view> next();

  /// Of the latest line, from 1.
  [[nodiscard]] Index number() const { return number_; }

  /// Goes back to the first line. This works once: until then, every line is kept.
  void rewind();

 private:
  bool read_more();

  std::string path_;
  std::ifstream file_;
  std::string buffer_;
  std::size_t start_ = 0;
  Index number_ = 0;
  bool rewound_ = false;
};

}  // namespace fewdim::program
