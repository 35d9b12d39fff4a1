tenon_folder(plan USES expression catalog)
