include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
# A sanitized driver cannot be loaded into Python.
if(NOT TENON_SANITIZE)
  tenon_python_test(differential run)
  tenon_python_test(differential_sources run --sources --count 1500)
endif()
tenon_python_test(differential_comparison answers_test.py)
tenon_python_test(changing_files changing_files_test.py)
tenon_python_test(large_tables large_tables_test.py)
