# fewdim_require(NAME) provides a dependency's targets: the installed copy if there is one, else its latest release.

include(FetchContent)

macro(fewdim_require name)
  cmake_language(CALL fewdim_require_${name})
endmacro()

macro(fewdim_fetch name url)
  FetchContent_Declare(${name} URL ${url} SYSTEM EXCLUDE_FROM_ALL ${ARGN} FIND_PACKAGE_ARGS NO_MODULE GLOBAL)
  FetchContent_MakeAvailable(${name})
endmacro()

macro(fewdim_require_Eigen3)
  if(NOT TARGET Eigen3::Eigen) # A parent project's comes first.
    # Only the headers are wanted, and as an imported target: a target of this build could not be exported.
    fewdim_fetch(Eigen3 https://gitlab.com/libeigen/eigen/-/archive/5.0.1/eigen-5.0.1.tar.gz SOURCE_SUBDIR Eigen)
  endif()
  if(NOT TARGET Eigen3::Eigen)
    add_library(Eigen3::Eigen INTERFACE IMPORTED GLOBAL)
    target_include_directories(Eigen3::Eigen INTERFACE ${eigen3_SOURCE_DIR})
  endif()
endmacro()

macro(fewdim_require_Catch2)
  fewdim_fetch(Catch2 https://github.com/catchorg/Catch2/archive/refs/tags/v3.16.0.tar.gz)
endmacro()

macro(fewdim_require_CLI11)
  fewdim_fetch(CLI11 https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.7.2.tar.gz)
endmacro()

macro(fewdim_require_nlohmann_json)
  fewdim_fetch(nlohmann_json https://github.com/nlohmann/json/releases/download/v3.12.0/json.tar.xz)
endmacro()

macro(fewdim_require_benchmark)
  set(BENCHMARK_ENABLE_TESTING OFF)
  fewdim_fetch(benchmark https://github.com/google/benchmark/archive/refs/tags/v1.9.5.tar.gz)
endmacro()
