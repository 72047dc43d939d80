// Noisy data: the error against the Cramér-Rao bound, the fit's own error bars, and the choice of rank and degree.

#include "polynomial.hpp"

namespace fewdim::bench {
namespace {

constexpr Index fresh_rows = 2000;

/// A table in which each y is off by 100 with the chance `spoilt`.
double table_over_bound(const Problem& problem, double spoilt = 0) {
  return root_mean_square(problem.trials, [&](int seed) {
    Trial trial(problem, seed);
    Random random(seed);
    for (double& y : trial.rows.y) y += random.uniform() < spoilt ? 100 : 0;
    return trial.error(trial.fit()) / trial.planted.error_bound(trial.rows.X.rows());
  });
}

double geo_sgd_over_bound(const Problem& problem) {
  return root_mean_square(problem.trials, [&](int seed) {
    const Link link = problem.links.draw(seed);
    PlantedPolynomial planted(problem.inputs, link, problem.noise, seed);
    const Index samples = 100 * planted.unknowns();
    const auto fit = learn_low_rank_polynomial(planted, given(link, {.max_samples = samples}));
    return planted.subspace_error(fit.model.subspace()) / planted.error_bound(samples);
  });
}

void compare_with_bound(Report& report) {
  const int trials = report.choose(10, 1);
  Table& table = report.table(
      std::format("Subspace error over the root of the Cramér-Rao bound, at n = 100 with noise 0.1, over {} trials",
                  trials),
      {"link", "table, N = 20 P", "2 % of y off by 100", "GeoSGD, 100 P samples"});
  Table& honesty = report.table("What the fits to those tables say of themselves, against fresh rows",
                                {"link", "expected error over the true one", "% in the 95 % intervals"});
  const std::vector<LinkFamily> families = usual_links();
  for (const LinkFamily& links : report.some_of(families)) {
    const Problem problem{.links = links, .inputs = 100, .rows_per_unknown = 20, .noise = 0.1, .trials = trials};
    table.add({links.name, table_over_bound(problem), table_over_bound(problem, 0.02), geo_sgd_over_bound(problem)});

    std::vector<double> ratios;
    double covered = 0;
    for (const int seed : problem.seeds()) {
      Trial trial(problem, seed);
      const auto [model, summary] = trial.fit();
      const auto fresh = trial.planted.table(fresh_rows);
      ratios.push_back(summary.expected_error / unexplained(model, fresh));
      covered += coverage(model, fresh);
    }
    honesty.add({links.name, geometric_mean(ratios), 100 * covered / trials});
  }
}

void plot_against_noise(Report& report) {
  Plot plot{.file = "noise",
            .title = "Error against noise, n = 100, N = 20 P",
            .x = {.label = "deviation of the noise", .logarithmic = true},
            .y = {.label = "subspace error over the Cramér-Rao bound"}};
  const std::vector<double> levels{1e-8, 1e-6, 1e-4, 1e-2, 1e-1, 1};
  const std::vector<LinkFamily> families{square_link, random_links(2, 3), quartic_link};
  for (const LinkFamily& links : report.some_of(families)) {
    Series& series = plot.series.emplace_back(links.name);
    for (const double noise : levels) {
      series.add(
          noise,
          table_over_bound(
              {.links = links, .inputs = 100, .rows_per_unknown = 20, .noise = noise, .trials = report.choose(5, 1)}));
    }
  }
  plot.series.push_back({.name = "the bound", .x = {levels.front(), levels.back()}, .y = {1, 1}, .dashed = true});
  report.plot(std::move(plot));
}

const Part noise("noise", "Accuracy and error bars on noisy data", [](Report& report) {
  compare_with_bound(report);
  plot_against_noise(report);
});

const Part choice("choice", "The choice of rank and degree from the data", [](Report& report) {
  const int trials = report.choose(25, 1);
  Table& table = report.table(std::format("The true rank and degree in {} trials, at n = 30 and N = 20 P", trials),
                              {"link", "exact", "median ms", "noise 0.1", "median ms with noise"});
  for (const LinkFamily& links : usual_links()) {
    table.add({links.name});
    for (const double level : {0.0, 0.1}) {
      const Problem problem{.links = links, .inputs = 30, .rows_per_unknown = 20, .noise = level, .trials = trials};
      Index right = 0;
      std::vector<double> times;
      for (const int seed : problem.seeds()) {
        const Trial trial(problem, seed);
        times.push_back(seconds([&] {
          const auto model = learn_low_rank_polynomial(trial.rows.X, trial.rows.y).model;
          right += model.rank() == trial.link.rank && model.degree() == trial.link.degree ? 1 : 0;
        }));
      }
      table.rows.back().append_range(std::vector<Cell>{right, 1e3 * median(times)});
    }
  }

  std::vector<double> errors;
  Index constants = 0;
  for (int seed = 1; seed <= trials; ++seed) {
    PlantedPolynomial planted(40, Link::random(0, 0), 1, seed);
    const auto [X, y] = planted.table(600);
    const auto model = learn_low_rank_polynomial(X, y).model;
    errors.push_back(unexplained(model, planted.table(fresh_rows)));
    constants += model.rank() == 0 ? 1 : 0;
  }
  report.table("Pure noise, 600 × 40", {"rank 0 chosen", "1 − R² on fresh rows, median", "worst"})
      .add({out_of(constants, trials), median(errors), worst(errors)});
});

}  // namespace
}  // namespace fewdim::bench
