#include "io/destination.hpp"

#include "io/refuse.hpp"
#include "io/text.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <set>
#include <system_error>

namespace fewdim::program {

void check_destinations(Paths written, Paths read) {
  namespace fs = std::filesystem;
  std::set<fs::path> taken;
  for (const auto& path : written) {
    if (!path || fs::is_other(*path)) continue;  // A device or a pipe loses nothing.
    for (const auto& input : read) {
      std::error_code does_not_exist;
      if (input && fs::equivalent(*path, *input, does_not_exist))
        refuse("{}: is an input, and is never written over", *path);
    }
    if (path->empty() || fs::is_directory(*path)) refuse("{}: is not the name of a file", in_quotes(*path));
    const fs::path target = fs::weakly_canonical(fs::absolute(*path));
    if (!taken.insert(target).second) refuse("{}: is named for two outputs", *path);
    const bool writable =
        access(target.parent_path().c_str(), W_OK) == 0 && (!fs::exists(target) || access(target.c_str(), W_OK) == 0);
    if (!writable) refuse("{}: cannot be written: {}", *path, std::generic_category().message(errno));
  }
}

}  // namespace fewdim::program
