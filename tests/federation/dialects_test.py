"""Each form that a database is sent gives Tenon's values, where its own rules are nearest to differing."""

import re
import unittest

from tests.federation.servers import FederationTest

ROWS = r"""
  (1, 7, 9007199254740993, 2.50, 0.0000000005, 1e300, 'a%b_\ ', '2024-01-31', '2024-01-31 23:59:59.999999',
   '2024-03-31 01:00:00'),
  (2, -7, -9223372036854775807, -2.50, 1234567.8901234567, 0, '', '2024-02-29', '1969-12-31 23:59:59.5',
   '1970-01-02 23:59:59.5'),
  (3, 0, 9223372036854775807, 0.01, -1, 0.5, 'ßİǅΣ😀ａ', '0001-01-01', '2021-01-03', '2024-10-27 01:30:00'),
  (4, 3, 2, 9999999.99, 3, 1.5, ' A ', '9999-12-31', '0001-01-01 12:00:00', '2024-10-27 00:30:00'),
  (5, 3, 1, -0.05, 0.6666666667, -2.5, 'a', '2024-12-30', '9999-12-31 12:00:00', '2024-12-30 23:30:00'),
  (6, 2, 0, 1, 1, 0.125, 'A', '1582-10-10', '0099-10-10', '2024-03-30 01:30:00'),
  (7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)"""
COLUMNS = ("id", "i", "l", "n", "w", "f", "t", "d", "ts", "tz")
# Each pair of rows is there three times, so that a LIMIT to the first 49 is worth sending.
PAIRS = (
    "CREATE TABLE orders AS SELECT copy, "
    + ", ".join(f"{side}.{column} AS {side}{column}" for side in "xy" for column in COLUMNS)
    + " FROM edges x, edges y, (SELECT 1 AS copy UNION SELECT 2 UNION SELECT 3) copies"
)
EDGES = (
    "CREATE TABLE edges (id int, i int, l bigint, n numeric(9,2), w numeric(30,10), f {}, t {}, d date, ts {}, tz {})"
)

TIMES = [
    "xts::date", "xtz::date", "xd::timestamp", "xtz::timestamp", "xd - yd", "xd < yts", "xtz >= yts", "xd = ytz::date",
    *(f"{function}('{field}', x{column})".replace("extract('" + field + "',", f"extract({field} FROM")
      for function in ("extract", "date_part") for column in ("d", "ts", "tz")
      for field in ("year", "quarter", "month", "week", "day", "doy", "dow", "isodow")),
    *(f"extract({field} FROM x{column})" for field in ("hour", "minute") for column in ("ts", "tz")),
    *(f"date_trunc('{unit}', x{column})" for column in ("d", "ts", "tz")
      for unit in ("year", "quarter", "MONTH", "weeks", "day", "hour", "minute", "second")),
]  # fmt: skip
OF_BOTH = [
    *(f"x{a} {test} {b}" for test in ("=", "<>", "<", ">=", "IS DISTINCT FROM")
      for a, b in (("f", "yf"), ("t", "yt"), ("t", "'a'"), ("l", "yi"), ("n", "yw"), ("i", "yf"), ("i", "2.5"))),
    "xn * yw", "xn + yw", "xn - yl", "-xn", "abs(xw)", "round(xn)", "round(xn, 1)", "round(xw, 9)", "trunc(xw, 3)",
    "floor(xn)", "ceil(xn)", "xl::float8", "xn::float8", "nullif(xi, 3)", "coalesce(xn, yn)", "xi NOT IN (3, NULL)",
    "CASE WHEN xi > yi THEN 'up' WHEN xi < yi THEN 'Up' ELSE xt END", "length(xt)", "substr(xt, 2, 3)", "left(xt, 5)",
    "xt LIKE '%_a_%'", "xt NOT LIKE 'a'", "xt IN ('a', 'A ')", "xt IS NULL", *TIMES,
]  # fmt: skip
SHIFTS = [
    "xd + yi", "xd - yi", "xd + interval '1 month'", "xts - interval '1 year 1 day 1.5 seconds'",
    "xtz + interval '1 month -2 days 3 hours'", "interval '1 day' + xtz", "xd::timestamptz", "xts::timestamptz",
    *(f"extract({field} FROM xtz)" for field in ("millennium", "century", "decade", "isoyear", "microseconds")),
    *(f"date_trunc('{unit}', xts)" for unit in ("millennium", "century", "decade", "milliseconds")),
]  # fmt: skip
OF_POSTGRES = [
    "coalesce(xn, yw)", "xi + yi",
    "xi * 2000000000::bigint", "xi / nullif(yi, 0)", "xi % nullif(yi, 0)", "xn / yn", "xn / 3", "xw / yn",
    "xi / yn", "xn % yn", "xw * yw", "xn / yw / 7", "xf + yf", "xf / nullif(yi, 0)", "-xi", "abs(xl)", "round(xf)",
    "floor(xf)", "xn::int", "xw::float8", "xw::numeric(12,3)", "xn::text", "(xn / 3)::text", "xl::text",
    "(xi > 0)::int", "(xi > 0)::text", "greatest(xn, yi)", "least(xt, yt)", "nullif(xt, yt)", "nullif(xi, yl)",
    "nullif(xn, yw)", "CASE WHEN xi <> 0 THEN yi / xi ELSE xn END", "xt || yt", "xt || yi", "btrim(xt)",
    "rtrim(xt, yt)",
    "strpos(xt, yt)", "starts_with(xt, yt)", "left(xt, yi)", "replace(xt, yt, '-')", "reverse(xt)", "md5(xt)",
    r"xt LIKE 'a\%b\_\\%'", "xt || '''; -- \\'", *SHIFTS,
]  # fmt: skip
FOLDS = [
    "count(xt)", "count(DISTINCT xt)", "count(DISTINCT xd)", "count(*) FILTER (WHERE xi > 0)", "sum(DISTINCT xi)",
    "sum(xn) FILTER (WHERE xt > 'A')", "avg(DISTINCT xn)", "bool_and(xi > 0)", "bool_or(xt = 'a')",
    *(f"{name}(x{column})" for name in ("sum", "avg") for column in "ilnwf"),
    *(f"{name}(x{column})" for name in ("min", "max") for column in ("l", "f", "t", "d", "ts", "tz")),
]  # fmt: skip
WINDOWS = [
    *(f"{name}() OVER (PARTITION BY yt ORDER BY x{column} {way})" for name in ("rank", "dense_rank") for column in "tf"
      for way in ("", "DESC", "DESC NULLS LAST", "NULLS FIRST")),
    *(f"{name}(xn) OVER (PARTITION BY yid {order})" for name in ("sum", "avg", "count", "max")
      for order in ("", "ORDER BY xi", "ORDER BY copy, xid ROWS 2 PRECEDING")),
    "count(*) FILTER (WHERE xi > 0) OVER (PARTITION BY 1)", "row_number() OVER (ORDER BY copy, xid, yid)",
]  # fmt: skip
WINDOWS_OF_POSTGRES = [
    "sum(xid) OVER (ORDER BY xn DESC RANGE BETWEEN 2.5 PRECEDING AND CURRENT ROW)",
    "count(*) OVER (ORDER BY xts RANGE BETWEEN INTERVAL '1200 days' PRECEDING AND INTERVAL '1 second' FOLLOWING)",
    "min(xt) OVER (ORDER BY xi GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE GROUP)",
    *(f"{call} OVER (PARTITION BY yid ORDER BY copy, xid)" for call in (
        "lag(xt)", "lead(xn, 2, 0)", "first_value(xd)", "nth_value(xt, 3)", "ntile(4)", "percent_rank()",
        "cume_dist()")),
]  # fmt: skip


class DialectsTest(FederationTest):
    scripts = {  # noqa: RUF012
        "pg": f"""SET TimeZone = 'UTC';
            {EDGES.format("float8", 'text COLLATE "und-x-icu"', "timestamp", "timestamptz")};
            INSERT INTO edges VALUES {ROWS}; {PAIRS}; ANALYZE""",
        "my": ";\n".join(
            (
                EDGES.format("double", "varchar(20) CHARACTER SET utf8mb4", "datetime(6)", "timestamp(6) NULL"),
                "INSERT INTO edges VALUES " + ROWS.replace("\\", "\\\\"),
                PAIRS,
                "CREATE TABLE large AS SELECT 1e308 AS f UNION ALL SELECT 1e308 UNION ALL SELECT -1e308",
            )
        ),
    }

    def check_sent(self, expressions, pattern, *settings):
        """MySQL's quotients lack digits, so its averages are checked apart: they are divided in Tenon."""
        averages = [sql for sql in expressions if " my." in pattern and re.match(r"avg\(.*x[^f]\)", sql)]
        if averages:
            self.check_same(averages, pattern, *settings)
        query = self.check_same([sql for sql in expressions if sql not in averages], pattern, *settings)
        plan = self.plan(query, *settings)
        self.assertEqual(([node["operator"] for node in plan], plan[0].get("local_because")), (["RemoteQuery"], None))

    def check_same(self, expressions, pattern, *settings):
        query = pattern.format(", ".join(f"{sql} AS c{i}" for i, sql in enumerate(expressions)))
        for ours, theirs in zip(
            *(self.answer(query, f"pushdown={on}", *settings) for on in ("off", "on")), strict=True
        ):
            pairs = ((sql, ours[f"c{i}"], theirs[f"c{i}"]) for i, sql in enumerate(expressions))
            self.assertEqual([pair for pair in pairs if pair[1] != pair[2]], [], ours["xid"])
        return query

    def check_rows(self, schema, expressions, *settings):
        rows = f"SELECT copy, xid, yid, {{}} FROM {schema}.orders"
        self.check_sent(expressions, f"SELECT * FROM ({rows}) t ORDER BY 1, 2, 3 LIMIT 49", *settings)

    def test_functions(self):
        self.check_rows("pg", OF_BOTH + OF_POSTGRES)
        self.check_rows("my", OF_BOTH)

    def test_windows(self):
        self.check_rows("pg", WINDOWS + WINDOWS_OF_POSTGRES)
        self.check_rows("my", WINDOWS)
        unordered = "SELECT DISTINCT rank() OVER (PARTITION BY yid) a, dense_rank() OVER () b FROM my.orders"
        self.assertEqual(self.answer(unordered), [{"a": "1", "b": "1"}])

    def test_aggregates(self):
        ordered = [
            "string_agg(xt, '|' ORDER BY xt DESC)",
            "percentile_cont(0.4) WITHIN GROUP (ORDER BY xn)",
            "percentile_disc(0.4) WITHIN GROUP (ORDER BY xt DESC) FILTER (WHERE xi > 0)",
        ]
        for schema, folds in (("pg", FOLDS + ordered), ("my", FOLDS)):
            rows = f"FROM {schema}.orders WHERE xid >= yid"
            self.check_sent(folds, f"SELECT yid AS xid, {{}} {rows} GROUP BY 1 ORDER BY 1 LIMIT 3 OFFSET 1")
            self.check_sent(folds, f"SELECT min(xid) AS xid, {{}} {rows} AND yid > 7")

    def test_postgres_is_sent_the_zones_whose_rules_it_shares(self):
        for zone in ("Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe", "5.5"):
            with self.subTest(zone):
                self.check_rows("pg", TIMES + SHIFTS, f"TimeZone={zone}")

    def test_a_zone_whose_rules_differ_on_the_server_stays_here(self):
        # To its AT TIME ZONE, this name is the abbreviation, which has no summer time.
        query = "SELECT date_trunc('day', xtz), count(*) FROM pg.orders GROUP BY 1"
        [reason] = self.check(query, 147, "TimeZone=CET")[0]["local_because"]
        self.assertIn("time zone CET", reason)

    def test_a_condition_that_can_fail_sees_only_the_rows_that_it_would_here(self):
        self.check("SELECT xid, yid FROM pg.orders WHERE md5(xi::text) <> md5('0') AND 21 / xi > 5", 63)
        self.check("SELECT xid FROM pg.orders WHERE md5(xt) = md5('a') AND xl + 5 > 0", 21)
        self.assertIn("division by zero", self.error("SELECT sum(1 / xi) FROM pg.orders"))
        self.assertIn("more than one row", self.error("SELECT id FROM pg.edges WHERE i = (SELECT i FROM pg.edges)"))

    def test_a_sum_of_doubles_overflows_on_mysql_where_it_does_here(self):
        self.assertIn("22003", self.error("SELECT sum(f) FROM my.large WHERE f > 0"))
        self.assertEqual(self.rows("SELECT sum(f) FROM my.large WHERE f < 0"), ["-1e+308"])


if __name__ == "__main__":
    unittest.main()
