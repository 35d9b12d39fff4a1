tenon_tests(vector USES expression)
