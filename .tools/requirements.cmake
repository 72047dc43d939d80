# What the library needs of the compiler and of Eigen. Both the source tree and the installed package check it.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "fewdim needs GCC 16 or newer, but ${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Name another compiler in the environment variable CXX, and configure afresh.")
endif()

# find_package(Eigen3 3.4) would reject Eigen 5.
if(Eigen3_VERSION AND Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "fewdim needs Eigen 3.4 or newer, but ${Eigen3_DIR} has ${Eigen3_VERSION}.")
endif()
