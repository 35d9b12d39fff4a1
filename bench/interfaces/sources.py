"""Time Tenon on a table of 10 million rows in a temporary PostgreSQL, beside psql and beside postgres_fdw.

It needs the release build. The exit status is 1 if an answer differs or a target is missed.
"""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

from bench.harness.programs import ROOT
from tests.support.postgres import Postgres, temporary_postgres

SETUP = """
CREATE UNLOGGED TABLE payments AS
SELECT n::bigint AS id, n * 7919::bigint % 1000000 AS account, n % 100000 AS amount,
       DATE '2020-01-01' + n % 1500 AS day, 'ref-' || n * 31::bigint AS reference
FROM generate_series(1, 10000000) n;
ALTER TABLE payments ADD PRIMARY KEY (id);
VACUUM ANALYZE payments;
COPY (SELECT n AS account, 'region-' || n % 20 AS region FROM generate_series(0, 999999) n)
  TO '{folder}/accounts.csv' CSV HEADER;
COPY (SELECT n * 99991 AS id FROM generate_series(1, 100) n) TO '{folder}/keys.csv' CSV HEADER;
CREATE EXTENSION postgres_fdw;
CREATE EXTENSION file_fdw;
CREATE SERVER shop FOREIGN DATA WRAPPER postgres_fdw
  OPTIONS (host '127.0.0.1', port '{port}', dbname 'postgres', fetch_size '10000', use_remote_estimate 'true');
CREATE USER MAPPING FOR postgres SERVER shop;
CREATE SCHEMA shop;
IMPORT FOREIGN SCHEMA public FROM SERVER shop INTO shop;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE accounts (account bigint, region text) SERVER files
  OPTIONS (filename '{folder}/accounts.csv', format 'csv', header 'true');
ANALYZE accounts;
"""
SCAN = "SELECT count(*), sum(id + account + amount), max(day), max(reference) FROM payments"
KEYS = "SELECT p.* FROM 'keys.csv' JOIN payments p USING (id) ORDER BY id"
SAME_KEYS = "SELECT * FROM payments WHERE id IN (SELECT n * 99991 FROM generate_series(1, 100) n) ORDER BY id"
JOIN = "SELECT region, count(*), sum(amount), max(reference) FROM {} JOIN {} USING (account) GROUP BY 1 ORDER BY 1"


def output_of(command: list[str], folder: Path) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def measure(server: Postgres, repeats: int) -> dict[str, bool]:
    def psql(*statements: str) -> list[str]:
        return [*server.psql(), "--csv", "--tuples-only", "--set=ON_ERROR_STOP=1", *(f"-c{s}" for s in statements)]

    def tenon(*statements: str) -> list[str]:
        program = str(ROOT / "build/release/bin/tenon")
        return [program, "shop.tenon", "--format=csv", "--no-header", *(f"-c{s}" for s in statements)]

    def run(command: list[str]) -> str:
        return output_of(command, server.folder)

    run(psql(*SETUP.format(folder=server.folder, port=server.port).strip(";\n").split(";")))
    run(tenon(f"CREATE SERVER shop FOREIGN DATA WRAPPER postgres OPTIONS ({server.options()})"))
    run(tenon("CREATE FOREIGN TABLE payments () SERVER shop"))
    commands = {
        "psql, copy to /dev/null": psql(r"\copy payments TO '/dev/null'"),
        "Tenon, scan": tenon("SET pushdown = off", SCAN),
        "Tenon, 100 keys": tenon(KEYS),
        "postgres_fdw, join": psql(JOIN.format("shop.payments", "accounts")),
        "Tenon, join": tenon(JOIN.format("payments", "'accounts.csv'")),
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    answers = {}
    for _ in range(repeats):
        for name, command in commands.items():
            start = time.perf_counter()
            answers[name] = run(command)
            times[name].append(time.perf_counter() - start)
    copy, scan, keys, fdw, join = medians = [statistics.median(each) for each in times.values()]
    for (name, each), median in zip(times.items(), medians, strict=True):
        print(f"  {name:<24}{median:7.3f} s ({min(each):.3f} to {max(each):.3f})")
    plan = run(tenon(f"EXPLAIN ANALYZE {KEYS}"))
    fetched = next(line for line in plan.splitlines() if "RemoteQuery" in line).split(" rows=")[1].split()[0]
    wanted = [run(psql(SCAN)), run(psql(SAME_KEYS)), answers["postgres_fdw, join"]]
    return {
        "PostgreSQL's answers": [answers[name] for name in commands if name.startswith("Tenon")] == wanted,
        f"the scan takes at most 1.2 times psql's copy: {scan / copy:.2f}": scan <= 1.2 * copy,
        f"100 keys fetch 100 rows: {fetched}": fetched == "100",
        f"they take under 5% of the scan's time: {keys / scan:.1%}": keys < 0.05 * scan,
        f"the join is at least 5 times as fast as postgres_fdw's: {fdw / join:.1f}": fdw >= 5 * join,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each command (default: 3)")
    repeats = parser.parse_args().repeats
    with temporary_postgres("shared_buffers=2GB", "work_mem=512MB", "maintenance_work_mem=1GB") as server:
        targets = measure(server, repeats)
    for target, holds in targets.items():
        print(f"  {'holds ' if holds else 'MISSED'}  {target}")
    return 0 if all(targets.values()) else 1
