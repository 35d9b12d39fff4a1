cmake_minimum_required(VERSION 3.25)
project(tenon VERSION 0.1.0 DESCRIPTION "A SQL engine that joins tables where they live" LANGUAGES CXX)

include(cmake/toolchain.cmake)
include(cmake/folder.cmake)

# Each folder may include only those before it; tests/layers checks that.
foreach(folder core types vector wire cache expression io source formats connectors storage catalog plan sql planner exec engine tools service shell odbc_driver)
  add_subdirectory(${folder})
endforeach()

enable_testing()
add_subdirectory(tests)
add_subdirectory(bench)
include(packaging/packages.cmake)
