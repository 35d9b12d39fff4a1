find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
tenon_folder(core LIBRARIES cctz utf8proc ${CMAKE_DL_LIBS} EXCEPT heap.cpp)
target_link_libraries(tenon_core PUBLIC fmt::fmt Threads::Threads)
target_compile_definitions(tenon_core PUBLIC TENON_VERSION="${PROJECT_VERSION}")

# Every program that runs the engine links this itself.
add_library(tenon_heap OBJECT heap.cpp)
target_link_libraries(tenon_heap PUBLIC tenon_core)
