#pragma once

/// Measures a fitted model against rows of a table.

#include "findings.hpp"
#include "runs.hpp"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fewdim::program {

/// Some rows of a table whose chosen columns are a model's inputs, and then its target.
struct RowsOf {
  const Runs& runs;
  std::span<const Index> rows;  ///< Ascending.
};

/// The numbers by which the user finds `rows` in the file.
std::vector<Index> places(const RowsOf& some);

/// Adds the outliers' places, the importance of the inputs, the margin and the points for charts.
void assess_fit(Findings& findings, const RowsOf& fitted, int threads);

/// Adds the error on rows that the fit has not seen, and their points. They are from `table`, or held out.
void assess_test(Findings& findings, const RowsOf& tested, const std::optional<std::string>& table, int threads);

}  // namespace fewdim::program
