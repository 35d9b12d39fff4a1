tenon_tests(engine USES engine LIBRARIES sqlite3)
