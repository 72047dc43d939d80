#include "assess.hpp"
#include "commands.hpp"
#include "findings.hpp"
#include "io/destination.hpp"
#include "io/table_file.hpp"
#include "io/text.hpp"
#include "learning.hpp"
#include "monitor.hpp"
#include "report/page.hpp"
#include "report/printed.hpp"
#include "runs.hpp"

#include <fewdim/detail/whole_file.hpp>
#include <fewdim/random.hpp>

#include <algorithm>
#include <cmath>
#include <memory>
#include <print>
#include <utility>

namespace fewdim::program {
namespace {

constexpr Index least_rows = 3;

void require_rows(const Runs& runs, Index least) {
  const Columns& columns = runs.file().columns();
  const Index usable = std::ssize(runs.usable());
  if (usable >= least) return;
  if (runs.rows() == 0) refuse("{}: has no rows ({})", columns.path(), runs.file().format());
  if (runs.failed().empty())
    refuse("{}: has {}, and a fit needs at least {}", columns.path(), counted(usable, "row"), least);
  refuse(
      "{}: has {} with a number in every column, which is too few. From {} {} on, most gaps are in {}; --ignore can "
      "leave it out",
      columns.path(), counted(usable, "row"), runs.file().unit(), runs.file().place(runs.failed().front()),
      columns.describe(runs.most_failing().column));
}

Runs read_runs(TableFile& file, const Roles& roles) {
  std::vector<Role> chosen = roles.inputs;
  chosen.push_back(roles.target);
  if (roles.weights) chosen.push_back(*roles.weights);
  Runs runs(file, chosen);
  require_rows(runs, least_rows);
  if (roles.weights)
    runs.require(std::ssize(chosen) - 1, [](double weight) { return weight >= 0; }, "a weight cannot be negative");
  return runs;
}

struct Split {
  std::vector<Index> fitted;
  std::vector<Index> held_out;
};

Split split_rows(const Runs& runs, const Roles& roles, const FitRequest& request) {
  std::vector<Index> rows = runs.usable();
  // A row of no weight may hold anything, and must not reach the test or the charts either.
  if (roles.weights) {
    std::erase_if(rows, [&](Index row) { return runs.stored(row, std::ssize(roles.inputs) + 1) == 0; });
    if (std::ssize(rows) < least_rows)
      refuse("{}: has {} of any weight, and a fit needs at least {}", request.table, counted(std::ssize(rows), "row"),
             least_rows);
  }
  if (!request.holdout) return {.fitted = std::move(rows), .held_out = {}};
  const Index held = std::lround(*request.holdout * static_cast<double>(rows.size()));
  if (held < 2 || std::ssize(rows) - held < least_rows) {
    refuse("{}: --holdout {} leaves {} to test and {} to fit, but they need 2 and {}", request.table, *request.holdout,
           counted(held, "row"), std::ssize(rows) - held, least_rows);
  }
  Random(request.search.seed.value_or(default_seed)).shuffle(rows);
  Split split{.fitted = {rows.begin() + held, rows.end()}, .held_out = {rows.begin(), rows.begin() + held}};
  std::ranges::sort(split.fitted);
  std::ranges::sort(split.held_out);
  return split;
}

Learned learn_as_asked(const FitRequest& request, const Roles& roles, const RowsOf& fitted) {
  const Index inputs = std::ssize(roles.inputs);
  Options options{.rank = request.search.rank,
                  .degree = request.degree,
                  .seed = request.search.seed.value_or(default_seed),
                  .threads = request.search.threads,
                  .max_steps = request.max_steps,
                  .weights = roles.weights ? fitted.runs.copy_column(fitted.rows, inputs + 1) : Vector<double>()};
  const auto describe = [](const Progress& at) {
    return std::format("Step {}: rank {}, degree {}, error {:.2g}", at.iteration, at.rank, at.degree, at.error);
  };
  return monitored(request.search.quiet, describe, [&](Callback callback) {
    options.callback = std::move(callback);
    try {
      return learn(fitted.runs, fitted.rows, inputs, options);
    } catch (const std::invalid_argument& error) {
      refuse("{}: {}", request.table, error.what());
    }
  });
}

void publish(const Findings& findings, const FitRequest& request) {
  if (request.model) write_model_file(*request.model, findings.model, findings.summary.expected_error);
  if (request.report) detail::write_whole(*request.report, report_page(findings));
  if (request.json) {
    std::println("{}", summary_json(findings));
  } else if (!request.search.quiet) {
    std::print("{}", summary_text(findings));
    if (request.model || request.report) std::println();
    if (request.model) std::println("The model is in {}", *request.model);
    if (request.report) std::println("The report is in {}", *request.report);
  }
}

}  // namespace

ExitStatus fit(const FitRequest& request) {
  // Whatever can be refused is refused before the fit, which may be long.
  check_destinations({request.model, request.report}, {request.table, request.test_table});
  const auto file = open_table(request.table, request.format);
  Roles roles = assign_roles(file->columns(), request.roles);
  const Runs runs = read_runs(*file, roles);
  const Split split = split_rows(runs, roles, request);
  const auto test_file = request.test_table ? open_table(*request.test_table, request.format) : nullptr;
  std::optional<Runs> test_runs;
  if (test_file) require_rows(test_runs.emplace(*test_file, match_inputs_and_target(roles, test_file->columns())), 1);

  const RowsOf fitted{.runs = runs, .rows = split.fitted};
  auto [polynomial, summary] = learn_as_asked(request, roles, fitted);
  Findings findings{.table = file_name(request.table),
                    .format = file->format(),
                    .unit = std::string(file->unit()),
                    .model = {.polynomial = std::move(polynomial), .roles = std::move(roles)},
                    .summary = std::move(summary),
                    .failed = places({.runs = runs, .rows = runs.failed()})};

  const int threads = request.search.threads;
  assess_fit(findings, fitted, threads);
  if (request.holdout) assess_test(findings, {.runs = runs, .rows = split.held_out}, std::nullopt, threads);
  if (test_runs) assess_test(findings, {.runs = *test_runs, .rows = test_runs->usable()}, request.test_table, threads);
  publish(findings, request);
  return findings.summary.converged() ? ExitStatus::success : ExitStatus::not_converged;
}

}  // namespace fewdim::program
