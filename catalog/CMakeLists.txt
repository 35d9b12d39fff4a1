tenon_folder(catalog USES connectors)
