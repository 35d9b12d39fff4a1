find_package(SQLite3 REQUIRED)
# The other databases' client libraries are loaded on first use.
tenon_folder(connectors USES formats LIBRARIES SQLite::SQLite3 -l:libz.a lz4 re2 simdjson utf8proc ${CMAKE_DL_LIBS})
