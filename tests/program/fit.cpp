// What `fit` says, and its options.

#include "folder.hpp"
#include "sheet.hpp"

#include <cmath>

namespace fewdim::program::tests {

TEST_CASE("With no arguments the program fits its sample and writes a report", "[fit]") {
  const Folder folder;
  const std::string out = folder.run("");
  CHECK(out.starts_with("Expected error:"));
  CHECK_THAT(out,
             ContainsSubstring("Training error") && ContainsSubstring("converged") && ContainsSubstring("load_factor"));
  CHECK(folder.shell("grep -l '</html>' fewdim-*/report.html").status == 0);
}

TEST_CASE("The summary gives the planted rank and degree and direction by name", "[fit]") {
  const Folder folder;
  folder.write("runs.csv", text(make_sheet({.rows = 300, .noise = 0.05})));
  const Json summary = folder.fit("runs.csv");
  CHECK(summary["rank"] == 1);
  CHECK(summary["degree"] == 2);
  CHECK(summary["inputs"] == Json{"x1", "x2", "x3", "x4"});
  CHECK(summary["expected_error"] < 0.002);
  const Numbers weights = summary["directions"][0]["weights"];
  const Numbers importance = summary["importance"];
  for (const auto& [weight, share, truth] : std::views::zip(weights, importance, Numbers{2, -1, 2, 0})) {
    CHECK_THAT(weight, WithinAbs(truth / 3, 0.05));
    CHECK_THAT(share, WithinAbs(truth * truth / 9, 0.06));
  }
}

TEST_CASE("Shares are of the variance over the rows", "[fit]") {
  // Over [-2, 2], x^2 has the variance 64/45 and x has 4/3. Its share would be 84 % by slopes, and 73 % if Gaussian.
  const auto trough = [](const Numbers& x) { return x[0] * x[0] + x[1]; };
  const Folder folder;
  folder.write("runs.csv", text(make_sheet({.rows = 1000, .inputs = 2, .target = trough})));
  const Json summary = folder.fit("runs.csv --rank 2 --degree 2");
  for (const Json& share : {summary["importance"][0], summary["directions"][0]["variance_share"]})
    CHECK_THAT(share.get<double>(), WithinAbs(64.0 / (64 + 60), 0.05));
}

TEST_CASE("The summary says plainly when a fit is not to be trusted", "[fit]") {
  const Folder folder;
  folder.write("noise.csv", text(make_sheet({.rows = 100, .target = [](const Numbers&) { return 0.0; }, .noise = 1})));
  CHECK_THAT(folder.run("fit noise.csv"), ContainsSubstring("explains little") && ContainsSubstring("Do not rely"));
  folder.write("short.csv", text(make_sheet({.rows = 12, .inputs = 20})));
  CHECK_THAT(folder.shell("fewdim fit short.csv").out, ContainsSubstring("too short"));
  folder.write("flat.csv", text(make_sheet({.target = [](const Numbers&) { return 7.0; }})));
  CHECK_THAT(folder.run("fit flat.csv --report flat.html"), ContainsSubstring("y is constant"));
}

TEST_CASE("Outliers and useless columns are named as the file has them", "[fit]") {
  Sheet sheet = with_labels(with_labels(make_sheet({.rows = 200, .noise = 0.05}), "gravity", "9.81"), "run", "{}");
  sheet = with_cell(with_cell(sheet, 10, 3, ""), 58, 7, "-9999");
  const Folder folder;
  folder.write("runs.csv", "# a comment\n" + text(sheet));
  const Json summary = folder.fit("runs.csv");
  CHECK(summary["failed_rows"] == Json{11});
  CHECK(summary["outliers"] == Json{59});
  CHECK(summary["constant_inputs"] == Json{"gravity"});
  CHECK(summary["row_number_inputs"] == Json{"run"});
}

TEST_CASE("Columns can be ignored or be the weights", "[fit]") {
  const Folder folder;
  Sheet sheet = with_labels(with_labels(make_sheet({.rows = 60}), "trust", "1"), "case", "\"wing {}, flaps down\"");
  for (std::size_t line = 2; line < 62; line += 2) sheet = with_cell(with_cell(sheet, line, 2, "0"), line, 7, "5");
  folder.write("runs.csv", text(sheet));
  const Json summary = folder.fit("runs.csv --ignore CASE,x4 --weights trust");
  CHECK(summary["inputs"] == Json{"x1", "x2", "x3"});
  CHECK(summary["expected_error"] < 1e-12);
  CHECK(folder.fit("runs.csv --ignore case --weights trust --holdout 0.3")["test"]["error"] < 1e-12);
  CHECK(folder.fit("runs.csv --ignore case --ignore trust")["expected_error"] > 0.01);
}

TEST_CASE("A power law is linear on log scales and is predicted in its own units", "[fit]") {
  Sheet sheet{{"mass", "speed", "energy"}};
  for (int i = 1; i <= 30; ++i) {
    const int speed = 1 + (i * 7) % 11;
    sheet.push_back({std::to_string(2 * i * i), std::to_string(speed), std::to_string(i * i * speed * speed)});
  }
  const Folder folder;
  folder.write("runs.csv", text(sheet));
  folder.write("new.csv", "speed,mass\n6,100\n");
  for (const std::string logs : {"--log-inputs --log-target", "--log mass,speed,energy"}) {
    CHECK(folder.fit("runs.csv --model model.json " + logs)["degree"] == 1);
    CHECK_THAT(numbers(cells(folder.run("predict model.json new.csv")))[0][0], WithinRel(1800, 1e-9));
  }
}

TEST_CASE("The test error is that of the model's predictions", "[fit]") {
  const Folder folder;
  const Sheet fresh = make_sheet({.rows = 50, .noise = 0.3, .seed = 2});
  folder.write("runs.csv", text(make_sheet({.rows = 100, .noise = 0.3})));
  folder.write("test.csv", text(with_columns(fresh, {4, 3, 2, 1, 0})));
  const Json test = folder.fit("runs.csv --test test.csv --model model.json")["test"];
  double sum = 0;
  double squares = 0;
  double missed = 0;
  for (const auto& [predicted, row] :
       std::views::zip(numbers(cells(folder.run("predict model.json test.csv"))), numbers(fresh))) {
    sum += row[4];
    squares += row[4] * row[4];
    missed += std::pow(row[4] - predicted[0], 2);
  }
  CHECK(test["rows"] == 50);
  CHECK_THAT(test["error"].get<double>(), WithinRel(missed / (squares - sum * sum / 50), 1e-9));

  folder.write("slip.csv", text(with_cell(fresh, 31, 5, "-9999")));
  CHECK_THAT(folder.run("fit runs.csv --test slip.csv"), ContainsSubstring("The worst is line 31"));

  const Json held = folder.fit("runs.csv --holdout 0.25 --seed 5 --threads 2");
  CHECK(held["rows"] == 75);
  CHECK(held["test"]["rows"] == 25);
  CHECK(held == folder.fit("runs.csv --holdout 0.25 --seed 5 --threads 2"));
  CHECK(held["test"] != folder.fit("runs.csv --holdout 0.25 --seed 6 --threads 2")["test"]);
}

TEST_CASE("A fit that does not converge ends with status 1 and keeps its files", "[fit]") {
  const Folder folder;
  folder.write("runs.csv", text(make_sheet({.rows = 200, .inputs = 8, .target = saddle, .noise = 0.1})));
  const Result result = folder.shell("fewdim fit runs.csv --max-steps 1 --model model.json --report report.html");
  CHECK(result.status == 1);
  CHECK_THAT(result.out, ContainsSubstring("did not converge"));
  CHECK_THAT(folder.read("report.html"), ContainsSubstring("did not converge"));
  CHECK(cells(folder.run("predict model.json runs.csv")).size() == 201);
}

TEST_CASE("The program can be quiet and tell its version and teach by example", "[fit]") {
  const Folder folder;
  folder.write("runs.csv", text(make_sheet()));
  const Result quiet = folder.shell("fewdim fit runs.csv --quiet --model model.json");
  CHECK((quiet.out + quiet.err).empty());
  CHECK(folder.has("model.json"));
  CHECK(folder.run("--version") == "fewdim " FEWDIM_VERSION "\n");
  for (const std::string command : {"", "fit", "predict", "decompose"}) {
    CHECK_THAT(folder.run(command + " --help"), ContainsSubstring("Examples:\n  fewdim " + command));
  }
}

}  // namespace fewdim::program::tests
