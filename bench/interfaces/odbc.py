"""Measures the ODBC driver beside psqlODBC on PostgreSQL, and says whether each target holds.

Tenon reads the rows from a Parquet file, in its private engine. PostgreSQL reads them from a table of its own, over a
Unix socket too. Each figure is the median of the runs. The exit status is 1 if a target is missed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.harness.programs import ROOT
from tests.support.postgres import Postgres, temporary_postgres

BUILD = ROOT / "build" / "release"
ROWS = """
SELECT CAST(i AS bigint) AS key, CAST(i * 7919::bigint % 1000003 AS float8) / 8 AS ratio,
       CAST(i * 104729::bigint % 100000007 * 0.01 AS numeric(12,2)) AS amount,
       DATE '2000-01-01' + i % 9000 AS day, substr(md5(CAST(i AS text)), 1, 20) AS label
FROM generate_series(1, {}) AS s (i)
"""
FETCH = "SELECT * FROM mixed"
SMALL = "SELECT key, label FROM small WHERE key = ?"
PSQLODBC_MODES = {"default": "", "UseDeclareFetch": ";UseDeclareFetch=1;Fetch=4096"}

Figures = dict[str, float]


def measure(mode: str, connection: str, query: str, runs: int) -> Figures:
    command = [str(BUILD / "bin" / "bench_odbc_client"), mode, connection, query]
    # The first run warms the caches.
    results = [json.loads(subprocess.check_output(command)) for _ in range(runs + 1)][1:]
    return {name: statistics.median_low(result[name] for result in results) for name in results[0]}


def load(folder: Path, postgres: Postgres, rows: int) -> str:
    """Gives both engines the tables, and returns Tenon's connection string."""
    catalog = folder / "bench.tenon"
    for table, count in {"mixed": rows, "small": 100}.items():
        query, file = ROWS.format(count), folder / f"{table}.parquet"
        script = f"COPY ({query}) TO '{file}'; CREATE FOREIGN TABLE {table} () SERVER files OPTIONS (path '{file}')"
        subprocess.run([BUILD / "bin" / "tenon", catalog, "-c", script], check=True, capture_output=True)
        subprocess.run([*postgres.psql(), "-c", f"CREATE TABLE {table} AS {query}", "-c", "VACUUM ANALYZE"], check=True)
    return f"Driver={BUILD / 'lib' / 'libtenonodbc.so'};Catalog={catalog}"


def report_fetch(name: str, figures: Figures) -> None:
    rate = figures["rows"] / figures["seconds"] / 1e6
    print(f"{name:26} {figures['seconds']:6.3f} s  {rate:5.2f} M rows/s  client {figures['peak_kb'] / 1024:5.0f} MB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    targets = ["tenon", "tenonodbc", "bench_odbc_client"]
    subprocess.run(["cmake", "--build", BUILD, "--target", *targets], check=True, stdout=sys.stderr)

    with tempfile.TemporaryDirectory(prefix="tenon-bench-") as folder, temporary_postgres() as postgres:
        tenon = load(Path(folder), postgres, options.rows)
        ours = measure("fetch", tenon, FETCH, options.runs)
        report_fetch("Tenon", ours)
        rivals = []
        for mode, keys in PSQLODBC_MODES.items():
            theirs = measure("fetch", postgres.odbc() + keys, FETCH, options.runs)
            if (theirs["rows"], theirs["checksum"]) != (options.rows, ours["checksum"]):
                sys.exit(f"psqlODBC and Tenon fetched different rows: {theirs}, {ours}")
            report_fetch(f"psqlODBC, {mode}", theirs)
            rivals.append(theirs["seconds"])
        connect = measure("connect", tenon, "SELECT * FROM small", 4 * options.runs)["seconds"] * 1000
        prepared = measure("prepared", tenon, SMALL, options.runs)

    ratio, peak, median = min(rivals) / ours["seconds"], ours["peak_kb"] / 1024, prepared["seconds"] * 1000
    verdicts = {
        f"fetch: {ratio:.1f} times as fast as psqlODBC's faster mode (at least 5)": ratio >= 5,
        f"client's peak memory: {peak:.0f} MB (under 64)": peak < 64,
        f"connect and first row: {connect:.1f} ms (under 50)": connect < 50,
        f"prepared query: {median:.3f} ms (under 1); 95th percentile {prepared['p95_seconds'] * 1000:.3f}": median < 1,
    }
    for text, holds in verdicts.items():
        print("holds " if holds else "MISSED", text)
    return 0 if all(verdicts.values()) else 1
