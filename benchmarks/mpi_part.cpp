// Fits over MPI on this machine, and what their traffic would cost on many.

#include <cmath>
#include <format>
#include <sstream>
#include <stdexcept>

#include "harness.hpp"

namespace fewdim::bench {
namespace {

struct SharedTable {
  Index inputs = 0;
  Index rank = 0;
  Index degree = 0;
  Index rows = 0;
  double noise = 0;
  std::string shape = "given";

  [[nodiscard]] std::string name() const {
    return std::format("random ({}, {}), {} × {}, {}, r and d {}", rank, degree, rows, inputs,
                       noise > 0 ? std::format("noise {}", noise) : "exact", shape);
  }
};

/// The line that mpi/worker.cpp prints.
struct WorkerFigures {
  double fit_seconds = 0;
  double read_seconds = 0;
  double error = 0;
  double reductions = 0;
  double bytes = 0;
};

WorkerFigures run_workers(std::vector<std::string> command, int processes, const SharedTable& table) {
  command.append_range(std::vector<std::string>{
      std::to_string(processes), FEWDIM_MPI_WORKER, std::to_string(table.inputs), std::to_string(table.rank),
      std::to_string(table.degree), std::to_string(table.rows), std::to_string(table.noise), table.shape});
  const Finished run = run_program(std::move(command));
  WorkerFigures figures;
  std::istringstream line(run.output);
  line >> figures.fit_seconds >> figures.read_seconds >> figures.error >> figures.reductions >> figures.bytes;
  if (run.status != 0 || !line) throw std::runtime_error(std::format("mpirun ended with status {}", run.status));
  return figures;
}

/// Each reduction goes up a binary tree and down again, over 10 Gbit/s Ethernet.
double network_seconds(const WorkerFigures& figures, double machines) {
  constexpr double latency = 25e-6;
  constexpr double bytes_per_second = 1.25e9;
  return 2 * std::log2(machines) * (figures.reductions * latency + figures.bytes / bytes_per_second);
}

const Part mpi("mpi", "One table shared by processes of one thread each", [](Report& report) {
  const std::vector<std::string> mpirun{FEWDIM_MPIRUN};
  if (mpirun.empty()) {
    report.note("Skipped: MPI was not found.");
    return;
  }
  Table& measured = report.table(
      "Measured on this machine",
      {"table", "ms on one", "ms on two", "gain", "gain of a bare read", "subspace error", "reductions", "kB in them"});
  Table& projected = report.table(
      "A projection, not a measurement: each machine holds as many rows as one of those two",
      {"table", "ms on 64 machines", "% on the network", "ms on 1024 machines", "% of that on the network"});
  const std::vector<SharedTable> tables{
      {.inputs = 200, .rank = 3, .degree = 3, .rows = 6110},
      {.inputs = 1000, .rank = 3, .degree = 3, .rows = 30110},
      {.inputs = 100, .rank = 2, .degree = 3, .rows = 200'000},
      {.inputs = 100, .rank = 2, .degree = 3, .rows = 200'000, .noise = 0.1, .shape = "chosen"}};
  for (const SharedTable& table : report.some_of(tables)) {
    const WorkerFigures one = run_workers(mpirun, 1, table);
    const WorkerFigures two = run_workers(mpirun, 2, table);
    measured.add({table.name(), 1e3 * one.fit_seconds, 1e3 * two.fit_seconds, one.fit_seconds / two.fit_seconds,
                  one.read_seconds / two.read_seconds, two.error, two.reductions, 1e-3 * two.bytes});
    projected.add({table.name()});
    for (const double machines : {64, 1024}) {
      const double network = network_seconds(two, machines);
      const double total = two.fit_seconds + network;
      projected.rows.back().append_range(std::vector<Cell>{1e3 * total, 100 * network / total});
    }
  }
});

}  // namespace
}  // namespace fewdim::bench
