#include "commands.hpp"
#include "io/csv_output.hpp"
#include "io/npy.hpp"
#include "io/text.hpp"
#include "monitor.hpp"

#include <fewdim/tensor.hpp>

#include <algorithm>
#include <print>
#include <span>
#include <variant>

namespace fewdim::program {
namespace {

/// The order of the file's entries does not matter to a symmetric tensor.
SymmetricTensor<double> read_tensor(const NpyArray& array) {
  const auto& shape = array.shape();
  if (std::ssize(shape) < min_tensor_order || std::ranges::count(shape, shape.front()) != std::ssize(shape)) {
    refuse("a symmetric tensor has {} or more axes of one length, but this array has the shape ({:n})",
           min_tensor_order, shape);
  }
  // Symmetry is checked to the rounding of the file's own type. The search is then in double for both.
  const auto pack = [&]<typename Stored>(const Stored* entries) {
    const auto stored = SymmetricTensor<Stored>::from_dense({entries, static_cast<std::size_t>(array.size())},
                                                            shape.front(), std::ssize(shape));
    SymmetricTensor<double> tensor(stored.dimension(), stored.order());
    tensor.packed() = stored.packed().template cast<double>();
    return tensor;
  };
  return std::visit(pack, array.data());
}

std::string components_csv(const Vector<double>& weights, const Matrix<double>& components) {
  std::vector<std::string> names{"weight"};
  for (Index i = 0; i < components.rows(); ++i) names.push_back(std::format("x{}", i + 1));
  std::string csv;
  append_names(csv, names);
  for (Index k = 0; k < weights.size(); ++k) {
    std::vector row{weights(k)};
    row.insert(row.end(), components.col(k).begin(), components.col(k).end());
    append_numbers(csv, row);
  }
  return csv;
}

}  // namespace

ExitStatus decompose(const DecomposeRequest& request) {
  const NpyArray array(request.tensor);
  const Search& search = request.search;
  const auto describe = [](const Progress& at) {
    return std::format("Step {}: {}, residual {:.2g}", at.iteration, counted(at.rank, "component"), at.error);
  };
  const auto found = monitored(search.quiet, describe, [&](Callback callback) {
    try {
      return decompose_symmetric_tensor(read_tensor(array), {.rank = search.rank,
                                                             .seed = search.seed.value_or(default_seed),
                                                             .threads = search.threads,
                                                             .callback = std::move(callback)});
    } catch (const std::invalid_argument& error) {
      refuse("{}: {}", request.tensor, error.what());
    }
  });

  std::print("{}", components_csv(found.weights, found.components));
  if (!search.quiet) {
    std::println(stderr, "{}: {}, with a relative residual of {:.2g}. The search {}.", request.tensor,
                 counted(found.weights.size(), "component"), found.summary.relative_residual,
                 to_string(found.summary.termination));
  }
  return found.summary.converged() ? ExitStatus::success : ExitStatus::not_converged;
}

}  // namespace fewdim::program
