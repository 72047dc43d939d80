#pragma once

/// Counts what the library sends, through MPI's profiling interface. Include it in one file of a program.

#include <mpi.h>

#include <algorithm>

struct Traffic {
  double reductions = 0;  ///< A broadcast of the same size follows each.
  double bytes = 0;
  double largest = 0;  ///< In bytes.

  static Traffic& so_far() {
    static Traffic traffic;
    return traffic;
  }

  static Traffic during(const auto& work) {
    so_far() = {};
    work();
    return so_far();
  }
};

// NOLINTNEXTLINE(*-identifier-naming, *-inconsistent-declaration-parameter-name, misc-definitions-in-headers)
int MPI_Reduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation, int root,
               MPI_Comm processes) {
  int size = 0;
  MPI_Type_size(type, &size);
  const double bytes = static_cast<double>(count) * size;
  Traffic& traffic = Traffic::so_far();
  traffic.reductions += 1;
  traffic.bytes += bytes;
  traffic.largest = std::max(traffic.largest, bytes);
  return PMPI_Reduce(from, to, count, type, operation, root, processes);
}
