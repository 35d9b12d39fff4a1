tenon_folder(cache USES core LIBRARIES lz4)
