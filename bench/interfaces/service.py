"""Load `tenon serve`: many clients at once, a small query beside a large join, and cancelling.

It needs the release build. Every answer is checked. The exit status is 1 if one is wrong or a target is missed.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from bench.harness.serving import TENON, serving

LIMIT_MB = 512
ALLOWANCE_MB = 32
PAYMENTS, ACCOUNTS, ORDERS, SHOPS, REGIONS = 6_000_000, 2_000_000, 100_000, 1000, 20

SETUP = f"""
COPY (SELECT n AS id, n * 7919 % {ACCOUNTS} AS account, n % 997 AS amount
      FROM generate_series(0::bigint, {PAYMENTS - 1}) n) TO 'payments.parquet';
COPY (SELECT n AS account, n % {REGIONS} AS region, 'the holder of account ' || n AS holder
      FROM generate_series(0::bigint, {ACCOUNTS - 1}) n) TO 'accounts.parquet';
COPY (SELECT n AS id, n % {SHOPS} AS shop FROM generate_series(0, {ORDERS - 1}) n) TO 'orders.csv';
COPY (SELECT n AS shop, n % {REGIONS} AS region FROM generate_series(0, {SHOPS - 1}) n) TO 'shops.csv';
COPY (SELECT n AS region, 'region ' || n AS name FROM generate_series(0, {REGIONS - 1}) n) TO 'regions.csv';
CREATE SERVER here FOREIGN DATA WRAPPER files OPTIONS (path '.');
IMPORT FOREIGN SCHEMA main FROM SERVER here INTO public;
CREATE USER analyst PASSWORD 'bench';
GRANT SELECT ON ALL TABLES IN SCHEMA public TO analyst;
"""
LARGE_JOIN = """
SELECT region, sum(amount), sum(length(holder)) FROM payments JOIN accounts USING (account) GROUP BY 1 ORDER BY 1
"""

Connection = psycopg.Connection[tuple[object, ...]]
Rows = list[tuple[object, ...]]


def large_join_answer() -> Rows:
    amounts, lengths = [0] * REGIONS, [0] * REGIONS
    for n in range(PAYMENTS):
        account = n * 7919 % ACCOUNTS
        amounts[account % REGIONS] += n % 997
        lengths[account % REGIONS] += len(f"the holder of account {account}")
    return [(region, amounts[region], lengths[region]) for region in range(REGIONS)]


def expect(connection: Connection, query: str, parameters: list[int] | None, answer: Rows) -> None:
    found = connection.execute(query, parameters).fetchall()
    if found != answer:
        raise ValueError(f"wrong answer to {query} with {parameters}: {found[:3]}")


def small_join(connection: Connection, pick: int) -> None:
    shop = pick % SHOPS
    query = "SELECT name FROM shops JOIN regions USING (region) WHERE shop = %s"
    expect(connection, query, [shop], [(f"region {shop % REGIONS}",)])


def medium_join(connection: Connection, pick: int) -> None:
    orders = range(pick % REGIONS, ORDERS, REGIONS)
    query = "SELECT count(*), sum(id) FROM orders JOIN shops USING (shop) WHERE region = %s"
    expect(connection, query, [orders[0]], [(len(orders), sum(orders))])


def sorted_rows(connection: Connection, pick: int) -> None:
    first = pick % (ACCOUNTS - 500)
    query = "SELECT account, holder FROM accounts WHERE account BETWEEN %s AND %s ORDER BY account DESC"
    answer: Rows = [(n, f"the holder of account {n}") for n in reversed(range(first, first + 500))]
    expect(connection, query, [first, first + 499], answer)


def temporary_table(connection: Connection, pick: int) -> None:
    connection.execute(f"CREATE TEMP TABLE mine AS SELECT * FROM shops WHERE shop <= {pick % SHOPS}")
    expect(connection, "SELECT count(*) FROM mine", None, [(pick % SHOPS + 1,)])
    connection.execute("DROP TABLE mine")


def listing(connection: Connection, _pick: int) -> None:
    query = "SELECT attname FROM pg_attribute WHERE attrelid = 'shops'::regclass ORDER BY attnum"
    expect(connection, query, None, [("shop",), ("region",)])


@dataclass(frozen=True)
class Service:
    pid: int
    port: int
    large_answer: Rows

    def connect(self) -> Connection:
        return psycopg.connect(f"host=127.0.0.1 port={self.port} user=analyst password=bench", autocommit=True)

    def megabytes(self, field: str) -> float:
        found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        assert found
        return int(found[1]) / 1024

    def idle_descriptors(self) -> int:
        time.sleep(1)  # for the last sessions to end
        return len(list(Path(f"/proc/{self.pid}/fd").iterdir()))

    def large_join(self, connection: Connection, _pick: int = 0) -> None:
        expect(connection, LARGE_JOIN, None, self.large_answer)

    def new_connection(self, _connection: Connection, pick: int) -> None:
        with self.connect() as fresh:
            small_join(fresh, pick)


@contextmanager
def running_service() -> Iterator[Service]:
    with tempfile.TemporaryDirectory(prefix="tenon-bench-") as folder:
        subprocess.run([TENON, "bench.tenon", "-c", SETUP], cwd=folder, check=True)
        with serving(Path(folder) / "bench.tenon", f"--set=memory_limit={LIMIT_MB}MB") as (pid, port):
            yield Service(pid, port, large_join_answer())


def report(text: str, holds: bool) -> bool:
    print(f"{text}: {'holds' if holds else 'MISSED'}", flush=True)
    return holds


def mixed_load(service: Service, clients: int, seconds: float) -> bool:
    weights: dict[Callable[[Connection, int], None], int] = {
        small_join: 600,
        medium_join: 150,
        sorted_rows: 100,
        temporary_table: 60,
        listing: 50,
        service.new_connection: 35,
        service.large_join: 5,
    }
    done: list[str] = []
    faults: list[str] = []

    def client(seed: int) -> None:
        chance = random.Random(seed)
        with service.connect() as connection:
            while time.monotonic() < end:
                (work,) = chance.choices(list(weights), list(weights.values()))
                try:
                    work(connection, chance.randrange(1 << 30))
                    done.append(work.__name__)
                except (psycopg.Error, ValueError) as fault:
                    faults.append(f"{work.__name__}: {fault}")
                    if connection.closed:
                        return

    with service.connect() as first:  # what the service opens once is not growth
        for work in weights:
            work(first, 0)
    descriptors = service.idle_descriptors()
    resident: list[float] = []
    end = time.monotonic() + seconds
    with ThreadPoolExecutor(clients) as pool:
        outcomes = pool.map(client, range(clients))
        while time.monotonic() < end or len(resident) < 4:
            resident.append(service.megabytes("VmRSS"))
            time.sleep(0.1)
        list(outcomes)

    print(f"{clients} clients, {seconds:.0f} s: {', '.join(f'{n} {name}' for name, n in Counter(done).most_common())}")
    for fault, count in Counter(faults).most_common(5):
        print(f"  {count} times: {fault}")
    quarter = len(resident) // 4
    early, late = max(resident[quarter : 2 * quarter]), max(resident[-quarter:])
    peak, left = service.megabytes("VmHWM"), service.idle_descriptors()
    return all(
        [
            report(f"{len(faults)} wrong answers or errors", not faults),
            report(f"peak memory {peak:.0f} MB, of {LIMIT_MB} + {ALLOWANCE_MB}", peak <= LIMIT_MB + ALLOWANCE_MB),
            report(f"most memory {early:.0f} MB in the second quarter, {late:.0f} MB in the last", late <= early * 1.1),
            report(f"{descriptors} descriptors before, {left} after", left <= descriptors),
        ]
    )


def small_beside_large(service: Service, seconds: float) -> bool:
    end = time.monotonic() + seconds

    def large_joins() -> None:
        with service.connect() as connection:
            while time.monotonic() < end:
                service.large_join(connection)

    times: dict[Callable[[Connection, int], None], list[float]] = {small_join: [], medium_join: []}
    with ThreadPoolExecutor(1) as pool, service.connect() as connection:
        large = pool.submit(large_joins)
        while not large.done():
            for work, taken in times.items():
                start = time.monotonic()
                work(connection, len(taken))
                taken.append((time.monotonic() - start) * 1000)
                time.sleep(0.01)
        large.result()
    holds = True
    for work, taken in times.items():
        high = statistics.quantiles(taken, n=20, method="inclusive")[-1]
        figures = f"median {statistics.median(taken):.1f} ms, 95th percentile {high:.1f} ms of {len(taken)}"
        holds &= report(f"{work.__name__} beside a large join: {figures}, under 100", high < 100)
    return holds


def cancel_time(service: Service, runs: int) -> bool:
    times: list[float] = []
    with service.connect() as connection:
        start = time.monotonic()
        service.large_join(connection)
        whole = time.monotonic() - start
        asked: list[float] = []

        def cancel() -> None:
            asked.append(time.monotonic())
            connection.cancel()

        for run in range(runs):
            timer = threading.Timer(whole * 0.8 * (run + 1) / runs, cancel)
            timer.start()
            try:
                service.large_join(connection)
            except psycopg.errors.QueryCanceled:
                times.append((time.monotonic() - asked[-1]) * 1000)
            timer.join()
    if not times:
        return report("no run of the large join was cancelled", False)
    figures = f"median {statistics.median(times):.1f} ms, longest {max(times):.1f} ms of {len(times)}"
    return report(f"cancelling the large join at points all through it: {figures}, under 100", max(times) < 100)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="of the mixed load (default: 300)")
    parser.add_argument("--clients", type=int, default=64, help="default: 64")
    options = parser.parse_args()
    with running_service() as service:
        results = [
            mixed_load(service, options.clients, options.seconds),
            small_beside_large(service, max(options.seconds / 10, 3)),
            cancel_time(service, 20),
        ]
    return 0 if all(results) else 1
