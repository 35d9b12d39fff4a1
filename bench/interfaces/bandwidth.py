"""How far Tenon's CSV scan and hash probe are from what this machine's memory allows."""

import argparse
import json
import os
import subprocess
from dataclasses import replace

from bench.harness.data import files_of
from bench.harness.engines import TENON, Engines, Series
from bench.harness.programs import ROOT, build
from bench.harness.report import table
from bench.harness.workloads import Query

ROUNDS = 3
SCAN = Query("bandwidth", "scan", "SELECT count(*) FROM accounts", data="keyed-sparse", memory_limit_mb=8192)
JOIN = """EXPLAIN (ANALYZE, FORMAT JSON)
SELECT /*+ MASTER(a) HASH(p a) */ count(*) FROM payments p JOIN accounts a USING (account_id)"""

Rates = dict[str, float]  # each is for a second


def run(engines: Engines, query: Query) -> Series:
    series = engines.run(TENON, query, files_of(query, engines))
    if series.error:
        raise SystemExit(series.error)
    return series


def join_rate(engines: Engines, scan: Query) -> float:
    """Rows inserted or probed, over the Joiner's own time: a plan does not tell the two apart."""
    joiner = json.loads(run(engines, replace(scan, sql=JOIN, repeats=1)).rows[0][0])
    while joiner["operator"] != "Joiner":
        joiner = joiner["children"][0]
    return float(sum(child["rows"] for child in joiner["children"]) / (joiner["seconds"] / scan.threads))


def measure_rates(engines: Engines, scan: Query) -> Rates:
    file = files_of(scan, engines)[0]
    machine = subprocess.check_output([engines.tenon.with_name("bench_bandwidth"), file, str(scan.threads)])
    return dict(json.loads(machine)) | {
        "scan_bytes": file.stat().st_size / min(run(engines, scan).times),
        "join_rows": max(join_rate(engines, scan) for _ in range(ROUNDS)),
    }


def describe(rates: Rates) -> dict[str, str]:
    memory, page_cache, lines = rates["memory_bytes"], rates["page_cache_bytes"], rates["random_lines"]
    scan, join = rates["scan_bytes"], rates["join_rows"]
    return {
        "reading memory in order": f"{memory / 1e9:.1f} GB/s",
        "`read` from the page cache": f"{page_cache / 1e9:.1f} GB/s",
        "Tenon counting a CSV file's rows": (
            f"{scan / 1e9:.1f} GB/s: {scan / memory:.0%} of memory's, {scan / page_cache:.0%} of the page cache's"
        ),
        "random cache lines, prefetched": f"{lines / 1e6:.0f} million/s",
        "Tenon's hash join: keys inserted or probed": f"{join / 1e6:.0f} million/s: {join / lines:.0%} of that",
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="of the generated rows")
    scan = replace(SCAN, scale=parser.parse_args().scale, repeats=ROUNDS)
    folder = ROOT / "build" / "release"
    build(folder, "tenon", "bench_generate", "bench_bandwidth")
    counts = sorted({1, len(os.sched_getaffinity(0))})
    engines = Engines(folder / "bin" / "tenon")
    columns = [describe(measure_rates(engines, replace(scan, threads=threads))) for threads in counts]
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print(table([f"best of {ROUNDS}", *(f"threads: {threads}" for threads in counts)], rows))
    return 0
