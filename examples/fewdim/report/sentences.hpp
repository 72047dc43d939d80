#pragma once

/// A fit in plain words, which the printed summary and the page share.

#include "findings.hpp"

#include <string>
#include <vector>

namespace fewdim::program {

struct Fact {
  std::string label;
  std::string text;
};

/// One sentence.
std::string verdict(const Findings& findings);

/// Which directions and inputs do most of the work. Empty for a fit that explains little.
std::string gist(const Findings& findings);

/// What a reader must know before trusting the fit, the gravest first.
std::vector<std::string> cautions(const Findings& findings);

/// The errors, the table and why the fit stopped.
std::vector<Fact> facts(const Findings& findings);

/// A share as a percentage.
std::string share_text(double share);

/// A weight in a direction, which is between -1 and 1.
std::string weight_text(double weight);

/// How far a candidate's score is above that of the model, in a few characters, or "chosen".
std::string score_text(const Findings& findings, const Candidate& candidate);

bool is_chosen(const Findings& findings, const Candidate& candidate);

}  // namespace fewdim::program
