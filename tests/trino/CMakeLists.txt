include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/heavy_tests.cmake)
tenon_python_test(trino_protocol protocol_test.py)
tenon_use_client_libraries(trino_protocol)
tenon_python_test(trino_setup setup_test.py)

# `scripts/test trino` runs these, one at a time, as each starts a cluster.
tenon_heavy_python_test(trino_cluster cluster_test.py)
tenon_heavy_python_test(trino_differential ../differential/run --trino --count 500)
set_tests_properties(trino_cluster trino_differential PROPERTIES LABELS trino)
