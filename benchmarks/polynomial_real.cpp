// Real tables with default options, beside the scores of other tools. The folder holds NAME.csv for each row of its
// peers.csv, with the inputs first and the response last.

#include <map>
#include <stdexcept>

#include "io/lines.hpp"
#include "io/number.hpp"
#include "io/splitter.hpp"
#include "io/table_file.hpp"
#include "polynomial.hpp"

namespace fewdim::bench {
namespace {

struct PeerScores {
  std::string table;
  std::map<std::string, double> by_column{};

  /// NaN where the file has none.
  double operator[](const std::string& column) const {
    return by_column.contains(column) ? by_column.at(column) : no_value;
  }
};

std::vector<PeerScores> read_peers(const std::filesystem::path& path) {
  program::Lines lines(path);
  const auto names = program::split(lines.next().value_or(""), ',');
  std::vector<PeerScores> tables;
  while (const auto line = lines.next()) {
    if (program::is_remark(*line)) continue;
    const auto cells = program::split(*line, ',');
    PeerScores& scores = tables.emplace_back(cells.at(0));
    for (const auto [name, cell] : std::views::zip(names, cells)) {
      scores.by_column[name] = program::parse_number(cell, '.').value_or(no_value);
    }
  }
  if (tables.empty()) throw std::runtime_error(std::format("{} names no tables", path.string()));
  return tables;
}

struct Split {
  Samples<double> training;
  Samples<double> test;
};

/// The peers were scored on every fifth row, from the fifth.
Split read_and_split(const std::filesystem::path& path) {
  const auto file = program::open_table(path);
  const Index inputs = file->columns().size() - 1;
  const auto cells =
      file->read(std::views::iota(Index{0}, inputs + 1) | std::ranges::to<std::vector>(), program::TableFile::all_rows);
  const auto gather = [&](bool test) {
    const Index count = test ? cells.rows / 5 : cells.rows - cells.rows / 5;
    Samples<double> part{.X = RowMatrix<double>(count, inputs), .y = Vector<double>(count)};
    for (Index row = 0, to = 0; row < cells.rows; ++row) {
      if ((row % 5 == 4) != test) continue;
      const double* values = std::get<const double*>(cells.data) + row * cells.row_stride;
      for (const auto [column, offset] : std::views::enumerate(cells.offsets)) {
        (column < inputs ? part.X(to, column) : part.y(to)) = values[offset];
      }
      ++to;
    }
    return part;
  };
  return {.training = gather(false), .test = gather(true)};
}

const Part real("real", "Real tables with default options, on one thread", [](Report& report) {
  const std::filesystem::path& folder = report.settings.tables;
  if (folder.empty()) {
    report.note("Skipped: give their folder with --tables.");
    return;
  }
  Table& table =
      report.table("1 − R² on every fifth row, after a fit to the rest; the peers' scores are read from peers.csv",
                   {"table", "N × n", "r, d", "fewdim", "PSDR", "Gaussian process", "boosted trees", "over PSDR",
                    "expected error", "% in the 95 % intervals", "s"});
  std::vector<double> over_psdr;
  std::vector<double> over_process;
  std::vector<double> misjudgements;
  double our_seconds = 0;
  double psdr_seconds = 0;
  double covered = 0;
  double test_rows = 0;
  const std::vector<PeerScores> tables = read_peers(folder / "peers.csv");
  for (const PeerScores& peers : report.some_of(tables)) {
    const auto [training, test] = read_and_split(folder / (peers.table + ".csv"));
    const auto [fit, time] = timed_fit(training.X, training.y, {});
    const double error = unexplained(fit.model, test);
    const double share = coverage(fit.model, test);
    table.add({peers.table, std::format("{} × {}", training.X.rows(), training.X.cols()),
               std::format("{}, {}", fit.model.rank(), fit.model.degree()), error, peers["psdr"],
               peers["gaussian_process"], peers["boosted_trees"], error / peers["psdr"], fit.summary.expected_error,
               100 * share, time});
    if (!fit.summary.converged())
      report.note(std::format("On {} the fit {}.", peers.table, to_string(fit.summary.termination)));

    if (!std::isnan(peers["psdr"])) over_psdr.push_back(error / peers["psdr"]);
    if (!std::isnan(peers["gaussian_process"])) over_process.push_back(error / peers["gaussian_process"]);
    misjudgements.push_back(std::max(error / fit.summary.expected_error, fit.summary.expected_error / error));
    our_seconds += time;
    psdr_seconds += peers["psdr_seconds"];
    covered += share * static_cast<double>(test.y.size());
    test_rows += static_cast<double>(test.y.size());
  }

  Table& overall = report.table("Over all the tables", {"what", "value"});
  overall.add({"error over PSDR's, geometric mean", geometric_mean(over_psdr)});
  overall.add({"error over PSDR's, worst", worst(over_psdr)});
  overall.add({"error over the Gaussian process's, geometric mean", geometric_mean(over_process)});
  overall.add({"factor between the expected error and the true one, geometric mean", geometric_mean(misjudgements)});
  overall.add({"% of test rows in the 95 % intervals", 100 * covered / test_rows});
  overall.add({"seconds", our_seconds});
  overall.add({"PSDR's seconds, as recorded in peers.csv and not measured here", psdr_seconds});
});

}  // namespace
}  // namespace fewdim::bench
