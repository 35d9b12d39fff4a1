# Each shared library adds to every start of the program. So these are linked in, and ISA-L and libcurl are loaded on first use.
set(archives snappy zstd brotlidec brotlicommon minizip expat z)
list(TRANSFORM archives REPLACE "(.+)" "-l:lib\\1.a")
tenon_folder(io USES core LIBRARIES ${archives} lz4)
