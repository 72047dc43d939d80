// The linker's --wrap sends the program's calls here. Unlike a replaced malloc, that works under the sanitizers too.

#include "allocations.hpp"

#include <algorithm>

Allocations& Allocations::so_far() {
  thread_local Allocations allocations;
  return allocations;
}

namespace {

std::size_t counted(std::size_t bytes) {
  Allocations& allocations = Allocations::so_far();
  ++allocations.count;
  allocations.largest = std::max(allocations.largest, bytes);
  return bytes;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker fixes these names.
extern "C" {
void* __real_malloc(std::size_t bytes);
void* __real_calloc(std::size_t count, std::size_t bytes);
void* __real_realloc(void* block, std::size_t bytes);
void* __real__Znwm(std::size_t bytes);

void* __wrap_malloc(std::size_t bytes) { return __real_malloc(counted(bytes)); }
void* __wrap_calloc(std::size_t count, std::size_t bytes) { return __real_calloc(1, counted(count * bytes)); }
void* __wrap_realloc(void* block, std::size_t bytes) { return __real_realloc(block, counted(bytes)); }
void* __wrap__Znwm(std::size_t bytes) { return __real__Znwm(counted(bytes)); }  // operator new
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
