tenon_tests(core USES core)
