fewdim_require(benchmark)
fewdim_require(CLI11)
fewdim_require(nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fewdim_benchmarks ${sources})
target_link_libraries(fewdim_benchmarks PRIVATE fewdim_development benchmark::benchmark CLI11::CLI11
                                                nlohmann_json::nlohmann_json)
# A part that calls a solver includes its header from ../.tools itself, so that the others need not parse it.
target_link_libraries(fewdim_benchmarks PRIVATE $<LINK_ONLY:fewdim_compiled_fit> $<LINK_ONLY:fewdim_compiled_tensor>)

# Files whose names start with the same word are compiled together, unless the whole build asks for one unit a target.
if(NOT CMAKE_UNITY_BUILD)
  set_target_properties(fewdim_benchmarks PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()
foreach(source IN LISTS sources)
  string(REGEX REPLACE ".*/([a-z]+)[^/]*$" "\\1" family ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${family})
endforeach()

string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
string(JOIN " " flags ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}
       ${OpenMP_CXX_FLAGS})
target_compile_definitions(
  fewdim_benchmarks PRIVATE FEWDIM_BUILD_FLAGS="${flags}"
                            FEWDIM_PEERS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/peers")

# What single parts need besides.
file(GLOB additions CONFIGURE_DEPENDS *.cmake)
foreach(addition IN LISTS additions)
  include(${addition})
endforeach()
