#include "report/sentences.hpp"

#include "io/text.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <span>

namespace fewdim::program {
namespace {

constexpr double poor_error = 0.5;       // The fit explains less than it misses.
constexpr double rounding_error = 1e-9;  // Of 1 - R^2: a table with five digits has no less.

/// The share that an `error` leaves, with two digits of the error showing: 0.00123 leaves 99.88 %.
std::string explained(double error) {
  const int decimals = std::max(static_cast<int>(std::ceil(-std::log10(error))) - 1, 0);
  return std::format("{:.{}f} %", 100 * std::max(1 - error, 0.0), decimals);
}

std::string place_list(std::string_view unit, const std::vector<Index>& places) {
  constexpr std::size_t most = 50;
  return std::format("{}{} {}", unit, places.size() > 1 ? "s" : "", listed(places, most));
}

std::string input_list(const Findings& findings, std::span<const Index> inputs) {
  return listed(inputs | std::views::transform([&](Index i) { return findings.input(i); }));
}

std::string test_rows(const Test& test) {
  return counted(test.rows, "row") + (test.table ? " of " + *test.table : " held out");
}

std::string margin_text(const Findings& findings) {
  const Role& target = findings.model.roles.target;
  const std::string size = target.log ? std::format("+{:.3g} % or −{:.3g} %", 100 * std::expm1(findings.margin),
                                                    -100 * std::expm1(-findings.margin))
                                      : std::format("± {:.3g}", findings.margin);
  return std::format("{} in {} for a typical prediction, 19 times in 20", size, target.name);
}

void add_doubts(const Findings& findings, std::vector<std::string>& notes) {
  const Summary& summary = findings.summary;
  if (!summary.converged()) {
    notes.push_back(
        std::format("The fit did not converge: it {}. This is the best model so far.", to_string(summary.termination)));
  }
  if (summary.expected_error > poor_error) {
    notes.emplace_back(
        "Do not rely on this model. The target may be mostly noise, depend on columns that are not in the "
        "table, or need more rows or a log scale.");
  }
  if (summary.short_table) {
    notes.push_back(
        std::format("The table is too short for this model: {} cannot fix all its unknowns, so the fit is "
                    "regularised. Its weaker directions are rough, and more rows would help.",
                    counted(summary.samples_used, "row")));
  }
  constexpr double surprise = 4;  // The estimate is usually within a factor of 2.
  if (findings.test && findings.test->error > std::max(surprise * summary.expected_error, rounding_error)) {
    const Test& test = *findings.test;
    notes.push_back(std::format(
        "The error on the {} is {:.3g}, well above the expected {:.3g}. They may hold outliers, or lie outside the "
        "fitted rows. The worst is {} {}, with {} of that error.",
        test_rows(test), test.error, summary.expected_error, test.unit, test.worst, share_text(test.worst_share)));
  }
}

void add_rows_set_aside(const Findings& findings, std::vector<std::string>& notes) {
  if (!findings.failed.empty()) {
    notes.push_back(std::format("Left out {} with an empty, NaN or infinite cell: {}.",
                                counted(std::ssize(findings.failed), "row"),
                                place_list(findings.unit, findings.failed)));
  }
  if (const auto& test = findings.test; test && test->table && !test->failed.empty()) {
    notes.push_back(std::format("Left out {} of {} with an empty, NaN or infinite cell: {}.",
                                counted(std::ssize(test->failed), "row"), *test->table,
                                place_list(test->unit, test->failed)));
  }
  if (!findings.outliers.empty()) {
    notes.push_back(std::format("Gave almost no weight to {} in {}: {}.",
                                counted(std::ssize(findings.outliers), "outlier"), findings.target(),
                                place_list(findings.unit, findings.outliers)));
  }
}

void add_columns_set_aside(const Findings& findings, std::vector<std::string>& notes) {
  const Summary& summary = findings.summary;
  if (!summary.constant_inputs.empty()) {
    notes.push_back(std::format("Left out for being constant: {}.", input_list(findings, summary.constant_inputs)));
  }
  if (!summary.row_number_inputs.empty()) {
    notes.push_back(
        std::format("Left out for only counting the rows: {}.", input_list(findings, summary.row_number_inputs)));
  }
  constexpr Index most_groups = 10;
  for (const auto& group : summary.collinear_inputs | std::views::take(most_groups)) {
    notes.push_back(std::format("The data cannot tell {} apart. {} follows from the rest, and is left out.",
                                input_list(findings, group), findings.input(group.back())));
  }
  if (const Index more = std::ssize(summary.collinear_inputs) - most_groups; more > 0) {
    notes.push_back(std::format("The same holds for {} of columns.", counted(more, "more group")));
  }
}

}  // namespace

std::string share_text(double share) {
  constexpr double least_shown = 5e-4;
  return share > 0 && share < least_shown ? "< 0.1 %" : std::format("{:.1f} %", 100 * share);
}

std::string weight_text(double weight) {
  return std::format("{:.3f}", (std::round(1000 * weight) / 1000) + 0.0);  // Adding zero turns -0 into 0.
}

std::string verdict(const Findings& findings) {
  const auto& polynomial = findings.polynomial();
  const double error = findings.summary.expected_error;
  if (polynomial.rank() == 0) {
    const bool constant = std::ranges::all_of(
        findings.points, [&](const Point& point) { return point.actual == findings.points.front().actual; });
    return constant
               ? std::format("{} is constant, so there is nothing to explain.", findings.target())
               : std::format("The fit explains little or nothing: it predicts {} by its mean, whatever the inputs.",
                             findings.target());
  }
  const std::string model =
      std::format("polynomial of degree {} in {}{}", polynomial.degree(),
                  polynomial.rank() < polynomial.dimension() ? counted(polynomial.rank(), "direction") + " among " : "",
                  counted(polynomial.dimension(), "input"));
  if (error > poor_error) {
    return std::format("The fit explains little: a {} should explain only {} of the variance of {} on new rows.", model,
                       explained(error), findings.target());
  }
  if (error < rounding_error) return std::format("{} is, all but exactly, a {}.", findings.target(), model);
  return std::format("A {} should explain {} of the variance of {} on new rows.", model, explained(error),
                     findings.target());
}

std::string gist(const Findings& findings) {
  constexpr double most_of = 0.9;
  const auto leading = [](const auto& shares) {
    std::pair<Index, double> taken;
    for (const double share : shares) {
      if (taken.second < most_of) taken = {taken.first + 1, taken.second + share};
    }
    return taken;
  };
  const auto& polynomial = findings.polynomial();
  if (findings.importance.sum() == 0 || findings.summary.expected_error > poor_error) return "";
  std::string text;
  if (const auto [count, share] = leading(polynomial.variance_shares()); count < polynomial.rank()) {
    text = std::format("The first {} {} of the fit's variance. ",
                       count == 1 ? "direction carries" : std::format("{} directions carry", count), share_text(share));
  }
  constexpr Index most_named = 6;
  const auto [count, share] = leading(findings.importance(largest(findings.importance, polynomial.dimension())));
  const std::string first = input_list(findings, largest(findings.importance, count > most_named ? 3 : count));
  return text + std::format("{} of the importance is {} {}.", share_text(share),
                            count > most_named ? std::format("spread over {} inputs, led by", count) : "in", first);
}

std::vector<std::string> cautions(const Findings& findings) {
  std::vector<std::string> notes;
  add_doubts(findings, notes);
  add_rows_set_aside(findings, notes);
  add_columns_set_aside(findings, notes);
  const Roles& roles = findings.model.roles;
  const auto is_garbled = [](const Role& role) { return role.name.contains("\uFFFD"); };
  if (is_garbled(roles.target) || std::ranges::any_of(roles.inputs, is_garbled))
    notes.emplace_back("Some letters in the names cannot be read. To keep them, save the table as CSV in UTF-8.");
  return notes;
}

std::vector<Fact> facts(const Findings& findings) {
  const Summary& summary = findings.summary;
  std::vector<Fact> facts{
      {.label = "Expected error", .text = std::format("{:.3g} (1 − R² on new rows)", summary.expected_error)},
      {.label = "Training error",
       .text =
           std::format("{:.3g} on the {} of the fit", summary.training_error, counted(summary.samples_used, "row"))}};
  if (const auto& test = findings.test) {
    facts.push_back({.label = "Test error",
                     .text = std::isnan(test->error)
                                 ? std::format("none, as the target is constant in the {}", test_rows(*test))
                                 : std::format("{:.3g} on the {}", test->error, test_rows(*test))});
  }
  const auto& polynomial = findings.polynomial();
  facts.push_back({.label = "Margin", .text = margin_text(findings)});
  facts.push_back(
      {.label = "Model",
       .text = std::format("rank {}, degree {}; the fit {} after {}", polynomial.rank(), polynomial.degree(),
                           to_string(summary.termination), counted(summary.iterations, "step"))});
  facts.push_back({.label = "Table", .text = std::format("{} ({})", findings.table, findings.format)});
  return facts;
}

bool is_chosen(const Findings& findings, const Candidate& candidate) {
  return candidate.rank == findings.polynomial().rank() && candidate.degree == findings.polynomial().degree();
}

std::string score_text(const Findings& findings, const Candidate& candidate) {
  if (is_chosen(findings, candidate)) return "chosen";
  const auto& candidates = findings.summary.candidates;
  const auto chosen =
      std::ranges::find_if(candidates, [&](const Candidate& other) { return is_chosen(findings, other); });
  const double base =
      chosen != candidates.end() ? chosen->score : std::ranges::min(candidates, {}, &Candidate::score).score;
  const double excess = candidate.score - base;
  if (!std::isfinite(excess)) return "failed";
  if (std::abs(excess) >= 1e6) return std::format("{:+.0f}M", excess / 1e6);
  if (std::abs(excess) >= 1e4) return std::format("{:+.0f}k", excess / 1e3);
  return std::format("{:+.{}f}", excess, std::abs(excess) < 10 ? 1 : 0);
}

}  // namespace fewdim::program
