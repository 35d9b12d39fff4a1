tenon_folder(sql USES plan catalog LIBRARIES pg_query)
