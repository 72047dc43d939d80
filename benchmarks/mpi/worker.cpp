// The processes of the part "mpi". They share one planted table evenly, and the first prints one line of figures.
//
//   mpirun -n COUNT fewdim_mpi_worker INPUTS RANK DEGREE ROWS NOISE given|chosen

#include <fewdim/mpi.hpp>
#include <fewdim/planted.hpp>

#include <print>
#include <string>
#include <vector>

#include "harness.hpp"
#include "scores.hpp"
#include "traffic.hpp"

int main(int argc, char** argv) {
  using namespace fewdim;
  MPI_Init(&argc, &argv);
  int process = 0;
  int processes = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &process);
  MPI_Comm_size(MPI_COMM_WORLD, &processes);

  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const Link link = Link::random(std::stol(arguments.at(1)), std::stol(arguments.at(2)), 1);
  PlantedPolynomial planted(std::stol(arguments.at(0)), link, std::stod(arguments.at(4)), 1);
  Samples<double> shard;
  for (int turn = 0; turn <= process; ++turn) shard = planted.table(std::stol(arguments.at(3)) / processes);
  const Options options = arguments.at(5) == "given" ? given(link) : Options{};

  double error = 0;
  const auto fit = [&] {
    error =
        planted.subspace_error(learn_low_rank_polynomial(MPI_COMM_WORLD, shard.X, shard.y, options).model.subspace());
  };
  const Traffic traffic = Traffic::during(fit);
  // Every process must make the same number of runs, so there is no budget of time.
  const double fit_seconds = bench::best_seconds(fit, 3, std::numeric_limits<double>::infinity());
  MPI_Barrier(MPI_COMM_WORLD);
  const double read_seconds = bench::read_seconds(shard.X);
  if (process == 0) std::println("{} {} {} {} {}", fit_seconds, read_seconds, error, traffic.reductions, traffic.bytes);
  MPI_Finalize();
}
