tenon_folder(cache USES vector LIBRARIES lz4)
