cmake_minimum_required(VERSION 4.4)
project(
  fewdim
  VERSION 0.1.0
  DESCRIPTION "Learn low-rank polynomials and decompose symmetric tensors"
  LANGUAGES CXX)

option(FEWDIM_BUILD_EXAMPLES "Build the fewdim program and the short examples" OFF)
option(FEWDIM_BUILD_TESTS "Build the tests" OFF)
option(FEWDIM_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(FEWDIM_NATIVE "Build those three for this machine's processor" ON)
option(FEWDIM_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(.tools/dependencies.cmake)
fewdim_require(Eigen3)
include(.tools/requirements.cmake)

# ---- The library

add_library(fewdim INTERFACE)
add_library(fewdim::fewdim ALIAS fewdim)
target_compile_features(fewdim INTERFACE cxx_std_23)
target_link_libraries(fewdim INTERFACE Eigen3::Eigen)

# The public headers that need Eigen alone form a set of their own, so that each is checked to compile by itself.
file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} include/*.hpp)
set(other_headers ${public_headers})
set(other_pattern "/detail/|/(json|mpi)\\.hpp$")
list(FILTER public_headers EXCLUDE REGEX ${other_pattern})
list(FILTER other_headers INCLUDE REGEX ${other_pattern})
target_sources(fewdim INTERFACE FILE_SET HEADERS BASE_DIRS include FILES ${public_headers})
target_sources(fewdim INTERFACE FILE_SET others TYPE HEADERS BASE_DIRS include FILES ${other_headers})
set_target_properties(fewdim PROPERTIES VERIFY_INTERFACE_HEADER_SETS ${PROJECT_IS_TOP_LEVEL}
                                        INTERFACE_HEADER_SETS_TO_VERIFY HEADERS)

if(FEWDIM_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/fewdim)
  write_basic_package_version_file(fewdim-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
  install(TARGETS fewdim EXPORT fewdim-targets FILE_SET HEADERS FILE_SET others)
  install(EXPORT fewdim-targets NAMESPACE fewdim:: DESTINATION ${package_folder})
  install(FILES .tools/fewdim-config.cmake .tools/requirements.cmake ${PROJECT_BINARY_DIR}/fewdim-config-version.cmake
          DESTINATION ${package_folder})
  install(FILES LICENSE TYPE DOC)
endif()

# ---- The project's own programs

if(FEWDIM_BUILD_EXAMPLES OR FEWDIM_BUILD_TESTS OR FEWDIM_BUILD_BENCHMARKS)
  include(.tools/development.cmake)
  add_subdirectory(examples/fewdim) # The tests and the benchmarks run it too.
endif()
if(FEWDIM_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(FEWDIM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(FEWDIM_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
