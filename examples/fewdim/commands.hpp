#pragma once

/// The program's commands. Bad input throws.

#include "io/format_hints.hpp"
#include "io/refuse.hpp"
#include "roles.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace fewdim::program {

enum class ExitStatus : std::uint8_t { success = 0, not_converged = 1, bad_input = 2 };

/// What the commands that search have in common.
struct Search {
  std::optional<Index> rank;
  std::optional<std::uint64_t> seed;
  int threads = 0;
  bool quiet = false;
};

struct FitRequest {
  std::string table;
  FormatHints format;
  RoleChoices roles;
  Search search;
  std::optional<Index> degree;
  std::optional<Index> max_steps;
  std::optional<std::string> test_table;
  std::optional<double> holdout;
  std::optional<std::string> model;
  std::optional<std::string> report;
  bool json = false;
};

struct PredictRequest {
  std::string model;
  std::string table;
  FormatHints format;
  bool standard_errors = false;
  bool coordinates = false;
  int threads = 0;
  bool quiet = false;
};

struct DecomposeRequest {
  std::string tensor;
  Search search;
};

ExitStatus fit(const FitRequest& request);
ExitStatus predict(const PredictRequest& request);
ExitStatus decompose(const DecomposeRequest& request);

/// Fits the table that ships with the program, in a new temporary folder.
ExitStatus fit_sample();

}  // namespace fewdim::program
