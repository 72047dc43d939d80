#include "folder.hpp"
#include "sheet.hpp"

#include <fewdim/json.hpp>

#include <cmath>

namespace fewdim::program::tests {
namespace {

struct Fitted : Folder {
  explicit Fitted(const Sheet& sheet = make_sheet()) {
    write("runs.csv", text(sheet));
    run("fit runs.csv --rank 1 --degree 2 --model model.json");
  }

  [[nodiscard]] std::string predict(const std::string& table, const std::string& options = "") const {
    write("new.csv", table);
    return run("predict model.json new.csv " + options);
  }
};

}  // namespace

TEST_CASE("Predictions have every digit of the library's", "[predict]") {
  const Fitted fitted;
  const Sheet fresh = make_sheet({.rows = 6, .seed = 2});
  const Sheet output = cells(fitted.predict(text(fresh)));
  REQUIRE(output.size() == 7);
  CHECK(output[0] == Row{"y"});
  RowMatrix<double> x(6, 4);
  for (const auto& [i, row] : std::views::enumerate(numbers(fresh))) std::copy_n(row.begin(), 4, &x(i, 0));
  const Vector<double> expected = load_model(fitted / "model.json").model.predict(x);
  for (const auto& [i, row] : std::views::enumerate(numbers(output))) {
    CHECK_THAT(row[0], Catch::Matchers::WithinULP(expected(i), 4));
    CHECK_THAT(row[0], WithinAbs(ridge({x(i, 0), x(i, 1), x(i, 2)}), 1e-8));
  }
}

TEST_CASE("Columns are matched by name or else by position", "[predict]") {
  const Fitted fitted;
  const Sheet fresh = make_sheet({.rows = 6, .seed = 2});
  const std::string expected = fitted.predict(text(fresh));
  CHECK(fitted.predict(replaced(text(with_labels(with_columns(fresh, {3, 1, 0, 2}), "case", "run {}")), "x", "X")) ==
        expected);
  CHECK(fitted.predict(text(without_names(fresh))) == expected);
  CHECK(fitted.predict(text(without_names(with_columns(fresh, {0, 1, 2, 3})))) == expected);

  fitted.write("few.csv", text(with_columns(fresh, {0, 1, 3})));
  CHECK_THAT(fitted.refusal("predict model.json few.csv"), ContainsSubstring("no column 'x3'"));
  fitted.write("few.csv", text(without_names(with_columns(fresh, {0, 1, 3}))));
  CHECK_THAT(fitted.refusal("predict model.json few.csv"), ContainsSubstring("4 inputs"));
}

TEST_CASE("The output stays aligned with a long input that has failed rows", "[predict]") {
  const Fitted fitted;
  constexpr std::size_t rows = 33'000;  // More than one batch.
  Sheet sheet(rows + 1, {"1", "1", "1", "0"});
  sheet[0] = {"x1", "x2", "x3", "x4"};
  sheet[1][1] = "";
  sheet[32'768] = Row(4);
  sheet[32'900][0] = "NaN";
  sheet[rows] = {"0", "0", "0", "90"};
  fitted.write("new.csv", text(sheet));
  const Result result = fitted.shell("cat new.csv | fewdim predict model.json /dev/stdin");
  const Sheet output = cells(result.out);
  REQUIRE(output.size() == rows + 1);
  for (const std::size_t row : {1U, 32'768U, 32'900U}) CHECK(output[row] == Row{"\"\""});
  CHECK(std::ranges::count(output, Row{"\"\""}) == 3);
  CHECK_THAT(std::stod(output[32'769][0]), WithinAbs(7, 1e-7));
  CHECK_THAT(std::stod(output[rows][0]), WithinAbs(5, 1e-6));
  CHECK_THAT(result.err, ContainsSubstring("lines 2 and 32901") && ContainsSubstring("far outside") &&
                             ContainsSubstring("line 33001"));
}

TEST_CASE("Standard errors cover fresh rows and coordinates follow the ridge", "[predict]") {
  const Fitted fitted(make_sheet({.rows = 400, .noise = 0.2}));
  const Sheet fresh = make_sheet({.rows = 500, .noise = 0.2, .seed = 2});
  const Sheet output = cells(fitted.predict(text(fresh), "--standard-errors --coordinates"));
  CHECK(output[0] == Row{"y", "standard_error", "direction_1"});
  int covered = 0;
  for (const auto& [found, row] : std::views::zip(numbers(output), numbers(fresh))) {
    covered += std::abs(found[0] - row[4]) < 1.96 * found[1] ? 1 : 0;
    const double deviation = 2 / std::numbers::sqrt3;
    CHECK_THAT(found[2], WithinAbs((2 * row[0] - row[1] + 2 * row[2]) / 3 / deviation, 0.25));
  }
  CHECK(covered > 450);
  CHECK(covered < 495);
}

TEST_CASE("A name in the output is text to a spreadsheet", "[predict]") {
  const Fitted fitted(with_cell(make_sheet(), 1, 5, R"x("=SUM(A1,""x"")")x"));
  CHECK(fitted.run("predict model.json runs.csv").starts_with(R"x("'=SUM(A1,""x"")")x"));
}

}  // namespace fewdim::program::tests
