"""What the benchmark runs, and the targets that each workload should meet."""

from dataclasses import dataclass

from tpch import DECIMAL_COLUMNS, read_queries

STAR_JOIN = """
SELECT d.calendar_year, t.region, p.category, count(*) AS sales, sum(s.quantity * s.price) AS revenue
FROM {sales} s
JOIN {days} d ON d.day_id = s.day_id
JOIN {customers} c ON c.customer_id = s.customer_id
JOIN {products} p ON p.product_id = s.product_id
JOIN {stores} t ON t.store_id = s.store_id
WHERE d.calendar_year BETWEEN 2020 AND 2023 AND c.segment IN ('segment-1', 'segment-3') AND p.size <= 30
GROUP BY d.calendar_year, t.region, p.category
ORDER BY d.calendar_year, t.region, p.category
"""

# Every column of both sides is used, so an engine must hold one side's whole payload.
LARGE_JOIN = """
SELECT count(*) AS payments, sum(p.amount) AS paid, sum(a.balance) AS balances, max(p.payment_id) AS last_payment,
       min(a.holder) AS holder, max(a.address) AS address, min(a.note) AS note, max(p.reference) AS reference
FROM {payments} p
JOIN {accounts} a ON a.account_id = p.account_id
"""

BAND_JOIN = """
SELECT count(*) AS pairs, sum(e.amount * b.weight) AS total, max(e.event_id + b.band_id) AS highest
FROM {events} e
JOIN {bands} b ON e.t BETWEEN b.low AND b.high
"""

AS_OF_TOTALS = "SELECT count(*) AS events, count(r.rate) AS rated, sum(e.amount * r.rate) AS total FROM {events} e "
AS_OF_LATERAL = """
LEFT JOIN LATERAL (
  SELECT rate FROM {rates} x WHERE x.sensor_id = e.sensor_id AND x.t <= e.t ORDER BY x.t DESC LIMIT 1
) r ON true
"""
AS_OF_JOIN = "ASOF LEFT JOIN {rates} r ON r.sensor_id = e.sensor_id AND r.t <= e.t"


@dataclass(frozen=True)
class Workload:
    name: str
    data_set: str  # as bench_generate names it
    sql: str  # {name} stands for the file name.csv
    duckdb_sql: str | None = None  # where DuckDB has a spelling of its own
    setup: str = ""  # statements that run first, within the timing
    decimal_columns: dict[str, list[str]] | None = None  # by file; read as numeric(15,2)
    memory_limit_mb: int | None = None  # None takes --memory-limit
    sorted_by: str | None = None  # of every file; DuckDB has no such option
    # Targets.
    most_time_ratio: float | None = None  # Tenon's time over DuckDB's
    most_resident_mb: int | None = None
    must_not_spill: bool = False
    least_speedup: float | None = None  # of Tenon on two threads over Tenon on one, which then replaces DuckDB


WORKLOADS = [
    Workload("star", "star", STAR_JOIN, most_time_ratio=1.0),
    Workload("large", "large", LARGE_JOIN, most_time_ratio=1.0),
    Workload("spilled", "large", LARGE_JOIN, memory_limit_mb=256, most_resident_mb=256 + 32),
    Workload("sorted", "sorted", LARGE_JOIN, sorted_by="account_id", most_resident_mb=100, must_not_spill=True),
    Workload("star-threads", "star", STAR_JOIN, least_speedup=1.6),
    Workload("large-threads", "large", LARGE_JOIN, least_speedup=1.6),
    Workload("band", "events", BAND_JOIN, most_time_ratio=2.0),
    Workload("asof", "events", AS_OF_TOTALS + AS_OF_LATERAL, duckdb_sql=AS_OF_TOTALS + AS_OF_JOIN, most_time_ratio=2.0),
    *(
        Workload(f"tpch-{number}", "tpch", sql, setup=setup, decimal_columns=DECIMAL_COLUMNS, most_time_ratio=3.0)
        for number, (setup, sql) in enumerate(read_queries(), 1)
    ),
]
