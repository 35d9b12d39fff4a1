# The driver for 64-bit Windows, cross-built with MinGW-w64. It is a project of its own, since it needs no engine:
#   cmake -S odbc_driver/windows -B build/windows -G Ninja && cmake --build build/windows
cmake_minimum_required(VERSION 3.25)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(CMAKE_TOOLCHAIN_FILE ${root}/cmake/mingw.cmake CACHE FILEPATH "The cross compiler")
set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build")
file(STRINGS ${root}/CMakeLists.txt declaration REGEX "^project\\(tenon ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${declaration}")
project(tenon_windows VERSION ${version} LANGUAGES CXX RC)

set(TENON_MOLD OFF)  # it links only ELF
include(${root}/cmake/toolchain.cmake)
include(${root}/cmake/folder.cmake)
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile a folder at a time")

# These libraries are headers alone. Links to them keep the rest of /usr/include, which is Linux's, out of sight.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
foreach(library boost catch2 fast_float fmt)
  file(CREATE_LINK /usr/include/${library} ${PROJECT_BINARY_DIR}/include/${library} SYMBOLIC)
endforeach()
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include)
include_directories(${root})
add_compile_definitions(FMT_HEADER_ONLY NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00 _FILE_OFFSET_BITS=64
                        TENON_VERSION="${PROJECT_VERSION}")
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>)
add_link_options(-static -s)

# What the basic types and their text need.
file(GLOB core CONFIGURE_DEPENDS ${root}/core/*.cpp ${root}/types/*.cpp ${root}/types/numbers/*.cpp
                                 ${root}/types/strings/*.cpp ${root}/types/times/*.cpp ${root}/vector/cast*.cpp
                                 ${root}/vector/batch.cpp ${root}/vector/encodings.cpp ${root}/vector/nested.cpp
                                 ${root}/vector/vector.cpp ${root}/types/arrays/*.cpp)
list(FILTER core EXCLUDE REGEX "/(abandonable|charge|deep_thread|deep_thread_pool|display|fold_case|heap|in_parallel|log|machine|memory|resident_memory|shared_library|time_zone|zone_abbreviations)\\.cpp$")
add_compile_definitions(TENON_ONLY_BASIC_TYPES)
file(GLOB sources CONFIGURE_DEPENDS ${root}/wire/*.cpp ${root}/wire/windows/*.cpp ${root}/odbc_driver/*.cpp
                                    ${root}/odbc_driver/catalog/*.cpp *.cpp)
file(GLOB entry_points CONFIGURE_DEPENDS ${root}/odbc_driver/api/*.cpp)
add_library(tenonodbc SHARED ${core} ${sources} ${entry_points} dialog.rc)
tenon_group_by_folder(tenonodbc)
# Each of these sets up Windows' headers in its own way, or has names of its own at the top level.
file(GLOB apart ${root}/wire/windows/*.cpp *.cpp)
set_source_files_properties(${apart} ${entry_points} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Clang exports nothing that is hidden, so exports.map alone must choose.
set_target_properties(tenonodbc PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default
                                           LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(tenonodbc PRIVATE bcrypt crypt32 normaliz odbccp32 secur32 ws2_32)
target_link_options(tenonodbc PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

install(TARGETS tenonodbc RUNTIME DESTINATION .)
install(FILES ${root}/docs/clients-windows.md DESTINATION . RENAME README.md)
set(CPACK_GENERATOR ZIP)
set(CPACK_PACKAGE_FILE_NAME tenon-odbc-${PROJECT_VERSION}-windows-x64)
include(CPack)

# The tests of the C interface, linked straight to the DLL. tests/odbc_windows/wine_test.py runs them.
file(GLOB tests CONFIGURE_DEPENDS ${root}/tests/odbc_driver/calls/*.cpp ${root}/tests/odbc_windows/*.cpp)
add_executable(driver_tests EXCLUDE_FROM_ALL ${tests})
tenon_group_by_folder(driver_tests)
set_target_properties(driver_tests PROPERTIES LINK_DEPENDS_NO_SHARED ON)  # linking it takes long
target_compile_options(driver_tests PRIVATE -O0)
target_compile_definitions(driver_tests PRIVATE TENON_DRIVER="Tenon")
target_link_libraries(driver_tests PRIVATE tenonodbc odbccp32)
