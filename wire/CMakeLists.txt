tenon_folder(wire USES core)
