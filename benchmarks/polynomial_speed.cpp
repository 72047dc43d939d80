// Whole fits on one thread, in passes.

#include <array>

#include "mixing.hpp"
#include "polynomial.hpp"

namespace fewdim::bench {
namespace {

/// The trials of one way to pose a problem.
struct Variation {
  std::vector<double> times;  ///< Over that of the plain fit.
  std::vector<double> errors;

  void add(double time, double error) {
    times.push_back(time);
    errors.push_back(error);
  }
};

/// Against the plain fit: a column-major table, correlated inputs, float, and no rank or degree given.
using Variations = std::array<Variation, 4>;

void vary(const Trial& trial, double plain_seconds, Variations& variations) {
  auto& [column_major, correlated, single, chosen] = variations;
  const auto& [X, y] = trial.rows;
  const auto record = [&](Variation& variation, const auto& timed) {
    variation.add(timed.seconds / plain_seconds, trial.error(timed.fit));
  };
  record(column_major, timed_fit(Matrix<double>(X), y, given(trial.link)));
  record(single, timed_fit(RowMatrix<float>(X.cast<float>()), Vector<float>(y.cast<float>()), given(trial.link)));
  record(chosen, timed_fit(X, y, {}));

  RowMatrix<double> mixed = X;
  const Matrix<double> frame = correlate(mixed, trial.planted.frame(), 100, 1000);
  const auto [fit, time] = timed_fit(mixed, y, given(trial.link));
  correlated.add(time / plain_seconds, chordal_distance(frame, fit.model.subspace()));
}

const Part speed("speed", "Whole fits to exact tables with N = 10 P, on one thread", [](Report& report) {
  Table& times =
      report.table("Time, the median of the trials; the last four columns are over the plain fit's",
                   {"link", "n", "trials", "ms", "passes", "column-major", "correlated", "float", "r, d chosen"});
  Table& errors = report.table("Subspace error, the worst of the same trials",
                               {"link", "n", "plain", "column-major", "correlated", "float", "r, d chosen"});
  const std::vector<Problem> problems{{.links = random_links(1, 3), .inputs = 20, .trials = 9},
                                      {.links = random_links(2, 3), .inputs = 50, .trials = 9},
                                      {.links = random_links(2, 4), .inputs = 100, .trials = 9},
                                      {.links = random_links(3, 3), .inputs = 200, .trials = 5},
                                      {.links = random_links(3, 3), .inputs = 1000, .trials = 3},
                                      {.links = random_links(4, 5), .inputs = 100},
                                      {.links = square_link, .inputs = 200},
                                      {.links = cubic_link, .inputs = 200},
                                      {.links = quartic_link, .inputs = 200},
                                      {.links = product_link, .inputs = 200}};
  for (const Problem& problem : report.some_of(problems)) {
    Variation plain;
    Variations variations;
    std::vector<double> passes;
    for (const int seed : problem.seeds()) {
      const Trial trial(problem, seed);
      const auto [fit, time] = timed_fit(trial);
      plain.add(time, trial.error(fit));
      passes.push_back(time / pass_seconds(trial.rows.X, trial.link.rank));
      vary(trial, time, variations);
    }
    times.add({problem.links.name, problem.inputs, Index{problem.trials}, 1e3 * median(plain.times), median(passes)});
    errors.add({problem.links.name, problem.inputs, worst(plain.errors)});
    for (const Variation& variation : variations) {
      times.rows.back().emplace_back(median(variation.times));
      errors.rows.back().emplace_back(worst(variation.errors));
    }
  }
});

/// A row of time and memory for each problem.
void measure_sizes(Report& report, std::string title, const std::vector<Problem>& problems) {
  Table& table = report.table(
      std::move(title), {"link", "N × n", "noise", "r, d", "ms", "passes", "subspace error", "MB of X", "MB besides"});
  for (const Problem& problem : report.some_of(problems)) {
    std::vector<double> times;
    std::vector<double> passes;
    std::vector<double> errors;
    for (const int seed : problem.seeds()) {
      const Trial trial(problem, seed);
      const auto& [X, y] = trial.rows;
      const Options options = problem.shape_given ? given(trial.link) : Options{};
      const auto [fit, time] = timed_fit(X, y, options);
      times.push_back(time);
      passes.push_back(time / pass_seconds(X, trial.link.rank));
      errors.push_back(trial.error(fit));
      if (seed < problem.trials) continue;
      const double bytes = peak_bytes_during([&] { learn_low_rank_polynomial(X, y, options); });
      table.add({problem.links.name, std::format("{} × {}", X.rows(), X.cols()), problem.noise,
                 problem.shape_given ? "given" : "chosen", 1e3 * median(times), median(passes), worst(errors),
                 1e-6 * sizeof(double) * static_cast<double>(X.size()), 1e-6 * bytes});
    }
  }
}

const Part sizes(
    "sizes", "Time and memory as the table grows, and at unusual shapes, on one thread", [](Report& report) {
      const LinkFamily links = random_links(2, 3);
      measure_sizes(report, "Ten times the rows, and ten times the inputs; the median of 3 trials",
                    {{.links = links, .inputs = 100, .trials = 3},
                     {.links = links, .inputs = 100, .rows_per_unknown = 100, .trials = 3},
                     {.links = links, .inputs = 1000, .trials = 3}});
      constexpr double million_rows = 1e6 / 26;  // P is 26 there.
      measure_sizes(
          report, "Unusual shapes, one trial",
          {{.links = links, .inputs = 5},
           {.links = random_links(1, 3), .inputs = 5000, .rows_per_unknown = 5},
           {.links = random_links(6, 3), .inputs = 50},
           {.links = random_links(2, 8), .inputs = 50},
           {.links = links, .inputs = 10, .rows_per_unknown = million_rows},
           {.links = links, .inputs = 10, .rows_per_unknown = million_rows, .noise = 0.1, .shape_given = false},
           {.links = links, .inputs = 200, .noise = 0.1},
           {.links = links, .inputs = 200, .noise = 0.1, .shape_given = false},
           {.links = links, .inputs = 1000, .noise = 0.1},
           {.links = links, .inputs = 1000, .noise = 0.1, .shape_given = false}});
    });

const Part threads("threads", "What a second thread gains", [](Report& report) {
  Table& table = report.table("Time on one thread over time on two",
                              {"link", "n", "noise", "r, d", "ms on one", "fit", "prediction", "bare read of X"});
  const std::vector<Problem> problems{
      {.links = random_links(1, 3), .inputs = 20},
      {.links = random_links(2, 4), .inputs = 100},
      {.links = random_links(3, 3), .inputs = 200},
      {.links = random_links(3, 3), .inputs = 1000},
      {.links = random_links(3, 3), .inputs = 30, .rows_per_unknown = 50, .noise = 0.1, .shape_given = false}};
  for (const Problem& problem : report.some_of(problems)) {
    const Trial trial(problem, 1);
    const auto& [X, y] = trial.rows;
    const auto seconds_on = [&](int count) {
      const Options options = problem.shape_given ? given(trial.link, {.threads = count}) : Options{.threads = count};
      return Eigen::Array3d(best_seconds([&] { learn_low_rank_polynomial(X, y, options); }, 50, 2),
                            best_seconds([&] { static_cast<void>(trial.planted.truth().predict(X, count)); }),
                            read_seconds(X, count));
    };
    const Eigen::Array3d alone = seconds_on(1);
    const Eigen::Array3d gain = alone / seconds_on(2);
    table.add({problem.links.name, problem.inputs, problem.noise, problem.shape_given ? "given" : "chosen",
               1e3 * alone(0), gain(0), gain(1), gain(2)});
  }
});

}  // namespace
}  // namespace fewdim::bench
