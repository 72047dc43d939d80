find_program(FEWDIM_BROWSER NAMES chromium chromium-browser google-chrome DOC "The browser that opens the report")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
fewdim_add_tests(fewdim_program_tests ${sources})
add_dependencies(fewdim_program_tests fewdim_program)
target_link_libraries(fewdim_program_tests PRIVATE fewdim_program_commands)
target_compile_options(fewdim_program_tests PRIVATE -O0) # The work is the program's. This only has to build quickly.
target_compile_definitions(
  fewdim_program_tests
  PRIVATE FEWDIM_PROGRAM="$<TARGET_FILE:fewdim_program>" FEWDIM_BROWSER="${FEWDIM_BROWSER}"
          FEWDIM_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

add_test(NAME "The sample table is what its program prints"
         COMMAND sh -c "\"$0\" | cmp - \"$1\"" $<TARGET_FILE:fewdim_make_wing_weight>
                 ${CMAKE_CURRENT_SOURCE_DIR}/../../examples/data/wing_weight.csv)
