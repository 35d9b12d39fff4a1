# Each shared library adds to every start of the program.
set(line_editor -l:libedit.a -l:libtinfo.a -l:libbsd.a -l:libmd.a)
tenon_folder(shell USES engine tools service LIBRARIES ${line_editor} utf8proc EXCEPT main.cpp)
add_executable(tenon main.cpp)
target_link_libraries(tenon PRIVATE tenon_shell tenon_heap)

# CLI11 is slow to compile.
tenon_compile_apart(options.cpp)
