// The report, as a real browser lays it out.

#include "folder.hpp"
#include "report/trend.hpp"
#include "sheet.hpp"

#include <unistd.h>

namespace fewdim::program::tests {
namespace {

Json open_in_browser(const Folder& folder) {
  folder.write("inspect.html", contents(FEWDIM_TESTS_FOLDER "/inspect_report.html"));
  const Result result =
      folder.shell(std::string("HOME=\"$PWD\" '" FEWDIM_BROWSER
                               "' --headless --disable-gpu --no-first-run --user-data-dir=profile ") +
                   "--disable-background-networking --disable-component-update --disable-sync --disable-quic "
                   "--host-resolver-rules='MAP * ~NOTFOUND' --allow-file-access-from-files " +
                   (geteuid() == 0 ? "--no-sandbox " : "") + "--dump-dom \"file://$PWD/inspect.html\"");
  INFO("Chromium must be installed, or named by FEWDIM_BROWSER in CMake.\n" << result.err);
  REQUIRE(result.status == 0);
  const std::size_t start = result.out.find("{\"faults\"");
  REQUIRE(start != std::string::npos);
  return Json::parse(result.out.substr(start, result.out.find("</pre>") - start));
}

}  // namespace

TEST_CASE("A browser shows the verdict and every chart with names as text", "[report]") {
  const std::string markup = "<b>x</b>&amp;<img src=a>";
  Sheet sheet = make_sheet({.rows = 300, .inputs = 6, .target = saddle, .noise = 0.1});
  sheet[0] = {markup, "Δp [kPa]", std::string(200, 'W'), "x4", "x5", "x6", "</title><script>y</script>"};
  const Folder folder;
  folder.write("runs.csv", text(with_cell(sheet, 58, 7, "-9999")));
  const Json summary = folder.fit("runs.csv --report report.html");
  const Json page = open_in_browser(folder);
  CHECK(page["faults"] == Json::array());
  CHECK(page["verdict"] == summary["verdict"]);
  CHECK(page["charts"].size() == 8);  // Two of the shape, three of the inputs, two of the errors, and the choice.
  CHECK(page["foreign"] == 0);
  CHECK(page["loaded"] == 0);
  for (const std::string label : {"Δp [kPa]", "line 58", "direction 2"})
    CHECK(std::ranges::contains(page["labels"], Json(label)));
  CHECK_THAT(page["labels"].dump(), ContainsSubstring(markup.substr(0, 14)));
}

TEST_CASE("The curve of a fit is its mean over the directions that are not shown", "[report]") {
  const Folder folder;
  folder.write("runs.csv", text(make_sheet({.rows = 100, .target = saddle})));
  folder.run("fit runs.csv --rank 2 --degree 2 --model model.json");
  Findings findings{.table = "",
                    .format = "",
                    .unit = "",
                    .model = read_model_file(folder / "model.json"),
                    .summary = {},
                    .failed = {}};
  Random random;
  for (int row = 0; row < 2000; ++row) {
    const double first = random.uniform();
    const double second = random.normal();
    findings.points.push_back({.predicted = 10 * first + second * second, .first = first, .second = second});
  }
  const Matrix<double> nodes = Vector<double>::LinSpaced(5, 0, 1);
  const Vector<double> curve = trend(findings, nodes);
  for (Index i = 0; i < 5; ++i) CHECK_THAT(curve(i), WithinAbs(10 * nodes(i) + 1, 0.4));
}

TEST_CASE("The report of a wide or long table stays small and readable", "[report][large]") {
  const bool wide = GENERATE(true, false);
  const auto plane = [](const Numbers& x) { return 1e-7 * (1e4 + x[0] - x[1]); };
  const Folder folder;
  folder.write(
      "runs.csv",
      text(make_sheet({.rows = wide ? 60U : 30'000U, .inputs = wide ? 1000U : 2U, .target = plane, .noise = 1e-8})));
  CHECK(folder.shell("fewdim fit runs.csv --rank 1 --degree 1 --report report.html").status < 2);
  CHECK(folder.read("report.html").size() < 1'000'000);
  CHECK(open_in_browser(folder)["faults"] == Json::array());
}

}  // namespace fewdim::program::tests
