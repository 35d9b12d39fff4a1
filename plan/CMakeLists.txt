tenon_folder(plan USES expression connectors)
