include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
tenon_python_test(shell shell_test.py)
