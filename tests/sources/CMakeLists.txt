include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
tenon_python_test(files files_test.py)
tenon_python_test(databases databases_test.py)
tenon_use_client_libraries(databases)

add_executable(fuzz_reader fuzz_reader.cpp)
target_link_libraries(fuzz_reader PRIVATE tenon_connectors)

# Debian 12 has no pyarrow. `scripts/test heavy` installs it.
add_test(NAME parquet_pyarrow CONFIGURATIONS heavy
         COMMAND ${PROJECT_SOURCE_DIR}/build/pyarrow/bin/python -B ${CMAKE_CURRENT_SOURCE_DIR}/pyarrow_test.py)
set_tests_properties(parquet_pyarrow PROPERTIES
                     ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR};TENON_BUILD=${PROJECT_BINARY_DIR}" LABELS heavy)
tenon_python_test(rejects rejects_test.py)
