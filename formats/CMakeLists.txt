# These are linked in, and libxlsxwriter is loaded on first use, to keep the program's start short.
set(archives thrift z)
list(TRANSFORM archives REPLACE "(.+)" "-l:lib\\1.a")
tenon_folder(formats USES cache source LIBRARIES ${archives})
