tenon_tests(catalog USES catalog)
