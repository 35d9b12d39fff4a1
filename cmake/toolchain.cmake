# Compiler, linker and output settings for every target.

# g++ 12 destroys the base of an aggregate twice if a later initialiser throws, as in `Derived{{a, b}, fails()}`. Any
# error of a statement could then end the process.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "Tenon is built with Clang. Remove ${PROJECT_BINARY_DIR}, and run `cmake --preset release`.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The linker keeps one copy of each inline function, from any file, so all files of a program are optimised alike.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_QUICK "-O0")
set(CMAKE_CXX_FLAGS_SANITIZE "-Og -g1 -fno-omit-frame-pointer")
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
# Clang 19 reports what libstdc++ 12 itself uses in std::stable_sort.
add_compile_options(-Wno-deprecated-declarations)
# A fused multiply and add rounds once, so its result would depend on the processor.
add_compile_options(-ffp-contract=off)
# Where the code chooses without a branch, its rows are unpredictable, and the optimiser must not bring the branch back.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:SHELL:-mllvm -x86-cmov-converter=false>")

set(TENON_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")
if(TENON_SANITIZE)
  # The check of virtual tables needs the types that hidden visibility keeps from it.
  add_compile_options(-fsanitize=${TENON_SANITIZE} -fno-sanitize-recover=all -fno-sanitize=vptr)
  # The driver needs the runtime too, and only a shared one lets the program have its own operator new.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir OUTPUT_VARIABLE resources
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_link_options(-fsanitize=${TENON_SANITIZE} -shared-libsan LINKER:-rpath,${resources}/lib/linux)
endif()

find_program(TENON_CCACHE ccache)
if(TENON_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
                                  ${TENON_CCACHE})
endif()
find_program(TENON_MOLD mold)
if(TENON_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(LINKER:--as-needed)
