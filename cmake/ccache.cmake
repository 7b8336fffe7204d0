# Compiles through ccache where it is installed, unless the user has chosen a launcher. Include it before any target.
find_program(PODSIM_CCACHE_PROGRAM ccache)
if(NOT PODSIM_CCACHE OR NOT PODSIM_CCACHE_PROGRAM OR DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  return()
endif()

# The depend mode spares a miss the preprocessor's extra run. ccache needs the rest to accept precompiled headers.
set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${PODSIM_CCACHE_PROGRAM})
add_compile_options("$<$<CXX_COMPILER_ID:Clang,AppleClang>:SHELL:-Xclang -fno-pch-timestamp>")
