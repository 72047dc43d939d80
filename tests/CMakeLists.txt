set(FEWDIM_TEST_FILTER "" CACHE STRING "Catch2's filter for the test cases that ctest gets, such as ~[large]")

fewdim_require(Catch2)
list(APPEND CMAKE_MODULE_PATH ${Catch2_DIR} ${catch2_SOURCE_DIR}/extras)
include(Catch)

add_library(fewdim_catch OBJECT support/main.cpp)
target_include_directories(fewdim_catch PUBLIC support)
target_link_libraries(fewdim_catch PUBLIC fewdim_development Catch2::Catch2)
target_compile_options(fewdim_catch PRIVATE -O0 -fno-sanitize=all) # Catch2's own code: quick to build, and not on trial.

# fewdim_add_tests(TARGET SOURCE...): a test program, built as one translation unit so that it compiles Eigen once.
# Each test case becomes a test of ctest.
function(fewdim_add_tests target)
  add_executable(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${target} PRIVATE fewdim_catch)
  catch_discover_tests(${target} TEST_SPEC ${FEWDIM_TEST_FILTER})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
fewdim_add_tests(fewdim_tests ${sources} support/allocations.cpp)
target_link_libraries(fewdim_tests PRIVATE fewdim_compiled_fit)
target_link_options(fewdim_tests PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=_Znwm)

file(GLOB sources CONFIGURE_DEPENDS tensor/*.cpp)
fewdim_add_tests(fewdim_tensor_tests ${sources})
target_link_libraries(fewdim_tensor_tests PRIVATE fewdim_compiled_tensor)

add_subdirectory(program)

if(MPI_FOUND)
  add_executable(fewdim_mpi_tests mpi/learn.cpp)
  target_link_libraries(fewdim_mpi_tests PRIVATE fewdim_catch fewdim_compiled_fit MPI::MPI_CXX)
  # Catch2 3 would shuffle the cases, and differently on each process.
  add_test(NAME "Three processes fit one table" COMMAND ${fewdim_mpirun} 3 $<TARGET_FILE:fewdim_mpi_tests> --order decl)
  # A hang is a failure. Open MPI does not free all that it allocates.
  set_tests_properties("Three processes fit one table" PROPERTIES TIMEOUT 300 PROCESSORS 3
                                                                  ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
else()
  message(WARNING "MPI was not found, so its tests are left out.")
endif()

# ---- The examples run to their end

if(FEWDIM_BUILD_EXAMPLES)
  get_directory_property(examples DIRECTORY ../examples BUILDSYSTEM_TARGETS)
  foreach(example IN LISTS examples)
    if(example MATCHES "_mpi_")
      add_test(NAME ${example} COMMAND ${fewdim_mpirun} 2 $<TARGET_FILE:${example}>)
    else()
      add_test(NAME ${example} COMMAND ${example})
    endif()
  endforeach()
endif()

# ---- Programs outside the checkout, and those in the documentation, build

# Each compiles the whole fit, so they take different scalar types.
set(ways find_package FetchContent)
set(scalars double "long double")
foreach(way scalar IN ZIP_LISTS ways scalars)
  add_test(NAME "A program outside the checkout builds and fits through ${way}"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consumer/check.sh ${way} ${CMAKE_CURRENT_BINARY_DIR}/consumer/${way}
                   -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DEigen3_DIR=${Eigen3_DIR} "-DSCALAR=${scalar}")
  list(APPEND packaging_tests "A program outside the checkout builds and fits through ${way}")
endforeach()

add_test(NAME "The C++ in the documentation compiles"
         COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
                 "-DINCLUDES=$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>;${MPI_CXX_INCLUDE_DIRS}"
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/docs/snippets.cmake)
set_tests_properties(${packaging_tests} "The C++ in the documentation compiles" PROPERTIES LABELS packaging COST 100)
