"""The plans and fast paths that only tables of some size get, against PostgreSQL."""

import io
import os
import random
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg2

from tests.support.postgres import temporary_postgres
from tests.support.statements import StatementTest

# Keys are skewed, sometimes NULL, and sometimes name no row.
TABLES = """
CREATE FUNCTION draw(n int, salt int, count int) RETURNS int IMMUTABLE
  RETURN (hashint8(n::bigint * 64 + salt) & 2147483647) % count;
CREATE TABLE shops AS SELECT n AS shop, nullif('region ' || draw(n, 0, 6), 'region 0') AS region,
  'the shop at number ' || n % 40 AS label, draw(n, 1, 5) AS size FROM generate_series(1, 60) n;
CREATE TABLE days AS SELECT n AS day, date '2020-01-01' + n AS dated, to_char(date '2020-01-01' + n, 'Dy') AS weekday,
  n / 30 AS month FROM generate_series(1, 700) n;
CREATE TABLE people AS SELECT n AS person, nullif(draw(n, 2, 61), 0) AS shop, nullif(draw(n, 3, 90), 0) AS age,
  translate(substr(md5(n::text), 1, 5) || ' ' || substr(md5((n % 900)::text), 1, 7), '0123456789', 'aeioulmnrs') AS
  name,
  nullif(n / 2, 0) AS parent FROM generate_series(1, 20000) n;
CREATE TABLE sales AS SELECT n AS sale, 1 + n / 260 AS day, nullif(draw(n, 4, 63), 0) AS shop,
  nullif(draw(n, 5, 1 + draw(n, 6, 21000)), 7) AS person, nullif(draw(n, 7, 12), 0) AS units,
  (draw(n, 8, 2000000) / 100.0 - 900)::numeric(9,2) AS paid, (draw(n, 9, 4000) - 1000) / 8.0::float8 AS weight,
  'note ' || draw(n, 10, 3000) AS note FROM generate_series(1, 170000) n;
CREATE TABLE refunds AS SELECT sale, person, nullif(draw(sale, 11, 9), 0) AS cause, day + draw(sale, 12, 40) AS day
  FROM sales, generate_series(1, 2) WHERE draw(sale, 13, 12) = 0;
CREATE INDEX ON sales (person, day); CREATE INDEX ON sales (sale); CREATE INDEX ON refunds (sale);
CREATE INDEX ON refunds (person); CREATE INDEX ON people (person); ANALYZE;
CREATE EXTENSION pg_trgm; CREATE EXTENSION fuzzystrmatch
"""
TYPES = {"sales": ", types => 'paid numeric(9,2), weight float8'"}
SETTINGS = ("SET threads = 1", "SET threads = 4", "SET threads = 3; SET data_cache_size = '300kB'")

GROUPINGS = (
    "SELECT region, weekday, count(*), sum(paid), avg(units), min(note) FROM sales JOIN shops USING (shop) JOIN days "
    "USING (day) GROUP BY 1, 2",
    "SELECT month, sum(CASE WHEN weekday = 'Sun' THEN paid END), sum(CASE weekday WHEN 'Mon' THEN units ELSE 0 END) "
    "FROM sales JOIN days USING (day) GROUP BY 1",
    "SELECT upper(label), count(region), count(sale), sum(size) FROM sales s FULL JOIN shops h ON h.shop = s.shop + 9"
    " GROUP BY 1",
    "SELECT region, label, units, grouping(region, units), count(*), sum(paid) FROM sales LEFT JOIN shops USING "
    "(shop) GROUP BY CUBE (1, 2, 3)",
    "SELECT shop, count(*), max(note) FROM sales WHERE paid > 1e6 GROUP BY GROUPING SETS ((), shop, ())",
    "SELECT shop, count(DISTINCT person), sum(DISTINCT units), count(DISTINCT note) FILTER (WHERE units > 99), "
    "avg(paid), count(sale), count(units) FROM sales GROUP BY 1",
    "SELECT count(DISTINCT person), count(DISTINCT day), count(*), sum(paid) FROM sales WHERE paid > 1e6",
    "SELECT count(*), count(units), min(day), max(paid), min(shop) FROM sales",
    "SELECT shop, percentile_cont(0.37) WITHIN GROUP (ORDER BY weight DESC), percentile_disc(ARRAY[0, 0.5, NULL, 1]) "
    'WITHIN GROUP (ORDER BY paid), percentile_disc(0.5) WITHIN GROUP (ORDER BY note COLLATE "C") FROM sales GROUP BY 1',
    "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY units), percentile_disc(0.999) WITHIN GROUP (ORDER BY CASE "
    "WHEN units = 1 THEN 'NaN' ELSE weight END), percentile_disc(0.1) WITHIN GROUP (ORDER BY paid) FILTER (WHERE shop"
    " = 99) FROM sales",
    "SELECT shop, mode() WITHIN GROUP (ORDER BY units DESC) FILTER (WHERE shop > 3) FROM sales GROUP BY 1",
    "SELECT day, stddev(units), var_pop(paid), stddev(paid) / avg(paid) > 0.6 FROM sales GROUP BY 1",
    "WITH t AS (SELECT person, month, sum(paid) AS paid FROM sales JOIN days USING (day) GROUP BY 1, 2) SELECT "
    "count(*), sum(a.paid - b.paid) FROM t a JOIN t b USING (person) WHERE a.month = 3 AND b.month = 4",
)
TOPS = (
    "SELECT * FROM sales ORDER BY units DESC NULLS LAST, sale DESC LIMIT 7",
    "SELECT * FROM sales ORDER BY units DESC, sale LIMIT 3 OFFSET 4",
    "SELECT * FROM sales ORDER BY weight, paid - sale LIMIT 5",
    'SELECT note FROM sales ORDER BY note COLLATE "C" LIMIT 70',
    "SELECT sale, name FROM sales JOIN people USING (person) ORDER BY paid DESC, sale LIMIT 20",
)
FUNCTIONS = (
    "SELECT sum(paid) OVER (w ROWS 40 PRECEDING), avg(units) OVER (w ROWS BETWEEN 3 FOLLOWING AND 30 FOLLOWING), "
    "max(weight) FILTER (WHERE units > 6) OVER (w RANGE BETWEEN 900 PRECEDING AND 200 PRECEDING) FROM sales "
    "WHERE day < 60 WINDOW w AS (PARTITION BY shop % 9 ORDER BY sale)",
    "SELECT sale, ln(x), log(x), log(3.5, x), sqrt(x), exp(paid / 1000.00)::text, exp(paid * 0.001), power(x, 1.5), "
    "power(x, -0.37), power(paid, 3), sign(paid), (x / 7) / (x / 3 + 1), round(paid, 1), floor(paid), "
    "weight::numeric(9,2) FROM (SELECT *, abs(paid) * CASE units WHEN 1 THEN 0.0001 WHEN 2 THEN 1000 ELSE 1 END + "
    "0.01 AS x FROM sales) s WHERE sale % 40 = 0",
    "SELECT extract(year FROM t), extract(quarter FROM t), extract(month FROM t), extract(day FROM t::date), "
    "extract(dow FROM t), extract(hour FROM t), extract(minute FROM t) FROM (SELECT timestamp '1900-01-01' + (sale - "
    "99000) * interval '171 hours 7 minutes' AS t FROM sales WHERE units = 3) s",
    "SELECT count(*) FILTER (WHERE repeat(name, 3) LIKE '%ae%a b%'), sum(strpos(name || name || name, 'ab')) FROM "
    "people",
)
WITHOUT_KEYS = (
    "SELECT count(*), sum(age) FROM people p WHERE age < 9 AND NOT EXISTS (SELECT FROM refunds r WHERE day < 50 AND "
    "(r.person = p.person OR r.cause = p.age AND r.day = p.shop))",
    "SELECT count(*), count(b.person) FROM (SELECT * FROM people WHERE age = 7) b RIGHT JOIN (SELECT * FROM people "
    "WHERE age < 20) a ON a.name LIKE overlay(left(b.name, 3) PLACING '_' FROM b.person::int % 5 + 1) || '%'",
    "SELECT count(*), sum(age) FROM people p JOIN (SELECT * FROM refunds WHERE day < 40) r ON r.person = p.person OR "
    "r.sale = p.parent AND cause > 4",
    "SELECT count(*), count(r.sale) FROM (SELECT * FROM people WHERE age < 5) p LEFT JOIN (SELECT * FROM refunds "
    "WHERE day < 99) r ON r.person = p.person OR r.sale = p.parent",
    "SELECT count(*) FROM (SELECT * FROM people WHERE person < 3000) a JOIN (SELECT * FROM people WHERE person > "
    "19000) b ON a.age = b.age OR (a.age IS NULL AND b.age IS NULL)",
    "SELECT count(*), sum(a.person) FROM people a JOIN (SELECT left(name, person::int % 5 + 1) AS start FROM people "
    "WHERE age = 7) b ON starts_with(a.name, start)",
    "SELECT (person, age) NOT IN (SELECT person, cause FROM refunds WHERE day < 60 AND person > 0), count(*) FROM "
    "people WHERE person < 3000 GROUP BY 1",
    "SELECT count(*) FROM people JOIN (SELECT ARRAY[person, day, day, NULL] AS ids FROM refunds WHERE day < 25) r ON "
    "person = ANY (ids)",
    "SELECT age >= ALL (SELECT cause * 9 FROM refunds r WHERE r.day = p.shop + 40), count(*) FROM people p WHERE "
    "person < 999 GROUP BY 1",
    "SELECT count(*), sum(paid) FROM (SELECT * FROM refunds WHERE cause = 1) r, LATERAL (SELECT paid FROM sales s "
    "WHERE s.person = r.person AND s.sale < r.sale ORDER BY s.sale DESC LIMIT 3) s",
    "SELECT sum((SELECT max(day) FROM sales s WHERE s.person = r.person AND s.day < r.day)) FROM refunds r",
    "WITH RECURSIVE up (person, steps) AS (VALUES (19999::bigint, 0), (77, 0) UNION ALL SELECT parent, steps + 1 FROM"
    " up JOIN people USING (person)) SELECT * FROM up",
)
ALIKE = (
    "SELECT a.person, b.person FROM (SELECT * FROM people WHERE person < 150) a {} JOIN (SELECT person, left(name, 5 "
    "+ person::int % 9) AS name FROM people WHERE person % 900 < 80) b ON {}"
)

# What joins each table to `sales`, a condition on it, and a column to group by.
NEIGHBOURS = {
    "shops h": ("h.shop = s.shop", "h.size < {}", "h.region"),
    "days d": ("d.day = s.day", "d.month % 7 = {}", "d.weekday"),
    "people p": ("p.person = s.person", "p.age < 9 * {}", "p.shop"),
    "people q": ("q.parent = s.person", "q.person % 5 < {}", "q.age"),
    "refunds r": ("r.sale = s.sale AND r.person = s.person", "r.cause > {}", "r.cause"),
    "(SELECT person, count(*) AS n FROM refunds GROUP BY 1) c": ("c.person = s.person", "c.n > 2 * {}", "c.n"),
}
TOTALS = ("count(*)", "sum(s.paid)", "max(s.note)", "avg(s.units)", "count(DISTINCT s.day)", "min({})", "count({})")


def random_report(rng):
    joins, tests, columns = [], [rng.choice(("true", "s.units < 4", "s.day BETWEEN 100 AND 130"))], ["s.units"]
    for table, (key, test, column) in rng.sample(sorted(NEIGHBOURS.items()), rng.randint(2, 6)):
        condition = test.format(rng.randint(1, 4)) if rng.random() < 0.6 else "true"
        kind = rng.choice(("JOIN", "JOIN", "JOIN", "LEFT JOIN", "EXISTS", "NOT EXISTS"))
        if kind.endswith("JOIN"):
            joins.append(f"{kind} {table} ON {key} AND {condition}")
            columns.append(column)
        else:
            tests.append(f"{kind} (SELECT FROM {table} WHERE {key} AND {condition})")
    keys = rng.sample(columns, rng.randint(1, min(3, len(columns))))
    totals = [total.format(rng.choice(columns)) for total in rng.sample(TOTALS, rng.randint(1, 3))]
    grouping = rng.choice(("{}", "{}", "ROLLUP ({})")).format(", ".join(keys))
    rows = f"sales s {' '.join(joins)} WHERE {' AND '.join(tests)}"
    return f"SELECT {', '.join(keys + totals)} FROM {rows} GROUP BY {grouping}"


class LargeTablesTest(StatementTest):
    @classmethod
    def setUpClass(cls):
        connection = psycopg2.connect(cls.enterClassContext(temporary_postgres("work_mem=64MB", "jit=off")).libpq())
        cls.addClassCleanup(connection.close)
        connection.autocommit = True
        cls.pg = connection.cursor()
        cls.pg.execute(TABLES)
        cls.folder = Path(cls.enterClassContext(TemporaryDirectory()))

    def setUp(self):
        super().setUp()
        for table in ("shops", "days", "people", "sales", "refunds"):
            file = self.folder / f"{table}.parquet"
            if not file.exists():
                with file.with_suffix(".csv").open("w") as text:
                    self.pg.copy_expert(f"COPY {table} TO STDOUT (FORMAT csv, HEADER)", text)
                self.rows(f"COPY (SELECT * FROM read_csv('{text.name}'{TYPES.get(table, '')})) TO '{file}'")
            self.rows(f"CREATE VIEW {table} AS SELECT * FROM '{file}'")

    def check(self, queries):
        for query in queries:
            expected = io.StringIO()
            self.pg.copy_expert(f"COPY ({query}) TO STDOUT (FORMAT csv)", expected)
            for settings in SETTINGS:
                with self.subTest(query, settings=settings):
                    given = sorted(self.rows(settings, query))
                    wanted = sorted(expected.getvalue().splitlines())
                    self.assertEqual([pair for pair in zip(given, wanted, strict=False) if pair[0] != pair[1]][:3], [])
                    self.assertEqual(len(given), len(wanted))

    def test_groupings(self):
        self.check(GROUPINGS)
        self.assertEqual(len(self.operators(GROUPINGS[1], "Aggregator")), 2)
        self.assertEqual(self.operators(GROUPINGS[7], "Scan"), [])

    def test_the_first_rows_of_wide_tables(self):
        self.check(TOPS)

    def test_functions_in_bulk(self):
        self.check(FUNCTIONS)

    def test_joins_without_a_plain_key(self):
        self.check(WITHOUT_KEYS)
        for query in WITHOUT_KEYS:
            self.assertNotIn("nested_loop", [joiner["algorithm"] for joiner in self.operators(query, "Joiner")], query)

    def test_texts_that_are_alike(self):
        tests = (
            "similarity(a.name, b.name) >= 0.3",
            "0.55 < similarity(b.name, a.name)",
            "levenshtein(a.name, b.name) <= 4",
        )
        self.check([ALIKE.format(kind, test) for kind in ("", "LEFT") for test in tests])
        self.assertEqual(self.operators(ALIKE.format("", tests[0]), "Joiner")[0]["algorithm"], "similarity")

    def test_a_master_gives_way_to_a_detail_that_proves_small(self):
        query = (
            "SELECT count(*), sum(age) FROM people JOIN (SELECT person FROM sales GROUP BY person, day "
            "HAVING sum(paid) > 60000) s USING (person)"
        )
        self.check([query])
        [joiner] = self.operators(query, "Joiner")
        rows = {child["role"]: child["rows"] for child in joiner["children"]}
        self.assertLess(4 * rows["master"], rows["detail"])

    def test_random_reports(self):
        rng = random.Random(int(os.environ.get("SEED", "1")))
        self.check([random_report(rng) for _ in range(int(os.environ.get("COUNT", "40")))])


if __name__ == "__main__":
    unittest.main()
