// How many samples a fit needs: the rows of a table, and the draws from a sampler.

#include <array>

#include "polynomial.hpp"

namespace fewdim::bench {
namespace {

/// The share of |y| above the threshold in the paper's TrimmedPCA.
constexpr double paper_share = 0.1;

const Part success("success", "Recovery from few rows, at n = 100", [](Report& report) {
  const auto multiples = report.choose<std::vector<double>>({1.5, 2, 2.5, 3, 5}, {3, 5});
  const int trials = report.choose(10, 1);
  Table& table = report.table(std::format("Successes in {} trials", trials), {"link"});
  for (const double multiple : multiples) table.columns.push_back(std::format("N = {} P", multiple));
  Plot plot{.file = "success",
            .title = "Recovery against the rows for each unknown, n = 100",
            .x = {.label = "N / P"},
            .y = {.label = "share of trials that succeed"}};

  std::vector<double> claims_of_failures;
  const auto sweep = [&](const std::string& name, const LinkFamily& links, const Options& options) {
    table.add({name});
    Series series{.name = name};
    for (const double multiple : multiples) {
      const Problem problem{.links = links, .inputs = 100, .rows_per_unknown = multiple, .trials = trials};
      Index successes = 0;
      for (const int seed : problem.seeds()) {
        Trial trial(problem, seed);
        const auto fit = trial.fit(options);
        successes += trial.error(fit) < recovered_below ? 1 : 0;
        if (unexplained(fit.model, trial.planted.table(2000)) > 0.5)
          claims_of_failures.push_back(fit.summary.expected_error);
      }
      table.rows.back().emplace_back(successes);
      series.add(multiple, static_cast<double>(successes) / trials);
    }
    plot.series.push_back(std::move(series));
  };
  for (const LinkFamily& links : usual_links()) sweep(links.name, links, {});
  sweep("He₄, the paper's start", quartic_link, {.paper = {.threshold_share = paper_share}});
  report.plot(std::move(plot));
  if (claims_of_failures.empty()) return;
  report.note(std::format("Of the {} fits with 1 − R² above 0.5 on fresh rows, the least expected error was {:.3g}.",
                          claims_of_failures.size(), std::ranges::min(claims_of_failures)));
});

struct Drawn {
  double per_unknown = 0;  ///< Samples over P.
  double error = 0;
  double seconds = 0;
};

/// A fit from a sampler, which may draw `most` times P samples.
Drawn fit_sampler(const Problem& problem, int seed, Options options, std::optional<double> most = {}) {
  const Link link = problem.links.draw(seed);
  PlantedPolynomial planted(problem.inputs, link, problem.noise, seed);
  const auto unknowns = static_cast<double>(planted.unknowns());
  if (most) options.max_samples = std::lround(*most * unknowns);
  Drawn drawn;
  drawn.seconds = seconds([&] {
    const auto fit = learn_low_rank_polynomial(planted, given(link, options));
    drawn.per_unknown = static_cast<double>(fit.summary.samples_used) / unknowns;
    drawn.error = planted.subspace_error(fit.model.subspace());
  });
  return drawn;
}

void count_draws(Report& report) {
  Table& table = report.table("Samples drawn until the fit stops by itself; the time includes drawing them",
                              {"link", "n", "refiner", "samples / P, median", "most", "worst subspace error", "ms"});
  const std::vector<Problem> problems{{.links = random_links(2, 3), .inputs = 50, .trials = 5},
                                      {.links = random_links(3, 3), .inputs = 100, .trials = 5},
                                      {.links = random_links(2, 3), .inputs = 300, .trials = 3},
                                      {.links = quartic_link, .inputs = 50, .trials = 5},
                                      {.links = quartic_link, .inputs = 300, .trials = 3}};
  for (const auto& [name, refiner] : {std::pair{"GeoSGD", Refiner::geo_sgd}, {"Gauss-Newton", Refiner::gauss_newton}}) {
    for (const Problem& problem : report.some_of(problems)) {
      std::vector<double> samples;
      std::vector<double> errors;
      std::vector<double> times;
      for (const int seed : problem.seeds()) {
        const Drawn drawn = fit_sampler(problem, seed, {.refiner = refiner});
        samples.push_back(drawn.per_unknown);
        errors.push_back(drawn.error);
        times.push_back(drawn.seconds);
      }
      table.add({problem.links.name, problem.inputs, name, median(samples), worst(samples), worst(errors),
                 1e3 * median(times)});
    }
  }
}

/// The paper's constants serve only its proofs, so it gets the best steps of a grid, chosen with hindsight.
void compare_with_paper(Report& report) {
  constexpr double most_per_unknown = 2000;
  Table& table =
      report.table(std::format("The algorithm as published, with its best constant steps and at most {} P samples",
                               most_per_unknown),
                   {"link", "n", "algorithm", "samples / P", "subspace error"});
  const std::vector<Problem> problems{{.links = square_link, .inputs = 50},
                                      {.links = random_links(2, 3), .inputs = 50},
                                      {.links = quartic_link, .inputs = 50}};
  const auto badness = [](const Drawn& drawn) { return std::pair(std::max(drawn.error, 1e-9), drawn.per_unknown); };
  for (const Problem& problem : report.some_of(problems)) {
    const Drawn ours = fit_sampler(problem, 1, {});
    table.add({problem.links.name, problem.inputs, "the library's GeoSGD", ours.per_unknown, ours.error});
    std::vector<Drawn> tried;
    for (const auto [subspace_step, coefficient_step] :
         std::views::cartesian_product(std::array{3e-3, 1e-3, 3e-4, 1e-4}, std::array{1e-2, 1e-3})) {
      const PaperChoices paper{
          .threshold_share = paper_share, .subspace_step = subspace_step, .coefficient_step = coefficient_step};
      tried.push_back(fit_sampler(problem, 1, {.paper = paper}, most_per_unknown));
    }
    const Drawn best = std::ranges::min(tried, {}, badness);
    table.add({problem.links.name, problem.inputs, "as published", best.per_unknown, best.error});
  }
}

/// Each point is a fit that stops at its own tolerance.
void plot_convergence(Report& report) {
  Plot plot{.file = "convergence",
            .title = "GeoSGD on a random link (2, 3): error against samples drawn",
            .x = {.label = "samples / n"},
            .y = {.label = "subspace error", .logarithmic = true}};
  const std::vector<Index> dimensions{50, 100, 300};
  for (const Index n : report.some_of(dimensions)) {
    const Problem problem{.links = random_links(2, 3), .inputs = n};
    const auto unknowns = static_cast<double>(PlantedPolynomial(n, problem.links.draw(1)).unknowns());
    Series& series = plot.series.emplace_back(std::format("n = {}", n));
    for (const double tolerance : {1e-2, 1e-4, 1e-6, 1e-8, 1e-10}) {
      const Drawn drawn = fit_sampler(problem, 1, {.tolerance = tolerance});
      series.add(drawn.per_unknown * unknowns / static_cast<double>(n), drawn.error);
    }
  }
  // The theorem gives no constant, so its curve is drawn through the first point.
  const double first_samples = plot.series.front().x.front();
  const double first_log = std::log(plot.series.front().y.front());
  Series& bound = plot.series.emplace_back("n log²(1/ε)");
  bound.dashed = true;
  for (int eighths = 8; eighths <= 20; ++eighths) {
    const double power = eighths / 8.0;
    bound.add(first_samples * power * power, std::exp(first_log * power));
  }
  report.plot(std::move(plot));
}

const Part sampler("sampler", "Fits that draw their own exact samples", [](Report& report) {
  count_draws(report);
  compare_with_paper(report);
  plot_convergence(report);
});

}  // namespace
}  // namespace fewdim::bench
