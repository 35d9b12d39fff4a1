tenon_folder(cache USES core)
