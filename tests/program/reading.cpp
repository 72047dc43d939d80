// Tables as people save them give the model of the clean file.

#include "folder.hpp"
#include "io/table_file.hpp"
#include "sheet.hpp"

#include <limits>
#include <map>

namespace fewdim::program::tests {
namespace {

/// The saved model, less the names and positions of its columns.
Json fitted_numbers(const Folder& folder, const std::string& arguments) {
  folder.run("fit --rank 1 --degree 2 --model model.json " + arguments);
  const Json model = Json::parse(folder.read("model.json"));
  return {model["frame"], model["coefficients"]};
}

Sheet respelled(Sheet sheet, const std::string& pattern) {
  for (Row& row : sheet | std::views::drop(1)) {
    for (std::string& cell : row) {
      const double value = std::stod(cell);
      cell = std::vformat(pattern, std::make_format_args(value));
    }
  }
  return sheet;
}

std::string all_quoted(const Sheet& sheet) {
  return "\"" + replaced(text(sheet, "\",\"", "\"\n\"") + "\n", "\n\"\n", "\n");
}

std::map<std::string, std::string> dialects(const Sheet& sheet) {
  const std::string clean = text(sheet);
  const std::string german = replaced(text(sheet, ";"), ".", ",");
  Sheet gapped = sheet;
  gapped.insert(gapped.begin() + 9, {Row(), Row(5), Row{"  "}});
  gapped.emplace_back(5);
  Sheet with_units = sheet;
  with_units.insert(with_units.begin() + 1, {"[m]", "[m]", "[kg]", "[-]", "[N]"});
  return {
      {"semicolons", text(sheet, ";")},
      {"semicolons and decimal commas", german},
      {"tabs", text(sheet, "\t")},
      {"tabs and decimal commas", replaced(text(sheet, "\t"), ".", ",")},
      {"commas and spaces", text(sheet, ", ")},
      {"aligned columns", text(respelled(sheet, "{:26.17f}"), " ")},
      {"a byte order mark and CRLF", "\xEF\xBB\xBF" + text(sheet, ",", "\r\n")},
      {"CR", text(sheet, ",", "\r")},
      {"no last line end", clean.substr(0, clean.size() - 1)},
      {"a title", "Wind tunnel, series 2\n\n" + clean},
      {"a padded title", "Windkanal 2024;;;;\n;;;;\n" + german},
      {"comments", "# made by solver 3.1\n# 40 runs, 4 inputs\n" + clean + "# end\n"},
      {"names in a comment", "# " + text(sheet, " ")},
      {"names in a comment over a rule", "# " + replaced(text(sheet, " "), "y\n", "y\n# ------\n\n")},
      {"MATLAB's comments", "% series 2\n% " + text(sheet, " ")},
      {"a line of units", text(with_units)},
      {"blank and empty rows", text(gapped)},
      {"quoted cells", all_quoted(sheet)},
      {"a trailing separator", text(sheet, ",", ",\n")},
      {"pandas' index", text(with_labels(sheet, "", "{}"))},
      {"pandas' index, saved twice", text(with_labels(with_labels(sheet, "Unnamed: 0", "{}"), "", "{}"))},
      {"R's write.csv", text(with_labels(sheet, "\"\"", "\"{}\""))},
      {"R's write.table", text(with_labels(sheet, "", "\"run {}\""), " ").substr(1)},
      {"signs and exponents", text(respelled(sheet, "{:+.17E}"))},
      {"Fortran's exponents", replaced(text(respelled(sheet, "{:25.17E}"), " "), "E", "D")},
  };
}

}  // namespace

TEST_CASE("Each dialect of text gives the model file of the clean table", "[reading]") {
  const Folder folder;
  const auto model_of = [&folder](const std::string& file) {
    folder.write("runs.csv", file);
    folder.run("fit runs.csv --rank 1 --degree 2 --model model.json");
    return folder.read("model.json");
  };
  const Sheet sheet = make_sheet();
  const std::string clean = model_of(text(sheet));
  for (const auto& [name, file] : dialects(sheet)) {
    INFO(name);
    CHECK(model_of(file) == clean);
  }
}

TEST_CASE("A table needs no header and its target may stand anywhere", "[reading]") {
  const Folder folder;
  const Sheet sheet = make_sheet();
  folder.write("clean.csv", text(sheet));
  folder.write("bare.txt", text(without_names(sheet), " "));
  folder.write("first.csv", text(with_columns(sheet, {4, 0, 1, 2, 3})));
  folder.write("middle.csv", text(with_columns(sheet, {0, 1, 4, 2, 3})));
  const Json clean = fitted_numbers(folder, "clean.csv");
  CHECK(fitted_numbers(folder, "bare.txt") == clean);
  CHECK(fitted_numbers(folder, "first.csv --target Y") == clean);
  CHECK(fitted_numbers(folder, "middle.csv --target 3") == clean);
  CHECK(Json::parse(folder.shell("cat clean.csv | fewdim fit /dev/stdin --json").out)["rows"] == 40);
}

TEST_CASE("Names may be numbers in even steps", "[reading]") {
  const Folder folder;
  Sheet sheet = make_sheet();
  sheet[0] = GENERATE(Row{"0", "1", "2", "3", "4"}, Row{"0", "1", "2", "3", "y"}, Row{"400", "410", "420", "430", "y"});
  const bool indexed = GENERATE(false, true);
  CAPTURE(sheet[0], indexed);
  folder.write("runs.csv", text(indexed ? with_labels(sheet, "", "{}") : sheet));
  const Json summary = folder.fit("runs.csv --rank 1 --degree 2");
  CHECK(summary["rows"] == 40);
  CHECK(summary["inputs"] == Json(Row(sheet[0].begin(), sheet[0].end() - 1)));

  folder.write("counts.csv", "1,2,3\n2,1,4\n5,3,9\n4,4,7\n");
  CHECK(folder.fit("counts.csv")["rows"] == 4);
}

TEST_CASE("The summary tells of comments among the rows and of names that are not UTF-8", "[reading]") {
  const Folder folder;
  folder.write("runs.csv", text(with_cell(with_cell(make_sheet(), 9, 1, "#8"), 1, 2, "\xB5m")));
  CHECK_THAT(folder.run("fit runs.csv"), ContainsSubstring("1 line with # skipped") && ContainsSubstring("UTF-8"));
}

TEST_CASE("A table too large to copy is fitted around its target and its failed runs", "[reading][large]") {
  constexpr std::size_t rows = 60'000;
  constexpr std::size_t width = 36;
  const bool fortran_order = GENERATE(false, true);
  Numbers values(rows * width);
  Random random;
  for (double& value : values) value = random.uniform();
  const auto at = [&](std::size_t i, std::size_t j) -> double& {
    return values[fortran_order ? j * rows + i : i * width + j];
  };
  for (std::size_t i = 0; i < rows; ++i) at(i, 2) = ridge({at(i, 0), at(i, 1), at(i, 3)});
  at(99, 7) = std::numeric_limits<double>::quiet_NaN();
  const Folder folder;
  folder.write("runs.npy", npy_array(values, std::format("{}, {}", rows, width), fortran_order));
  const Json summary = folder.fit("runs.npy --target 3 --rank 1 --degree 2");
  CHECK(summary["failed_rows"] == Json{100});
  CHECK(summary["training_error"] < 1e-18);
}

TEST_CASE("A .npy file is fitted in either type and order with its target anywhere", "[reading]") {
  const bool fortran_order = GENERATE(false, true);
  const bool single = GENERATE(false, true);
  const std::size_t target = GENERATE(0U, 2U, 8U);
  CAPTURE(fortran_order, single, target);
  std::vector<std::size_t> order{0, 1, 2, 3, 4, 5, 6, 7};
  order.insert(order.begin() + static_cast<Index>(target), 8);
  const auto saved = [&](const Sheet& sheet) {
    return single ? npy<float>(with_columns(sheet, order), fortran_order)
                  : npy(with_columns(sheet, order), fortran_order);
  };
  const Folder folder;
  const Sheet fresh = make_sheet({.rows = 5, .inputs = 8, .seed = 2});
  folder.write("runs.npy", saved(make_sheet({.rows = 120, .inputs = 8})));
  folder.write("new.npy", saved(fresh));
  folder.run(std::format("fit runs.npy --target {} --rank 1 --degree 2 --model model.json", target + 1));
  const auto predicted = numbers(cells(folder.run("predict model.json new.npy")));
  REQUIRE(predicted.size() == 5);
  for (const auto& [found, row] : std::views::zip(predicted, numbers(fresh)))
    CHECK_THAT(found[0], WithinAbs(row.back(), single ? 1e-3 : 1e-8));
}

TEST_CASE("Failed runs are left out and listed", "[reading]") {
  const Folder folder;
  Sheet sheet = make_sheet();
  const Sheet holed = with_cell(with_cell(with_cell(sheet, 2, 1, ""), 17, 5, "NaN"), 41, 3, "#DIV/0!");
  folder.write("holed.csv", text(holed));
  folder.write("holed.npy", npy(with_cell(sheet, 17, 2, "nan")));
  for (const Index line : {41, 17, 2}) sheet.erase(sheet.begin() + line - 1);
  folder.write("rest.csv", text(sheet));
  CHECK(fitted_numbers(folder, "holed.csv") == fitted_numbers(folder, "rest.csv"));
  CHECK_THAT(folder.run("fit holed.csv"),
             ContainsSubstring("Left out 3 rows") && ContainsSubstring("lines 2, 17 and 41"));
  CHECK(folder.fit("holed.npy")["failed_rows"] == Json{16});
}

TEST_CASE("A cell reads the same with quotes and without", "[reading]") {
  // Bare rows take a shortcut past libcsv. Its verdict on any cell must be the same.
  const Folder folder;
  const auto reading = [&folder](const std::string& cell, char separator, char mark) -> std::string {
    folder.write("cell.csv", text({{"a", "b", "c"}, {"1", cell, "3"}}, {separator}));
    try {
      const auto file =
          open_table(folder / "cell.csv", {.separator = separator, .decimal_mark = mark, .header_line = 1});
      return std::format("{}", std::get<const double*>(file->read({0, 1, 2}, 1).data)[1]);
    } catch (const std::invalid_argument&) {
      return "refused";
    }
  };
  const Row pieces{"0", "1", "25", "999", ".", ",", "+", "-", "e", "D", " ", "inf", "x"};
  Random random;
  for (int trial = 0; trial < 1500; ++trial) {
    std::string cell;
    for (Index k = random.below(5); k >= 0; --k)
      cell += pieces[static_cast<std::size_t>(random.below(std::ssize(pieces)))];
    const char mark = trial % 2 == 0 ? '.' : ',';
    CAPTURE(cell, mark);
    REQUIRE(reading(cell, ';', mark) == reading('"' + cell + '"', ';', mark));
  }
  CHECK(reading("-1,5D+01", '\t', ',') == "-15");
  CHECK(reading("1.500", ';', ',') == "refused");
}

}  // namespace fewdim::program::tests
