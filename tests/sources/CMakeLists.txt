include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/heavy_tests.cmake)
tenon_python_test(files files_test.py)
tenon_python_test(places places_test.py)
tenon_use_client_libraries(places)
tenon_python_test(saved_files saved_files_test.py)
tenon_python_test(json_records json_property_test.py)
tenon_python_test(rest rest_test.py)
tenon_python_test(dressed_files dressed_files_test.py)
tenon_python_test(databases databases_test.py)
tenon_use_client_libraries(databases)

# `scripts/test servers` runs these again on PostgreSQL 18 and MySQL 9, which it installs.
foreach(topic changes deployments json_and_networks materialized reads round_trip transactions writes)
  tenon_python_test(database_${topic} ${topic}_test.py)
  tenon_use_client_libraries(database_${topic})
  tenon_heavy_python_test(new_servers_${topic} ${topic}_test.py)
  set_tests_properties(new_servers_${topic} PROPERTIES LABELS servers)
  set_property(TEST new_servers_${topic} APPEND PROPERTY ENVIRONMENT NEW_SERVERS=${PROJECT_SOURCE_DIR}/build/new-servers)
endforeach()

add_executable(fuzz_reader fuzz_reader.cpp)
target_link_libraries(fuzz_reader PRIVATE tenon_connectors -l:libminizip.a -l:libz.a)

# Debian 12 has no pyarrow. `scripts/test heavy` installs it.
add_test(NAME parquet_pyarrow CONFIGURATIONS heavy
         COMMAND ${PROJECT_SOURCE_DIR}/build/pyarrow/bin/python -B ${CMAKE_CURRENT_SOURCE_DIR}/pyarrow_test.py)
set_tests_properties(parquet_pyarrow PROPERTIES
                     ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR};TENON_BUILD=${PROJECT_BINARY_DIR}" LABELS heavy)
tenon_python_test(rejects rejects_test.py)
tenon_python_test(nested_values nested_test.py)
