tenon_folder(types USES core LIBRARIES gmpxx gmp mpfr re2 simdjson utf8proc)
# The ODBC driver links another table in this one's place.
tenon_compile_apart(table.cpp)
