"""ADBC's PostgreSQL driver: reading into Arrow and pandas, its listings, and bulk loads."""

import sys

import adbc_driver_postgresql.dbapi
import pandas
import pyarrow

with adbc_driver_postgresql.dbapi.connect(sys.argv[1]) as connection, connection.cursor() as cursor:
    for query in (
        "SELECT * FROM kinds ORDER BY id",
        "SELECT * FROM customers ORDER BY id",
        "SELECT * FROM totals ORDER BY who",
        "SELECT * FROM emp WHERE false",
        "SELECT i, repeat('x', i % 7) FROM generate_series(1, 100000) i",
    ):
        cursor.execute(query)
        table = cursor.fetch_arrow_table()
        print(repr(table.schema), table.num_rows, table.slice(max(table.num_rows - 3, 0)).to_pylist())
    print(connection.adbc_get_info()["vendor_name"], sorted(connection.adbc_get_table_types()))
    print(repr(connection.adbc_get_table_schema("orders", db_schema_filter="sales")))
    for catalog in connection.adbc_get_objects(catalog_filter="tenon").read_all().to_pylist():
        for schema in sorted(catalog["catalog_db_schemas"], key=lambda each: each["db_schema_name"]):
            for table in sorted(schema["db_schema_tables"], key=lambda each: each["table_name"]):
                table["table_constraints"].sort(key=lambda each: each["constraint_name"])
                print(schema["db_schema_name"], table)
    loaded = pyarrow.table(
        {"n": [1, None, 3], "Text": ["é", "", None], "x": [0.5, None, -1e300], "b": [True, None, False]}
    )
    for mode in ("create", "append", "replace", "create_append"):
        cursor.adbc_ingest("loaded", loaded, mode=mode)
    cursor.adbc_ingest("scratch", loaded, temporary=True)
    cursor.executemany("INSERT INTO loaded (n) VALUES ($1)", [[7], [8]])
    connection.commit()
    print(pandas.read_sql("SELECT * FROM loaded UNION ALL TABLE scratch ORDER BY 1, 2", connection).to_dict("records"))
