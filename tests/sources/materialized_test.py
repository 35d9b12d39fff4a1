"""Materialized views on a server's tables and on files."""

import unittest
from pathlib import Path

from tests.sources.modelled import TARGETS, ModelledTest
from tests.support.programs import wait_until
from tests.support.service import ADMINISTRATOR, ServiceTest, rows


def replace(name, text):
    """A refresh never meets half of it."""
    Path("new").write_text(text)
    Path("new").rename(name)


class ServerTest(ModelledTest):
    def test_a_refresh_fetches_what_is_past_the_watermark_and_a_rebuild_all(self):
        tenon = self.connect()
        for target in TARGETS:
            with self.subTest(target=target):
                self.on(target, "DELETE FROM t; INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 3, 'c')")
                name = f"m_{target}"
                query = f"TABLE {name} ORDER BY id"
                tenon.execute(f"CREATE MATERIALIZED VIEW {name} WITH (watermark = 'n', key = 'id') AS TABLE {target}.t")
                self.on(target, "DELETE FROM t WHERE id = 1; UPDATE t SET n = 4, s = 'B' WHERE id = 2")
                self.on(target, "INSERT INTO t VALUES (4, 3, 'tie'), (5, 2, 'late')")
                self.assertEqual(rows(tenon, query), [(1, 1, "a"), (2, 2, "b"), (3, 3, "c")])
                for _ in range(2):
                    tenon.execute(f"REFRESH MATERIALIZED VIEW {name}")
                    self.assertEqual(rows(tenon, query), [(1, 1, "a"), (2, 4, "B"), (3, 3, "c"), (4, 3, "tie")])
                tenon.execute(f"CALL tenon.rebuild('{name}')")
                self.assertEqual(rows(tenon, query), self.on(target, "SELECT * FROM t ORDER BY id"))

    def test_a_view_over_two_servers_answers_when_one_has_lost_its_table(self):
        self.begin_with("pg")
        self.begin_with("my")
        tenon, join = self.connect(), "SELECT id, t.n, src.s FROM pg.t JOIN my.src USING (id)"
        tenon.execute(f"CREATE MATERIALIZED VIEW m AS {join}")
        self.on_mysql("RENAME TABLE src TO away")
        self.assertIn("src", self.failure(tenon, "REFRESH MATERIALIZED VIEW m")[1])
        self.assertEqual(rows(tenon, "TABLE m ORDER BY id"), [(2, 20, "two"), (3, None, None)])
        listing = "SELECT name, rows, error LIKE '%src%' FROM tenon.materialized_views"
        self.assertEqual(rows(tenon, listing), [("m", 2, True)])
        self.on_mysql("RENAME TABLE away TO src; DELETE FROM src WHERE id = 2")
        tenon.execute("REFRESH MATERIALIZED VIEW m")
        self.assertEqual(rows(tenon, listing), [("m", 1, None)])


class FileTest(ServiceTest):
    def setUp(self):
        super().setUp()
        replace("sales.csv", "n\n1\n2\n")
        self.make_catalog(
            ADMINISTRATOR + "CREATE FOREIGN TABLE sales (n integer) SERVER files OPTIONS (path 'sales.csv')"
        )
        self.serve()
        self.tenon = self.connect()

    def total(self):
        return rows(self.tenon, "SELECT sum(n) FROM m")[0][0]

    def error(self):
        return rows(self.tenon, "SELECT error FROM tenon.materialized_views")[0][0]

    def test_a_schedule_outlasts_a_failure_and_a_restart(self):
        self.tenon.execute("CREATE MATERIALIZED VIEW m WITH (refresh_every = '1 s') AS TABLE sales")
        replace("sales.csv", "n\n5\nseven\n")
        wait_until(self.error, "a refresh has failed")
        self.assertIn("seven", self.error())
        self.assertEqual(self.total(), 3)
        self.service.terminate()
        self.assertEqual(self.service.wait(), 0)
        replace("sales.csv", "n\n5\n7\n")
        self.serve()
        self.tenon = self.connect()
        wait_until(lambda: self.total() != 3, "the view is refreshed")
        self.assertEqual((self.total(), self.error()), (12, None))

    def test_readers_see_the_old_rows_until_a_refresh_commits(self):
        self.tenon.execute("CREATE MATERIALIZED VIEW m AS TABLE sales")
        replace("sales.csv", "n\n40\n")
        refresher = self.connect()
        for end, total in (("ROLLBACK", 3), ("COMMIT", 40)):
            refresher.execute("BEGIN; REFRESH MATERIALIZED VIEW m")
            self.assertEqual((rows(refresher, "TABLE m"), self.total()), ([(40,)], 3))
            refresher.execute(end)
            self.assertEqual(self.total(), total)

    def test_what_is_refused(self):
        self.tenon.execute("CREATE MATERIALIZED VIEW m AS TABLE sales WITH NO DATA")
        create = "CREATE MATERIALIZED VIEW other WITH ({}) AS SELECT 1 AS k, n FROM sales"
        for statement, state in (
            ("TABLE m", "55000"),
            ("INSERT INTO m VALUES (1)", "42809"),
            ("TRUNCATE m", "42809"),
            ("REFRESH MATERIALIZED VIEW staff", "42809"),
            ("DROP FOREIGN TABLE sales", "2BP01"),
            (create.format("watermark = 'nothing'"), "42703"),
            (create.format("key = 'k'"), "23505"),
            ("TABLE other", "42P01"),
        ):
            with self.subTest(statement=statement):
                found, told = self.failure(self.tenon, statement)
                self.assertEqual(found, state, told)
        self.assertIn("at least a second", self.failure(self.tenon, create.format("refresh_every = '1 ms'"))[1])


if __name__ == "__main__":
    unittest.main()
