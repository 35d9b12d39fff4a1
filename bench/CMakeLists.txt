file(GLOB generators CONFIGURE_DEPENDS generators/*.cpp)
add_executable(bench_generate EXCLUDE_FROM_ALL ${generators})
target_link_libraries(bench_generate PRIVATE tenon_types)

add_executable(bench_bandwidth EXCLUDE_FROM_ALL bandwidth.cpp)
target_link_libraries(bench_bandwidth PRIVATE tenon_core)

add_executable(bench_cancel EXCLUDE_FROM_ALL cancel.cpp)
target_link_libraries(bench_cancel PRIVATE tenon_expression tenon_heap)

add_executable(bench_odbc_client EXCLUDE_FROM_ALL odbc_client.cpp)
target_link_libraries(bench_odbc_client PRIVATE tenon_core odbc)
