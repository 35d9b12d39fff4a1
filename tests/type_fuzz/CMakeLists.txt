add_executable(fuzz_types fuzz_types.cpp)
target_compile_options(fuzz_types PRIVATE -O0)
target_link_libraries(fuzz_types PRIVATE tenon_expression)
add_test(NAME fuzz_types COMMAND fuzz_types 1 20000)
