#include "report/printed.hpp"

#include "io/text.hpp"
#include "report/sentences.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <vector>

namespace fewdim::program {
namespace {

std::string directions_text(const Findings& findings) {
  constexpr Index most_inputs = 60;
  const auto& polynomial = findings.polynomial();
  const Matrix<double> directions = polynomial.directions();
  const auto inputs = largest(findings.importance, most_inputs);
  constexpr std::string_view last_row = "share of variance";
  std::size_t width = last_row.size();
  for (const Index i : inputs) width = std::max(width, length(findings.input(i)));

  std::string text = "\nDirections, as weights on the standardised inputs:\n";
  const auto add_row = [&](std::string_view name, std::string_view importance, const auto& cell) {
    text += std::format("  {:{}} {:>10}", name, width, importance);
    for (Index j = 0; j < polynomial.rank(); ++j) text += std::format(" {:>8}", cell(j));
    text += '\n';
  };
  add_row("input", "importance", [](Index j) { return j + 1; });
  for (const Index i : inputs) {
    add_row(findings.input(i), share_text(findings.importance(i)),
            [&](Index j) { return weight_text(directions(i, j)); });
  }
  if (const Index more = polynomial.dimension() - std::ssize(inputs); more > 0)
    text += std::format("  and {} more; --json has all\n", more);
  add_row(last_row, "", [shares = polynomial.variance_shares()](Index j) { return share_text(shares(j)); });
  return text;
}

std::string candidates_text(const Findings& findings) {
  const auto& candidates = findings.summary.candidates;
  const auto degrees = candidates | std::views::transform(&Candidate::degree) | std::ranges::to<std::set>();
  constexpr std::size_t cell_width = 8;
  std::string text = "\nThe models that were tried, by their score above the chosen one's. Lower is better:\n  degree ";
  for (const Index degree : degrees) text += std::format("{:>{}}", degree, cell_width);
  const auto same_rank = [](const Candidate& a, const Candidate& b) { return a.rank == b.rank; };
  for (const auto row : candidates | std::views::chunk_by(same_rank)) {
    text += std::format("\n  rank {:<2}", row.front().rank);
    std::size_t filled = 0;
    for (const Candidate& candidate : row) {
      const auto cells =
          static_cast<std::size_t>(std::distance(degrees.begin(), degrees.upper_bound(candidate.degree)));
      text += std::format("{:>{}}", score_text(findings, candidate), cell_width * (cells - filled));
      filled = cells;
    }
  }
  text += '\n';
  return text;
}

}  // namespace

std::string summary_text(const Findings& findings) {
  std::string text;
  for (const auto& [label, fact] : facts(findings)) text += std::format("{:16}{}\n", label + ":", fact);
  text += std::format("\n{}\n", verdict(findings));
  if (const std::string more = gist(findings); !more.empty()) text += more + '\n';
  for (const std::string& caution : cautions(findings)) text += std::format("- {}\n", caution);
  if (findings.polynomial().rank() > 0) text += directions_text(findings);
  if (findings.summary.candidates.size() > 1) text += candidates_text(findings);
  return text;
}

std::string summary_json(const Findings& findings) {
  using nlohmann::json;
  const Summary& summary = findings.summary;
  const auto& polynomial = findings.polynomial();
  const Roles& roles = findings.model.roles;
  const auto array = [](const auto& items, const auto& convert) {
    json converted = json::array();
    for (const auto& item : items) converted.push_back(convert(item));
    return converted;
  };
  const auto numbers = [](const Vector<double>& values) { return std::vector(values.begin(), values.end()); };
  const auto names = [&](const std::vector<Index>& inputs) {
    return array(inputs, [&](Index i) { return roles.inputs[static_cast<std::size_t>(i)].name; });
  };
  const Matrix<double> weights = polynomial.directions();
  const Matrix<double> errors = polynomial.direction_errors();
  const auto direction = [&, shares = polynomial.variance_shares()](Index j) {
    return json{{"variance_share", shares(j)},
                {"weights", numbers(weights.col(j))},
                {"standard_errors", numbers(errors.col(j))}};
  };
  const auto candidate = [](const Candidate& tried) {
    return json{{"rank", tried.rank}, {"degree", tried.degree}, {"score", tried.score}};
  };
  const auto& test = findings.test;

  return json{
      {"expected_error", summary.expected_error},
      {"training_error", summary.training_error},
      {"margin", findings.margin},
      {"test", test ? json{{"error", test->error}, {"rows", test->rows}, {"failed_rows", test->failed}} : json()},
      {"verdict", verdict(findings)},
      {"cautions", cautions(findings)},
      {"converged", summary.converged()},
      {"termination", to_string(summary.termination)},
      {"iterations", summary.iterations},
      {"rank", polynomial.rank()},
      {"degree", polynomial.degree()},
      {"rows", summary.samples_used},
      {"short_table", summary.short_table},
      {"rows_counted_by", findings.unit},
      {"failed_rows", findings.failed},
      {"outliers", findings.outliers},
      {"target", roles.target.name},
      {"inputs", array(roles.inputs, [](const Role& input) { return input.name; })},
      {"importance", numbers(findings.importance)},
      {"directions", array(std::views::iota(Index{0}, polynomial.rank()), direction)},
      {"constant_inputs", names(summary.constant_inputs)},
      {"row_number_inputs", names(summary.row_number_inputs)},
      {"collinear_inputs", array(summary.collinear_inputs, names)},
      {"candidates", array(summary.candidates, candidate)}}
      .dump(2);
}

}  // namespace fewdim::program
