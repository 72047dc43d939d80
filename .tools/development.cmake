# fewdim_development is the library with the flags of the project's own programs. None of them is exported: a user's
# files built with different -march flags would disagree on Eigen's alignment.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # There are none, and clang-tidy rejects the scanner's flags.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_library(fewdim_development INTERFACE)
target_link_libraries(fewdim_development INTERFACE fewdim::fewdim)
target_compile_options(fewdim_development INTERFACE -Wall -Wextra -Wpedantic $<$<BOOL:${FEWDIM_NATIVE}>:-march=native>)

find_package(OpenMP COMPONENTS CXX)
target_link_libraries(fewdim_development INTERFACE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)

set(MPI_CXX_SKIP_MPICXX ON) # The C interface is all that the library uses.
find_package(MPI QUIET COMPONENTS CXX)
