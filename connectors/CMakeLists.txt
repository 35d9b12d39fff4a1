find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
# Each shared library adds to every start of the program, and Thrift's would bring OpenSSL along.
set(archives thrift snappy zstd lz4 brotlidec brotlicommon minizip expat)
list(TRANSFORM archives REPLACE "(.+)" "-l:lib\\1.a")
tenon_folder(connectors USES cache LIBRARIES SQLite::SQLite3 ${archives} simdjson ZLIB::ZLIB)
