include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
tenon_python_test(suite_runner suite_test.py)
tenon_python_test(suite_runner_odbc odbc_suite_test.py)
