"""Time a dashboard's queries on a large PostgreSQL table: in psql, in Tenon's shell, and through its ODBC driver.

psql and the shell are timed as whole processes. The ODBC connection stays open, as a BI tool's does. Each figure is the
median of interleaved runs, after one that warms the caches. The exit status is 1 if an answer differs or a target is
missed. The cluster stays under build/bench, and is used again for as long as its newest rows are recent.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pyodbc

from bench.harness.answers import Rows, same_rows
from bench.harness.data import DATA
from bench.harness.processes import Command, run_measured
from bench.harness.programs import ROOT, build, require_gnu_time
from bench.interfaces.dashboard_queries import BATCH_SECONDS, DASHBOARD, JOINS, TABLES
from tests.support.postgres import Postgres, postgres_in

QUERIES = DASHBOARD | JOINS
FRESH_SECONDS = 12 * 3600
SETTINGS = ("shared_buffers=2GB", "work_mem=256MB", "maintenance_work_mem=1GB", "autovacuum=off", "max_wal_size=4GB")

# Gives a query's seconds and its rows.
Client = Callable[[str], tuple[float, Rows]]


def psql(server: Postgres, *statements: str) -> list[str]:
    """It goes by the loopback interface, as Tenon does."""
    flags = ["--csv", "--tuples-only", "--set=ON_ERROR_STOP=1", *(f"-c{statement}" for statement in statements)]
    return [*server.psql()[:-1], f"host=127.0.0.1 port={server.port} user=postgres dbname=postgres", *flags]


@contextmanager
def loaded_postgres(folder: Path, rows: int) -> Iterator[Postgres]:
    loaded = folder / "loaded"
    if not loaded.exists() or time.time() - loaded.stat().st_mtime > FRESH_SECONDS:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    with postgres_in(folder, *SETTINGS) as server:
        if not loaded.exists():
            print(f"loading {rows:,} rows into {folder}", file=sys.stderr)
            subprocess.run(psql(server, *TABLES.format(rows=rows).split(";")), check=True)
            loaded.touch()
        yield server


def process_client(command: Callable[[str], list[str]], scratch: Path) -> Client:
    def ask(sql: str) -> tuple[float, Rows]:
        run = run_measured(Command(command(sql)), scratch, scratch, cutoff=None)
        if not run.answered:
            raise SystemExit(f"{command(sql)[0]} failed: {run.error}")
        return run.seconds, run.rows()

    return ask


@contextmanager
def open_clients(server: Postgres, build_folder: Path, scratch: Path) -> Iterator[dict[str, Client]]:
    catalog = scratch / "shop.tenon"

    def shell(*statements: str) -> list[str]:
        flags = ["--format=csv", "--no-header", "--set=timezone=UTC", *(f"-c{statement}" for statement in statements)]
        return [str(build_folder / "bin" / "tenon"), str(catalog), *flags]

    definitions = (
        f"CREATE SERVER shop FOREIGN DATA WRAPPER postgres OPTIONS ({server.options()})",
        "CREATE FOREIGN TABLE orders () SERVER shop",
        "CREATE FOREIGN TABLE loads () SERVER shop",
        "CREATE FOREIGN TABLE stores () SERVER files OPTIONS (path 'stores.csv')",
    )
    for command in (psql(server, r"\copy stores TO 'stores.csv' CSV HEADER"), shell(*definitions)):
        subprocess.run(command, cwd=scratch, stdout=subprocess.DEVNULL, check=True)
    keys = f"Driver={build_folder / 'lib' / 'libtenonodbc.so'};Catalog={catalog};timezone=UTC"
    with closing(pyodbc.connect(keys, autocommit=True)) as connection:

        def odbc(sql: str) -> tuple[float, Rows]:
            start = time.perf_counter()
            rows = connection.execute(sql).fetchall()
            return time.perf_counter() - start, [["" if value is None else str(value) for value in row] for row in rows]

        yield {
            "psql": process_client(lambda sql: psql(server, sql), scratch),
            "shell": process_client(shell, scratch),
            "ODBC": odbc,
        }


def run_round(clients: dict[str, Client], sql: str, turn: int) -> dict[str, tuple[float, Rows]]:
    """Another client starts each round. One in which the clock has passed a batch of orders is run again."""
    names = list(clients)
    order = names[turn % len(names) :] + names[: turn % len(names)]
    for _ in range(3):
        batch = time.time() // BATCH_SECONDS
        results = {name: clients[name](sql) for name in order}
        if time.time() // BATCH_SECONDS == batch:
            break
    return results


def without_offsets(rows: Rows) -> Rows:
    """ODBC gives a time with no offset."""
    return [[cell.removesuffix("+00") for cell in row] for row in rows]


def measure(clients: dict[str, Client], name: str, repeats: int) -> bool:
    rounds = [run_round(clients, QUERIES[name], turn) for turn in range(repeats + 1)]
    medians = {client: statistics.median(each[client][0] for each in rounds[1:]) for client in clients}
    allowed = 1.2 * medians["psql"] if name in JOINS else 1.1 * medians["psql"] + 0.020
    faults = [f"{client} is too slow" for client, seconds in medians.items() if seconds > allowed]
    for client in clients:
        if not all(same_rows(without_offsets(each[client][1]), without_offsets(each["psql"][1])) for each in rounds):
            faults.append(f"{client} gives other rows, or none")
    figures = "".join(f"{seconds * 1000:10.1f}" for seconds in (*medians.values(), allowed))
    print(f"{name:18}{figures}  {'MISSED: ' + ', '.join(faults) if faults else 'holds'}", flush=True)
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rows", type=int, default=10_000_000, help="of the table (default: 10000000)")
    add("--repeats", type=int, default=5, help="timed runs of each query by each client (default: 5)")
    add("--queries", nargs="+", choices=QUERIES, default=list(QUERIES), metavar="NAME", help=", ".join(QUERIES))
    add("--build", type=Path, default=ROOT / "build" / "release", help="the build folder")
    options = parser.parse_args()
    if options.rows < 10_000 or options.repeats < 1:
        parser.error("--rows must be at least 10000, and --repeats at least 1")
    require_gnu_time()
    build(options.build, "tenon", "tenonodbc")
    with (
        loaded_postgres(DATA / f"dashboard-{options.rows}", options.rows) as server,
        tempfile.TemporaryDirectory(prefix="tenon-bench-") as scratch,
        open_clients(server, options.build.resolve(), Path(scratch)) as clients,
    ):
        print(f"{'ms':18}" + "".join(f"{title:>10}" for title in (*clients, "allowed")))
        verdicts = [measure(clients, name, options.repeats) for name in options.queries]
    return 0 if all(verdicts) else 1
