"""What the benchmark runs, and the targets that each workload should meet."""

from dataclasses import dataclass, replace

from query import Query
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

# Half of the accounts have the key 0, and three payments.
SKEWED_JOIN = LARGE_JOIN.replace(
    "a.account_id = p.account_id",
    "CASE WHEN a.balance % 2 = 0 THEN 0 ELSE a.account_id END = "
    "CASE WHEN p.payment_id <= 3 THEN 0 ELSE p.account_id END",
)

FIVE_WAY_JOIN = """
SELECT count(*) AS entries, sum(l.amount + p.amount - r.amount) AS net, max(a.holder) AS payer, min(b.holder) AS payee
FROM {ledger} l
JOIN {payments} p ON p.payment_id = l.payment_id
JOIN {payments} r ON r.payment_id = l.refund_id
JOIN {accounts} a ON a.account_id = p.account_id
JOIN {accounts} b ON b.account_id = l.account_id
"""

GROUP_BY = """
SELECT count(*) AS accounts, sum(entries * total) AS weighted, min(memo) AS memo
FROM (SELECT count(*) AS entries, sum(amount) AS total, max(memo) AS memo FROM {ledger} GROUP BY account_id) g
"""

SORT = """
SELECT count(*) AS entries, sum(entry_id + account_id + payment_id + refund_id + amount) AS total, min(memo) AS memo
FROM (SELECT * FROM {ledger} ORDER BY memo OFFSET {ten_million}) s
"""

RANK = """
SELECT count(*) AS entries, sum(place * amount) AS total, min(memo) AS memo
FROM (SELECT *, rank() OVER (PARTITION BY account_id ORDER BY amount DESC) AS place FROM {ledger}) r
WHERE place <= 2
"""

WINDOW = """
SELECT sum(running) AS total, count(previous) AS later_entries, max(previous) AS memo
FROM (
  SELECT sum(amount) OVER w AS running, lag(memo) OVER w AS previous
  FROM {ledger} WINDOW w AS (PARTITION BY account_id ORDER BY entry_id)
) r
"""

LOOKUP_FOLDER = "lookups"
LOOKUP = f"""
SELECT /*+ LOOKUP(a, persistent='accounts', cache_directory='{LOOKUP_FOLDER}') */
       count(*) AS found, sum(a.balance) AS balances, min(a.holder) AS holder, max(a.address) AS address
FROM {{requests}} r
JOIN {{accounts}} a ON a.account_id = r.account_id
"""


@dataclass(frozen=True)
class Baseline:
    """Tenon itself under other conditions, which then takes DuckDB's place in the timing."""

    name: str
    threads: int | None = None
    in_memory: bool = False
    scale: float = 1  # of the workload's own
    without_lookups: bool = False
    decimal_type: str | None = None


@dataclass(frozen=True)
class Workload(Query):
    memory_limit_mb: int | None = None  # None takes --memory-limit
    baseline: Baseline | None = None
    # Targets.
    most_time_ratio: float | None = None  # Tenon's time over DuckDB's, or over the baseline's
    most_resident_mb: int | None = None
    spills: bool | None = None
    unread_file: str | None = None

    @property
    def family(self) -> str:
        return self.name.partition("-")[0]


def within_64_mb(workload: Workload) -> Workload:
    return replace(workload, memory_limit_mb=64, most_resident_mb=64 + 32, most_time_ratio=None)


ONE_THREAD = Baseline("one thread", threads=1)
TPCH = [
    Workload(f"tpch-{number}", "tpch", sql, setup=setup, decimal_columns=DECIMAL_COLUMNS, most_time_ratio=3.0)
    for number, (setup, sql) in enumerate(read_queries(), 1)
]
TIGHT = {
    "join": LARGE_JOIN,
    "group": GROUP_BY,
    "sort": SORT,
    "rank": RANK,
    "window": WINDOW,
    "skew": SKEWED_JOIN,
    "five": FIVE_WAY_JOIN,
}

# The two engines' figures differ in kind, so only the counts are compared.
# The condition keeps DuckDB from leaving out the rest.
PROFILE = Workload(
    "profile-csv",
    "h2o",
    "WITH t AS (SELECT * FROM {x}) SELECT column_name, rows FROM profile('t') ORDER BY 1",
    duckdb_sql="SELECT column_name, count FROM (SUMMARIZE FROM {x}) "
    "WHERE concat(min, max, approx_unique, avg, std, q25, q50, q75, null_percentage) <> '' ORDER BY 1",
    most_time_ratio=1.5,
)

NESTED = {
    "json-key": "SELECT count(*), sum((doc ->> 'customer')::bigint) FROM {orders}",
    "json-path": "SELECT count(*), max(doc -> 'address' ->> 'city') FROM {orders}",
    "unnest-numbers": "SELECT count(*), sum(item) FROM (SELECT unnest(items) AS item FROM {orders}) u",
    "unnest-texts": "SELECT tag, count(*) FROM {orders}, unnest(tags) AS u (tag) GROUP BY 1 ORDER BY 1",
}
NESTED_COLUMNS = {"doc": "JSON", "items": "INTEGER[]", "tags": "VARCHAR[]"}
PLAIN_NUMERIC = Workload(
    "numeric",
    "documents",
    "SELECT shop, sum(price * (1 - discount)), max(price) FROM {amounts} WHERE price > 10 GROUP BY 1 ORDER BY 1",
    decimal_columns={"amounts": ["price", "discount"]},
    decimal_type="numeric",
    baseline=Baseline("fixed scale", decimal_type="numeric(15,2)"),
    most_time_ratio=2.0,
)

WORKLOADS = [
    Workload("star", "star", STAR_JOIN, most_time_ratio=1.0),
    Workload("large", "large", LARGE_JOIN, most_time_ratio=1.0),
    Workload("spilled", "large", LARGE_JOIN, memory_limit_mb=256, most_resident_mb=256 + 32),
    Workload("sorted", "sorted", LARGE_JOIN, sorted_by="account_id", most_resident_mb=100, spills=False),
    Workload("threads-star", "star", STAR_JOIN, baseline=ONE_THREAD, most_time_ratio=1 / 1.6),
    Workload("threads-large", "large", LARGE_JOIN, baseline=ONE_THREAD, most_time_ratio=1 / 1.6),
    Workload("band", "events", BAND_JOIN, most_time_ratio=2.0),
    Workload("asof", "events", AS_OF_TOTALS + AS_OF_LATERAL, duckdb_sql=AS_OF_TOTALS + AS_OF_JOIN, most_time_ratio=2.0),
    Workload("parquet-large", "large", LARGE_JOIN, from_parquet=True, most_time_ratio=1.5),
    PROFILE,
    replace(PROFILE, name="profile-parquet", from_parquet=True),
    *(
        Workload(name, "documents", sql, nested_columns=NESTED_COLUMNS, from_parquet=True, most_time_ratio=1.0)
        for name, sql in NESTED.items()
    ),
    PLAIN_NUMERIC,
    *TPCH,
    *(within_64_mb(Workload(f"tight-{name}", "large", sql)) for name, sql in TIGHT.items()),
    *(within_64_mb(replace(query, name=query.name.replace("tpch", "tpch64"))) for query in TPCH),
    # accounts.csv, the master, is 1.1 GB.
    Workload(
        "cliff",
        "large",
        LARGE_JOIN,
        memory_limit_mb=100,
        baseline=Baseline("in memory", in_memory=True),
        most_time_ratio=2.0,
        spills=True,
    ),
    Workload(
        "growth",
        "large",
        LARGE_JOIN,
        memory_limit_mb=64,
        baseline=Baseline("a tenth", scale=0.1),
        most_time_ratio=12.0,
        spills=True,
    ),
    Workload(
        "lookup",
        "large",
        LOOKUP,
        baseline=Baseline("first run", without_lookups=True),
        most_time_ratio=1 / 5,
        unread_file="accounts.csv",
    ),
]
