tenon_tests(engine USES engine LIBRARIES sqlite3)
# cache_fault_test.cpp stands between the engine and these calls.
target_link_options(engine_tests PRIVATE LINKER:--wrap=pread,--wrap=pwrite)
