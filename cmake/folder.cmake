# With CMAKE_UNITY_BUILD, the files of a folder are compiled as one, so that their headers are read once.
function(tenon_group_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# Keeps files out of their folder's unit, so that a change beside them does not compile them again.
function(tenon_compile_apart)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# tenon_folder(NAME [USES folder...] [LIBRARIES library...] [EXCEPT file...])
# Makes the static library tenon_NAME from every source file below the calling folder.
function(tenon_folder name)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES;EXCEPT" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(ARG_EXCEPT)
    list(REMOVE_ITEM sources ${ARG_EXCEPT})
  endif()
  list(TRANSFORM ARG_USES PREPEND tenon_)
  add_library(tenon_${name} STATIC ${sources})
  tenon_group_by_folder(tenon_${name})
  target_include_directories(tenon_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(tenon_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_LIBRARIES})
endfunction()

# tenon_tests(NAME [USES folder...] [LIBRARIES library...])
# Makes the Catch2 program NAME_tests from every source file below the calling folder, and one CTest test of it.
function(tenon_tests name)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(TRANSFORM ARG_USES PREPEND tenon_)
  add_executable(${name}_tests ${sources})
  tenon_group_by_folder(${name}_tests)
  # Test code is not worth optimising: it runs for less time than it takes to compile.
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE tenon_test_main ${ARG_USES} ${ARG_LIBRARIES})
  if(TENON_SANITIZE STREQUAL "thread")
    # It keeps the whole stack of every allocation, which for a recursion thousands deep is more than 20 GB.
    set(filter "~[deep]")
  endif()
  add_test(NAME ${name} COMMAND ${name}_tests ${filter})
  set_tests_properties(${name} PROPERTIES TIMEOUT 3000)  # the thread sanitizer is twenty times as slow
endfunction()

# tenon_embed(TARGET FILE...)
# Lets the target's code include NAME.inc, which is each file's text as a string literal.
function(tenon_embed target)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  foreach(file ${ARGN})
    cmake_path(GET file FILENAME name)
    file(READ ${file} text)
    file(WRITE ${folder}/${name}.new "R\"embedded(${text})embedded\"\n")
    file(COPY_FILE ${folder}/${name}.new ${folder}/${name}.inc ONLY_IF_DIFFERENT)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
