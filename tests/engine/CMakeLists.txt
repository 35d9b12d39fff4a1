tenon_tests(engine USES engine heap LIBRARIES sqlite3)
# cache_fault_test.cpp stands between the engine and these calls.
target_link_options(engine_tests PRIVATE LINKER:--wrap=pread,--wrap=pwrite)
include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
tenon_python_test(profiles profile_test.py)
tenon_python_test(scorecards scorecard_test.py)
tenon_python_test(pictures picture_test.py)
