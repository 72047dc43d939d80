#include "model_file.hpp"

#include "io/text.hpp"

#include <fewdim/json.hpp>

#include <algorithm>
#include <ranges>
#include <utility>

namespace fewdim::program {
namespace {

/// Where the columns stood in the table of the fit, from 1, for tables that are matched by position.
void read_positions(const std::string& path, const nlohmann::json& table, Roles& roles) {
  const auto position = [&path](const nlohmann::json& number, Index most) {
    if (!number.is_number_unsigned() || number < 1 || number > most)
      refuse("{}: the model is damaged: a column's number is out of range", path);
    return number.get<Index>();
  };
  roles.table_width = position(table.at("columns"), limit::columns);
  roles.target.column = position(table.at("target"), roles.table_width) - 1;
  for (auto [i, input] : std::views::enumerate(roles.inputs)) {
    input.column = position(table.at("inputs").at(static_cast<std::size_t>(i)), roles.table_width) - 1;
    if (input.column == roles.target.column) refuse("{}: the model is damaged: its target is also an input", path);
  }
}

}  // namespace

void write_model_file(const std::string& path, const TableModel& model, double expected_error) {
  const Roles& roles = model.roles;
  const auto variable = [&roles](const Role& role) {
    return Variable{.name = roles.named ? role.name : "", .log = role.log};
  };
  const auto position = [](const Role& role) { return role.column + 1; };
  const nlohmann::json table{
      {"columns", roles.table_width},
      {"inputs", roles.inputs | std::views::transform(position) | std::ranges::to<std::vector>()},
      {"target", position(roles.target)}};
  save_model(path, {.model = model.polynomial,
                    .inputs = roles.inputs | std::views::transform(variable) | std::ranges::to<std::vector>(),
                    .output = variable(roles.target),
                    .notes = {{"expected_error", expected_error}, {"table", table}}});
}

TableModel read_model_file(const std::string& path) {
  SavedModel saved = load_model(path);
  const Index inputs = saved.model.dimension();
  if (inputs == 0) refuse("{}: the model has no inputs", path);
  Roles roles{.inputs = {},
              .target = {.column = inputs, .name = printable(saved.output.name), .log = saved.output.log},
              .weights = {},
              .table_width = inputs + 1,
              .named = std::ranges::none_of(saved.inputs, &std::string::empty, &Variable::name)};
  for (const auto& [column, input] : std::views::enumerate(saved.inputs)) {
    roles.inputs.push_back({.column = column, .name = printable(input.name), .log = input.log});
  }
  try {
    if (saved.notes.contains("table")) read_positions(path, saved.notes.at("table"), roles);
  } catch (const nlohmann::json::exception& error) {
    refuse("{}: the model is damaged: {}", path, error.what());
  }
  return {.polynomial = std::move(saved.model), .roles = std::move(roles)};
}

}  // namespace fewdim::program
