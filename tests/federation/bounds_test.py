"""What is known of the wanted rows before a scan starts goes to its source."""

import random
import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

from tests.federation.servers import FederationTest

# Each with the most rows that may be read. An order comes every half hour, until 2025-02-20 16:00.
BOUNDS = {
    "placed > now() - INTERVAL '1 day'": 0,
    "day >= current_date - 7": 0,
    "placed::date = '2024-02-29'": 48,
    "sent::date IN ('2024-02-28', '2024-02-29')": 96,
    "date_trunc('week', day) = '2024-03-04'": 336,
    "date_trunc('hour', sent) BETWEEN '2024-03-04' AND '2024-03-04 02:30'": 6,
    "extract(year FROM placed) > 2025": 0,
    "placed + INTERVAL '2 hours' < '2024-01-01 05:00'": 5,
    "date_bin('1 day', placed, '2000-01-01') = '2024-05-15'": 48,
    "placed::date = '2024-01-02' OR placed::date = '2024-01-01'": 95,
    "placed > (SELECT max(mark) FROM 'marks.csv')": 33,
    "placed >= (SELECT mark FROM 'marks.csv' WHERE shop = 2)": 33,
    "placed::date >= (SELECT max(mark)::date FROM 'marks.csv')": 33,
    "placed BETWEEN (SELECT min(mark) FROM 'marks.csv') AND (SELECT max(mark) FROM 'marks.csv')": 97,
    "sent > (SELECT max(mark) FROM 'marks.csv' WHERE shop > 9)": 0,
    "placed::date IN (SELECT mark::date FROM 'marks.csv')": 129,
    "EXISTS (SELECT FROM 'marks.csv' WHERE placed BETWEEN mark AND mark + INTERVAL '1 hour')": 99,
    "EXISTS (SELECT FROM 'marks.csv' m WHERE m.shop = o.shop AND placed > mark)": 14,
}
ZONES = ("UTC", "Europe/Berlin", "America/St_Johns", "America/Sao_Paulo", "Pacific/Apia")
# Days on which those put their clocks back or skip a day, and the ends of months.
ODD_DAYS = ("2010-11-07", "2011-12-30", "2017-02-19", "2017-10-15", "2024-10-27", "2024-01-31", "2024-02-29")
STEPS = (
    "({})::date", "({})::timestamp", "({})::timestamptz", "date_trunc('hour', {})", "date_trunc('day', {})",
    "date_trunc('month', {})", "({} + INTERVAL '1 month')", "({} - INTERVAL '1 day')", "({} + INTERVAL '90 min')",
    "(({})::timestamptz AT TIME ZONE 'America/St_Johns')",
)  # fmt: skip


class BoundsTest(FederationTest):
    def setUp(self):
        super().setUp()
        Path("marks.csv").write_text("shop,mark\n1,2025-02-18 00:00:00\n2,2025-02-20 00:00:00\n")

    def test_bounds_reach_a_server(self):
        self.check_on_both({f"SELECT id FROM orders o WHERE {test}": rows for test, rows in BOUNDS.items()})

    def test_bounds_skip_row_groups_and_folders(self):
        for number in range(14):
            Path(f"orders/day=2024-01-{number + 1:02}").mkdir(parents=True)
            rows = f"SELECT id, shop, placed, sent FROM pg.orders WHERE (id - 1) / 1500 = {number}"
            self.rows(f"COPY ({rows}) TO 'orders/day=2024-01-{number + 1:02}/part.parquet'")
        for test in (
            *(test for test in BOUNDS if " OR " not in test and "day)" not in test),
            "day::timestamp < '2024-01-02'",
        ):
            with self.subTest(test):
                self.check(f"SELECT id FROM 'orders/*/*.parquet' o WHERE {test}", 1500)

    def test_a_bound_that_is_open_or_of_an_outer_side_drops_no_row(self):
        marks = "(SELECT mark FROM 'marks.csv' UNION ALL SELECT NULL) m"
        for join in (f"JOIN {marks} ON mark IS NULL OR placed > mark", f"LEFT JOIN {marks} ON placed > mark"):
            self.assertGreaterEqual(len(self.rows(f"SELECT id FROM pg.orders {join}")), 20_000)

    def test_a_range_passes_the_rows_that_its_comparison_does(self):
        chance = random.Random(1)
        days = ", ".join(f"(TIMESTAMP '{day}')" for day in ODD_DAYS)
        self.rows(
            "COPY (SELECT t::date AS d, t, t AT TIME ZONE 'UTC' AS tz FROM (SELECT day + n * INTERVAL '30 min' AS t "
            f"FROM (VALUES {days}) v (day), generate_series(-200, 200) n) s) TO 'times.parquet'"
        )
        for zone in ZONES:
            counts = []
            for _ in range(150):
                value = chance.choice(("d", "t", "tz"))
                limit = f"TIMESTAMP '{chance.choice(ODD_DAYS)}' + INTERVAL '{30 * chance.randint(-8, 8)} min'"
                for step in chance.choices(STEPS, k=chance.randint(1, 3)):
                    value, limit = step.format(value), step.format(limit) if chance.random() < 0.8 else limit
                test = f"{value} {chance.choice(('=', '<', '<=', '>', '>='))} {limit}"
                counts.append(f"SELECT $${test}$$ AS test, count(*) FROM 'times.parquet' WHERE {test}")
            query = " UNION ALL ".join(counts) + " ORDER BY 1"
            self.assertEqual(*(self.answer(query, f"TimeZone={zone}", f"pushdown={on}") for on in ("on", "off")))

    def test_keys_of_several_columns_are_sent_together(self):
        rows = "SELECT id, shop, customer, day FROM pg.orders WHERE id % 499 = 0 UNION ALL SELECT 0, 1, 'é\"\\''', NULL"
        self.rows(f"COPY ({rows}) TO 'keys.parquet'")
        self.check_on_both(
            {
                "SELECT o.id FROM orders o JOIN 'keys.parquet' USING (shop, day)": 100,
                "SELECT o.id FROM orders o JOIN 'keys.parquet' USING (customer, day)": 40,
                "SELECT o.id FROM orders o JOIN 'keys.parquet' USING (customer, id)": 40,
            }
        )

    def test_more_than_ten_thousand_keys_are_sent(self):
        self.pg.execute("CREATE TABLE many_orders AS SELECT i AS id FROM generate_series(1, 200000) i; ANALYZE")
        self.my.execute("CREATE TABLE many_orders (id int PRIMARY KEY) SELECT seq AS id FROM seq_1_to_200000")
        self.my.execute("ANALYZE TABLE many_orders")
        for schema in ("pg", "my"):
            self.rows(f"CREATE FOREIGN TABLE {schema}_orders () SERVER {schema} OPTIONS (table_name 'many_orders')")
            query = f"SELECT id FROM {schema}_orders JOIN 'numbers.csv' ON id = i * 10::bigint"
            [sql] = [node["sql"] for node in self.check(query, 20_000) if "sql" in node]
            self.assertIn("and 19990 more keys", sql)

    def test_many_keys_that_keep_most_rows_are_not_sent(self):
        self.pg.execute(
            "CREATE TABLE item_orders AS SELECT nullif(i * 7919 % 20000, 5) + 1 AS item "
            "FROM generate_series(1, 200000) i; ANALYZE item_orders"
        )
        self.rows("CREATE FOREIGN TABLE item_orders () SERVER pg")
        for key, is_sent in (("i", False), ("i * 5", True)):
            query = f"SELECT item FROM item_orders JOIN 'numbers.csv' ON item = {key}"
            [sql] = [node["sql"] for node in self.check(query, 200_000) if "sql" in node]
            self.assertEqual("more keys" in sql, is_sent, sql)

    def test_a_sampled_value_that_does_not_fit_the_keys_type_fails_nothing(self):
        self.pg.execute(
            "CREATE TABLE odd_orders AS SELECT i + i % 2 * 5000000000 AS item FROM generate_series(1, 400000) i;"
            "ANALYZE odd_orders"
        )
        self.rows("CREATE FOREIGN TABLE odd_orders () SERVER pg")
        query = "SELECT count(*) FROM odd_orders JOIN 'numbers.csv' ON item::int = i::int * 2 WHERE item < 1000000"
        self.assertEqual(self.rows(query), ["20000"])

    def test_sqlite_is_given_many_keys_and_keys_of_several_columns(self):
        with closing(sqlite3.connect("orders.db")) as database, database:
            database.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE)")
            database.executemany("INSERT INTO orders VALUES (?, ?)", ((i, f'é"\\{i}') for i in range(1, 200_001)))
            database.execute("CREATE INDEX by_name ON orders (name COLLATE BINARY)")
        self.rows("CREATE SERVER lite FOREIGN DATA WRAPPER sqlite OPTIONS (path 'orders.db')")
        self.rows("CREATE FOREIGN TABLE orders () SERVER lite")
        self.rows("COPY (SELECT * FROM orders WHERE id % 10 = 0) TO 'keys.parquet'")
        self.check("SELECT o.id FROM orders o JOIN 'keys.parquet' USING (id)", 20_000)
        self.check("SELECT o.id FROM orders o JOIN 'keys.parquet' USING (name)", 20_000)
        self.check("SELECT o.id FROM orders o JOIN 'keys.parquet' USING (name, id)", 20_000)


if __name__ == "__main__":
    unittest.main()
