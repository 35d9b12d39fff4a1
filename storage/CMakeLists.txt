tenon_folder(storage USES connectors wire)
