#include "io/lines.hpp"

#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

namespace fewdim::program {

Lines::Lines(std::string path) : path_(std::move(path)), file_(path_, std::ios::binary) {
  if (!file_) refuse("{}: cannot be read: {}", path_, std::generic_category().message(errno));
  read_more();
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (buffer_.starts_with(byte_order_mark)) buffer_.erase(0, byte_order_mark.size());
}

std::optional<std::string_view> Lines::next() {
  std::size_t size = 0;
  while (true) {
    size += std::strcspn(&buffer_[start_ + size], "\r\n");  // It also stops at a zero byte.
    if (size > limit::row_bytes)
      refuse("{}: line {} is over the limit of {} bytes", path_, number_ + 1, limit::row_bytes);
    // Two more bytes must be in hand to tell CR from CRLF.
    if (start_ + size + 2 <= buffer_.size() || !read_more()) break;
  }
  if (start_ == buffer_.size()) return std::nullopt;

  ++number_;
  const std::string_view rest = std::string_view(buffer_).substr(start_);
  const std::string_view end = rest.substr(size, 2);
  if (end.starts_with('\0')) {
    refuse("{}: line {} is not UTF-8 text. Save the table as CSV in UTF-8, or from NumPy with a name that ends in .npy",
           path_, number_);
  }
  start_ += size + (end == "\r\n" ? 2 : end.substr(0, 1).size());
  return rest.substr(0, size);
}

void Lines::rewind() {
  start_ = 0;
  number_ = 0;
  rewound_ = true;
}

bool Lines::read_more() {
  constexpr std::size_t chunk = 1U << 16U;  // Small enough to be parsed while it is in the cache.
  if (rewound_) buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t held = buffer_.size();
  buffer_.resize(held + chunk);
  file_.read(&buffer_[held], chunk);
  if (file_.bad()) refuse("{}: cannot be read: {}", path_, std::generic_category().message(errno));
  buffer_.resize(held + static_cast<std::size_t>(file_.gcount()));
  return buffer_.size() > held;
}

}  // namespace fewdim::program
