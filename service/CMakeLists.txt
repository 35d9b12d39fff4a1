tenon_folder(service USES engine tools wire)

find_path(CODEMIRROR lib/codemirror.js PATHS /usr/share/javascript/codemirror REQUIRED NO_DEFAULT_PATH
          DOC "The folder of CodeMirror 5, the page's editor")
set(editor lib/codemirror.js lib/codemirror.css mode/sql/sql.js addon/comment/comment.js addon/display/placeholder.js
           addon/edit/matchbrackets.js addon/hint/show-hint.js addon/hint/show-hint.css)
list(TRANSFORM editor PREPEND ${CODEMIRROR}/)
file(GLOB_RECURSE page CONFIGURE_DEPENDS web/page/*.html web/page/*.css web/page/*.js)
tenon_embed_table(tenon_service assets ${page} ${editor} web/openapi.json)

# Beast and the JSON library are slow to compile, and the page changes by itself.
tenon_compile_apart(web/exchange.cpp web/query_request.cpp web/assets.cpp)
