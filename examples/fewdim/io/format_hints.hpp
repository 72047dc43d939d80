#pragma once

#include "io/refuse.hpp"

#include <optional>
#include <string_view>

namespace fewdim::program {

/// Those that need no hint, in the order of preference. A comma may be a decimal mark, and a space part of a label.
inline constexpr std::string_view usual_separators = "\t;, ";

/// What the user says of a text table. The rest is worked out from its first lines.
struct FormatHints {
  std::optional<char> separator{};
  std::optional<char> decimal_mark{};
  std::optional<Index> header_line{};  ///< Zero: there is none.
};

}  // namespace fewdim::program
