tenon_folder(engine USES sql planner exec wire)
tenon_embed(tenon_engine reports/style.css)

# The JSON library is slow to compile.
tenon_compile_apart(explain.cpp)
