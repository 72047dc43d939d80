// The fewdim program: how fast it reads, what it adds to a small fit, and a table larger than its heap.

#include <fewdim/planted.hpp>

#include <algorithm>
#include <filesystem>
#include <format>
#include <fstream>
#include <iterator>
#include <ranges>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness.hpp"
#include "io/table_file.hpp"
#include "learning.hpp"
#include "model_file.hpp"
#include "roles.hpp"
#include "runs.hpp"

namespace fewdim::bench {
namespace {

struct Dialect {
  std::string name;
  std::string number;  ///< Its format.
  char separator = ',';
  char decimal_mark = '.';
};

/// Writes `rows` samples of `planted`, a few at a time: a child's peak memory counts from what this process holds.
void write_text(const std::string& path, PlantedPolynomial<> planted, Index rows, const Dialect& dialect) {
  constexpr Index batch = 100;
  std::ofstream file(path);
  for (Index j = 0; j < planted.dimension(); ++j) file << 'x' << j << dialect.separator;
  file << "y\n";
  for (Index done = 0; done < rows; done += batch) {
    const auto [X, y] = planted.table(batch);
    std::string text;
    for (Index i = 0; i < batch; ++i) {
      for (Index j = 0; j <= X.cols(); ++j) {
        std::vformat_to(std::back_inserter(text), dialect.number, std::make_format_args(j < X.cols() ? X(i, j) : y(i)));
        text += j < X.cols() ? dialect.separator : '\n';
      }
    }
    std::ranges::replace(text, '.', dialect.decimal_mark);
    file << text;
  }
}

void write_npy(const std::string& path, const Samples<double>& samples, Index target) {
  const auto& [X, y] = samples;
  std::ofstream file(path, std::ios::binary);
  const auto header =
      std::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}", X.rows(), X.cols() + 1);
  file << std::string("\x93NUMPY\x01\x00\x76\x00", 10) << std::format("{:117}\n", header);
  const auto put = [&file](const double* values, Index count) {
    // NOLINTNEXTLINE(*-reinterpret-cast): the file holds the bytes of the numbers.
    file.write(reinterpret_cast<const char*>(values), count * Index{sizeof(double)});
  };
  for (Index i = 0; i < X.rows(); ++i) {
    put(X.row(i).data(), target);
    put(&y(i), 1);
    put(X.row(i).data() + target, X.cols() - target);
  }
}

/// The quickest of some runs of `command`, each of which must succeed.
Finished quickest(const std::vector<std::string>& command, int runs) {
  std::vector<Finished> finished;
  std::ranges::generate_n(std::back_inserter(finished), runs, [&] { return run_program(command); });
  if (std::ranges::any_of(finished, &Finished::status)) throw std::runtime_error(std::format("{} failed", command));
  return std::ranges::min(finished, {}, &Finished::seconds);
}

program::Runs read_all(program::TableFile& file) {
  return {file, program::match_inputs_and_target(program::assign_roles(file.columns(), {}), file.columns())};
}

void measure_reading(Report& report) {
  constexpr Index inputs = 49;
  const Index rows = report.choose(200'000, 2'000);
  Table& table = report.table(std::format("Reading a text table of {} x {}", rows, inputs + 1),
                              {"numbers", "file, MB", "MB/s", "peak memory over the numbers: reading", "a whole fit"});
  const ScratchFolder scratch;
  const std::string path = scratch / "table.csv";
  for (const Dialect& dialect :
       {Dialect{.name = "17 digits", .number = "{}"}, Dialect{.name = "6 digits", .number = "{:.6g}"},
        Dialect{.name = "6 digits, decimal commas", .number = "{:.6g}", .separator = ';', .decimal_mark = ','},
        Dialect{.name = "aligned", .number = "{:15.8E}", .separator = ' '}}) {
    write_text(path, {inputs, Link::square()}, rows, dialect);
    const double megabytes = 1e-6 * static_cast<double>(std::filesystem::file_size(path));
    const double peak = quickest({FEWDIM_PROGRAM, "fit", path, "--rank=1", "--degree=2", "--threads=1"}, 1).peak_bytes;
    const auto read = [&path] { read_all(*program::open_table(path)); };
    const auto held = static_cast<double>(rows * (inputs + 1) * Index{sizeof(double)});
    table.add({dialect.name, megabytes, megabytes / best_seconds(read), peak_bytes_during(read) / held, peak / held});
    forget_peak_memory();
  }
}

void measure_overhead(Report& report) {
  constexpr Index inputs = 10;
  constexpr int runs = 20;
  const ScratchFolder scratch;
  const std::string path = scratch / "table.csv";
  write_text(path, {inputs, Link::random(2, 2), 0.1}, 300, {.name = "", .number = "{:.6g}"});
  const auto file = program::open_table(path);
  const program::Runs rows = read_all(*file);
  const double library =
      best_seconds([&] { program::learn(rows, rows.usable(), inputs, {.rank = 2, .degree = 2, .threads = 1}); }, runs);

  Table& table = report.table("A fit of 300 x 10 at rank 2 and degree 2",
                              {"output", "library, ms", "whole program, ms", "difference, ms"});
  std::vector<std::string> command{FEWDIM_PROGRAM, "fit", path, "--rank=2", "--degree=2", "--threads=1"};
  const auto add = [&](const std::string& output) {
    const double whole = quickest(command, runs).seconds;
    table.add({output, 1e3 * library, 1e3 * whole, 1e3 * (whole - library)});
  };
  add("summary");
  command.insert(command.end(), {"--model", scratch / "model.json", "--report", scratch / "report.html"});
  add("summary, model and report");
}

void measure_mapping(Report& report) {
  constexpr Index inputs = 500;
  const Index rows = report.choose(200'000, 10'000);
  PlantedPolynomial<> planted(inputs, Link::random(2, 2));
  const Samples<double> samples = planted.table(rows);
  const double pass = pass_seconds(samples.X, 2);

  Table& table = report.table(
      std::format("A .npy file of {} x {}, rank 2, degree 2, with the heap limited to 300 MB", rows, inputs + 1),
      {"target's column", "fit, s", "passes", "subspace error", "predict, s"});
  const ScratchFolder scratch;
  const std::string path = scratch / "table.npy";
  const std::string model = scratch / "model.json";
  const auto limited = [](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"prlimit", "--data=300000000", FEWDIM_PROGRAM});
    arguments.insert(arguments.end(), {"--threads=1", "--quiet"});
    return quickest(arguments, 5).seconds;
  };
  for (const Index target : {inputs, inputs / 2}) {
    write_npy(path, samples, target);
    const double fit =
        limited({"fit", path, "--rank=2", "--degree=2", "--target", std::to_string(target + 1), "--model", model});
    const double error = planted.subspace_error(program::read_model_file(model).polynomial.subspace());
    table.add({target + 1, fit, fit / pass, error, limited({"predict", model, path})});
  }
}

const Part reading_part("reading", "How fast the program reads text, and in how much memory", measure_reading);
const Part overhead_part("overhead", "What the program adds to the time of a small fit", measure_overhead);
const Part mapping_part("mapping", "A .npy file that is larger than the program's heap", measure_mapping);

}  // namespace
}  // namespace fewdim::bench
