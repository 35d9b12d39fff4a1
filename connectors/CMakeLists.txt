find_package(SQLite3 REQUIRED)
tenon_folder(connectors USES core LIBRARIES SQLite::SQLite3)
