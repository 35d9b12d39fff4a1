include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/heavy_tests.cmake)

# It is loaded before a sanitizer's runtime has started.
add_library(fault_injector MODULE fault_injector.cpp)
target_compile_options(fault_injector PRIVATE -fno-sanitize=all)
target_link_options(fault_injector PRIVATE -fno-sanitize=all -Wno-unused-command-line-argument)

tenon_python_test(store_model model_test.py)
tenon_heavy_python_test(store_model_long model_test.py --rounds 10000)
tenon_python_test(store_faults faults_test.py)
tenon_python_test(nightly_load nightly_load_test.py)
tenon_use_client_libraries(nightly_load)
