tenon_folder(source USES vector io)
