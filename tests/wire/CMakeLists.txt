tenon_tests(wire USES wire)
