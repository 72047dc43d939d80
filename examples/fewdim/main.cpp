/// The command line of `fewdim`.

#include "commands.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <format>
#include <map>
#include <new>
#include <print>
#include <string>
#include <utility>

namespace fewdim::program {
namespace {

constexpr auto overview = R"(Examples:
  fewdim                                  Fit a sample table, and say where its report is.
  fewdim fit runs.csv --report runs.html  Find the few directions that the last column depends on.
  fewdim fit runs.csv --model lift.json   Keep the model,
  fewdim predict lift.json new.csv        and apply it to new rows.
  fewdim fit --help                       More examples, and every option.

Exit status: 0 for success, 1 for a fit that did not converge, 2 for bad input or usage.)";

constexpr auto fit_examples =
    R"(A COLUMN is a name in any letter case, or a number from 1. COLUMNS are separated by commas.

Examples:
  fewdim fit runs.csv                                 The last column from all the others.
  fewdim fit runs.csv --target lift --ignore run,drag One of two outputs, in a table with labels.
  fewdim fit runs.csv --log pressure --log-target     Quantities that span decades.
  fewdim fit runs.csv --holdout 0.2                   Check the error on a fifth of the rows.
  fewdim fit big.npy --target 1 --rank 2 --degree 3   A NumPy file, fitted where it lies.

Ctrl-C stops a fit and keeps the best model so far.)";

constexpr auto predict_examples = R"(Examples:
  fewdim predict lift.json new.csv > lift.csv         One prediction for each row of new.csv.
  fewdim predict lift.json new.csv --standard-errors  How far to trust each.)";

constexpr auto decompose_examples = R"(Examples:
  fewdim decompose moments.npy > parts.csv  One row for each component: its weight, then its entries.
  fewdim decompose noisy.npy --rank 12      No more than 12 components.)";

/// CLI11's own check of a range speaks of types and of their largest values.
CLI::Validator between(double least, double most, const std::string& wanted) {
  const auto check = [=](const std::string& text) {
    double value = 0;
    const bool holds = CLI::detail::lexical_cast(text, value) && value >= least && value <= most;
    return holds ? "" : std::format("'{}' is not {}", text, wanted);
  };
  return {check, ""};
}

CLI::Validator count_from(int least) { return between(least, 1e9, std::format("a count of {} or more", least)); }

void add_mark(CLI::App& command, const std::string& name, std::optional<char>& mark,
              const std::map<std::string, char>& marks, const std::string& help) {
  const auto choose = [&mark, marks, name](const std::string& word) {
    if (word.size() != 1 && !marks.contains(word))
      throw CLI::ValidationError(name, std::format("'{}' is not a mark that it knows", word));
    mark = word.size() == 1 ? word.front() : marks.at(word);
  };
  command.add_option_function<std::string>(name, choose, help)
      ->type_name("MARK")
      ->group("Text tables, where the program asks or guesses wrong");
}

void add_format(CLI::App& command, FormatHints& format) {
  add_mark(command, "--separator", format.separator,
           {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}},
           "comma, semicolon, tab, space, or any one character");
  add_mark(command, "--decimal", format.decimal_mark, {{"point", '.'}, {"comma", ','}}, "point or comma");
  command.add_option("--header", format.header_line, "The line that names the columns, or 0 for none")
      ->type_name("LINE")
      ->check(count_from(0))
      ->group(command.get_option("--decimal")->get_group());
}

void add_running(CLI::App& command, int& threads, bool& quiet) {
  constexpr int most_threads = 4096;
  command.add_option("--threads", threads, "Default: all cores")
      ->type_name("N")
      ->check(between(1, most_threads, std::format("from 1 to {}", most_threads)));
  command.add_flag("-q,--quiet", quiet, "No summary, notes or progress");
}

void add_search(CLI::App& command, Search& search) {
  command.add_option("--seed", search.seed, "The same seed, data and threads give the same result")
      ->type_name("N")
      ->check(between(0, 0x1p64, "a whole number of 0 or more"));
  add_running(command, search.threads, search.quiet);
}

CLI::App* add_fit(CLI::App& app, FitRequest& request) {
  CLI::App& command =
      *app.add_subcommand("fit", "Fit a polynomial in a few directions to a table")->footer(fit_examples);
  command.add_option("table", request.table, "A text table or a .npy file, with one run in each row")
      ->type_name("")
      ->required();
  command.add_option("--model", request.model, "Save the model as JSON")->type_name("FILE");
  command.add_option("--report", request.report, "Write a report as one HTML page")->type_name("FILE");
  command.add_flag("--json", request.json, "Print the summary as JSON");
  command.add_option("--rank", request.search.rank, "How many directions. Default: from the data")
      ->type_name("R")
      ->check(count_from(0));
  command.add_option("--degree", request.degree, "Of the polynomial. Default: from the data")
      ->type_name("D")
      ->check(count_from(0));
  command.add_option("--max-steps", request.max_steps, "Stop after this many iterations")
      ->type_name("N")
      ->check(count_from(1));
  auto* test =
      command.add_option("--test", request.test_table, "Also measure the error on this table")->type_name("FILE");
  command.add_option("--holdout", request.holdout, "Or on this share of the rows, left out at random")
      ->type_name("SHARE")
      ->check(between(1e-9, 1 - 1e-9, "a share between 0 and 1, such as 0.2"))
      ->excludes(test);
  add_search(command, request.search);

  RoleChoices& roles = request.roles;
  for (CLI::Option* option : {
           command.add_option("--target", roles.target, "What to predict. Default: the last column")
               ->type_name("COLUMN"),
           command.add_option("--ignore", roles.ignored, "Neither inputs nor the target")
               ->type_name("COLUMNS")
               ->allow_extra_args(false),
           command.add_option("--weights", roles.weights, "The inverse of each row's noise variance")
               ->type_name("COLUMN"),
           command.add_option("--log", roles.logs, "Fit these on a log scale")
               ->type_name("COLUMNS")
               ->allow_extra_args(false),
           command.add_flag("--log-inputs", roles.log_inputs, "Likewise every input"),
           command.add_flag("--log-target", roles.log_target, "Likewise the target"),
       }) {
    option->group("Columns");
  }
  add_format(command, request.format);
  return &command;
}

CLI::App* add_predict(CLI::App& app, PredictRequest& request) {
  CLI::App& command =
      *app.add_subcommand("predict", "Apply a saved model to a table, and print CSV")->footer(predict_examples);
  command.add_option("model", request.model, "A file from fit --model")->type_name("")->required();
  command.add_option("table", request.table, "Its columns are matched by name, or else by position")
      ->type_name("")
      ->required();
  command.add_flag("--standard-errors", request.standard_errors, "Add the standard error of each prediction");
  command.add_flag("--coordinates", request.coordinates, "Add each row's coordinates along the directions");
  add_running(command, request.threads, request.quiet);
  add_format(command, request.format);
  return &command;
}

CLI::App* add_decompose(CLI::App& app, DecomposeRequest& request) {
  CLI::App& command = *app.add_subcommand("decompose", "Split a symmetric tensor into rank-one parts, and print CSV")
                           ->footer(decompose_examples);
  command.add_option("tensor", request.tensor, "A .npy file of shape (n, n, n) or with more axes")
      ->type_name("")
      ->required();
  command.add_option("--rank", request.search.rank, "The most components. Default: from the data")
      ->type_name("M")
      ->check(count_from(1));
  add_search(command, request.search);
  return &command;
}

ExitStatus run(int argc, char** argv) {
  CLI::App app("Learns how an output depends on a few directions among many inputs.", "fewdim");
  app.footer(overview)->require_subcommand(0, 1);
  app.set_version_flag("--version", "fewdim " FEWDIM_VERSION);
  FitRequest fit_request;
  PredictRequest predict_request;
  DecomposeRequest decompose_request;
  const CLI::App* const fitting = add_fit(app, fit_request);
  const CLI::App* const predicting = add_predict(app, predict_request);
  const CLI::App* const decomposing = add_decompose(app, decompose_request);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::success : ExitStatus::bad_input;
  }
  if (fitting->parsed()) return fit(fit_request);
  if (predicting->parsed()) return predict(predict_request);
  if (decomposing->parsed()) return decompose(decompose_request);
  return fit_sample();
}

}  // namespace
}  // namespace fewdim::program

int main(int argc, char** argv) {
  const auto complain = [](const char* cause) { static_cast<void>(std::fprintf(stderr, "fewdim: %s\n", cause)); };
  try {
    const auto status = fewdim::program::run(argc, argv);
    if (std::fflush(stdout) == 0) return std::to_underlying(status);
    complain("the output cannot be written");
  } catch (const std::bad_alloc&) {
    complain("there is not enough memory");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return std::to_underlying(fewdim::program::ExitStatus::bad_input);
}
