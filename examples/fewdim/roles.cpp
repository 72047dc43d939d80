#include "roles.hpp"

#include "io/text.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace fewdim::program {
namespace {

void match_by_name(std::vector<Role>& roles, const Columns& columns) {
  std::set<Index> taken;
  for (Role& role : roles) {
    const auto column = columns.find(role.name);
    // A model with both `T` and `t` must not read one column as both.
    if (!column || !taken.insert(*column).second) columns.refuse_unknown(role.name);
    role.column = *column;
  }
}

/// The table may be laid out as that of the fit, or as that without its target, or may hold only what is needed.
void match_by_position(std::vector<Role>& roles, const Roles& fitted, const Columns& columns) {
  const bool needs_target = roles.size() > fitted.inputs.size();
  if (columns.size() >= fitted.table_width) return;
  if (columns.size() == std::ssize(roles)) {
    const auto before = roles | std::views::transform(&Role::column) | std::ranges::to<std::set>();
    for (Role& role : roles) role.column = std::distance(before.begin(), before.find(role.column));
  } else if (columns.size() == fitted.table_width - 1 && !needs_target) {
    for (Role& role : roles) role.column -= role.column > fitted.target.column ? 1 : 0;
  } else {
    refuse(
        "{}: has {}. Without names to match, it needs the model's {}{}, or the {} columns of the table that was fitted",
        columns.path(), counted(columns.size(), "column"), counted(std::ssize(fitted.inputs), "input"),
        needs_target ? " and its target" : "", fitted.table_width);
  }
}

std::vector<Role> match(std::vector<Role> roles, const Roles& fitted, const Columns& columns) {
  if (fitted.named && columns.named()) {
    match_by_name(roles, columns);
  } else {
    match_by_position(roles, fitted, columns);
  }
  return roles;
}

}  // namespace

Roles assign_roles(const Columns& columns, const RoleChoices& choices) {
  const auto logs = columns.choose_all(choices.logs);
  const auto role = [&](Index column, bool log) {
    return Role{.column = column, .name = columns.name(column), .log = log || std::ranges::contains(logs, column)};
  };
  auto unassigned = std::views::iota(Index{0}, columns.size()) | std::ranges::to<std::set>();
  for (const Index column : columns.choose_all(choices.ignored)) unassigned.erase(column);
  const auto take = [&](Index column) {
    if (unassigned.erase(column) == 0) {
      refuse("{}: {} can be only one of the target, the weights and a column to ignore", columns.path(),
             columns.describe(column));
    }
    return column;
  };

  Roles roles{.inputs = {}, .target = {}, .weights = {}, .table_width = columns.size(), .named = columns.named()};
  if (choices.weights) {
    const Index column = take(columns.choose(*choices.weights));
    roles.weights = {.column = column, .name = columns.name(column)};
  }
  if (unassigned.size() < 2) {
    refuse("{}: a fit needs a target and at least one input, but there is {} to use{}", columns.path(),
           unassigned.empty() ? "no column" : "only " + columns.describe(*unassigned.begin()),
           columns.size() == 1 ? ". If it should be split, say where with --separator" : "");
  }
  roles.target =
      role(take(choices.target ? columns.choose(*choices.target) : *unassigned.rbegin()), choices.log_target);
  for (const Index column : unassigned) roles.inputs.push_back(role(column, choices.log_inputs));
  return roles;
}

std::vector<Role> match_inputs(const Roles& fitted, const Columns& columns) {
  return match(fitted.inputs, fitted, columns);
}

std::vector<Role> match_inputs_and_target(const Roles& fitted, const Columns& columns) {
  std::vector<Role> roles = fitted.inputs;
  roles.push_back(fitted.target);
  return match(std::move(roles), fitted, columns);
}

}  // namespace fewdim::program
