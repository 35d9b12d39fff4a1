"""Where Trino's own rules differ from Tenon's, what is sent must still give Tenon's values."""

import json

import pyodbc

from tests.support.programs import TENON
from tests.trino.cluster import ClusterTest

TABLE = r"""
DROP TABLE IF EXISTS edges;
CREATE TABLE edges (id int, i int, l bigint, n numeric(9,2), w numeric(30,10), f float8, r real, t text, c char(4),
  d date, ts timestamp, tz timestamptz, u uuid, b boolean);
INSERT INTO edges VALUES
  (1, 7, 9007199254740993, 2.50, 0.0000000005, 'NaN', 'NaN', 'a%b_\ ', 'a', '2024-01-31', '2024-01-31 23:59:59.999999',
   '2024-03-31 01:00+00', 'ffffffff-0000-0000-0000-000000000001', true),
  (2, -7, -9223372036854775807, -2.50, 1234567.8901234567, '-0', '-0', '', 'a b', '2024-02-29', '1969-12-31 23:59:59.5',
   '1969-12-31 23:59:59.5+00', '00000000-0000-0000-ffff-000000000001', false),
  (3, 0, 9223372036854775807, 0.01, -1, 0, 0, 'ßİǅΣ😀ａ', 'é', '0001-01-01', '2021-01-03', '2024-10-27 01:30+00',
   '00000000-0000-0000-0000-000000000002', true),
  (4, 3, 2, 9999999.99, 3, 'Infinity', 0.1, E'\t a\n ', E'a\t', '0044-03-15 BC', '0044-03-15 12:00 BC', '2000-01-01',
   '7fffffff-0000-0000-0000-000000000001', false),
  (5, 3, 1, -0.05, 0.6666666667, -2.5, 2.5, 'a', 'a   ', '2024-12-30', '2024-12-30', '2024-12-30', NULL, NULL),
  (6, 2, 0, 1, 1, 0.1, '-Infinity', 'ａ', '😀', '1582-10-10', '1582-10-10', '1582-10-10', NULL, NULL);
INSERT INTO edges (id) VALUES (7)
"""
# Of two rows, x and y.
SENT = {
    "comparisons": [
        f"x.{a} {test} {b}"
        for a, b in (
            ("f", "y.f"), ("f", "0"), ("f", "'NaN'"), ("r", "y.f"), ("t", "y.t"), ("c", "y.c"), ("c", "y.t"),
            ("c", "'a'"), ("u", "y.u"), ("l", "y.f"), ("n", "y.w"), ("d", "y.ts"), ("tz", "y.ts"), ("b", "y.b"),
        )
        for test in ("=", "<>", "<", ">=", "IS DISTINCT FROM")
    ],
    "numbers": [
        "x.i / nullif(y.i, 0)", "x.i % nullif(y.i, 0)", "x.n % y.n",
        "x.n * y.w", "x.n + y.w", "x.n - y.l", "x.f + y.f", "x.f * y.n", "x.f / nullif(y.f, 0)", "-x.f", "abs(x.n)",
        "round(x.n)", "round(x.n, 1)", "round(x.w, 9)", "trunc(x.w, 3)", "floor(x.n)", "ceil(x.n)", "floor(x.f)",
        "ceil(x.f)", "x.n::int", "x.w::float8", "x.l::float8", "x.w::numeric(12,3)", "x.r::float8", "x.n::text",
        "x.w::text", "x.b::int", "x.i::boolean", "greatest(x.f, y.f)", "least(x.f, y.f)", "greatest(x.n, y.n)",
        "nullif(x.f, y.f)", "coalesce(x.n, y.n)", "CASE WHEN x.i <> 0 THEN y.i / x.i ELSE x.l END", "x.f IN (0, 0.1)",
        "x.i NOT IN (3, NULL)",
    ],
    "texts": [
        "x.t || y.c", "length(x.c)", "length(x.t)", "x.c::text", "x.t::char(2)", "x.t::varchar(2)", "btrim(x.t)",
        "rtrim(x.t, y.t)", "substr(x.t, 2, 3)", "left(x.t, 5)", "strpos(x.t, y.t)", "starts_with(x.t, y.t)",
        "replace(x.t, 'a', y.t)", "reverse(x.t)", "md5(x.t)", r"x.t LIKE 'a\%b\_\\%'", "x.t LIKE '%_a_%'",
        "x.c LIKE 'a'", "x.c LIKE 'a %'", "x.c IN ('a', 'é ')", "least(x.t, y.t)", "x.u::text", "x.b::text",
        "lower(x.t)", "upper(x.t)", "x.t || '''; -- \\'",
    ],
    "times": [
        "x.d - y.d", "x.d + y.i", "x.d + interval '1 month'", "x.ts - interval '1 year 1 day 1.5 seconds'",
        "x.tz + interval '1 month'", "x.ts::date", "x.tz::date", "x.d::timestamptz",
        *(f"extract({field} FROM x.{column})"
          for field in ("year", "quarter", "week", "doy", "dow") for column in ("d", "tz")),
        *(f"date_trunc('{unit}', x.ts)" for unit in ("year", "quarter", "week", "hour", "second")),
    ],
    "aggregates over windows": [
        *(f"{name}(x.{column}) OVER (PARTITION BY x.id <= y.id)" for name in ("min", "max") for column in "ftcd"
          if column != "f" or name == "max"),
        *(f"sum(x.{column}) OVER (PARTITION BY y.id ORDER BY x.id)" for column in "iln"),
        "count(*) FILTER (WHERE x.b) OVER (PARTITION BY y.f)",
        "sum(x.id) OVER (ORDER BY x.n DESC RANGE BETWEEN 2.5 PRECEDING AND CURRENT ROW)",
    ],
    "orders": [
        f"rank() OVER (ORDER BY x.{column} {way})" for column in "ftcub" for way in ("", "DESC", "DESC NULLS LAST")
    ],
}  # fmt: skip
# Each value of these has a scale of its own, which no type of Trino has.
PLAIN_NUMERICS = [
    "x.n / y.n", "x.n / 3", "x.w / y.n", "x.i / y.n", "greatest(x.n, y.i)", "coalesce(x.n, y.w)",
    "CASE WHEN x.i <> 0 THEN y.i / x.i ELSE x.n END",
    *(f"avg(x.{column}) OVER (PARTITION BY y.id ORDER BY x.id)" for column in "iln"),
]  # fmt: skip
QUERIES = (
    *(f"SELECT x.id, y.id FROM edges x FULL JOIN edges y USING ({column}) ORDER BY 1, 2" for column in "frcu"),
    "SELECT x.id, y.id FROM edges x JOIN edges y ON x.f IS NOT DISTINCT FROM y.r ORDER BY 1, 2",
    "SELECT id, f IN (SELECT r FROM edges WHERE id < 4), i NOT IN (SELECT l FROM edges) FROM edges ORDER BY 1",
    "SELECT min(id), count(*) FROM edges GROUP BY f ORDER BY 1",
    "SELECT count(DISTINCT f), count(DISTINCT c), min(f), max(f), min(r), sum(n), sum(l), sum(w) FROM edges",
    "SELECT string_agg(t, '|' ORDER BY c DESC, id), bool_and(b) FROM edges",
    "SELECT b, i, sum(n), grouping(b, i) FROM edges GROUP BY CUBE (b, i) ORDER BY 4, 1, 2",
    "SELECT count(*), sum(n) FROM edges WHERE id > 9 GROUP BY ROLLUP (b)",
    "SELECT i FROM edges EXCEPT ALL SELECT l FROM edges ORDER BY 1",
    "SELECT c FROM edges INTERSECT SELECT t FROM edges ORDER BY 1",
    "SELECT id FROM edges ORDER BY f DESC, id OFFSET 1 LIMIT 4",
    "SELECT id FROM edges WHERE i <> 0 AND 21 / i > 5 ORDER BY 1",
    "SELECT a, b, a FROM (SELECT i + 1 AS a, i + 1 AS b FROM edges ORDER BY id LIMIT 5) t ORDER BY b, a",
    *(f"SELECT id, (SELECT max(y.id) FROM edges y WHERE y.{c} = x.{c}) FROM edges x ORDER BY 1" for c in "ifc"),
    "SELECT x.id, k FROM edges x JOIN (SELECT i, count(*) AS k FROM edges WHERE i IS NOT NULL GROUP BY ROLLUP (i)) y "
    "ON x.i IS NOT DISTINCT FROM y.i ORDER BY 1, 2",
)
# Two comparisons of the same columns, in the ways that Trino may bring to one join.
RANGES = (
    "JOIN edges y ON x.i BETWEEN y.i AND y.i",
    "JOIN edges y ON x.i >= y.i AND NOT (x.i > y.i OR x.id = 1)",
    "JOIN edges y ON (x.i >= y.i AND x.i <= y.i AND x.id = 2) OR (x.i >= y.i AND x.i <= y.i AND y.id > 2)",
    "JOIN edges y ON x.i <= y.i JOIN edges z ON z.i = y.i AND x.i >= z.i",
    "JOIN edges y ON x.i <= y.i WHERE NOT (x.i IS DISTINCT FROM y.i OR x.id = 1)",
    "JOIN edges y ON x.i <= y.i WHERE EXISTS (SELECT FROM edges z LEFT JOIN (SELECT i FROM edges WHERE id = x.id "
    "GROUP BY 1) w ON w.i <> z.i WHERE z.i >= x.i AND z.i <= x.i)",
    "JOIN (WITH c AS MATERIALIZED (SELECT p.id, p.i AS a, q.i AS b FROM edges p JOIN edges q ON p.i <= q.i) "
    "SELECT c.id FROM c JOIN c d ON c.a = d.b AND c.b = d.a) y ON x.id = y.id",
)
FAILURES = {
    "SELECT 1 / i FROM edges": "22012",
    "SELECT 1 / f FROM edges": "22012",
    "SELECT n / i FROM edges": "22012",
    "SELECT l + 1 FROM edges": "22003",
    "SELECT l::int FROM edges": "22003",
    "SELECT n::numeric(3,2) FROM edges": "22003",
    "SELECT (SELECT y.id FROM edges y WHERE y.i = x.i) FROM edges x": "21000",
}


class ExpressionsTest(ClusterTest):
    def setUp(self):
        super().setUp()
        self.on_postgres(TABLE)
        self.rows("CREATE FOREIGN TABLE edges () SERVER pg")

    def compare(self, query, zone="UTC"):
        """The rows as text, which tells -0 from 0 and shows a decimal's scale."""
        local, remote = (
            json.loads(
                self.run_program(
                    TENON, "shop.tenon", "--format=json", f"--set={mode}", f"--set=TimeZone={zone}", "-c", query
                )[0],
                parse_float=str,
                parse_int=str,
            )
            for mode in ("pushdown=off", "engine=trino")
        )
        self.assertTrue(local)
        self.assertEqual(len(remote), len(local))
        return local, remote

    def check_columns(self, expressions, zone="UTC"):
        items = ", ".join(f"{sql} AS c{i}" for i, sql in enumerate(expressions))
        query = f"SELECT x.id AS x, y.id AS y, {items} FROM edges x, edges y ORDER BY 1, 2"
        for ours, theirs in zip(*self.compare(query, zone), strict=True):
            wrong = {
                sql: (ours[f"c{i}"], theirs[f"c{i}"])
                for i, sql in enumerate(expressions)
                if ours[f"c{i}"] != theirs[f"c{i}"]
            }
            self.assertEqual(wrong, {}, f"x = {ours['x']}, y = {ours['y']}")
        return self.plan("SET engine = 'trino'", f"SET TimeZone = '{zone}'", query)

    def test_expressions_are_sent_and_give_tenons_values(self):
        for family, expressions in SENT.items():
            with self.subTest(family):
                self.assert_sent_whole(self.check_columns(expressions))

    def test_plain_numerics_are_computed_here(self):
        self.assertEqual(
            self.check_columns(PLAIN_NUMERICS)["local_because"], ["Trino has no exact form of type numeric"]
        )

    def test_wall_clock_times_of_another_zone_are_computed_here(self):
        plan = self.check_columns(SENT["times"], "Europe/Berlin")
        self.assertEqual(
            plan["local_because"], ["Trino has no exact form of a wall-clock time in a zone other than UTC"]
        )

    def test_operators_are_sent_and_give_tenons_rows(self):
        for query in QUERIES:
            with self.subTest(query):
                self.assertEqual(self.rows("SET engine = 'trino'", query), self.rows("SET pushdown = off", query))
                self.assert_sent_whole(self.plan("SET engine = 'trino'", query))

    def test_joins_that_compare_two_columns_twice_come_to_an_end(self):
        for joined in RANGES:
            with self.subTest(joined):
                query = f"SELECT x.id, y.id FROM edges x {joined} ORDER BY 1, 2"
                remote = self.rows("SET engine = 'trino'", "SET statement_timeout = '30s'", query)
                self.assertTrue(remote)
                self.assertEqual(remote, self.rows("SET pushdown = off", query))
                self.assert_sent_whole(self.plan("SET engine = 'trino'", query))

    def test_failures_have_tenons_codes(self):
        for engine in ("local", "trino"):
            connection = self.odbc(f"engine={engine}")
            for query, state in FAILURES.items():
                with self.subTest(query, engine=engine):
                    with self.assertRaises(pyodbc.Error) as caught:
                        connection.execute(query).fetchall()
                    self.assertEqual(caught.exception.args[0], state)

    def test_letter_case_is_tenons_for_every_character(self):
        self.on_postgres(
            "CREATE TABLE letters AS SELECT n / 64 AS run, string_agg(chr(n), '' ORDER BY n) AS t "
            "FROM generate_series(1, 131071) n WHERE n NOT BETWEEN 55296 AND 57343 GROUP BY 1"
        )
        self.rows("CREATE FOREIGN TABLE letters () SERVER pg")
        local, remote = self.compare("SELECT lower(t), upper(t) FROM letters ORDER BY run")
        self.assertEqual([pair for pair in zip(local, remote, strict=True) if pair[0] != pair[1]], [])
