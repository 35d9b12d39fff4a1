"""Time queries on files in MinIO, behind a proxy that delays each request. `scripts/test lake` installs MinIO.

Each run is a new process, so nothing is cached. The exit status is 1 if an answer differs or a target is missed.
"""

import argparse
import os
import random
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bench.harness.answers import same_in_any_order
from bench.harness.data import DATA, files_of
from bench.harness.engines import TENON, Engines, table_of, tenon_series
from bench.harness.processes import Command, Run, run_measured
from bench.harness.programs import ROOT, build
from bench.harness.race import AMPLE_MB
from bench.harness.workloads import Query, read_workloads
from tests.support.minio import Minio, temporary_minio
from tests.support.proxy import Proxy, running_proxy

PARTS = ("tpch", "keys", "scan")
DELAY_SECONDS = 0.03
MOST_TIME_OF_POLARS = 0.7
MOST_FETCHED_SHARE = 0.02
MOST_CPU_OF_LOCAL = 1.5
SORTED_ROWS = """SELECT i * 3::bigint AS id, i % 1000 AS shop,
    (i::bigint * 7919 % 100003 / 100.0)::numeric(9,2) AS amount,
    md5(i::text) AS hash, md5((-i)::text) AS note FROM generate_series(1, 14000000) AS i"""


@dataclass
class Lake:
    engines: Engines
    minio: Minio
    proxy: Proxy
    scratch: Path
    repeats: int

    def tenon(self, *arguments: str) -> Run:
        words = [str(self.engines.tenon), "--format=csv", "--no-header", f"--set=memory_limit={AMPLE_MB}MB", *arguments]
        run = run_measured(Command(words), self.scratch, self.scratch, None)
        if run.error:
            raise SystemExit(run.error)
        return run

    def upload(self, file: Path) -> None:
        self.minio.curl(f"lake/{file.name}", "--upload-file", str(file))


def verdict(what: str, figure: float, most: float) -> bool:
    print(f"{what}: {figure:.3g}, to at most {most:g}{'' if figure <= most else '  MISSED'}", flush=True)
    return figure <= most


def race_tpch(lake: Lake, queries: list[Query], files: list[Path]) -> bool:
    for file in files:
        table = f"CREATE FOREIGN TABLE {table_of(file)} () SERVER files OPTIONS (path 's3://lake/{file.name}')"
        lake.tenon("tpch.tenon", f"-c{table}")
    ratios, are_same = [], True
    for query in queries:
        *setup, timed = query.statements(TENON, lake.scratch)
        commands = [f"-c{sql}" for sql in ["BEGIN", *setup, "\\timing on", timed, "\\timing off", "ROLLBACK"]]
        own, others = [], []
        for _ in range(lake.repeats):
            own.append(tenon_series(lake.tenon("tpch.tenon", *commands)))
            others.append(lake.engines.run("polars", query, files))
            if others[-1].error:
                raise SystemExit(others[-1].error)
        mine, theirs = (statistics.median(series.seconds for series in runs) for runs in (own, others))
        ratios.append(mine / theirs)
        is_same = same_in_any_order(own[0].rows, others[0].rows)
        are_same &= is_same
        print(f"{query.name}: {mine:.3f} s, Polars {theirs:.3f} s{'' if is_same else '  DIFFERS'}", flush=True)
    return verdict("TPC-H, time over Polars'", statistics.geometric_mean(ratios), MOST_TIME_OF_POLARS) and are_same


def join_keys(lake: Lake) -> bool:
    table = DATA / "sorted-lake.parquet"
    if not table.exists():
        lake.tenon(f"-cCOPY ({SORTED_ROWS}) TO '{table}'")
    lake.upload(table)
    keys = random.Random(1).sample(range(3, 42_000_000, 3), 100)
    (lake.scratch / "keys.csv").write_text("id\n" + "".join(f"{key}\n" for key in keys))
    query = "-cSELECT id, amount, hash FROM 'keys.csv' JOIN '{}' USING (id) ORDER BY id"
    lake.proxy.sent_bytes = 0
    run = lake.tenon(query.format(f"s3://lake/{table.name}"))
    size = table.stat().st_size
    print(f"100 scattered keys, 3 of 5 columns of {size >> 20} MB: {run.seconds:.2f} s")
    is_same = len(run.rows()) == len(keys) and run.rows() == lake.tenon(query.format(table)).rows()
    return verdict("share of its bytes fetched", lake.proxy.sent_bytes / size, MOST_FETCHED_SHARE) and is_same


def scan(lake: Lake, lineitem: Path) -> bool:
    columns = "orderkey partkey suppkey quantity extendedprice discount tax returnflag shipdate shipmode comment"
    query = f"-cSELECT {', '.join(f'max(l_{name})' for name in columns.split())} FROM '{{}}' WHERE l_linenumber < 7"
    os.environ.update(lake.minio.environment())
    places = (f"s3://lake/{lineitem.name}", lineitem)
    runs = [[lake.tenon(query.format(place)) for place in places] for _ in range(3 * lake.repeats)]
    remote, local = (statistics.median(pair[side].cpu_seconds for pair in runs) for side in (0, 1))
    print(f"a scan of 12 columns of lineitem, with no delay: {remote:.2f} s of CPU, and {local:.2f} s from disk")
    return (
        verdict("CPU time over the local one's", remote / local, MOST_CPU_OF_LOCAL)
        and runs[0][0].output == runs[0][1].output
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "release")
    parser.add_argument("--no-build", action="store_true")
    arguments = parser.parse_args()
    if not arguments.no_build:
        build(arguments.build, "tenon", "bench_generate")
    engines = Engines(arguments.build.resolve() / "bin" / "tenon")
    threads = len(os.sched_getaffinity(0))
    queries = [
        replace(query, place="s3://lake/", threads=threads, repeats=1, memory_limit_mb=AMPLE_MB)
        for query in read_workloads()
        if (query.workload, query.variant, query.format) == ("tpch", "sf1", "parquet")
    ]
    files = sorted({file for query in queries for file in files_of(query, engines)})
    with (
        temporary_minio() as minio,
        running_proxy(minio.port, DELAY_SECONDS) as proxy,
        tempfile.TemporaryDirectory() as scratch,
    ):
        os.environ.update(minio.environment() | {"AWS_ENDPOINT_URL": proxy.endpoint})
        lake = Lake(engines, minio, proxy, Path(scratch), arguments.repeats)
        for file in files:
            lake.upload(file)
        parts: dict[str, Callable[[], bool]] = {
            "tpch": lambda: race_tpch(lake, queries, files),
            "keys": lambda: join_keys(lake),
            "scan": lambda: scan(lake, files[0].with_name("lineitem.parquet")),
        }
        results = [parts[name]() for name in PARTS if arguments.only in (None, name)]
    return 0 if all(results) else 1
