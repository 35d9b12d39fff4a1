"""Arrays, rows and enums keep their meaning on their way from and to PostgreSQL and files, and in what is stored."""

import json
import unittest
from pathlib import Path

from tests.sources.servers import ServersTest

TYPES = """
CREATE TYPE tier AS ENUM ('silver', 'gold', 'platinum'); CREATE TYPE place AS (city text, zip int[], tier tier)"""
ROWS = """
SELECT n, CASE WHEN n % 7 > 0 THEN ARRAY(SELECT nullif(i, 2) FROM generate_series(1, n % 5) i) END AS a,
       (enum_range(NULL::tier))[n % 4] AS tier, '{0.5,1e-30}'::numeric[] AS exact, n * INTERVAL '-1.5 s' AS span,
       CASE WHEN n % 3 > 0 THEN ROW(nullif(repeat('é"', n % 9), ''), ARRAY[n], 'gold')::place END AS home,
       CASE WHEN n % 11 > 0 THEN ARRAY[NULL, ROW(NULL, NULL, NULL), ROW('x', '{}', 'silver')]::place[] END AS homes
FROM generate_series(1, 5000) n"""


class NestedTest(ServersTest):
    def assert_same_as_postgres(self, query):
        wanted = self.on_postgres(f"SELECT q::text FROM ({query}) q")
        for pushdown in ("on", "off"):
            found = self.records(f"SET pushdown = {pushdown}; SET search_path = pg; SELECT q::text FROM ({query}) q")
            self.assertCountEqual([(row["q"],) for row in found], wanted, f"{query}, with pushdown {pushdown}")

    def test_postgres_values_arrive_as_themselves(self):
        self.pg.execute(f"""
            {TYPES}; CREATE TABLE t AS {ROWS} LIMIT 40; CREATE DOMAIN code AS varchar(3);
            CREATE TYPE spot AS (at point, n int);
            CREATE TABLE odd AS SELECT '[0:1][1:1]={{{{a}},{{B}}}}'::text[] grid, '{{ab}}'::code[] codes,
              '{{gold}}'::tier[] tiers, ARRAY[point(1, 2)] points, ROW(point(1, 2), 3)::spot spot,
              ARRAY[box '(1,1),(0,0)', box '(2,2),(0,0)'] boxes""")
        self.import_all()
        for query in (
            "TABLE t",
            "TABLE odd",
            "SELECT grid[1][1], codes[1], tiers[1], points[1], (spot).n, grid > '{a}', 'B' = ANY (grid) FROM odd",
            "SELECT tier, count(*) FROM t WHERE tier > 'silver' GROUP BY 1",
            "SELECT n, tier FROM t ORDER BY tier DESC, n LIMIT 15",
            "SELECT max(tier), min(a), sum(cardinality(a)), sum(a[3]) FROM t",
            "SELECT n FROM t WHERE n % 4 = ANY (a) OR a @> '{3}' AND NOT a && '{4}'",
            "SELECT a, count(*) FROM t GROUP BY a",
            "SELECT (home).tier, (home).zip[1], homes[3] FROM t WHERE home IS NOT NULL",
            "SELECT x.n, y.n FROM t x JOIN t y ON x.a = y.a AND x.tier = y.tier WHERE x.n < 9",
        ):
            self.assert_same_as_postgres(query)
        plan = "".join(self.rows("EXPLAIN SELECT count(*) FROM pg.t WHERE tier >= 'gold' AND 3 = ANY (a)"))
        self.assertRegex(plan, "SELECT count.*'gold'.*ANY")

    def test_they_are_written_back_to_postgres(self):
        self.pg.execute(f"{TYPES}; CREATE TABLE t AS {ROWS}; CREATE TABLE copied (LIKE t)")
        self.import_all()
        self.rows("INSERT INTO pg.copied TABLE pg.t", "CREATE TABLE pg.made AS SELECT a FROM pg.t")
        self.assertEqual(self.on_postgres("TABLE t EXCEPT ALL TABLE copied"), [])
        self.assertEqual(self.on_postgres("SELECT a FROM t EXCEPT ALL TABLE made"), [])

    def test_parquet_gives_back_what_it_was_given(self):
        self.rows(TYPES, f"COPY ({ROWS}) TO 't.parquet'")
        self.assertEqual(self.rows("SELECT * FROM 't.parquet'"), self.rows(ROWS))
        types = "SELECT pg_typeof(a), pg_typeof(tier), pg_typeof(exact), pg_typeof(span), pg_typeof(homes)"
        self.assertEqual(self.rows(f"{types} FROM 't.parquet' LIMIT 1"), ["integer[],tier,numeric[],interval,place[]"])
        self.assertEqual(self.rows("SELECT count(*) FROM 't.parquet' WHERE tier > 'silver'"), ["2500"])
        late_grid = "SELECT CASE n WHEN 200000 THEN ARRAY[[1], [2]] END FROM generate_series(1, 200000) n"
        self.assertIn("0A000", self.error(f"COPY ({late_grid}) TO 'grid.parquet'"))

    def test_a_json_target_has_lists_and_objects(self):
        self.rows(TYPES, "COPY (SELECT ARRAY[[1], [NULL]]::int[] a, ROW('x', '{1}', 'gold')::place p) TO 't.jsonl'")
        wanted = {"a": [[1], [None]], "p": {"city": "x", "zip": [1], "tier": "gold"}}
        self.assertEqual(json.loads(Path("t.jsonl").read_text()), wanted)

    def test_a_json_file_gives_them_back_to_declared_columns(self):
        self.rows(TYPES, f"COPY ({ROWS}) TO 't.jsonl'")
        columns = "n int, a int[], tier tier, exact numeric[], span interval, home place, homes place[]"
        table = f"CREATE FOREIGN TABLE t ({columns}) SERVER files OPTIONS (path 't.jsonl')"
        self.assertEqual(self.rows(table, "TABLE t"), self.rows(ROWS))
        for odd in ("[1, [2]]", '["x"]', '{"a": 1}'):
            Path("odd.jsonl").write_text(f'{{"a": [1]}}\n{{"a": {odd}}}\n')
            self.assertIn("line 2", self.error("SELECT * FROM read_json('odd.jsonl', types => 'a integer[]')"))

    def test_a_persistent_lookup_is_built_again_when_its_enum_changes(self):
        Path("t.csv").write_text('n,tier,a\n1,gold,"{1,2}"\n')
        self.rows(TYPES, "CREATE VIEW v AS SELECT n, tier::tier, a::int[] FROM 't.csv'")
        hint = "/*+ LOOKUP(v, persistent='kept', cache_directory='.') */"
        query = f"SELECT {hint} tier, a[2] FROM generate_series(1, 2) n JOIN v USING (n)"
        self.assertEqual(self.rows(query) + self.rows(query), ["gold,2", "gold,2"])
        self.rows("DROP TYPE place, tier", "CREATE TYPE tier AS ENUM ('gold', 'silver')")
        self.assertEqual(self.rows(query), ["gold,2"])

    def test_the_catalog_keeps_types_and_the_columns_that_have_them(self):
        Path("t.csv").write_text('tier,a,home\nplatinum,"{1,2}","(x,,gold)"\nsilver,{},\n')
        self.rows(TYPES, "CREATE FOREIGN TABLE t (tier tier, a int[], home place) SERVER files OPTIONS (path 't.csv')")
        self.rows("ALTER TYPE tier ADD VALUE 'bronze' BEFORE 'silver'")
        query = "SELECT tier, a[2], (home).tier > 'bronze' FROM t ORDER BY tier"
        self.assertEqual(self.rows(query), ["silver,,", "platinum,2,t"])
        self.assertIn("2BP01", self.error("DROP TYPE place"))


if __name__ == "__main__":
    unittest.main()
