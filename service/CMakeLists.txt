tenon_folder(service USES engine tools wire)
tenon_embed(tenon_service web/page/index.html web/page/page.css web/page/page.js web/openapi.json)

# Beast and the JSON library are slow to compile.
tenon_compile_apart(web/exchange.cpp web/query_request.cpp)
