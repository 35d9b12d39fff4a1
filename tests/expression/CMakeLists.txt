add_executable(functions_page functions_page.cpp)
target_compile_options(functions_page PRIVATE -O0)
target_link_libraries(functions_page PRIVATE tenon_expression)
add_test(NAME functions_page COMMAND functions_page ${PROJECT_SOURCE_DIR}/docs/functions.md)
