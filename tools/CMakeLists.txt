tenon_folder(tools USES engine LIBRARIES re2 utf8proc -l:libz.a)
