#pragma once

#include <fewdim/solver.hpp>
#include <fewdim/types.hpp>

#include <format>
#include <string>
#include <vector>

namespace fewdim {

/// A rank and degree that the fit tried.
struct Candidate {
  Index rank = 0;
  Index degree = 0;
  double score = 0;  ///< The negative log evidence, in nats. Lower is better, and only differences matter.
};

/// What happened in a fit, and how far to trust it. Rows and inputs count from 0.
struct Summary : SolverSummary {
  double expected_error = 1;      ///< The estimated 1 - R^2 on rows that the fit has not seen, outliers aside.
  double training_error = 1;      ///< 1 - R^2 on the rows that it has seen, outliers aside.
  Index samples_used = 0;         ///< Every row drawn, or the rows of the table.
  double degrees_of_freedom = 0;  ///< How many unknowns the data fixed; the priors fixed the rest.
  bool short_table = false;       ///< There are fewer rows than unknowns, or than inputs.

  std::vector<Candidate> candidates;                 ///< Each pair once, by rank and then by degree.
  std::vector<Index> outliers;                       ///< Rows whose response was all but ignored.
  std::vector<Index> constant_inputs;                ///< Left out.
  std::vector<Index> row_number_inputs;              ///< Left out, as they only count the rows.
  std::vector<std::vector<Index>> collinear_inputs;  ///< In each group the last follows from the rest, and is left out.

  /// One line for a log.
  [[nodiscard]] std::string report() const {
    return std::format("{} after {} iterations on {} samples; expected 1 - R^2 on fresh rows {:.3g}{}",
                       to_string(termination), iterations, samples_used, expected_error,
                       short_table ? "; the table is short for this model" : "");
  }
};

}  // namespace fewdim
