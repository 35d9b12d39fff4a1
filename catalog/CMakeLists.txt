tenon_folder(catalog USES storage)
