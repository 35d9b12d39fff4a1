tenon_folder(service USES engine wire)
