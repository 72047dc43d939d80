#include "commands.hpp"
#include "io/csv_output.hpp"
#include "io/table_file.hpp"
#include "io/text.hpp"
#include "model_file.hpp"
#include "monitor.hpp"
#include "runs.hpp"

#include <algorithm>
#include <limits>
#include <print>
#include <ranges>

namespace fewdim::program {
namespace {

std::vector<std::string> output_names(const TableModel& model, const PredictRequest& request) {
  const std::string& target = model.roles.target.name;
  std::vector<std::string> names{target.empty() ? "prediction" : target};
  if (request.standard_errors) names.emplace_back("standard_error");
  for (Index j = 0; request.coordinates && j < model.polynomial.rank(); ++j)
    names.push_back(std::format("direction_{}", j + 1));
  return names;
}

/// A row for each row of `x`, in the columns of `output_names`.
RowMatrix<double> outputs(const TableModel& model, const PredictRequest& request, const RowMatrix<double>& x) {
  const auto& polynomial = model.polynomial;
  const Index coordinates = request.coordinates ? polynomial.rank() : 0;
  RowMatrix<double> result(x.rows(), (request.standard_errors ? 2 : 1) + coordinates);
  result.col(0) = polynomial.predict(x, request.threads);
  if (request.standard_errors) result.col(1) = polynomial.standard_errors(x, request.threads);
  if (request.coordinates) result.rightCols(coordinates) = polynomial.project(x, request.threads);
  if (model.roles.target.log) {
    result.col(0) = result.col(0).unaryExpr([](double log) { return std::exp(log); });
    if (request.standard_errors) result.col(1).array() *= result.col(0).array();  // to first order
  }
  return result;
}

/// Rows that deserve a note. It keeps only the first few, as the table may be endless.
class Noted {
 public:
  void add(Index place) {
    constexpr Index most_listed = 20;
    if (count_++ < most_listed) places_.push_back(place);
  }

  void print(const TableFile& file, std::string_view remark) const {
    if (count_ == 0) return;
    std::println(stderr, "{}: {} {}: {}{} {}{}.", file.columns().path(), counted(count_, "row"), remark, file.unit(),
                 count_ > 1 ? "s" : "", listed(places_), count_ > std::ssize(places_) ? ", among others" : "");
  }

 private:
  Index count_ = 0;
  std::vector<Index> places_;
};

/// Whether a row is so far outside the table of the fit that a polynomial cannot be trusted there.
bool is_far_out(const InputStatistics<double>& fitted, const RowMatrix<double>& x, Index row) {
  constexpr double margin = 0.25;  // of an input's range: fresh rows of the same kind pass its ends by less
  const auto values = x.row(row).transpose();
  return ((values - fitted.upper).cwiseMax(fitted.lower - values) - (margin * (fitted.upper - fitted.lower)))
             .maxCoeff() > 0;
}

}  // namespace

ExitStatus predict(const PredictRequest& request) {
  const TableModel model = read_model_file(request.model);
  const auto file = open_table(request.table, request.format);
  const std::vector<Role> inputs = match_inputs(model.roles, file->columns());
  const std::vector<std::string> names = output_names(model, request);
  const std::vector no_output(names.size(), std::numeric_limits<double>::quiet_NaN());

  const Index batch = batch_rows(std::ssize(inputs));
  StatusLine status(request.quiet);
  Noted failed;
  Noted far_out;
  Index done = 0;
  std::string csv;
  append_names(csv, names);
  for (Runs runs(*file, inputs, batch); runs.rows() > 0; runs = Runs(*file, inputs, batch)) {
    const RowMatrix<double> x = runs.copy(runs.usable(), std::ssize(inputs));
    const RowMatrix<double> values = outputs(model, request, x);
    for (Index row = 0, next = 0; row < runs.rows(); ++row) {
      if (next == x.rows() || runs.usable()[static_cast<std::size_t>(next)] != row) {
        append_numbers(csv, no_output);
        continue;
      }
      append_numbers(csv, {&values(next, 0), names.size()});
      if (is_far_out(model.polynomial.parts().inputs, x, next++)) far_out.add(file->place(row));
    }
    for (const Index row : runs.failed()) failed.add(file->place(row));
    std::print("{}", csv);
    csv.clear();
    done += runs.rows();
    status.show(counted(done, "row"));
  }
  if (done == 0) refuse("{}: has no rows ({})", request.table, file->format());

  status.erase();
  if (!request.quiet) {
    failed.print(*file, "left empty, for an empty or NaN cell");
    far_out.print(*file, "far outside the range of the fitted table, where the model may be far off");
  }
  return ExitStatus::success;
}

}  // namespace fewdim::program
