#pragma once

/// What each column of a table is to a model.

#include "io/columns.hpp"
#include "io/refuse.hpp"

#include <optional>
#include <string>
#include <vector>

namespace fewdim::program {

struct Role {
  Index column = 0;
  std::string name;
  bool log = false;

  /// The name of what the model sees.
  [[nodiscard]] std::string label() const { return log ? "log(" + name + ")" : name; }
};

struct Roles {
  std::vector<Role> inputs;
  Role target;
  std::optional<Role> weights;
  Index table_width = 0;  ///< Of the table of the fit.
  bool named = false;     ///< Whether that table had names.
};

/// The user's words for columns. The target is the last column that is not ignored or a weight, unless it is named.
struct RoleChoices {
  std::optional<std::string> target;
  std::optional<std::string> weights;
  std::vector<std::string> ignored;
  std::vector<std::string> logs;
  bool log_inputs = false;
  bool log_target = false;
};

Roles assign_roles(const Columns& columns, const RoleChoices& choices);

/// The inputs of `fitted` in another table: by name where both have names, and otherwise by position.
std::vector<Role> match_inputs(const Roles& fitted, const Columns& columns);

/// Likewise the inputs and then the target.
std::vector<Role> match_inputs_and_target(const Roles& fitted, const Columns& columns);

}  // namespace fewdim::program
