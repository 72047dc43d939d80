#pragma once

/// A place in which to run the program as a user would.

#include "catch.hpp"

#include <sys/wait.h>
#include <nlohmann/json.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

namespace fewdim::program::tests {

using Json = nlohmann::json;

inline std::string contents(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  REQUIRE(file.is_open());
  return {std::istreambuf_iterator(file), {}};
}

struct Result {
  int status = 0;
  std::string out;
  std::string err;
};

class Folder {
 public:
  Folder() : path_(std::filesystem::temp_directory_path() / "fewdim-test-XXXXXX") {
    REQUIRE(mkdtemp(path_.data()) != nullptr);
  }
  ~Folder() { std::filesystem::remove_all(path_); }
  Folder(const Folder&) = delete;
  Folder(Folder&&) = delete;
  Folder& operator=(const Folder&) = delete;
  Folder& operator=(Folder&&) = delete;

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  [[nodiscard]] std::string read(const std::string& name) const { return contents(*this / name); }
  [[nodiscard]] bool has(const std::string& name) const { return std::filesystem::exists(*this / name); }
  void write(const std::string& name, std::string_view bytes) const {
    std::filesystem::remove(*this / name);  // To cut a file short makes some file systems wait for the disk.
    std::ofstream(*this / name, std::ios::binary) << bytes;
  }

  /// A script for the shell that runs `command` here, with the program on its path.
  [[nodiscard]] std::string script(const std::string& command) const {
    const std::string programs = std::filesystem::path(FEWDIM_PROGRAM).parent_path();
    return "cd '" + path_ + "'; export PATH='" + programs + R"(':"$PATH" TMPDIR="$PWD" OMP_NUM_THREADS=1; )" + command;
  }

  [[nodiscard]] Result shell(const std::string& command) const {
    // NOLINTNEXTLINE(bugprone-command-processor, concurrency-mt-unsafe): the tests type what a user would.
    const int status = std::system(script("(" + command + ") </dev/null >.out 2>.err").c_str());
    return {.status = WEXITSTATUS(status), .out = read(".out"), .err = read(".err")};
  }

  /// The standard output of a call of the program that must succeed.
  std::string run(const std::string& arguments) const {  // NOLINT(modernize-use-nodiscard): it also writes files.
    const Result result = shell("fewdim " + arguments);
    INFO("fewdim " << arguments << "\n" << result.err);
    REQUIRE(result.status == 0);
    return result.out;
  }

  [[nodiscard]] Json fit(const std::string& arguments) const { return Json::parse(run("fit --json " + arguments)); }

  /// The message of a call of the program that must be turned down.
  [[nodiscard]] std::string refusal(const std::string& arguments) const {
    const Result result = shell("fewdim " + arguments);
    INFO("fewdim " << arguments << "\n" << result.out << result.err);
    CHECK(result.status == 2);
    CHECK(result.out.empty());
    return result.err;
  }

 private:
  std::string path_;
};

}  // namespace fewdim::program::tests
