"""Random transactions whose effect, though they run at once, is that of running them in the order of their tickets.

A transaction takes its ticket by updating the one row of `clock`, which stays locked until it ends. Before that it
touches only keys that belong to its process, or adds to rows that all share, where the order makes no difference. After
that it may do anything to the shared keys.
"""

from dataclasses import dataclass

KEYS = 1500  # of each owner in `items`
SHARED = 0  # the owner that stands for all
LARGE = 700  # so many rows are too much for the catalog, and make a file
MONEY = 1000 * 100

SCHEMA = [
    "CREATE TABLE clock (ticket int NOT NULL)",
    "INSERT INTO clock VALUES (0)",
    "CREATE TABLE log (id bigint GENERATED ALWAYS AS IDENTITY, ticket int PRIMARY KEY, round int NOT NULL)",
    "CREATE TABLE accounts (k int PRIMARY KEY, v bigint NOT NULL, pad text)",
    "INSERT INTO accounts SELECT n, 100, repeat(md5(n::text), 8) FROM generate_series(1, 1000) n",
    "CREATE TABLE tallies (k int PRIMARY KEY, v bigint NOT NULL)",
    "CREATE TABLE items (k int PRIMARY KEY, v bigint NOT NULL CHECK (v >= 0), pad text)",
    "CREATE TABLE stock (k int PRIMARY KEY, v bigint NOT NULL CHECK (v >= 0), pad text)",
    "CREATE TABLE heap (k int, v bigint, pad text)",
    "CREATE MATERIALIZED VIEW totals AS SELECT k % 7 AS k, sum(v) AS v, count(*) FROM stock GROUP BY 1",
]
SUMMED = ["accounts", "tallies", "items", "stock", "heap", "totals"]
# An identity's values have gaps where transactions have failed, so the model's differ.
CONTENTS = ["TABLE clock", "SELECT ticket, round FROM log", *(f"TABLE {table}" for table in SUMMED)]
# It starts with the last ticket, the length of the log and the money in all accounts.
SUMMARY = "SELECT (TABLE clock), (SELECT count(*) FROM log), (SELECT sum(v) FROM accounts), " + ", ".join(
    f"(SELECT count(*) || ':' || coalesce(sum(v * k), 0) FROM {table})" for table in SUMMED
)


@dataclass(frozen=True)
class Savepoint:
    """It is rolled back if one of its parts fails."""

    parts: list
    is_kept: bool


def change(random, table, owner):
    count = random.choices([1, random.randint(2, 30), LARGE], [5, 5, 1])[0]
    first = owner * KEYS + random.randrange(KEYS - count)
    last, salt = first + count - 1, random.randrange(1000)
    pad = f"CASE WHEN n % 11 > 0 THEN repeat(md5((n + {salt})::text), 8) END"
    rows = f"SELECT n AS k, (n * 7 + {salt}) % 1000 AS v, {pad} AS pad FROM generate_series({first}, {last}) n"
    within = f"t.k BETWEEN {first} AND {last}"
    insert, returning = f"INSERT INTO {table} AS t {rows}", random.choice(["", " RETURNING t.k, t.v"])
    anywhere = [
        insert + returning,
        f"UPDATE {table} t SET v = v + {salt} WHERE {within}{returning}",
        f"UPDATE {table} t SET v = v - {salt // 10}, pad = 'less' WHERE {within}{returning}",
        f"UPDATE {table} t SET v = t.v + s.v, pad = s.pad FROM ({rows}) s WHERE s.k = t.k{returning}",
        f"UPDATE {table} t SET k = {owner * KEYS + random.randrange(KEYS)} WHERE k = {first}{returning}",
        f"DELETE FROM {table} t WHERE {within}{returning}",
        f"DELETE FROM {table} t USING ({rows}) s WHERE s.k = t.k AND (s.v + t.v) % 3 > 0{returning}",
        f"MERGE INTO {table} t USING ({rows}) s ON s.k = t.k WHEN MATCHED AND t.v % 4 = 0 THEN DELETE "
        "WHEN MATCHED THEN UPDATE SET v = t.v + s.v WHEN NOT MATCHED THEN INSERT VALUES (s.k, s.v, s.pad)",
        f"WITH gone AS (DELETE FROM {table} t WHERE {within} AND v % 2 = 0 RETURNING v) SELECT sum(v) FROM gone",
        f"SELECT count(*), sum(v), count(pad) FROM {table} t WHERE {within}",
    ]
    with_key = [
        f"{insert} ON CONFLICT DO NOTHING{returning}",
        f"{insert} ON CONFLICT (k) DO UPDATE SET v = t.v + excluded.v, pad = excluded.pad{returning}",
        f"{insert} ON CONFLICT (k) DO UPDATE SET v = t.v + 1 WHERE t.v < excluded.v{returning}",
    ]
    return random.choice(anywhere if table == "heap" else anywhere + with_key)


def commuting_change(random, number):
    if random.random() < 0.5:
        # The keys move on, so that processes also race to insert one.
        upsert = "ON CONFLICT (k) DO UPDATE SET v = t.v + excluded.v"
        return f"INSERT INTO tallies AS t VALUES ({number // 10 + random.randrange(2)}, {number}) {upsert}"
    giver, taker = random.sample(range(1, random.choice([6, 1001])), 2)
    move = "UPDATE accounts SET v = v + {} WHERE k = {}".format
    return Savepoint([move(-number, giver), move(number, taker)], is_kept=True)


def change_with_ticket(random):
    if random.random() < 0.1:
        truncate = f"TRUNCATE {random.choice(['stock', 'heap'])}"
        return random.choice([truncate, *["REFRESH MATERIALIZED VIEW totals"] * 3])
    return change(random, random.choice(["items", "stock", "heap"]), SHARED)


def some(random, make):
    parts = []
    for _ in range(random.randrange(3)):
        is_guarded = random.random() < 0.3
        parts.append(Savepoint([make(), *some(random, make)], random.random() < 0.6) if is_guarded else make())
    return parts


def transaction(random, owner, number):
    """The statement that begins it, its parts, and whether it is to commit."""

    def change_without_ticket():
        return change(random, "items", owner) if random.random() < 0.6 else commuting_change(random, number)

    parts = [
        *some(random, change_without_ticket),
        "UPDATE clock SET ticket = ticket + 1 RETURNING ticket",
        *some(random, lambda: change_with_ticket(random)),
        # So that no later transaction can cover up what this one has got wrong.
        "SELECT count(*), sum(v * k), count(pad) FROM "
        f"(SELECT * FROM items WHERE k / {KEYS} IN ({SHARED}, {owner}) UNION ALL TABLE stock UNION ALL TABLE heap) t",
        f"INSERT INTO log (ticket, round) SELECT ticket, {number} FROM clock",
    ]
    isolation = "REPEATABLE READ" if random.random() < 0.15 else "READ COMMITTED"
    return f"BEGIN ISOLATION LEVEL {isolation}", parts, random.random() < 0.9
