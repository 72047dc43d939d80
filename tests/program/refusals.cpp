// Bad input ends with status 2 and a message that says where the fault is.

#include "folder.hpp"
#include "sheet.hpp"

namespace fewdim::program::tests {
namespace {

void check_refused(const std::string& name, const std::string& file, const Row& phrases,
                   const std::string& options = "") {
  const Folder folder;
  folder.write(name, file);
  const std::string message = folder.refusal("fit " + name + " --model model.json " + options);
  CHECK_THAT(message, ContainsSubstring(name));
  for (const std::string& phrase : phrases) CHECK_THAT(message, ContainsSubstring(phrase));
  CHECK_FALSE(folder.has("model.json"));
}

}  // namespace

TEST_CASE("A bad text table is refused with its line and column", "[refusals]") {
  const Sheet sheet = make_sheet();
  Sheet short_row = sheet;
  short_row[11].resize(3);
  check_refused("word.csv", text(with_cell(sheet, 7, 2, "failed")), {"line 7", "'x2'", "'failed'"});
  check_refused("first.csv", text(with_cell(sheet, 2, 5, "oops")), {"line 2", "'y'", "'oops'"});
  check_refused("labels.csv", text(with_labels(sheet, "case", "run_{}")), {"line 2", "'case'", "--ignore"});
  check_refused("shares.csv", "a,y\n5%,7%\n6%,9%\n8%,4%\n", {"line 2", "'a'", "'5%'"});
  check_refused("bars.csv", text(sheet, "|"), {"'x1|x2|x3|x4|y'", "--separator"});
  check_refused("short.csv", text(short_row), {"line 12", "'x4'"});
  check_refused("long.csv", text(with_cell(sheet, 9, 1, "1,5")), {"line 9", "6 cells"});
  check_refused("quote.csv", text(with_cell(sheet, 30, 2, "\"1")), {"line 30", "quote"});
  check_refused("twice.csv", text(with_cell(sheet, 1, 3, "x1")), {"line 1", "both named 'x1'"});
  check_refused("names.csv", "a,b,y\n", {"no rows"});
  check_refused("empty.csv", "", {"no rows"});
  check_refused("two.csv", "a,y\n1,2\n2,5\n", {"2 rows", "at least 3"});
  check_refused("utf16.csv", std::string("\xFF\xFEx\0,\0y\0", 8), {"UTF-8"});
  check_refused("runs.csv", text(sheet), {"'lift'", "'x1', 'x2', 'x3', 'x4' and 'y'"}, "--target lift");
  check_refused("runs.csv", text(sheet), {"line", "'x1'", "above zero"}, "--log x1");
  check_refused("runs.csv", text(sheet), {"line", "'x4'", "negative"}, "--weights x4");
  check_refused("runs.csv", text(sheet), {"rank"}, "--rank 5");
}

TEST_CASE("An ambiguous table is refused until an option settles it", "[refusals]") {
  const Folder folder;
  folder.write("both.csv", "a,b;y\n1,2;3\n2,5;1\n4,1;7\n3,3;2\n");
  CHECK_THAT(folder.refusal("fit both.csv"), ContainsSubstring("ambiguous") && ContainsSubstring("--separator"));
  CHECK(folder.fit("both.csv --separator semicolon")["inputs"] == Json{"a,b"});

  folder.write("thousands.csv", "a\ty\n1,250\t3\n2,500\t1\n4,125\t7\n3,375\t2\n");
  CHECK_THAT(folder.refusal("fit thousands.csv"), ContainsSubstring("line 2") && ContainsSubstring("--decimal"));
  CHECK(folder.fit("thousands.csv --decimal comma")["rows"] == 4);
}

TEST_CASE("A bad .npy file is refused with the cause", "[refusals]") {
  const std::string whole = npy(make_sheet());
  check_refused("cut.npy", whole.substr(0, whole.size() - 8), {"truncated"});
  check_refused("stub.npy", whole.substr(0, 40), {"truncated"});
  check_refused("text.npy", text(make_sheet()), {"not a .npy file"});
  check_refused("whole.npy", replaced(whole, "<f8", "<i8"), {"'<i8'", "astype"});
  check_refused("flat.npy", npy_array({1, 2, 3}, "3,"), {"2 dimensions"});
  check_refused("vast.npy", npy_array({1, 2}, "4294967296, 4294967296"), {"truncated"});
}

TEST_CASE("A table past the limits is refused before it is read", "[refusals]") {
  check_refused("wide.npy", npy_array({}, "0, 100001"), {"limit of 100000 columns"});
  check_refused("wide.csv", text({Row(100'001, "1")}), {"limit of 100000 columns"});

  const Folder folder;  // These two files are holes, and take no room.
  folder.write("long.npy", npy_array({}, "200000001, 2"));
  std::filesystem::resize_file(folder / "long.npy", 128 + 200'000'001ULL * 16);
  CHECK_THAT(folder.refusal("fit long.npy"), ContainsSubstring("limit of 200000000 rows"));
  folder.write("long.csv", text(make_sheet({.rows = 400})));
  std::filesystem::resize_file(folder / "long.csv", 17'000'000'000);
  CHECK_THAT(folder.refusal("fit long.csv"), ContainsSubstring("limit of 16000000000 bytes"));
}

TEST_CASE("No output is written over an input or in part", "[refusals]") {
  const Folder folder;
  const std::string table = text(make_sheet());
  folder.write("runs.csv", table);
  std::filesystem::create_symlink("runs.csv", folder / "link.json");
  CHECK_THAT(folder.refusal("fit runs.csv --model ./runs.csv"), ContainsSubstring("never written over"));
  CHECK_THAT(folder.refusal("fit runs.csv --report link.json"), ContainsSubstring("never written over"));
  CHECK_THAT(folder.refusal("fit runs.csv --model out --report ./out"), ContainsSubstring("two outputs"));
  CHECK_THAT(folder.refusal("fit runs.csv --model nowhere/model.json"), ContainsSubstring("cannot be written"));
  CHECK(folder.read("runs.csv") == table);

  folder.write("report.html", "the earlier report");
  const Result full_disk = folder.shell("trap '' XFSZ; ulimit -f 4; fewdim fit runs.csv --report report.html");
  CHECK(full_disk.status == 2);
  CHECK_THAT(full_disk.err, ContainsSubstring("report.html: cannot be written"));
  CHECK(folder.read("report.html") == "the earlier report");
  CHECK(folder.shell("ls .fewdim-*").out.empty());
}

TEST_CASE("Wrong usage ends with status 2", "[refusals]") {
  const Folder folder;
  CHECK_THAT(folder.refusal("fit absent.csv"), ContainsSubstring("absent.csv: cannot be read"));
  CHECK_THAT(folder.refusal("fit"), ContainsSubstring("table"));
  CHECK_THAT(folder.refusal("fit runs.csv --rank -1"), ContainsSubstring("--rank"));
  CHECK_THAT(folder.refusal("fit runs.csv --holdout 20"), ContainsSubstring("between 0 and 1"));
  CHECK_THAT(folder.refusal("fit runs.csv --colour"), ContainsSubstring("--colour"));
}

}  // namespace fewdim::program::tests
