#pragma once

#include "roles.hpp"

#include <fewdim/model.hpp>

#include <string>

namespace fewdim::program {

/// A model, and the columns that it was fitted to.
struct TableModel {
  LowRankPolynomial<double> polynomial;
  Roles roles;
};

void write_model_file(const std::string& path, const TableModel& model, double expected_error);

/// Also reads a model that another program saved through `<fewdim/json.hpp>`.
TableModel read_model_file(const std::string& path);

}  // namespace fewdim::program
