#pragma once

/// What the parts of the benchmark suite share. A part is a function that registers itself and fills a report:
///
///     const Part my_part("name", "What it measures", [](Report& report) {
///       Table& table = report.table("A title", {"size", "seconds"});
///       table.add({n, best_seconds([&] { work(); })});
///     });

#include <fewdim/types.hpp>

#include <algorithm>
#include <chrono>
#include <concepts>
#include <deque>
#include <expected>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace fewdim::bench {

// ---- Reporting

struct Settings {
  bool quick = false;              ///< Small sizes and few trials: it shows that a part works, and measures little.
  std::filesystem::path tables;    ///< A folder of real tables, or empty.
  std::filesystem::path plots;     ///< Where to write SVG plots, or empty.
  std::string python = "python3";  ///< The interpreter that has the peers.
};

/// A double is shown to three digits, and NaN as an empty cell.
using Cell = std::variant<std::string, double, Index>;
inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

struct Table {
  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;

  void add(std::vector<Cell> row) { rows.push_back(std::move(row)); }
};

struct Axis {
  std::string label;
  bool logarithmic = false;
};

struct Series {
  std::string name;
  std::vector<double> x{};
  std::vector<double> y{};
  bool dashed = false;  ///< For a bound or a prediction, as against a measurement.

  void add(double at, double value) {
    x.push_back(at);
    y.push_back(value);
  }
};

struct Plot {
  std::string file;  ///< Its name, without ".svg".
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series{};
};

std::string to_svg(const Plot& plot);

struct Report {
  Settings settings;
  std::deque<Table> tables{};  ///< A deque, so that references to earlier tables stay good.
  std::vector<std::string> notes{};
  std::vector<Plot> plots{};

  Table& table(std::string title, std::vector<std::string> columns) {
    return tables.emplace_back(std::move(title), std::move(columns));
  }
  void note(std::string line) { notes.push_back(std::move(line)); }
  void plot(Plot plot) { plots.push_back(std::move(plot)); }

  /// `full`, or `quick` in a quick run.
  template <typename T>
  [[nodiscard]] T choose(T full, T quick) const {
    return settings.quick ? std::move(quick) : std::move(full);
  }

  /// All of `cases`, or only the first in a quick run.
  template <typename T>
  [[nodiscard]] std::span<const T> some_of(const std::vector<T>& cases) const {
    return std::span(cases).first(settings.quick ? 1 : cases.size());
  }
};

/// Defining one at namespace scope adds it to the suite. It starts with OpenMP set to one thread.
struct Part {
  Part(std::string name, std::string description, std::function<void(Report&)> run);

  std::string name;
  std::string description;
  std::function<void(Report&)> run;
};

// ---- Measuring

template <std::invocable Work>
double seconds(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  std::invoke(std::forward<Work>(work));
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The least time of `runs` runs, or of as many as start within `budget` seconds.
template <std::invocable Work>
double best_seconds(Work work, int runs = 15, double budget = 1) {
  double best = std::numeric_limits<double>::infinity();
  for (; runs > 0 && budget > 0; --runs) {
    const double time = seconds(work);
    best = std::min(best, time);
    budget -= time;
  }
  return best;
}

/// The unit of speed: one fused X^T (W o XV) with `rank` columns over a row-major table of doubles, the best of 15
/// runs. It is a fixed loop, not the library's kernel, so that it stays put while the library changes.
double pass_seconds(const Eigen::Ref<const RowMatrix<double>>& X, Index rank);

/// The time to read X once and only add it up, the best of 15 runs: what the memory allows.
double read_seconds(const RowMatrix<double>& X, int threads = 1);

/// Lowers the record of this process's largest resident size to what it holds now.
void forget_peak_memory();

/// How far the resident size of this process rises while `work` runs.
double peak_bytes_during(const std::function<void()>& work);

double median(std::vector<double> values);
double geometric_mean(const std::vector<double>& values);

// ---- Other programs

/// A new folder that goes away with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder(ScratchFolder&&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ScratchFolder& operator=(ScratchFolder&&) = delete;

  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

struct Finished {
  int status = 0;      ///< The exit status; 127 if it could not start, 128 + the signal if one ended it.
  std::string output;  ///< Its standard output.
  double seconds = 0;
  double peak_bytes = 0;  ///< Its largest resident size.
};

/// Runs a program, found on PATH, with no shell between.
Finished run_program(std::vector<std::string> arguments);

using Arrays = std::map<std::string, Matrix<double>>;

/// Calls the adapter benchmarks/peers/`script` on one thread (see peer.py there). Arrays go in and come out by name,
/// a number as 1 x 1 and a vector as a column. Where the peer is not installed or fails, the result is the reason.
/// Either way the report gets a line: that reason, or the BLAS that the peer ran on.
std::expected<Arrays, std::string> run_peer(Report& report, const std::string& script, const Arrays& inputs);

}  // namespace fewdim::bench
