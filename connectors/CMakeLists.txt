find_package(SQLite3 REQUIRED)
tenon_folder(connectors USES cache LIBRARIES SQLite::SQLite3)
