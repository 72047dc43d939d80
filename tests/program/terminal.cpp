#include "folder.hpp"
#include "sheet.hpp"

#include <pty.h>
#include <unistd.h>

#include <array>
#include <cmath>

namespace fewdim::program::tests {

TEST_CASE("On a terminal a long fit shows progress and Ctrl-C keeps its model", "[terminal]") {
  const Folder folder;
  const auto rugged = [](const Numbers& x) { return std::sin(2 * saddle(x)) + x[4] * std::abs(x[5] * x[6] - x[7]); };
  folder.write("runs.csv", text(make_sheet({.rows = 12000, .inputs = 12, .target = rugged})));
  const std::string script = folder.script("exec fewdim fit runs.csv --model model.json");

  int terminal = 0;
  const pid_t child = forkpty(&terminal, nullptr, nullptr, nullptr);
  if (child == 0) _exit(execl("/bin/sh", "sh", "-c", script.c_str(), nullptr));
  REQUIRE(child > 0);
  std::string screen;
  std::array<char, 256> buffer{};
  bool interrupted = false;
  for (ssize_t size = 0; (size = read(terminal, buffer.data(), buffer.size())) > 0;) {
    screen.append(buffer.data(), static_cast<std::size_t>(size));
    if (!interrupted && screen.contains("Ctrl-C stops here")) interrupted = write(terminal, "\x03", 1) == 1;
  }
  int status = 0;
  waitpid(child, &status, 0);
  close(terminal);

  CHECK_THAT(screen, ContainsSubstring("Step ") && ContainsSubstring("was stopped"));
  CHECK(WEXITSTATUS(status) == 1);
  const Result predicted = folder.shell("fewdim predict model.json runs.csv");
  CHECK(cells(predicted.out).size() == 12001);
  CHECK(predicted.err.empty());
}

}  // namespace fewdim::program::tests
