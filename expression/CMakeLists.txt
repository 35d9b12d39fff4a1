tenon_folder(expression USES core LIBRARIES nettle re2 utf8proc)
