"""Time Tenon in front of a Trino cluster of three nodes on this machine.

overhead: TPC-H through the shell, beside the same queries sent straight to Trino.
stream:   the shell's memory while millions of rows pass through it.
paths:    a join of PostgreSQL and MariaDB, in Tenon and on the cluster.

It needs the release build. The exit status is 1 if an answer differs or a target is missed.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bench.harness.answers import same_rows
from bench.harness.processes import Command, Run, run_measured
from bench.harness.programs import ROOT
from bench.harness.tpch import TABLES, read_queries, with_scale
from tests.support.mariadb import MariaDb, temporary_mariadb
from tests.support.postgres import Postgres, temporary_postgres
from tests.support.trino import Trino, temporary_trino

TENON = ROOT / "build/release/bin/tenon"
JOIN = (
    "SELECT region, count(*), sum(amount), max(name) FROM payments_{0} JOIN accounts_{0} USING (account) "
    "GROUP BY 1 ORDER BY 1"
)
PATHS = {
    "local": ("engine=local",),
    "local, within 64 MB": ("engine=local", "memory_limit=64MB"),
    "cluster": ("engine=trino",),
}
Targets = dict[str, bool]


@dataclass(frozen=True)
class Bench:
    postgres: Postgres
    mariadb: MariaDb
    trino: Trino
    folder: Path
    scale: float
    repeats: int

    def tenon(self, sql: str, *settings: str) -> Run:
        words = [str(TENON), "bench.tenon", "--format=csv", "--no-header", *(f"--set={each}" for each in settings)]
        run = run_measured(Command([*words, "-c", sql]), self.folder, self.folder, None)
        if run.error:
            sys.exit(f"{sql}\n{run.error}")
        return run


def as_one_query(setup: str, query: str) -> str:
    """Trino's catalog tpch can hold no view."""
    return re.sub(r"create view(.*?) as\s(.*);", r"with\1 as (\2) ", setup, count=1, flags=re.DOTALL) + query


def overhead(bench: Bench) -> Targets:
    names = {table: f'tpch."sf{bench.scale:g}".{table}' for table in TABLES}
    totals = [0.0, 0.0]
    ratios = []
    agree = whole = True
    print("  query   Trino   Tenon   ratio")
    for number, parts in enumerate(read_queries(), 1):
        text = with_scale(as_one_query(*parts), bench.scale)
        ours, theirs = text.format(**{table: table for table in TABLES}), text.format(**names)
        # This also has Java compile what the query needs.
        ((plan,),) = bench.tenon(f"EXPLAIN (ANALYZE, FORMAT JSON) {ours}").rows()
        whole &= json.loads(plan)["operator"] == "RemoteQuery"
        bench.trino.rows(theirs)
        times: tuple[list[float], list[float]] = ([], [])
        for repeat in range(bench.repeats):
            # Java is still warming up, which favours whoever runs second.
            early = bench.tenon(ours) if (number + repeat) % 2 else None
            start = time.perf_counter()
            rows = bench.trino.rows(theirs)
            times[0].append(time.perf_counter() - start)
            run = early or bench.tenon(ours)
            times[1].append(run.seconds)
            agree &= same_rows(run.rows(), [list(map(str, row)) for row in rows])
        direct, through = (statistics.median(each) for each in times)
        totals = [totals[0] + direct, totals[1] + through]
        ratios.append(through / direct)
        print(f"  Q{number:<4}{direct:8.2f}{through:8.2f}{ratios[-1]:8.2f}", flush=True)
    print(f"  all  {totals[0]:8.2f}{totals[1]:8.2f}{totals[1] / totals[0]:8.2f}")
    mean = statistics.geometric_mean(ratios)
    return {
        "each query is sent as one": whole,
        "Trino's answers": agree,
        f"Tenon adds at most 10% to the total: {totals[1] / totals[0] - 1:+.1%}": totals[1] <= 1.1 * totals[0],
        f"and to the geometric mean: {mean - 1:+.1%}": mean <= 1.1,
    }


def stream(bench: Bench) -> Targets:
    bench.tenon("CREATE FOREIGN TABLE items () SERVER lake OPTIONS (schema_name 'sf1', table_name 'lineitem')")
    peaks = []
    complete = True
    for count in (500_000, 5_000_000):
        run = bench.tenon(f"SELECT l_orderkey, l_extendedprice, l_shipdate, l_comment FROM items LIMIT {count}")
        complete &= run.output.count("\n") == count
        peaks.append(run.resident_mb)
        print(f"  {count:>9} rows{run.seconds:7.2f} s, {run.cpu_seconds:.2f} s of CPU, {run.resident_mb:.0f} MB")
    growth = peaks[1] / peaks[0]
    return {
        "every row arrives": complete,
        f"ten times the rows take at most 1.25 times the memory: {growth:.2f}": growth <= 1.25,
    }


def paths(bench: Bench) -> Targets:
    agree = True
    for count in (10_000, 1_000_000, 10_000_000):
        accounts = count // 4
        payments = (
            f"CREATE UNLOGGED TABLE payments_{count} AS SELECT 1 + n * 7919::bigint % {accounts} AS account, "
            f"n % 100000 AS amount FROM generate_series(1, {count}) n"
        )
        subprocess.run([*bench.postgres.psql(), "-c", payments, "-c", "VACUUM ANALYZE"], check=True)
        with bench.mariadb.connect("mysql") as connection:
            connection.query(
                f"CREATE TABLE accounts_{count} (account bigint PRIMARY KEY) SELECT seq AS account, "
                f"concat('region-', seq % 20) AS region, md5(seq) AS name FROM seq_1_to_{accounts}"
            )
            connection.query(f"ANALYZE TABLE accounts_{count}")
        bench.tenon(
            f"CREATE FOREIGN TABLE payments_{count} () SERVER pg; CREATE FOREIGN TABLE accounts_{count} () SERVER my"
        )
        answers = set()
        for name, settings in PATHS.items():
            _, *runs = (bench.tenon(JOIN.format(count), *settings) for _ in range(bench.repeats + 1))
            answers |= {run.output for run in runs}
            run = sorted(runs, key=lambda each: each.seconds)[len(runs) // 2]
            figures = f"{run.seconds:7.2f} s, {run.cpu_seconds:.2f} s of CPU, {run.resident_mb:.0f} MB"
            print(f"  {count:>9} payments, {name:<20}{figures}", flush=True)
        agree &= len(answers) == 1 and answers != {""}
    return {"every path gives the same answer": agree}


PARTS = {"overhead": overhead, "stream": stream, "paths": paths}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", choices=PARTS, help="a part to run (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="of TPC-H (default: 1)")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each query (default: 3)")
    arguments = parser.parse_args()
    targets: Targets = {}
    with (
        temporary_postgres("shared_buffers=1GB") as postgres,
        temporary_mariadb("--innodb-buffer-pool-size=1G") as mariadb,
        tempfile.TemporaryDirectory() as folder,
    ):
        servers = [
            f"CREATE SERVER pg FOREIGN DATA WRAPPER postgres OPTIONS ({postgres.options()}, trino_catalog 'pg')",
            f"CREATE SERVER my FOREIGN DATA WRAPPER mysql OPTIONS ({mariadb.options('mysql')}, trino_catalog 'my')",
        ]
        with temporary_trino(TENON, servers, "--heap=4G") as trino:
            bench = Bench(postgres, mariadb, trino, Path(folder), arguments.scale, arguments.repeats)
            tables = f'IMPORT FOREIGN SCHEMA "sf{arguments.scale:g}" FROM SERVER lake INTO public'
            bench.tenon(";".join([*servers, trino.server("lake", "tpch"), tables]))
            for name in arguments.only or PARTS:
                print(name, flush=True)
                targets |= PARTS[name](bench)
    for target, holds in targets.items():
        print(f"  {'holds ' if holds else 'MISSED'}  {target}")
    return 0 if all(targets.values()) else 1
