"""Runs one query in a peer, again and again. It reads a Job from its input, and writes the times and rows as JSON."""

import csv
import ctypes
import importlib
import io
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Rows = list[list[str]]
# Runs the query, and gives the way to its rows, which is not timed.
Runner = Callable[[str], Callable[[], Rows]]


@dataclass(frozen=True)
class Job:
    peer: str
    library: str
    statements: list[str]  # the last is timed; for Polars it names a function
    repeats: int
    patience: float  # a run that takes longer is not repeated
    polars_tables: dict[str, Any]
    database: str = ""  # DuckDB's file, if it has one


def csv_rows(text: str) -> Rows:
    return [row or [""] for row in csv.reader(io.StringIO(text))]


def declare(library: ctypes.CDLL, name: str, result: Any, *parameters: Any) -> Any:  # noqa: ANN401
    function = getattr(library, name)
    function.restype, function.argtypes = result, parameters
    return function


def open_duckdb(job: Job) -> Runner:
    library = ctypes.CDLL(job.library)
    pointer, count = ctypes.c_void_p, ctypes.c_uint64
    database, connection = pointer(), pointer()
    library.duckdb_open(job.database.encode() or None, ctypes.byref(database))
    library.duckdb_connect(database, ctypes.byref(connection))
    error = declare(library, "duckdb_result_error", ctypes.c_char_p, pointer)
    value = declare(library, "duckdb_value_varchar", ctypes.c_char_p, pointer, count, count)
    result = (count * 8)()

    def rows() -> Rows:
        columns = range(library.duckdb_column_count(result))
        numbers = range(library.duckdb_row_count(result))
        return [[(value(result, column, row) or b"").decode() for column in columns] for row in numbers]

    def run(sql: str) -> Callable[[], Rows]:
        library.duckdb_destroy_result(result)
        if library.duckdb_query(connection, sql.encode(), result):
            raise SystemExit(error(result).decode())
        return rows

    return run


def open_clickhouse(job: Job) -> Runner:
    library = ctypes.CDLL(job.library)
    pointer, text = ctypes.c_void_p, ctypes.c_char_p
    connect = declare(library, "chdb_connect", ctypes.POINTER(pointer), ctypes.c_int, pointer)
    connection = connect(1, (text * 1)(b"clickhouse"))[0]
    query = declare(library, "chdb_query", pointer, pointer, text, text)
    error = declare(library, "chdb_result_error", text, pointer)
    buffer = declare(library, "chdb_result_buffer", pointer, pointer)
    length = declare(library, "chdb_result_length", ctypes.c_size_t, pointer)

    def run(sql: str) -> Callable[[], Rows]:
        result = query(connection, sql.encode(), b"CSV")
        if message := error(result):
            raise SystemExit(message.decode())
        return lambda: csv_rows(ctypes.string_at(buffer(result), length(result)).decode() if length(result) else "")

    return run


def open_polars(job: Job) -> Runner:
    tables = importlib.import_module("bench.polars_queries.tables").Tables(**job.polars_tables)

    def run(name: str) -> Callable[[], Rows]:
        module, function = name.split(".")
        plan = getattr(importlib.import_module(f"bench.polars_queries.{module}"), function)(tables)
        frame = plan.collect(engine="streaming")
        return lambda: csv_rows(frame.write_csv(include_header=False))

    return run


def main() -> None:
    job = Job(**json.load(sys.stdin))
    opened = time.perf_counter()
    run = {"duckdb": open_duckdb, "clickhouse": open_clickhouse, "polars": open_polars}[job.peer](job)
    for statement in job.statements[:-1]:
        run(statement)
    start_seconds = time.perf_counter() - opened
    times: list[float] = []
    rows: Rows = []
    while len(times) < job.repeats and not (len(times) >= 2 and min(times) > job.patience):
        started = time.perf_counter()
        fetch = run(job.statements[-1])
        times.append(time.perf_counter() - started)
        rows = fetch()
    json.dump({"start_seconds": start_seconds, "times": times, "rows": rows}, sys.stdout)


if __name__ == "__main__":
    main()
