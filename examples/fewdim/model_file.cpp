#include "model_file.hpp"

#include "io/text.hpp"

#include <fewdim/json.hpp>

#include <algorithm>
#include <ranges>
#include <utility>

namespace fewdim::program {
namespace {

/// Where the columns stood in the table of the fit, from 1, for tables that are matched by position.
void read_positions(const nlohmann::json& table, Roles& roles) {
  const int width = detail::whole_from_json(table.at("columns"), 1, limit::columns, "the count of columns");
  const auto column = [width](const nlohmann::json& number) {
    return detail::whole_from_json(number, 1, width, "a column's number") - 1;
  };
  roles.table_width = width;
  roles.target.column = column(table.at("target"));
  for (auto [i, input] : std::views::enumerate(roles.inputs)) {
    input.column = column(table.at("inputs").at(static_cast<std::size_t>(i)));
    if (input.column == roles.target.column) refuse("its target is also an input");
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
    if (saved.notes.contains("table")) read_positions(saved.notes.at("table"), roles);
  } catch (const std::exception& error) {
    refuse("{}: the model is damaged: {}", path, error.what());
  }
  return {.polynomial = std::move(saved.model), .roles = std::move(roles)};
}

}  // namespace fewdim::program
