tenon_folder(expression USES core LIBRARIES re2 utf8proc)
