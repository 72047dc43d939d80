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
target_compile_options(fewdim_development INTERFACE -Wall -Wextra -Wpedantic)
target_compile_options(fewdim_development INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>) # Catch2 uses __COUNTER__.
if(FEWDIM_NATIVE AND NOT CMAKE_CXX_FLAGS MATCHES "-march=")
  string(APPEND CMAKE_CXX_FLAGS " -march=native")
endif()

find_package(OpenMP COMPONENTS CXX)
target_link_libraries(fewdim_development INTERFACE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)

# fewdim_compiled_fit and fewdim_compiled_tensor are the same, for programs that call a solver: they share one compiled
# copy of it. So the solvers can be optimised in full while the code around them is built quickly.
set(FEWDIM_SOLVER_FLAGS "" CACHE STRING "More compiler flags for the shared copies of the solvers")
foreach(solver IN ITEMS compiled_fit compiled_tensor)
  add_library(fewdim_${solver} STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/${solver}.cpp)
  target_link_libraries(fewdim_${solver} PUBLIC fewdim_development)
  target_compile_options(fewdim_${solver} PRIVATE ${FEWDIM_SOLVER_FLAGS}
                         INTERFACE "SHELL:-include \"${CMAKE_CURRENT_LIST_DIR}/${solver}.hpp\"")
  # The linker keeps the first copy that it sees of an inline function, and the optimised one is here.
  target_link_options(fewdim_${solver} INTERFACE $<TARGET_OBJECTS:fewdim_${solver}>)
endforeach()

set(MPI_CXX_SKIP_MPICXX ON) # The C interface is all that the library uses.
find_package(MPI QUIET COMPONENTS CXX)

# The command that starts as many processes as the number after it, on this machine only: they talk through shared
# memory and loopback. The variables are Open MPI's.
set(fewdim_mpirun
    env OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_ALLOW_RUN_AS_ROOT=1
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=1 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
