include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
tenon_tests(odbc_driver USES odbc_driver LIBRARIES odbc)
target_compile_definitions(odbc_driver_tests PRIVATE TENON_DRIVER="$<TARGET_FILE:tenonodbc>")
add_dependencies(odbc_driver_tests tenon tenonodbc)

# A sanitized library cannot be loaded into Python or isql. The Catch2 tests above drive it there.
if(NOT TENON_SANITIZE)
  tenon_python_test(odbc_clients clients_test.py)
endif()
