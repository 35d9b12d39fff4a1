tenon_folder(expression USES vector LIBRARIES gmp nettle re2 utf8proc)
