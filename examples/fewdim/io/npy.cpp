#include "io/npy.hpp"

#include "io/text.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <ranges>
#include <string_view>
#include <system_error>

namespace fewdim::program {
namespace {

static_assert(std::endian::native == std::endian::little, "Little-endian numbers are used where they lie in the file");

std::shared_ptr<void> map_file(const std::string& path, std::size_t size) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  void* const start = file ? mmap(nullptr, size, PROT_READ, MAP_SHARED, fileno(file.get()), 0) : MAP_FAILED;
  if (start == MAP_FAILED) refuse("{}: cannot be read: {}", path, std::generic_category().message(errno));
  return {start, [size](void* mapping) { munmap(mapping, size); }};
}

/// The header is a Python dictionary: `{'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }`.
std::string_view find_npy_header(const std::string& path, std::string_view file) {
  constexpr std::string_view magic = "\x93NUMPY";
  constexpr std::size_t length_start = magic.size() + 2;
  if (!file.starts_with(magic)) refuse("{}: is not a .npy file", path);
  if (file.size() < length_start + 4) refuse("{}: is truncated within its header", path);

  const int version = static_cast<unsigned char>(file[magic.size()]);
  if (version < 1 || version > 3)
    refuse("{}: has version {} of the .npy format, and only 1 to 3 are known", path, version);
  const std::string_view length_bytes = file.substr(length_start, version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (const char byte : length_bytes | std::views::reverse) length = (length << 8U) | static_cast<unsigned char>(byte);

  const std::string_view header = file.substr(length_start + length_bytes.size(), length);
  if (header.size() < length) refuse("{}: is truncated within its header", path);
  return header;
}

/// The header from the start of `key`'s value on.
std::string_view npy_field(const std::string& path, std::string_view header, std::string_view key) {
  const std::size_t start = header.find_first_not_of("'\": ", std::min(header.find(key), header.size()) + key.size());
  if (start == std::string_view::npos) refuse("{}: has a damaged header, with no '{}'", path, key);
  return header.substr(start);
}

std::optional<std::vector<Index>> parse_shape(std::string_view text) {
  if (!text.starts_with('(') || !text.contains(')')) return std::nullopt;
  std::vector<Index> shape;
  for (const auto piece : std::views::split(text.substr(1, text.find(')') - 1), ',')) {
    const std::string_view digits = trimmed(std::string_view(piece));
    if (digits.empty()) continue;
    const char* const last = std::to_address(digits.end());
    const auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, shape.emplace_back());
    if (error != std::errc() || end != last || shape.back() < 0) return std::nullopt;
  }
  return shape;
}

}  // namespace

NpyArray::NpyArray(const std::string& path) {
  std::error_code error;
  const std::size_t file_size = std::filesystem::file_size(path, error);
  if (error) refuse("{}: cannot be read: {}", path, error.message());
  if (file_size == 0) refuse("{}: is empty", path);
  mapping_ = map_file(path, file_size);
  const std::string_view file(static_cast<const char*>(mapping_.get()), file_size);
  const std::string_view header = find_npy_header(path, file);
  const std::string_view numbers(std::to_address(header.end()), std::to_address(file.end()));

  std::string_view type = npy_field(path, header, "descr");
  type = type.substr(0, type.find_first_of("'\""));
  if (type != "<f8" && type != "<f4") {
    refuse("{}: holds the type {}, not float32 or float64. Save it with .astype(float)", path, in_quotes(type));
  }
  const std::size_t item_size = type == "<f8" ? sizeof(double) : sizeof(float);

  const std::string_view order = npy_field(path, header, "fortran_order");
  fortran_order_ = order.starts_with("True");
  const auto shape = parse_shape(npy_field(path, header, "shape"));
  if (!shape || (!fortran_order_ && !order.starts_with("False"))) refuse("{}: has a damaged header", path);
  shape_ = *shape;

  // In floating point the product cannot wrap round, and it is exact for the size of any file.
  const double promised =
      std::ranges::fold_left(shape_, static_cast<double>(item_size),
                             [](double bytes, Index extent) { return bytes * static_cast<double>(extent); });
  const auto held = static_cast<double>(numbers.size());
  if (promised != held) {
    refuse("{}: {}: its shape ({:n}) needs {:.0f} bytes of numbers, and it holds {}", path,
           promised > held ? "is truncated" : "holds more than one array, or is damaged", shape_, promised,
           numbers.size());
  }
  if ((file.size() - numbers.size()) % item_size != 0) refuse("{}: has a damaged header, which is not padded", path);
  size_ = static_cast<Index>(numbers.size() / item_size);

  const void* const start = std::to_address(numbers.begin());
  if (item_size == sizeof(double)) {
    data_ = static_cast<const double*>(start);
  } else {
    data_ = static_cast<const float*>(start);
  }
}

}  // namespace fewdim::program
