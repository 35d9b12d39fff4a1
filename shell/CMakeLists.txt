tenon_folder(shell USES engine tools service LIBRARIES edit utf8proc EXCEPT main.cpp)
add_executable(tenon main.cpp)
target_link_libraries(tenon PRIVATE tenon_shell tenon_heap)

# CLI11 is slow to compile.
tenon_compile_apart(options.cpp)
