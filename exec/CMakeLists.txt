tenon_folder(exec USES cache plan)
