// Whole fits beside Ceres and PSDR, on the same tables and to the same accuracy.

#include <chrono>

#include "ceres_peer.hpp"
#include "polynomial.hpp"

namespace fewdim::bench {
namespace {

constexpr double same_accuracy = 1e-9;

Table& race_table(Report& report, const std::string& peer) {
  return report.table(std::format("Beside {}; medians of the trials in which it succeeded", peer),
                      {"link", "n", "fewdim, ms", peer + ", ms", "ratio", "fewdim succeeded", peer + " succeeded"});
}

/// `peer` gives its time on a trial, or nothing where it misses the subspace.
void add_race(Table& table, const Problem& problem, const std::function<std::optional<double>(const Trial&)>& peer) {
  std::vector<double> ours;
  std::vector<double> theirs;
  std::vector<double> ratios;
  Index successes = 0;
  for (const int seed : problem.seeds()) {
    const Trial trial(problem, seed);
    const auto [fit, time] = timed_fit(trial);
    successes += trial.error(fit) < same_accuracy ? 1 : 0;
    if (const auto other = peer(trial)) {
      ours.push_back(time);
      theirs.push_back(*other);
      ratios.push_back(*other / time);
    }
  }
  table.add({problem.links.name, problem.inputs, 1e3 * median(ours), 1e3 * median(theirs), median(ratios),
             out_of(successes, problem.trials), out_of(std::ssize(theirs), problem.trials)});
}

#if FEWDIM_HAS_CERES
/// The library's fit up to its first step at full rank, and the time that took.
std::pair<Matrix<double>, double> our_warm_start(const Trial& trial) {
  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  const auto fit = trial.fit({.callback = [&](const Progress& progress) {
    elapsed = std::chrono::steady_clock::now() - start;
    return progress.rank < trial.link.rank;
  }});
  return {fit.model.subspace(), elapsed.count()};
}

/// Ceres gets every favour: our start, the better solver for each table, and the true frame to tell it when to stop.
std::optional<double> ceres_seconds(const Trial& trial) {
  const auto [frame, start_seconds] = our_warm_start(trial);
  std::optional<double> best;
  for (const CeresSolver solver : {CeresSolver::conjugate_gradients, CeresSolver::cholesky}) {
    bool reached = false;
    const auto solve = [&] {
      reached = fit_with_ceres(trial.rows, frame, trial.link.degree, solver, [&](const Matrix<double>& found) {
        return trial.planted.subspace_error(polar_factor(found)) < same_accuracy;
      });
    };
    const double time = start_seconds + best_seconds(solve, 5, 0.1);
    if (reached) best = std::min(time, best.value_or(time));
  }
  return best;
}

const Part beside_ceres("ceres", "Exact tables with N = 10 P beside Ceres Solver, on one thread", [](Report& report) {
  Table& table = race_table(report, "Ceres");
  const std::vector<Problem> problems{{.links = random_links(2, 3), .inputs = 50, .trials = 5},
                                      {.links = random_links(2, 4), .inputs = 100, .trials = 5},
                                      {.links = random_links(3, 3), .inputs = 200, .trials = 3},
                                      {.links = random_links(2, 3), .inputs = 500}};
  for (const Problem& problem : report.some_of(problems)) add_race(table, problem, ceres_seconds);
});
#else
const Part beside_ceres("ceres", "Skipped: Ceres Solver is not installed", [](Report& /*report*/) {});
#endif

const Part beside_psdr("psdr", "Exact tables with N = 10 P beside PSDR, on one thread", [](Report& report) {
  const auto call = [&](const Trial& trial) {
    const auto number = [](Index value) { return Matrix<double>{{static_cast<double>(value)}}; };
    const auto& [X, y] = trial.rows;
    return run_peer(report, "psdr_adapter.py",
                    {{"X", X}, {"y", y}, {"rank", number(trial.link.rank)}, {"degree", number(trial.link.degree)}});
  };
  if (!call(Trial({.links = square_link, .inputs = 3}, 1))) return;

  const auto psdr_seconds = [&](const Trial& trial) -> std::optional<double> {
    const auto result = call(trial);
    if (!result || trial.planted.subspace_error(result->at("subspace")) >= recovered_below) return std::nullopt;
    return result->at("seconds")(0);
  };
  Table& table = race_table(report, "PSDR");
  const std::vector<Problem> problems{{.links = random_links(2, 3), .inputs = 50, .trials = 3},
                                      {.links = random_links(2, 4), .inputs = 100, .trials = 3},
                                      {.links = random_links(3, 3), .inputs = 200, .trials = 2}};
  for (const Problem& problem : report.some_of(problems)) add_race(table, problem, psdr_seconds);
});

}  // namespace
}  // namespace fewdim::bench
