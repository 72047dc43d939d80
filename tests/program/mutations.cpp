// Whatever befalls a file, its reader gives a result or a message that names the file. CI runs these under sanitizers.

#include "folder.hpp"
#include "io/table_file.hpp"
#include "model_file.hpp"
#include "runs.hpp"
#include "sheet.hpp"

namespace fewdim::program::tests {
namespace {

std::string mutated(std::string file, Random& random) {
  const Row pieces{",",
                   ";",
                   "\t",
                   " ",
                   "\n",
                   "\r",
                   "\"",
                   "#",
                   "-",
                   ".",
                   "0",
                   "7",
                   "1e999",
                   "99999999999999999999",
                   "nan",
                   "null",
                   "[",
                   "]",
                   "[]",
                   "{",
                   "(",
                   ")",
                   "'",
                   "\xFF",
                   "\xEF\xBB\xBF",
                   std::string(1, '\0')};
  const auto below = [&random](std::size_t bound) {
    return static_cast<std::size_t>(random.below(static_cast<Index>(bound)));
  };
  for (std::size_t changes = 1 + below(3); changes > 0 && !file.empty(); --changes) {
    const std::size_t at = below(1 + below(file.size()));  // Mostly near the start, where the structure is.
    const std::size_t kind = below(16);
    if (kind < 8) {
      file.replace(at, kind % 2, pieces[below(pieces.size())]);
    } else if (kind < 11) {
      file[at] = static_cast<char>(static_cast<unsigned char>(file[at]) ^ (1U << below(8)));
    } else if (kind < 15) {
      file.replace(at, below(20), file.substr(below(file.size()), below(20)));
    } else {
      file.resize(at);
    }
  }
  return file;
}

void check_mutations(const std::string& name, const Row& originals,
                     const std::function<void(const std::string&)>& read) {
  constexpr std::size_t trials = 1500;
  const Folder folder;
  Random random;
  std::size_t refused = 0;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    CAPTURE(trial);
    folder.write(name, mutated(originals[trial % originals.size()], random));
    try {
      read(folder / name);
    } catch (const std::invalid_argument& error) {
      REQUIRE_THAT(error.what(), ContainsSubstring(name));
      ++refused;
    }
  }
  // Both outcomes must be common, or the mutations test little.
  CHECK(refused > trials / 50);
  CHECK(trials - refused > trials / 50);
}

void read_all_of_table(const std::string& path) {
  const auto file = open_table(path);
  const Roles roles = assign_roles(file->columns(), {});
  const Runs runs(*file, match_inputs_and_target(roles, file->columns()));
  REQUIRE(runs.copy(runs.usable(), file->columns().size()).allFinite());
  for (const Index row : runs.failed()) REQUIRE(file->place(row) > 0);
}

}  // namespace

TEST_CASE("A mutated text table gives numbers or a clear error", "[mutations]") {
  const Sheet sheet = make_sheet({.rows = 6});
  check_mutations("table.csv",
                  {text(sheet), "Title;;\r\n" + replaced(text(sheet, ";", "\r\n"), ".", ","), "# " + text(sheet, "  "),
                   text(with_labels(sheet, "\"\"", "\"run {}\"")), text(without_names(sheet), "\t")},
                  read_all_of_table);
}

TEST_CASE("A mutated .npy file gives numbers or a clear error", "[mutations]") {
  const Sheet sheet = make_sheet({.rows = 6});
  check_mutations("table.npy", {npy(sheet), npy<float>(sheet, true)}, read_all_of_table);
}

TEST_CASE("A mutated model gives predictions or a clear error", "[mutations]") {
  Json model = Json::parse(contents(FEWDIM_TESTS_FOLDER "/formats/version_1.json"));
  const std::string sealed = model.dump();
  model.erase("checksum");  // It would turn down nearly all, and shield the checks behind it.
  check_mutations("model.json", {sealed, model.dump(), model.dump()}, [](const std::string& path) {
    const auto polynomial = read_model_file(path).polynomial;
    const RowMatrix<double> x = RowMatrix<double>::Ones(2, polynomial.dimension());
    REQUIRE(polynomial.predict(x).size() == polynomial.standard_errors(x).size());
  });
}

}  // namespace fewdim::program::tests
