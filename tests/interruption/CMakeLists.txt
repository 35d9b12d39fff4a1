tenon_tests(interruption USES engine heap)
target_sources(interruption_tests PRIVATE ../engine/test_session.cpp)
# interruption_test.cpp stands between the engine and malloc, and std::chrono::steady_clock::now.
target_link_options(interruption_tests PRIVATE LINKER:--wrap=malloc,--wrap=_ZNSt6chrono3_V212steady_clock3nowEv)
set_property(TEST interruption APPEND PROPERTY ENVIRONMENT
             "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt:print_suppressions=0")
