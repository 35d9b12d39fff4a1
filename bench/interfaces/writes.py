"""Time loads, merges, commits and refreshes, beside DuckDB, SQLite and PostgreSQL by hand.

It needs the release build. The exit status is 1 if an answer differs or a target is missed.
"""

import argparse
import functools
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.harness.peer_session import Job, open_duckdb
from bench.harness.programs import ROOT, find_library
from tests.support.postgres import Postgres, temporary_postgres

TENON = str(ROOT / "build/release/bin/tenon")
ROWS = """SELECT n::bigint AS id, n * 7919::bigint % 1000000 AS account, (n * {0}::bigint % 100000)::int AS amount,
  DATE '2020-01-01' + (n % 1500)::int AS day, 'ref-' || n * 31::bigint AS reference FROM {1}"""
TEN_MILLION = ROWS.format(1, "generate_series(1, 10000000) g (n)")
# Half of them are there already, spread over the whole table.
CHANGES = ROWS.format(
    3, "(SELECT CASE WHEN i % 2 = 0 THEN i * 10 ELSE 10000000 + i END AS n FROM generate_series(1, 1000000) g (i)) s"
)
TABLE = "CREATE TABLE payments (id bigint {}, account bigint, amount int, day date, reference text)"
MERGE = """MERGE INTO payments p USING {} c ON p.id = c.id WHEN MATCHED THEN UPDATE SET amount = c.amount
  WHEN NOT MATCHED THEN INSERT VALUES (c.id, c.account, c.amount, c.day, c.reference)"""
TOTALS = "SELECT count(*), sum(id + account + amount), max(day), max(reference) FROM {}"

# What one run has measured: seconds by name, and each engine's totals.
Run = tuple[dict[str, float], list[str]]


def output_of(folder: Path, *command: str, given: str = "") -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done


def tenon(folder: Path, *statements: str) -> tuple[list[float], str]:
    """The seconds of each statement, and their rows."""
    words = [f"-c{sql}" for sql in ("\\timing on", *statements)]
    done = output_of(folder, TENON, "store.tenon", "--format=csv", "--no-header", *words)
    times = re.findall(r"^Time: ([\d.]+) ms", done.stderr, re.MULTILINE)
    return [float(each) / 1000 for each in times], done.stdout.strip()


def run_psql(server: Postgres, *statements: str) -> str:
    words = [*server.psql(), "--csv", "--tuples-only", "--set=ON_ERROR_STOP=1", *(f"-c{sql}" for sql in statements)]
    return output_of(server.folder, *words).stdout.strip()


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def load_and_merge(folder: Path, files: Path, key: str) -> Run:
    statements = [
        TABLE.format(key),
        f"INSERT INTO payments SELECT * FROM '{files}/all.parquet'",
        MERGE.format(f"'{files}/changes.parquet'"),
    ]
    (_, load, merge, _), totals = tenon(folder, *statements, TOTALS.format("payments"))
    duckdb = open_duckdb(Job("duckdb", str(find_library("duckdb")), [], 1, 0, {}, str(folder / "store.duckdb")))
    _, their_load, their_merge = (seconds_of(functools.partial(duckdb, sql)) for sql in statements)
    times = {"load": load, "DuckDB's load": their_load, "merge": merge, "DuckDB's merge": their_merge}
    return times, [totals, ",".join(duckdb(TOTALS.format("payments"))()[0])]


def commits(folder: Path, _files: Path) -> Run:
    table = "CREATE TABLE log (id int PRIMARY KEY, line text);"
    script = "".join(f"INSERT INTO log VALUES ({n}, 'line {n}');\n" for n in range(1000))
    script += "SELECT count(*), sum(id) FROM log;"
    programs = {
        "commits": (TENON, "store.tenon", "--format=csv", "--no-header"),
        "SQLite's commits": ("sqlite3", "-csv", "store.sqlite"),
    }
    times, totals = {}, []
    for name, command in programs.items():
        output_of(folder, *command, given=table)
        start = time.perf_counter()
        totals.append(output_of(folder, *command, given=script).stdout.splitlines()[-1])
        times[name] = time.perf_counter() - start
    return times, totals


def merge_into_postgres(folder: Path, files: Path) -> Run:
    with temporary_postgres("shared_buffers=2GB", "work_mem=512MB", "max_wal_size=16GB") as server:
        psql = functools.partial(run_psql, server)

        def fill() -> None:
            psql("DROP TABLE IF EXISTS payments", TABLE.format(""), f"INSERT INTO payments {TEN_MILLION}")
            psql("ALTER TABLE payments ADD PRIMARY KEY (id)", "VACUUM ANALYZE payments", "CHECKPOINT")

        fill()
        tenon(folder, f"CREATE SERVER shop FOREIGN DATA WRAPPER postgres OPTIONS ({server.options()})")
        tenon(folder, "CREATE FOREIGN TABLE payments () SERVER shop")
        ours = seconds_of(lambda: tenon(folder, MERGE.format(f"'{files}/changes.csv'")))
        totals = psql(TOTALS.format("payments"))
        fill()
        stage = ["CREATE TEMP TABLE staged (LIKE payments)", f"\\copy staged FROM '{files}/changes.csv' CSV HEADER"]
        theirs = seconds_of(lambda: psql(*stage, "ANALYZE staged", MERGE.format("staged")))
        return {"merge into PostgreSQL": ours, "COPY and MERGE": theirs}, [totals, psql(TOTALS.format("payments"))]


def refresh(folder: Path, _files: Path) -> Run:
    with temporary_postgres("shared_buffers=2GB", "max_wal_size=16GB") as server:
        psql = functools.partial(run_psql, server)
        psql(f"CREATE UNLOGGED TABLE payments AS SELECT *, id AS changed FROM ({TEN_MILLION}) rows")
        psql("ALTER TABLE payments ADD PRIMARY KEY (id), ALTER changed SET NOT NULL")
        psql("CREATE INDEX ON payments (changed)", "VACUUM ANALYZE payments")
        (*_, full), _ = tenon(
            folder,
            f"CREATE SERVER shop FOREIGN DATA WRAPPER postgres OPTIONS ({server.options()})",
            "CREATE FOREIGN TABLE payments () SERVER shop",
            "CREATE MATERIALIZED VIEW kept WITH (watermark = changed, key = id) AS TABLE payments WITH NO DATA",
            "REFRESH MATERIALIZED VIEW kept",
        )
        psql("UPDATE payments SET amount = amount + 1, changed = changed + 10000000 WHERE id % 100 = 0", "ANALYZE")
        (partial, _), totals = tenon(folder, "REFRESH MATERIALIZED VIEW kept", TOTALS.format("kept"))
        return {"refresh of 1%": partial, "full refresh": full}, [totals, psql(TOTALS.format("payments"))]


# Each target names Tenon's time, the time beside it, and the most that their ratio may be.
LOAD_TARGETS = [("load", "DuckDB's load", 1.0), ("merge", "DuckDB's merge", 1.0)]
CASES: dict[str, tuple[Callable[[Path, Path], Run], list[tuple[str, str, float]]]] = {
    "keyless": (lambda folder, files: load_and_merge(folder, files, ""), LOAD_TARGETS),
    "keyed": (lambda folder, files: load_and_merge(folder, files, "PRIMARY KEY"), LOAD_TARGETS),
    "commits": (commits, [("commits", "SQLite's commits", 2.0)]),
    "postgres": (merge_into_postgres, [("merge into PostgreSQL", "COPY and MERGE", 1.3)]),
    "refresh": (refresh, [("refresh of 1%", "full refresh", 0.1)]),
}


def holds(case: str, files: Path, repeats: int) -> bool:
    measure, targets = CASES[case]
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory(dir=files) as folder:
            runs.append(measure(Path(folder), files))
    all_hold = all(ours == theirs for _, (ours, theirs) in runs)
    print(f"{case}: the answers {'agree' if all_hold else f'DIFFER: {runs}'}")
    for name, other, most in targets:
        ours, theirs = (statistics.median(times[each] for times, _ in runs) for each in (name, other))
        verdict = "holds " if ours <= most * theirs else "MISSED"
        all_hold &= ours <= most * theirs
        print(f"  {verdict}  {name} {ours:.3f} s, {other} {theirs:.3f} s: {ours / theirs:.2f}, at most {most:g}")
    return all_hold


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--repeats", type=int, default=3, help="runs of each case (default: 3)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as name:
        files = Path(name)
        made = {"all.parquet'": TEN_MILLION, "changes.parquet'": CHANGES, "changes.csv' (HEADER)": CHANGES}
        output_of(files, TENON, *(f"-cCOPY ({query}) TO '{target}" for target, query in made.items()))
        verdicts = [holds(case, files, arguments.repeats) for case in arguments.cases]
    return 0 if all(verdicts) else 1
