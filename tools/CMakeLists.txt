# Each shared library adds to the program's start-up, so zlib is linked in, and unixODBC is loaded on demand.
find_library(TENON_ZLIB libz.a REQUIRED)
tenon_folder(tools USES engine LIBRARIES re2 utf8proc ${TENON_ZLIB} ${CMAKE_DL_LIBS})
