#pragma once

#include <initializer_list>
#include <optional>
#include <string>

namespace fewdim::program {

using Paths = std::initializer_list<std::optional<std::string>>;

/// Refuses to write over a file that is read, to write one file twice, or to write where that is bound to fail.
void check_destinations(Paths written, Paths read);

}  // namespace fewdim::program
