include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
tenon_python_test(layers layers_test.py)
