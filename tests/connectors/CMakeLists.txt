tenon_tests(connectors USES connectors)
