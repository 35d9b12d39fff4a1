tenon_folder(vector USES types)
