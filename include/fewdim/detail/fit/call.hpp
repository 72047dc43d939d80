#pragma once

#include <fewdim/detail/monitor.hpp>
#include <fewdim/options.hpp>
#include <fewdim/random.hpp>
#include <fewdim/types.hpp>

namespace fewdim::detail {

/// What lasts for one call of the driver.
template <std::floating_point Real>
struct Call {
  const Options& options;
  Real tolerance;
  Monitor monitor{options.callback, options.max_steps};
  Random random{~Random(options.seed).bits()};  ///< Not the stream from which a caller may have drawn the data.
};

}  // namespace fewdim::detail
