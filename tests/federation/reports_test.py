"""A report runs where its tables are, and a server groups its rows before they meet those of another source."""

import unittest
from pathlib import Path

from tests.federation.servers import FederationTest

# Each with the most rows that may travel.
REPORTS = {
    "SELECT date_trunc('month', placed), shop, sum(paid), avg(paid) FROM orders GROUP BY 1, 2": 280,
    "SELECT placed::date, count(*) FILTER (WHERE paid > 100) FROM orders GROUP BY 1 HAVING count(*) < 48": 2,
    "SELECT extract(dow FROM sent), count(DISTINCT customer), count(DISTINCT shop) FROM orders GROUP BY 1": 7,
    "SELECT CASE WHEN paid > 9 THEN 'big' ELSE 'Big' END, 1, count(*) FROM orders GROUP BY 1, 2": 2,
    "SELECT customer, sum(paid) FROM orders GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5 OFFSET 2": 5,
    "SELECT id, to_char(placed, 'Mon') FROM orders ORDER BY paid DESC NULLS LAST, id LIMIT 5": 5,
    "SELECT * FROM (SELECT id, rank() OVER (PARTITION BY shop ORDER BY paid DESC, id) r FROM orders) t WHERE r < 3": 40,
    "SELECT shop, sum(sum(paid)) OVER (ORDER BY shop) FROM orders GROUP BY 1": 20,
    "SELECT n, count(*) FROM (SELECT customer, count(*) AS n FROM orders GROUP BY 1) t GROUP BY 1": 2,
    "SELECT count(*) FROM (SELECT shop FROM orders GROUP BY 1) t": 1,
    "SELECT 1 FROM (SELECT count(*) FROM orders) t": 1,
    "SELECT shop FROM orders UNION SELECT shop FROM shops": 21,
    "SELECT shop FROM orders EXCEPT SELECT shop FROM shops": 3,
    "SELECT customer FROM orders WHERE id < 9000 INTERSECT SELECT customer FROM orders WHERE paid > 100": 300,
    "SELECT shop FROM orders INTERSECT ALL SELECT shop FROM shops": 21,
    "SELECT region, sum(paid) FROM orders LEFT JOIN shops USING (shop) GROUP BY 1": 4,
    "SELECT count(*) FROM orders WHERE shop IN (SELECT shop FROM shops WHERE region = 'r1')": 1,
    "SELECT id FROM orders WHERE placed = (SELECT max(placed) FROM orders)": 1,
    "SELECT count(*) FROM orders WHERE paid > (SELECT max(paid) - 50 FROM orders)": 1,
    "WITH big AS (SELECT * FROM orders WHERE paid > 9) SELECT count(*) FROM big a JOIN big b USING (id)": 1,
    "SELECT shop, date_trunc('year', day), count(*), avg(paid) FROM orders GROUP BY ROLLUP (1, 2)": 40,
    "SELECT to_char(date_trunc('month', placed), 'Mon'), count(*) FROM orders GROUP BY 1": 14,
}
FOLDS = (
    "count(*) AS a, count(paid) AS b, sum(paid) AS c, avg(paid) AS d, min(customer) AS e, sum(weight) AS f, "
    "avg(id) AS g, count(rate) AS h, sum(rate) AS i, avg(rate) AS j, max(rate) AS k, count(DISTINCT rate) AS l, "
    "sum(id) FILTER (WHERE rate > 1) AS m, count(*) FILTER (WHERE paid > 9) AS n, sum(2) AS o"
)
ACROSS = {
    **{
        f"SELECT region, {FOLDS} FROM orders {kind} JOIN 'rates.csv' USING (shop) GROUP BY 1": 60
        for kind in ("", "LEFT", "RIGHT", "FULL")
    },
    f"SELECT {FOLDS} FROM orders JOIN 'rates.csv' USING (shop) WHERE region = 'none'": 20,
    "SELECT date_trunc('month', placed), sum(paid) FROM orders JOIN 'rates.csv' USING (shop) GROUP BY 1": 280,
    "SELECT sum(coalesce(shop, 9)), count(coalesce(o.shop, 1)) FROM orders o RIGHT JOIN 'rates.csv' USING (shop)": 20,
    "SELECT sum(p) FROM (SELECT paid * 2 AS p FROM orders JOIN 'rates.csv' USING (shop)) t": 20,
    "SELECT count(*), sum(paid) FROM orders WHERE shop NOT IN (SELECT shop FROM 'rates.csv' WHERE shop < 5)": 20,
    "SELECT count(*) FROM orders o WHERE NOT EXISTS (SELECT FROM 'rates.csv' r WHERE r.shop = o.shop)": 20,
    "SELECT shop FROM 'rates.csv' WHERE shop IN (SELECT shop FROM orders)": 20,
    "SELECT shop, shop NOT IN (SELECT shop FROM orders) FROM 'rates.csv'": 20,
    "SELECT sum(paid) FROM orders JOIN 'rates.csv' USING (shop) WHERE region = 'west'": 1,
}


class ReportsTest(FederationTest):
    def setUp(self):
        super().setUp()
        rows = "".join(f"{i % 12},r{i % 3},{i % 4 or ''}\n" for i in range(15))
        Path("rates.csv").write_text(f"shop,region,rate\n{rows}99,far,1\n,far,2\n13,west,3\n")

    def test_a_report_on_one_server_runs_there(self):
        self.check_on_both(REPORTS)

    def test_rows_are_grouped_below_a_join_to_another_source(self):
        self.check_on_both(ACROSS)

    def test_a_database_makes_many_groups_only_if_they_are_large(self):
        self.pg.execute("CREATE TABLE visits AS SELECT n * 97 AS shop FROM generate_series(1, 1000) n; ANALYZE visits")
        self.rows("CREATE FOREIGN TABLE visits () SERVER pg")
        for rows, shops, is_sent in ((1e6, 100_000, True), (1e7, 300_000, False), (1e8, 300_000, True)):
            with self.subTest(rows=rows, shops=shops):
                self.pg.execute(f"UPDATE pg_class SET reltuples = {rows} WHERE oid = 'visits'::regclass")
                self.rows(
                    f"COPY (SELECT shop, shop % 5 AS region FROM generate_series(1, {shops}) shop) TO 's.parquet'"
                )
                plan = self.answer(
                    "EXPLAIN SELECT region, count(*) FROM visits JOIN 's.parquet' USING (shop) GROUP BY 1"
                )
                self.assertEqual("GROUP BY" in str(plan), is_sent, plan)

    def test_the_first_rows_of_a_table_do_not_stand_for_its_keys(self):
        self.my.execute("CREATE TABLE keyed (id bigint PRIMARY KEY) SELECT seq * 50 AS id FROM seq_1_to_250000")
        self.my.execute("CREATE TABLE unkeyed SELECT seq AS id FROM seq_1_to_250000")
        self.my.execute("ANALYZE TABLE keyed, unkeyed")
        self.rows("CREATE FOREIGN TABLE keyed () SERVER my; CREATE FOREIGN TABLE unkeyed () SERVER my")
        for table, step in (("keyed", 50), ("unkeyed", 1)):
            with self.subTest(table):
                ids = f"SELECT (1 + n * 7919 % 250000) * {step} AS id FROM generate_series(1::bigint, 100000) n"
                self.rows(f"COPY ({ids}) TO 'ids.parquet'")
                plan = self.plan(f"SELECT * FROM {table} JOIN 'ids.parquet' USING (id)")
                [join] = (node for node in plan if node["operator"] == "Joiner")
                self.assertEqual(join["rows"], 100_000)
                self.assertAlmostEqual(join["estimated_rows"], 100_000, delta=50_000)
        [half] = self.plan("SELECT id FROM keyed WHERE id > 50 * 125000")
        self.assertAlmostEqual(half["estimated_rows"], 125_000, delta=40_000)

    def test_a_value_that_can_fail_is_not_computed_for_rows_that_the_join_drops(self):
        self.check("SELECT sum(id / (shop - 14)) FROM pg.orders JOIN 'rates.csv' USING (shop)", 20_000)

    def test_work_that_spares_no_rows_stays_here_and_explain_says_why(self):
        plan = self.check("SELECT id, count(*) FROM pg.orders GROUP BY 1", 20_000)
        self.assertEqual(plan[0]["local_because"], ["a grouping would leave about 20000 of 20000 rows"])
        plan = self.check("SELECT id, rank() OVER (ORDER BY paid) FROM pg.orders", 20_000)
        self.assertIn("Window", [node["operator"] for node in plan])
        [sent] = self.check("SELECT shop, count(*) FROM pg.orders GROUP BY 1", 20)
        self.assertEqual(sent["reason"], "about 19 rows travel, in place of 20000")
        plan = self.check("SELECT upper(customer), count(*) FROM pg.orders GROUP BY 1", 300)
        self.assertEqual(plan[0]["local_because"], ["PostgreSQL has no exact form of upper()"])


if __name__ == "__main__":
    unittest.main()
