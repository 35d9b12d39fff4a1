tenon_tests(connectors USES connectors LIBRARIES hwy)
