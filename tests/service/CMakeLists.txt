include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
tenon_tests(service USES service)
tenon_python_test(psql psql_test.py)
