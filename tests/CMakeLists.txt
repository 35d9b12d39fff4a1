add_library(tenon_test_main STATIC support/main.cpp support/temp_directory.cpp)
target_compile_options(tenon_test_main PRIVATE -O0)
target_link_libraries(tenon_test_main PUBLIC tenon_vector)

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file ${folders})
  get_filename_component(folder ${file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
