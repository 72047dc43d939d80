#include "commands.hpp"
#include "sample_table.hpp"

#include <fewdim/detail/whole_file.hpp>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <print>
#include <system_error>

namespace fewdim::program {

ExitStatus fit_sample() {
  std::string folder = std::filesystem::temp_directory_path() / "fewdim-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::system_error(errno, std::generic_category(), folder);

  FitRequest request;
  request.table = folder + "/wing_weight.csv";
  request.model = folder + "/model.json";
  request.report = folder + "/report.html";
  detail::write_whole(request.table, sample_table);
  const ExitStatus status = fit(request);
  std::println("\nThat was a sample table. For your own, see --help.");
  return status;
}

}  // namespace fewdim::program
