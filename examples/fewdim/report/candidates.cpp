/// The figure of the ranks and degrees that were tried.

#include "report/axes.hpp"
#include "report/figures.hpp"
#include "report/sentences.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>

namespace fewdim::program {

std::string candidates_figure(const Findings& findings) {
  const auto& candidates = findings.summary.candidates;
  const auto ranks = candidates | std::views::transform(&Candidate::rank) | std::ranges::to<std::set>();
  const auto degrees = candidates | std::views::transform(&Candidate::degree) | std::ranges::to<std::set>();
  constexpr Pixel origin{.x = 44, .y = 4};
  constexpr Pixel cell{.x = 52, .y = 26};
  const auto centre = [&](Index rank, Index degree) {
    const auto middle = [](const auto& all, Index one) {
      return static_cast<double>(std::distance(all.begin(), all.find(one))) + 0.5;
    };
    return Pixel{.x = origin.x + (cell.x * middle(degrees, degree)), .y = origin.y + (cell.y * middle(ranks, rank))};
  };
  const Pixel end{.x = origin.x + (cell.x * static_cast<double>(degrees.size())),
                  .y = origin.y + (cell.y * static_cast<double>(ranks.size()))};

  Drawing drawing;
  for (const Index rank : ranks) drawing.text({.x = origin.x - 8, .y = centre(rank, 0).y}, std::to_string(rank), "end");
  for (const Index degree : degrees) drawing.text({.x = centre(0, degree).x, .y = end.y + 12}, std::to_string(degree));
  drawing.upright_text({.x = 10, .y = (origin.y + end.y) / 2}, "rank");
  drawing.text({.x = (origin.x + end.x) / 2, .y = end.y + 32}, "degree", "axis");
  for (const Candidate& candidate : candidates) {
    const Pixel at = centre(candidate.rank, candidate.degree);
    const bool chosen = is_chosen(findings, candidate);
    drawing.box({.x = at.x - (cell.x / 2) + 1, .y = at.y - (cell.y / 2) + 1},
                {.x = at.x + (cell.x / 2) - 1, .y = at.y + (cell.y / 2) - 1}, chosen ? "chosen" : "tried");
    drawing.text(at, score_text(findings, candidate), chosen ? "reversed" : "");
  }
  drawing.box(origin, end, "frame");
  return drawing.svg({.x = std::max(end.x + 4, chart_size.x), .y = end.y + 44},
                     "The scores of the ranks and degrees that were tried");
}

}  // namespace fewdim::program
