# A user's project. check.sh builds it against an installed fewdim, or one that it fetches.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

if(FEWDIM_URL)
  include(FetchContent)
  FetchContent_Declare(fewdim GIT_REPOSITORY ${FEWDIM_URL} GIT_TAG origin/main)
  FetchContent_MakeAvailable(fewdim)
else()
  find_package(fewdim 0.1 REQUIRED)
endif()

get_property(packages GLOBAL PROPERTY PACKAGES_FOUND)
list(REMOVE_ITEM packages fewdim Eigen3 Git)
if(packages)
  message(FATAL_ERROR "fewdim must need Eigen alone, but it looked for ${packages}")
endif()

add_executable(consumer main.cpp second_file.cpp)
set_target_properties(consumer PROPERTIES CXX_SCAN_FOR_MODULES OFF)
target_compile_definitions(consumer PRIVATE "SCALAR=${SCALAR}")
target_compile_options(consumer PRIVATE -Wall -Wextra -Werror)
target_link_libraries(consumer PRIVATE fewdim::fewdim)
