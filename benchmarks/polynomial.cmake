# The polynomial parts score fits as the tests do, and read real tables as the program does.
target_include_directories(fewdim_benchmarks PRIVATE ../tests/support)
target_link_libraries(fewdim_benchmarks PRIVATE fewdim_program_io)

# Ceres is a peer: it is measured where it is installed, and never fetched.
find_package(Ceres QUIET)
if(Ceres_FOUND)
  target_link_libraries(fewdim_benchmarks PRIVATE Ceres::ceres)
else()
  set_source_files_properties(ceres_peer.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
target_compile_definitions(fewdim_benchmarks PRIVATE FEWDIM_HAS_CERES=$<BOOL:${Ceres_FOUND}>)
