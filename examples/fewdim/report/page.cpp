#include "report/page.hpp"

#include "io/text.hpp"
#include "report/figures.hpp"
#include "report/sentences.hpp"
#include "report/style.hpp"
#include "report/svg.hpp"

#include <algorithm>
#include <cmath>
#include <format>

namespace fewdim::program {
namespace {

constexpr Index most_directions = 12;
constexpr Index open_directions = 3;  // The rest unfold on a click.

/// The one way in which text enters the page.
std::string element(std::string_view tag, std::string_view text) {
  return std::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

std::string figure(std::string_view title, std::string_view svg, std::string_view caption = "") {
  return std::format("<figure>{}{}\n{}</figure>\n", element("h3", title), svg,
                     caption.empty() ? "" : element("figcaption", caption));
}

std::string side_by_side(std::string_view figures) {
  return std::format("<div class=\"figures\">\n{}</div>\n", figures);
}

std::string unfoldable(std::string_view title, std::string_view html) {
  return std::format("<details>{}{}</details>\n", element("summary", title), html);
}

std::string section(std::string_view title, std::string_view introduction, std::string_view figures) {
  return element("h2", title) + element("p", introduction) + side_by_side(figures);
}

std::string opening(const Findings& findings) {
  std::string html = element("h1", verdict(findings)) + element("p", gist(findings)) + "<dl>\n";
  for (const auto& [label, text] : facts(findings)) html += element("dt", label) + element("dd", text);
  html += "</dl>\n";
  std::string items;
  for (const std::string& caution : cautions(findings)) items += element("li", caution);
  return items.empty() ? html : std::format("{}<ul>\n{}</ul>\n", html, items);
}

std::string key_to_marks(const Findings& findings) {
  const Index shown = std::ranges::count(findings.points, Point::Kind::fitted, &Point::kind);
  const bool sampled = shown + std::ssize(findings.outliers) < findings.summary.samples_used;
  std::string key = sampled ? std::format("The dots are {} of the {} fitted rows, drawn at random.", shown,
                                          findings.summary.samples_used)
                            : "Each dot is a fitted row.";
  if (findings.test) key += " Diamonds are test rows.";
  if (!findings.outliers.empty()) key += " Crosses are outliers.";
  if (findings.test || !findings.outliers.empty()) key += " Any that are off the scale are drawn at its edge.";
  return key;
}

std::string shape_section(const Findings& findings) {
  const Index rank = findings.polynomial().rank();
  std::string figures =
      figure("Along the first direction", ridge_figure(findings),
             rank == 1 ? "The curve is the fit. It has no second direction."
                       : "The curve is the fit, averaged over its other directions. They add to the scatter about it.");
  if (rank > 1) {
    figures += figure("Over the first two directions", contour_figure(findings),
                      std::format("The lines are contours of the fit{}, in the colours of the rows.",
                                  rank > 2 ? ", averaged over its other directions" : ""));
  }
  return section("The shape of " + findings.target(),
                 "A direction is a weighted sum of the inputs, each in standard deviations from its mean. " +
                     key_to_marks(findings),
                 figures);
}

std::string weights_table(const Findings& findings) {
  constexpr Index most_rows = 1000;
  constexpr std::size_t longest_name = 60;
  const Matrix<double> weights = findings.polynomial().directions();
  const Matrix<double> errors = findings.polynomial().direction_errors();
  const Index directions = std::min(weights.cols(), most_directions);
  std::string rows = "<tr>" + element("th", "input") + element("th", "importance");
  for (Index j = 0; j < directions; ++j) rows += element("th", std::format("direction {}", j + 1));
  for (const Index i : largest(findings.importance, most_rows)) {
    rows += "</tr><tr>" + element("td", shortened(findings.input(i), longest_name)) +
            element("td", share_text(findings.importance(i)));
    for (Index j = 0; j < directions; ++j)
      rows += element("td", std::format("{} ± {:.3f}", weight_text(weights(i, j)), errors(i, j)));
  }
  const std::string which =
      weights.rows() > most_rows ? std::format("The {} most important inputs", most_rows) : "Every input";
  return unfoldable(which + " as a table, with standard errors", std::format("<table>\n{}</tr></table>", rows));
}

std::string inputs_section(const Findings& findings) {
  const auto& polynomial = findings.polynomial();
  const Vector<double> shares = polynomial.variance_shares();
  std::string figures;
  std::string folded_figures;
  const Index directions = std::min(polynomial.rank(), most_directions);
  for (Index j = 0; j < directions; ++j) {
    (j < open_directions ? figures : folded_figures) +=
        figure(std::format("Direction {}: {} of the fit's variance", j + 1, share_text(shares(j))),
               weights_figure(findings, j));
  }
  figures += figure("The importance of the inputs", importance_figure(findings),
                    "How much the predictions change when one input is taken from another row: its share of the mean "
                    "squared changes.");
  std::string introduction =
      polynomial.rank() < polynomial.dimension()
          ? "The error bars are 95 % intervals, for the uncertainty of the subspace that the directions span."
          : "With as many directions as inputs their subspace is certain, so the weights have no error bars.";
  if (polynomial.dimension() > most_bars)
    introduction +=
        std::format(" Each chart shows its {} largest of the {} inputs.", most_bars, polynomial.dimension());
  std::string html = section("The inputs that matter", introduction, figures);
  if (directions > open_directions) {
    html += unfoldable(
        std::format("{}, with {} of the fit's variance", counted(directions - open_directions, "more direction"),
                    share_text(shares.segment(open_directions, directions - open_directions).sum())),
        side_by_side(folded_figures));
  }
  return html + weights_table(findings);
}

std::string errors_section(const Findings& findings) {
  const std::string outliers = findings.outliers.empty()
                                   ? "No row is an outlier."
                                   : std::format("Outliers are marked by their {} in the table.", findings.unit);
  std::string introduction = key_to_marks(findings);
  constexpr double flattering = 1.5;
  const double wider = std::sqrt(findings.summary.expected_error / findings.summary.training_error);
  if (wider > flattering && std::isfinite(wider)) {
    introduction +=
        std::format(" The fit has seen the dots: expect it to miss new rows by {:.1f} times as much.", wider);
  }
  return section("How well it fits", introduction,
                 figure("Predicted against actual", prediction_figure(findings),
                        "A perfect fit would put every row on the dashed line.") +
                     figure("Residuals", residual_figure(findings),
                            "A pattern here is something that the model misses. " + outliers));
}

std::string choice_section(const Findings& findings) {
  constexpr std::string_view title = "How rank and degree were chosen";
  if (findings.summary.candidates.size() < 2) {
    return element("h2", title) +
           element("p", std::format("Only rank {} with degree {} was fitted.", findings.polynomial().rank(),
                                    findings.polynomial().degree()));
  }
  return element("h2", title) +
         element("p",
                 "Each model that was tried has a score, its negative log evidence, which weighs its error against its "
                 "size. A cell shows that score above the chosen model's. Lower is better, and a near tie goes to the "
                 "smaller model.") +
         candidates_figure(findings);
}

}  // namespace

std::string report_page(const Findings& findings) {
  const std::string title = std::format("{} in {}", findings.target(), findings.table);
  const bool has_directions = findings.polynomial().rank() > 0;
  return std::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
{}<style>{}</style>
</head>
<body>
{}{}{}{}{}</body>
</html>
)",
                     element("title", title), report_style, opening(findings),
                     has_directions ? shape_section(findings) + inputs_section(findings) : "", errors_section(findings),
                     choice_section(findings), element("footer", "Made by fewdim " FEWDIM_VERSION "."));
}

}  // namespace fewdim::program
