// Running other programs: the project's own, and the Python peers.

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <cerrno>
#include <cstdlib>
#include <format>
#include <fstream>
#include <iterator>
#include <system_error>

#include "harness.hpp"

namespace fewdim::bench {

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "fewdim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Finished run_program(std::vector<std::string> arguments) {
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& argument) { return argument.data(); });
  const ScratchFolder scratch;
  const auto output = scratch / "output";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  forget_peak_memory();  // Linux counts a child's peak from its parent's.

  Finished finished;
  finished.status = 127;
  finished.seconds = seconds([&] {
    pid_t child = 0;
    if (posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ) != 0) return;
    int status = 0;
    rusage usage{};
    wait4(child, &status, 0, &usage);
    finished.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    finished.peak_bytes = 1024 * static_cast<double>(usage.ru_maxrss);  // NOLINT(*-union-access): glibc's layout.
  });
  posix_spawn_file_actions_destroy(&actions);
  std::ifstream file(output);
  finished.output.assign(std::istreambuf_iterator(file), {});
  return finished;
}

std::expected<Arrays, std::string> run_peer(Report& report, const std::string& script, const Arrays& inputs) {
  const auto note_once = [&](const std::string& line) {
    if (!std::ranges::contains(report.notes, line)) report.note(line);
    return line;
  };

  const ScratchFolder scratch;
  auto request = nlohmann::json::object();
  for (const auto& [name, array] : inputs) {
    request[name] = {{"file", scratch / name}, {"shape", {array.rows(), array.cols()}}};
    std::ofstream(scratch / name, std::ios::binary)
        .write(reinterpret_cast<const char*>(array.data()),  // NOLINT(*-reinterpret-cast): streams take bytes.
               array.size() * Index{sizeof(double)});
  }
  const std::filesystem::path folder = FEWDIM_PEERS_FOLDER;
  const Finished run = run_program({report.settings.python, "-B", folder / "peer.py", folder / script, request.dump()});
  if (run.status != 0) {
    const auto reason =
        run.output.empty() ? std::format("{} ended with status {}", report.settings.python, run.status) : run.output;
    return std::unexpected(note_once(std::format("Skipped {}: {}.", script, reason)));
  }

  const auto reply = nlohmann::json::parse(run.output);
  note_once(std::format("{} ran on {}.", script, reply["blas"].get<std::string>()));
  Arrays outputs;
  for (const auto& [name, array] : reply["arrays"].items()) {
    const std::vector<double> values = array["values"];
    outputs[name] = Matrix<double>::Map(values.data(), array["rows"], array["cols"]);
  }
  return outputs;
}

}  // namespace fewdim::bench
