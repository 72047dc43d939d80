#pragma once

/// The fit of a table whose rows are spread over processes. Needs MPI, so `fewdim.hpp` leaves it out.

#include <mpi.h>

#include <fewdim/detail/row_sum.hpp>
#include <fewdim/learn.hpp>
#include <fewdim/table.hpp>
#include <fewdim/types.hpp>

#include <span>
#include <stdexcept>
#include <type_traits>

namespace fewdim {

namespace detail {

/// One process reduces and then tells all. `MPI_Allreduce` is free to round differently on each, and the processes
/// would then take different branches.
template <std::floating_point Real>
void reduce_everywhere(MPI_Comm communicator, std::span<Real> values, MPI_Op operation) {
  if (values.empty()) return;
  MPI_Datatype type = std::is_same_v<Real, double> ? MPI_DOUBLE : MPI_LONG_DOUBLE;
  const auto count = static_cast<int>(values.size());
  int process = 0;
  MPI_Comm_rank(communicator, &process);
  if (MPI_Reduce(process == 0 ? MPI_IN_PLACE : values.data(), values.data(), count, type, operation, 0, communicator) !=
          MPI_SUCCESS ||
      MPI_Bcast(values.data(), count, type, 0, communicator) != MPI_SUCCESS) {
    throw std::runtime_error("MPI failed to combine the sums of the processes");
  }
}

}  // namespace detail

/// Called by every process of `communicator`, with its own rows and the same options. Each gets the same model, and its
/// own outliers. Only sums whose size does not depend on the rows cross the network. Bad data on one throws on all.
template <DenseMatrix Inputs, DenseMatrix Response, typename Scalar = Inputs::Scalar>
Fit<Scalar> learn_low_rank_polynomial(MPI_Comm communicator, const Inputs& x, const Response& y,
                                      const Options& options = {}) {
  using Real = Wide<Scalar>;
  const auto combine = [communicator](std::span<Real> sums, std::span<Real> maxima) {
    detail::reduce_everywhere(communicator, sums, MPI_SUM);
    detail::reduce_everywhere(communicator, maxima, MPI_MAX);
  };
  return detail::as_fit<Scalar>(detail::fit_table(Table<Real>(x, options.threads, combine),
                                                  detail::response_vector<Real>(y), options,
                                                  detail::tolerance_of<Scalar>(options)));
}

}  // namespace fewdim
