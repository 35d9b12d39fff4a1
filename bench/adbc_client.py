"""Reads a query into pandas through ADBC, and prints the seconds, its own CPU seconds and a checksum as JSON."""

import json
import sys
import time

import adbc_driver_postgresql.dbapi
import pandas

with adbc_driver_postgresql.dbapi.connect(sys.argv[1]) as connection, connection.cursor() as cursor:
    start, cpu_start = time.perf_counter(), time.process_time()
    cursor.execute(sys.argv[2])
    frame = cursor.fetch_arrow_table().to_pandas(types_mapper=pandas.ArrowDtype)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
checksum = [len(frame), *(int(pandas.util.hash_pandas_object(frame[name][::97], index=False).sum()) for name in frame)]
print(json.dumps({"seconds": seconds, "cpu_seconds": cpu_seconds, "checksum": checksum}))
