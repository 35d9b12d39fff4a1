include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
tenon_python_test(mutation run)
tenon_python_test(mutation_driver driver_test.py)
