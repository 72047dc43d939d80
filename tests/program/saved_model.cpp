// The model file, through the program and through <fewdim/json.hpp>.

#include "folder.hpp"
#include "sheet.hpp"

#include <fewdim/json.hpp>

#include <cmath>
#include <numeric>

namespace fewdim::program::tests {
namespace {

Numbers hermite_terms(const Json& model, const Numbers& z) {
  Numbers values;
  for (const Json& term : model["terms"]) {
    double& product = values.emplace_back(1);
    for (std::size_t j = 0; j < z.size(); ++j) {
      const unsigned k = term[j];  // `std::hermite` is the physicists' polynomial.
      product *= std::hermite(k, z[j] / std::numbers::sqrt2) / std::sqrt(std::exp2(k) * std::tgamma(k + 1));
    }
  }
  return values;
}

/// A row times a matrix that is a list of rows.
Numbers times(const Numbers& row, const Json& matrix) {
  Numbers product(matrix[0].size());
  for (const auto& [value, weights] : std::views::zip(row, matrix)) {
    for (std::size_t j = 0; j < product.size(); ++j) product[j] += value * weights[j].get<double>();
  }
  return product;
}

double dot(const Numbers& a, const Numbers& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

/// The recipe of docs/files.md, which shares no code with the library.
double evaluate_by_hand(const Json& model, const Numbers& x) {
  Numbers u;
  for (const auto& [input, value] : std::views::zip(model["inputs"], x)) {
    u.push_back(((input["log"] == true ? std::log(value) : value) - input["mean"].get<double>()) /
                input["deviation"].get<double>());
  }
  Numbers z = times(u, model["frame"]);
  while (dot(z, z) > 1) {
    const Numbers d = times(hermite_terms(model, z), model["uncertainty"]["doubts"]);
    if (dot(d, d) <= 1 + 2 * d[0] * d[0]) break;
    for (double& coordinate : z) coordinate *= 0.95;
  }
  const double y = dot(hermite_terms(model, z), model["coefficients"]);
  return model["output"]["log"] == true ? std::exp(y) : y;
}

}  // namespace

TEST_CASE("A model file of format version 1 predicts what it always has", "[model]") {
  const std::string kept = FEWDIM_TESTS_FOLDER "/formats/version_1";
  const Folder folder;
  const auto rows = numbers(cells(contents(kept + ".csv")));
  const auto found = numbers(cells(folder.run("predict '" + kept + ".json' '" + kept + ".csv' --standard-errors")));
  REQUIRE(found.size() == rows.size());
  for (const auto& [outputs, row] : std::views::zip(found, rows)) {
    CHECK_THAT(outputs[0], WithinRel(row[row.size() - 2], 1e-12));
    CHECK_THAT(outputs[1], WithinRel(row.back(), 1e-12));
    CHECK_THAT(outputs[0], WithinRel(evaluate_by_hand(Json::parse(contents(kept + ".json")), row), 1e-12));
  }
}

TEST_CASE("A model goes to JSON and back with the same bits", "[model]") {
  Random random;
  const auto any = [&random](Index rows, Index cols) -> Matrix<double> {
    return Matrix<double>::NullaryExpr(
        rows, cols, [&random] { return std::ldexp(random.uniform(), static_cast<int>(random.below(60)) - 30); });
  };
  const Index input_columns = GENERATE(1, 5);
  ModelParts<double> parts{
      .inputs = {.mean = any(5, 1), .deviation = any(5, 1), .lower = any(5, 1), .upper = any(5, 1)},
      .frame = any(5, 2),
      .basis = HermiteBasis<double>({{0, 0}, {1, 0}, {0, 1}, {2, 0}}),
      .coefficients = any(4, 1),
      .degree = 3,
      .uncertainty = {.noise = 0.1,
                      .coefficients = any(4, 4),
                      .directions = any(2, 2),
                      .inputs = any(5, input_columns),
                      .doubts = any(4, 3)}};
  parts.strength = Eigen::Vector2d(0.1, 0.7).asDiagonal();
  const SavedModel saved{.model = LowRankPolynomial<double>(parts),
                         .output = {.name = "\"Δp\"", .log = true},
                         .notes = {{"by", "a test"}}};
  const Folder folder;
  save_model(folder / "model.json", saved);
  const SavedModel loaded = load_model(folder / "model.json");

  const auto& back = loaded.model.parts();
  CHECK(
      (back.frame == parts.frame && back.coefficients == parts.coefficients && back.inputs.mean == parts.inputs.mean));
  CHECK((back.uncertainty.inputs == parts.uncertainty.inputs &&
         back.uncertainty.coefficients == parts.uncertainty.coefficients &&
         back.uncertainty.doubts == parts.uncertainty.doubts));
  CHECK(loaded.model.directions() == saved.model.directions());
  CHECK(loaded.output == saved.output);
  CHECK(loaded.notes == saved.notes);
  CHECK(to_json(loaded) == folder.read("model.json"));
}

TEST_CASE("A cut or damaged or newer model is refused with the cause", "[model]") {
  const Folder folder;
  folder.write("runs.csv", text(make_sheet()));
  folder.run("fit runs.csv --model model.json");
  const std::string whole = folder.read("model.json");
  const auto cause = [&folder](const std::string& file) {
    folder.write("bad.json", file);
    return folder.refusal("predict bad.json runs.csv");
  };
  Json edited = Json::parse(whole);
  CHECK_THAT(cause(whole.substr(0, whole.size() / 2)), ContainsSubstring("bad.json: the model is cut short"));
  CHECK_THAT(cause(replaced(whole, "\"version\": 1", "\"version\": 2")), ContainsSubstring("newer"));
  CHECK_THAT(cause(folder.read("runs.csv")), ContainsSubstring("not a fewdim model"));

  edited["degree"] = edited["degree"].get<double>();
  folder.write("indented.json", edited.dump(4));
  CHECK(folder.run("predict indented.json runs.csv") == folder.run("predict model.json runs.csv"));
  edited["coefficients"][1] = 0.5;
  CHECK_THAT(cause(edited.dump()), ContainsSubstring("checksum"));
  edited.erase("checksum");
  edited["frame"].erase(0);
  CHECK_THAT(cause(edited.dump()), ContainsSubstring("damaged"));
}

}  // namespace fewdim::program::tests
