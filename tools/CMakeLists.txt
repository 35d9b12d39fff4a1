tenon_folder(tools USES engine LIBRARIES re2 utf8proc -l:libz.a)

# A member of dtl 1.20 that nothing calls does not compile, so its templates are read only when they are used.
set_source_files_properties(suite/diff.cpp PROPERTIES
                            COMPILE_OPTIONS "-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20")
