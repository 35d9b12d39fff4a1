"""Measures Tenon through ADBC beside PostgreSQL, and its listings of a large catalog through ODBC and JDBC.

Both servers are reached on the loopback interface, and hold the rows in their own storage. The catalog's tables lie
in PostgreSQL, and have a primary key and comments. It needs what `scripts/test heavy` installs. The exit status is 1
if a target is missed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyodbc

from bench.harness.programs import ROOT, build
from bench.harness.serving import TENON, serving
from bench.interfaces.odbc import BUILD, FETCH, ROWS
from tests.support.postgres import Postgres, temporary_postgres

COLUMNS = ("id bigint PRIMARY KEY", *(f"c{i} {kind}" for i, kind in enumerate(("integer", "date", "varchar(9)") * 3)))
Verdicts = dict[str, bool]
Timings = dict[str, list[tuple[int, float]]]  # of each job, the rows and the seconds of each run


def time_adbc(folder: Path, postgres: Postgres, rows: int, runs: int) -> Verdicts:
    create = f"CREATE TABLE mixed AS {ROWS.format(rows)}"
    subprocess.run([TENON, folder / "rows.tenon", "-c", create], check=True, capture_output=True)
    subprocess.run([*postgres.psql(), "-c", create, "-c", "VACUUM ANALYZE"], check=True)
    client = [str(ROOT / "build/libraries/bin/python"), "-I", str(ROOT / "bench/adbc_client.py")]
    with serving(folder / "rows.tenon") as (_, port):
        urls = [f"postgresql://postgres@127.0.0.1:{each}/postgres" for each in (port, postgres.port)]
        rounds = [[json.loads(subprocess.check_output([*client, url, FETCH])) for url in urls] for _ in range(runs)]
    if any(ours["checksum"] != theirs["checksum"] for ours, theirs in rounds):
        sys.exit(f"ADBC read different rows: {rounds}")

    def median(server: int, figure: str) -> float:
        return float(statistics.median(each[server][figure] for each in rounds))

    for server, name in enumerate(("Tenon", "PostgreSQL")):
        print(f"{name}: {median(server, 'seconds'):.2f} s; the client's CPU {median(server, 'cpu_seconds'):.2f} s")
    ratio = median(1, "seconds") / median(0, "seconds")
    return {f"ADBC: {ratio:.2f} times as fast as from PostgreSQL (at least 2)": ratio >= 2}


def import_tables(catalog: Path, postgres: Postgres, count: int) -> float:
    """Makes so many tables in PostgreSQL, and gives the seconds that importing them takes."""
    script = f"CREATE SCHEMA s{count}; SET search_path = s{count};\n" + "".join(
        f"CREATE TABLE t{i} ({', '.join(COLUMNS)}); COMMENT ON TABLE t{i} IS 'A'; COMMENT ON COLUMN t{i}.id IS 'B';\n"
        for i in range(count)
    )
    subprocess.run(postgres.psql(), input=script, text=True, check=True)
    subprocess.run([*postgres.psql(), "-c", "ANALYZE pg_class, pg_attribute, pg_description"], check=True)
    server = f"CREATE SERVER far FOREIGN DATA WRAPPER postgres OPTIONS ({postgres.options()})"
    subprocess.run([TENON, catalog, "-c", server], check=True, capture_output=True)
    start = time.perf_counter()
    statement = f"IMPORT FOREIGN SCHEMA s{count} FROM SERVER far INTO public"
    subprocess.run([TENON, catalog, "-c", statement], check=True, capture_output=True)
    return time.perf_counter() - start


def list_by_odbc(port: int, runs: int) -> Timings:
    driver = BUILD / "lib" / "libtenonodbc.so"
    cursor = pyodbc.connect(f"Driver={driver};Server=127.0.0.1;Port={port};UID=postgres", autocommit=True).cursor()

    def timed(listing: Callable[..., pyodbc.Cursor], **names: str) -> tuple[int, float]:
        start = time.perf_counter()
        return len(listing(schema="public", **names).fetchall()), time.perf_counter() - start

    return {
        "tables": [timed(cursor.tables) for _ in range(runs)],
        "columns": [timed(cursor.columns, table=f"t{run * 37 + 1}") for run in range(runs)],
    }


def list_by_jdbc(port: int, runs: int) -> Timings:
    java = ["java", "-cp", "/usr/share/java/postgresql.jar", str(ROOT / "bench" / "JdbcListing.java")]
    url = f"jdbc:postgresql://127.0.0.1:{port}/tenon?user=postgres"
    timings: Timings = {}
    for line in subprocess.check_output([*java, url, str(runs)], text=True).splitlines():
        job, rows, seconds = line.split()
        timings.setdefault(job, []).append((int(rows), float(seconds)))
    return timings


def time_catalog(folder: Path, postgres: Postgres, tables: int, runs: int) -> Verdicts:
    few, many = (import_tables(folder / f"{count}.tenon", postgres, count) for count in (tables // 10, tables))
    verdicts = {
        f"import: {few:.2f} s, and {many / few:.1f} times that for ten times the tables (at most 12)": many <= 12 * few
    }
    for interface, list_by in (("ODBC", list_by_odbc), ("JDBC", list_by_jdbc)):
        with serving(folder / f"{tables}.tenon") as (_, port):
            timings = list_by(port, runs)
        for job, rows, most in (("tables", tables, 200), ("columns", len(COLUMNS), 20)):
            if any(listed != rows for listed, _ in timings[job]):
                sys.exit(f"{interface} did not list {rows} {job}: {timings[job]}")
            first, median = timings[job][0][1] * 1000, statistics.median(each[1] for each in timings[job]) * 1000
            verdicts[f"{job} by {interface}: {median:.1f} ms (under {most}); the first time {first:.1f}"] = (
                median < most
            )
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="0 leaves ADBC out")
    parser.add_argument("--tables", type=int, default=10_000, help="0 leaves the catalog out")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    build(BUILD, "tenon", "tenonodbc")
    verdicts: Verdicts = {}
    with tempfile.TemporaryDirectory(prefix="tenon-bench-") as folder, temporary_postgres() as postgres:
        if options.rows:
            verdicts |= time_adbc(Path(folder), postgres, options.rows, options.runs)
        if options.tables:
            verdicts |= time_catalog(Path(folder), postgres, options.tables, options.runs)
    for text, holds in verdicts.items():
        print("holds " if holds else "MISSED", text)
    return 0 if all(verdicts.values()) else 1
