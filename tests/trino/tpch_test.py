"""TPC-H on the cluster's own tables, against Tenon's answers on a copy of them."""

import csv

from bench.harness.answers import same_rows
from bench.harness.tpch import TABLES, read_queries, with_scale
from tests.trino.cluster import ClusterTest

# At Trino's `tiny`, Q17 finds no row. Q11 finds none here, unless it has the threshold of a larger scale.
# Their quotients of exact numbers need more digits than Trino keeps.
DIVIDING = (1, 8, 14, 17, 22)
SCALE = 0.02


def as_text(rows):
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


class TpchTest(ClusterTest):
    def check_catalog(self, catalog, same):
        self.rows(
            self.trino.server("bench", catalog),
            "CREATE SCHEMA there",
            f'IMPORT FOREIGN SCHEMA "sf{SCALE}" FROM SERVER bench INTO there',
            *(f"COPY there.{table} TO '{table}.parquet'" for table in TABLES),
        )
        cursor = self.odbc().cursor()

        def answers(query, place):
            setup, sql = (with_scale(text, 0.1).format(**{t: place.format(t) for t in TABLES}) for text in query)
            if setup:
                cursor.execute("DROP VIEW IF EXISTS revenue0").execute(setup)
            return sql, list(csv.reader(self.rows(sql))), as_text(cursor.execute(sql).fetchall())

        queries = read_queries()
        self.assertEqual(len(queries), 22)
        for number, query in enumerate(queries, 1):
            with self.subTest(number):
                _, *local = answers(query, "'{}.parquet'")
                sql, *remote = answers(query, "there.{}")
                if catalog == "decimals" and number in DIVIDING:
                    self.assertIn("Trino has no exact form of type numeric", str(self.plan(sql)))
                else:
                    self.assert_sent_whole(self.plan(sql))
                for ours, theirs in zip(local, remote, strict=True):
                    self.assertTrue(ours[0][0] and same(ours, theirs), (ours[:3], theirs[:3]))

    def test_with_doubles_only_the_order_of_a_sum_differs(self):
        self.check_catalog("tpch", same_rows)

    def test_with_decimals_every_digit_is_the_same(self):
        self.check_catalog("decimals", list.__eq__)

    def test_estimates_come_from_the_cluster(self):
        self.rows(self.trino.server("bench", "tpch"), "IMPORT FOREIGN SCHEMA tiny FROM SERVER bench INTO public")
        self.assertEqual(self.plan("TABLE orders")["estimated_rows"], 15_000)
        self.assertEqual(self.plan("SELECT DISTINCT o_orderpriority FROM orders")["estimated_rows"], 5)

    def test_what_trino_lacks_runs_here_on_the_reduced_rows(self):
        self.rows(self.trino.server("bench", "tpch"), "IMPORT FOREIGN SCHEMA tiny FROM SERVER bench INTO public")
        query = (
            "SELECT initcap(r_name), count(*) FROM region JOIN nation ON n_regionkey = r_regionkey "
            "JOIN customer ON c_nationkey = n_nationkey GROUP BY r_name ORDER BY r_name"
        )
        self.assertEqual(self.rows(query), self.rows("SET pushdown = off", query))
        self.assertEqual([scan["rows"] for scan in self.operators(query, "RemoteQuery")], [5])
        self.assertEqual(self.plan(query)["local_because"], ["Trino has no exact form of initcap()"])
