#pragma once

#include <cerrno>
#include <filesystem>
#include <format>
#include <fstream>
#include <random>
#include <string_view>
#include <system_error>

namespace fewdim::detail {

/// Writes `contents` to `path`, or leaves what was there and throws `std::system_error`.
inline void write_whole(const std::filesystem::path& path, std::string_view contents) {
  namespace fs = std::filesystem;
  const fs::file_status before = fs::status(path);
  // A device or a pipe is written to, not replaced. Of a link, it is the file that is replaced.
  const bool in_place = fs::is_other(before);
  const fs::path target = in_place ? path : fs::weakly_canonical(path);
  const fs::path draft = in_place ? path : target.parent_path() / std::format(".fewdim-{:x}", std::random_device()());

  std::ofstream file(draft, in_place ? std::ios::binary : std::ios::binary | std::ios::noreplace);
  const bool drafted = file.is_open() && !in_place;
  file << contents;
  if (file) file.close();
  std::error_code error(file ? 0 : errno, std::generic_category());
  if (drafted && !error && fs::exists(before)) fs::permissions(draft, before.permissions(), error);
  if (drafted && !error) fs::rename(draft, target, error);
  if (!error) return;

  std::error_code ignored;
  if (drafted) fs::remove(draft, ignored);
  throw std::system_error(error, std::format("{}: cannot be written", path.string()));
}

}  // namespace fewdim::detail
