include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
tenon_tests(catalog USES catalog)
tenon_python_test(catalog_file file_test.py)
tenon_python_test(catalog_released released_test.py)
