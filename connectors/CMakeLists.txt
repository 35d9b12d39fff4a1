find_package(SQLite3 REQUIRED)
# Each shared library adds to every start of the program. So these are linked in, and the databases' client libraries
# and libxlsxwriter are loaded on first use.
set(archives thrift snappy zstd brotlidec brotlicommon minizip expat z)
list(TRANSFORM archives REPLACE "(.+)" "-l:lib\\1.a")
tenon_folder(connectors USES cache LIBRARIES SQLite::SQLite3 ${archives} lz4 re2 simdjson utf8proc ${CMAKE_DL_LIBS})
