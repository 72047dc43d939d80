#include "folder.hpp"
#include "sheet.hpp"

namespace fewdim::program::tests {

TEST_CASE("A symmetric tensor is written as weights and components", "[decompose]") {
  const std::vector<Numbers> parts{{3, 0.6, 0.8, 0}, {-2, 0, 0.6, 0.8}};
  Numbers entries(27);
  for (std::size_t k = 0; k < entries.size(); ++k) {
    for (const Numbers& part : parts) entries[k] += part[0] * part[1 + k / 9] * part[1 + k / 3 % 3] * part[1 + k % 3];
  }
  const Folder folder;
  folder.write("double.npy", npy_array(entries, "3, 3, 3"));
  folder.write("float.npy", npy_array<float>(entries, "3, 3, 3"));
  for (const std::string arguments : {"double.npy", "float.npy", "double.npy --rank 2"}) {
    INFO(arguments);
    const Sheet output = cells(folder.run("decompose " + arguments));
    REQUIRE(output.size() == 3);
    CHECK(output[0] == Row{"weight", "x1", "x2", "x3"});
    for (const auto& [found, part] : std::views::zip(numbers(output), parts)) {
      for (const auto& [value, truth] : std::views::zip(found, part)) CHECK_THAT(value, WithinAbs(truth, 1e-5));
    }
  }

  entries[1] += 0.5;
  folder.write("skew.npy", npy_array(entries, "3, 3, 3"));
  CHECK_THAT(folder.refusal("decompose skew.npy"), ContainsSubstring("skew.npy") && ContainsSubstring("symmetric"));
  folder.write("oblong.npy", npy_array(entries, "1, 9, 3"));
  CHECK_THAT(folder.refusal("decompose oblong.npy"), ContainsSubstring("(1, 9, 3)"));
}

}  // namespace fewdim::program::tests
