include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
tenon_tests(cache USES cache)
tenon_python_test(cache_processes processes_test.py)
tenon_python_test(memory memory_test.py)
