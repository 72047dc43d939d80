# Checks every ```cpp block of README.md and docs/*.md. A block passes if it quotes a file that the project compiles
# (an example or a header), white space aside, or else if it compiles by itself.
#
#   cmake -DROOT=checkout -DCOMPILER=g++ -DINCLUDES=eigen-folder -P snippets.cmake
cmake_minimum_required(VERSION 4.4)

function(squeeze variable)
  string(REGEX REPLACE "[ \t\r\n]+" " " squeezed " ${${variable}} ")
  set(${variable} "${squeezed}" PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE sources ${ROOT}/examples/*.cpp ${ROOT}/include/*.hpp)
foreach(source IN LISTS sources)
  file(READ ${source} text)
  string(APPEND compiled_code "${text}")
endforeach()
squeeze(compiled_code)
list(REMOVE_ITEM INCLUDES "")
list(TRANSFORM INCLUDES PREPEND -isystem)

function(check page snippet)
  set(quote "${snippet}")
  squeeze(quote)
  string(FIND "${compiled_code}" "${quote}" position)
  if(position GREATER_EQUAL 0)
    return()
  endif()
  file(WRITE snippet.cpp "${snippet}")
  execute_process(COMMAND ${COMPILER} -std=c++23 -Wall -Wextra -Werror -fsyntax-only -DOMPI_SKIP_MPICXX
                          -I${ROOT}/include ${INCLUDES} snippet.cpp RESULT_VARIABLE failed)
  if(failed)
    message(SEND_ERROR "This block of ${page} neither compiles nor quotes an example or a header:\n${snippet}")
  endif()
endfunction()

file(GLOB pages ${ROOT}/README.md ${ROOT}/docs/*.md)
foreach(page IN LISTS pages)
  file(READ ${page} rest)
  while(rest MATCHES "```cpp\n(.*)")
    set(rest "${CMAKE_MATCH_1}")
    string(FIND "${rest}" "```" length)
    string(SUBSTRING "${rest}" 0 ${length} snippet)
    check(${page} "${snippet}")
  endwhile()
endforeach()
