fewdim_require(CLI11)
fewdim_require(nlohmann_json)
include(libcsv.cmake)

set(sample ${CMAKE_CURRENT_SOURCE_DIR}/../data/wing_weight.csv)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sample})
file(READ ${sample} sample_table)
configure_file(sample_table.hpp.in sample_table.hpp @ONLY)

# The program is two libraries and a command line. The tests and the benchmarks call the libraries directly.
file(GLOB sources CONFIGURE_DEPENDS io/*.cpp)
add_library(fewdim_program_io STATIC ${sources})
target_include_directories(fewdim_program_io PUBLIC .)
target_link_libraries(fewdim_program_io PUBLIC fewdim_development libcsv::libcsv nlohmann_json::nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS *.cpp report/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(fewdim_program_commands STATIC ${sources})
target_include_directories(fewdim_program_commands PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(fewdim_program_commands PUBLIC FEWDIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(fewdim_program_commands PUBLIC fewdim_program_io PRIVATE fewdim_compiled_fit fewdim_compiled_tensor)

add_executable(fewdim_program main.cpp)
set_target_properties(fewdim_program PROPERTIES OUTPUT_NAME fewdim)
target_link_libraries(fewdim_program PRIVATE fewdim_program_commands CLI11::CLI11)

# Most of a small file's compile time goes to its headers, so a library's files are compiled together.
set_target_properties(fewdim_program_io fewdim_program_commands PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(fewdim_make_wing_weight ../data/make_wing_weight.cpp)
set_target_properties(fewdim_make_wing_weight PROPERTIES OUTPUT_NAME make_wing_weight)
target_link_libraries(fewdim_make_wing_weight PRIVATE fewdim_development)

if(FEWDIM_INSTALL AND FEWDIM_BUILD_EXAMPLES)
  install(TARGETS fewdim_program)
endif()
