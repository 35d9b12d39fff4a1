tenon_folder(expression USES vector LIBRARIES nettle re2 utf8proc)
