# Provides libcsv::libcsv: the installed copy if there is one, else its source. It has no CMake package of its own.

find_path(LIBCSV_INCLUDE_DIR csv.h)
find_library(LIBCSV_LIBRARY csv)
if(LIBCSV_INCLUDE_DIR AND LIBCSV_LIBRARY)
  add_library(libcsv UNKNOWN IMPORTED GLOBAL)
  set_target_properties(libcsv PROPERTIES IMPORTED_LOCATION ${LIBCSV_LIBRARY})
else()
  enable_language(C)
  FetchContent_Declare(libcsv GIT_REPOSITORY https://github.com/rgamble/libcsv.git
                       GIT_TAG b1d5212831842ee5869d99bc208a21837e4037d5) # 3.0.3, which has no tag
  FetchContent_MakeAvailable(libcsv)
  add_library(libcsv STATIC ${libcsv_SOURCE_DIR}/libcsv.c)
  set(LIBCSV_INCLUDE_DIR ${libcsv_SOURCE_DIR})
endif()
target_include_directories(libcsv SYSTEM INTERFACE ${LIBCSV_INCLUDE_DIR})
add_library(libcsv::libcsv ALIAS libcsv)
