fewdim_require(benchmark)
fewdim_require(CLI11)
fewdim_require(nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fewdim_benchmarks ${sources})
target_link_libraries(fewdim_benchmarks PRIVATE fewdim_development benchmark::benchmark CLI11::CLI11
                                                nlohmann_json::nlohmann_json)

string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
string(JOIN " " flags ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}
       ${OpenMP_CXX_FLAGS})
target_compile_definitions(
  fewdim_benchmarks PRIVATE FEWDIM_BUILD_FLAGS="${flags}$<$<BOOL:${FEWDIM_NATIVE}>: -march=native>"
                            FEWDIM_PEERS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/peers")

# What single parts need besides.
file(GLOB additions CONFIGURE_DEPENDS *.cmake)
foreach(addition IN LISTS additions)
  include(${addition})
endforeach()
