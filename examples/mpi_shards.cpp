// Fits one table that is spread over files, of which each process maps its own:
//
//   mpirun -n 3 mpi_shards FOLDER
//
// Process k reads FOLDER/shard-k.bin: rows of doubles, each with 50 inputs and then the response. Where that file is
// missing, the process first writes one with made-up runs.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fewdim/fewdim.hpp>
#include <fewdim/mpi.hpp>

#include <filesystem>
#include <format>
#include <fstream>
#include <print>

namespace {

constexpr Eigen::Index inputs = 50;
constexpr Eigen::Index row_bytes = (inputs + 1) * sizeof(double);
using Rows = fewdim::RowMatrix<double>;

void make_up_runs(const std::filesystem::path& path, int process) {
  Rows rows = fewdim::Random(process).gaussian<double>(1000 + 500 * process, inputs + 1);
  rows.col(inputs) = rows.leftCols(10).rowwise().mean().cwiseProduct(rows.col(inputs - 1));
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(rows.data()), rows.rows() * row_bytes);  // NOLINT(*-reinterpret-cast)
}

/// The mapping lasts until the program ends.
Eigen::Map<const Rows> map_rows(const std::filesystem::path& path) {
  const auto bytes = std::filesystem::file_size(path);
  const int file = open(path.c_str(), O_RDONLY);
  const void* data = bytes > 0 ? mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0) : nullptr;
  close(file);
  if (data == MAP_FAILED || bytes % row_bytes != 0) {
    std::println(stderr, "{} is not a readable file of rows of {} doubles", path.string(), inputs + 1);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  return {static_cast<const double*>(data), static_cast<Eigen::Index>(bytes) / row_bytes, inputs + 1};
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int process = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &process);
  const auto path = std::filesystem::path(argc > 1 ? argv[1] : "shards") / std::format("shard-{}.bin", process);
  if (!std::filesystem::exists(path)) make_up_runs(path, process);

  const auto rows = map_rows(path);
  const auto fit = fewdim::learn_low_rank_polynomial(MPI_COMM_WORLD, rows.leftCols(inputs), rows.col(inputs));
  if (process == 0) std::println("rank {}, degree {}: {}", fit.model.rank(), fit.model.degree(), fit.summary.report());

  MPI_Finalize();
  return fit.summary.converged() ? 0 : 1;
}
