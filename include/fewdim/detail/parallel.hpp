#pragma once

/// The library's one parallel level.

#include <fewdim/types.hpp>

#include <algorithm>
#include <concepts>
#include <exception>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace fewdim::detail {

/// The threads that a call may use, given `Options::threads`. Inside the caller's own parallel region it is one.
inline int thread_count([[maybe_unused]] int requested) {
#ifdef _OPENMP
  if (omp_in_parallel() != 0) return 1;
  return requested > 0 ? requested : omp_get_max_threads();
#else
  return 1;
#endif
}

/// While it lives, Eigen's own products use `threads` on this thread. Other threads are not touched.
class EigenThreads {
 public:
#ifdef _OPENMP
  explicit EigenThreads(int threads) : before_(omp_get_max_threads()) { omp_set_num_threads(threads); }
  ~EigenThreads() { omp_set_num_threads(before_); }
#else
  explicit EigenThreads(int /*threads*/) {}
  ~EigenThreads() = default;
#endif
  EigenThreads(const EigenThreads&) = delete;
  EigenThreads(EigenThreads&&) = delete;
  EigenThreads& operator=(const EigenThreads&) = delete;
  EigenThreads& operator=(EigenThreads&&) = delete;

 private:
  [[maybe_unused]] int before_ = 1;
};

/// Into how many parts to split `multiplications` of work. A part must outweigh the waking of a thread.
inline int part_count(int threads, double multiplications) {
  constexpr double least_work = 5e5;
  return static_cast<int>(std::clamp(multiplications / least_work, 1.0, static_cast<double>(threads)));
}

/// Runs `work(part)` for each part, side by side. The split does not depend on how many threads the system grants, so
/// neither does the result. The first part's exception reaches the caller.
template <std::invocable<int> Work>
void for_each_part(int parts, const Work& work) {
  if (parts == 1) return work(0);
  std::vector<std::exception_ptr> failures(static_cast<std::size_t>(parts));
#ifdef _OPENMP
#pragma omp parallel for num_threads(parts) schedule(static, 1)
#endif
  for (int part = 0; part < parts; ++part) {
    try {
      work(part);
    } catch (...) {
      failures[static_cast<std::size_t>(part)] = std::current_exception();
    }
  }
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace fewdim::detail
