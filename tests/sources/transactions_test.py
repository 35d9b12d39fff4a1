"""A transaction on a server's tables commits whole or leaves nothing, as in PostgreSQL."""

import unittest
from concurrent.futures import ThreadPoolExecutor

from tests.sources.modelled import TARGETS, ModelledTest
from tests.sources.servers import NEW_SERVERS
from tests.support.service import rows

WRITES = (
    "INSERT INTO t VALUES (5, 5, 'five')",
    "UPDATE t SET n = n + 1 WHERE id > 1",
    "DELETE FROM t WHERE n = 41",
    "INSERT INTO src SELECT * FROM t",
    "SELECT * FROM t JOIN src USING (id)",
)
BROKEN = "INSERT INTO t VALUES (8, 8, 'eight'), (1, 1, 'again')"
HERE = "CREATE TEMP TABLE here AS SELECT 1 AS id"
NATIVE = ("pg", "my", "lite")


class BlockTest(ModelledTest):
    def test_commit_and_rollback(self):
        self.check(
            ("BEGIN", *WRITES, "COMMIT"),
            ("BEGIN", *WRITES, "ROLLBACK", "TABLE t"),
            ("BEGIN", "TABLE t", *WRITES, "COMMIT AND CHAIN", "DELETE FROM t", "ROLLBACK"),
            ("BEGIN", "TRUNCATE t", "TABLE t", WRITES[0], "ROLLBACK"),
            ("BEGIN", HERE, "DELETE FROM t USING here h WHERE h.id = t.id", "ROLLBACK", "TABLE here"),
            ("BEGIN READ ONLY", WRITES[0], "COMMIT"),
        )

    def test_savepoints(self):
        first, second, third = WRITES[:3]
        back = "ROLLBACK TO a"
        self.check(
            ("BEGIN", "SAVEPOINT a", first, back, "TABLE t", second, "COMMIT"),
            ("BEGIN", first, "SAVEPOINT a", second, "SAVEPOINT b", third, back, "TABLE t", third, back, "COMMIT"),
            ("BEGIN", first, "SAVEPOINT a", second, "RELEASE a", "SAVEPOINT a", third, back, "COMMIT"),
            ("BEGIN", "SAVEPOINT a", first, "SAVEPOINT a", second, "RELEASE a", back, "COMMIT"),
            ("BEGIN", first, "SAVEPOINT a", BROKEN, "TABLE t", back, "TABLE t", second, "COMMIT"),
            ("BEGIN", first, "SAVEPOINT a", "SELECT 1 / (id - 2) FROM t", back, second, "COMMIT"),
        )

    def test_an_error_leaves_nothing(self):
        self.check(
            ("BEGIN", *WRITES, BROKEN, "TABLE t", "COMMIT", "TABLE t"),
            ("BEGIN", *WRITES, "SELECT 1 / 0", WRITES[1], "COMMIT"),
            "; ".join((*WRITES, BROKEN)),
            "INSERT INTO t SELECT i, 1 / (5000 - i) FROM generate_series(5, 5000) i",
            "MERGE INTO t USING src x ON t.id = x.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (1)",
        )

    def test_a_cursor_keeps_its_rows_while_its_table_is_written(self):
        self.check(
            (
                "BEGIN",
                "INSERT INTO t SELECT i, i FROM generate_series(5, 5000) i",
                "DECLARE c CURSOR FOR SELECT id, n FROM t ORDER BY id",
                "FETCH 2 FROM c",
                "UPDATE t SET n = 0",
                "FETCH 2 FROM c",
                "DELETE FROM t WHERE id > 9",
                "FETCH ALL FROM c",
                "COMMIT",
            ),
            ("BEGIN", "DECLARE c CURSOR FOR TABLE t", "TRUNCATE src", "DELETE FROM t", "FETCH ALL FROM c", "COMMIT"),
        )

    def test_a_session_that_is_cut_off_leaves_nothing(self):
        for target in TARGETS:
            with self.subTest(target=target):
                self.begin_with(target)
                self.tenon.execute("; ".join(("BEGIN", *WRITES)))
                self.tenon.close()
                self.tenon = self.session_on(target)
                self.agree("UPDATE t SET s = 'later'")

    def test_a_second_place_is_refused(self):
        self.connect().execute("CREATE TABLE public.kept (id integer)")
        stored, other = "INSERT INTO public.kept VALUES (1)", "DELETE FROM my.t"
        self.begin_with("my")
        self.begin_with("pg")
        for first, second in ((WRITES[0], stored), (stored, WRITES[0]), (WRITES[0], other), (other, "TRUNCATE t")):
            self.tenon.execute(f"BEGIN; {first}; {HERE}")
            state, told = self.failure(self.tenon, second)
            self.assertEqual((state, "two places" in told), ("0A000", True), told)
            self.assertEqual(self.tenon.execute("COMMIT").statusmessage, "ROLLBACK")
        moved = "WITH gone AS (DELETE FROM t RETURNING id) INSERT INTO public.kept TABLE gone"
        self.assertEqual(self.failure(self.tenon, moved)[0], "0A000")
        self.assert_same_tables("refusals")
        counts = "SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM my.t), (SELECT count(*) FROM public.kept)"
        self.assertEqual(rows(self.tenon, counts), [(4, 4, 0)])
        self.tenon.execute(f"BEGIN; SAVEPOINT a; {other}; ROLLBACK TO a; {stored}; COMMIT")
        self.assertEqual(rows(self.tenon, counts), [(4, 4, 1)])
        self.assertEqual(self.failure(self.tenon, f"{WRITES[0]}; {other}; {stored}; SELECT 1 / 0")[0], "22012")
        self.assertEqual(rows(self.tenon, counts), [(5, 0, 1)])

    def test_a_write_that_cannot_be_rolled_back_is_refused_in_a_block(self):
        self.on_mysql("CREATE TABLE lasting (n int) ENGINE=MyISAM")
        tenon = self.session_on("my")
        tenon.execute("IMPORT FOREIGN SCHEMA shop LIMIT TO (lasting) FROM SERVER my INTO my")
        tenon.execute("CREATE TABLE my.made (n integer)")
        for statement in ("INSERT INTO lasting VALUES (1)", "CREATE TABLE my.more (n integer)", "DROP TABLE made"):
            tenon.execute("BEGIN")
            self.assertEqual(self.failure(tenon, statement)[0], "25001", statement)
            tenon.execute("ROLLBACK")
        self.assertEqual(self.on_mysql("SHOW TABLES LIKE 'm%'"), [("made",)])
        tenon.execute("INSERT INTO lasting VALUES (2)")
        self.assertEqual(self.on_mysql("SELECT * FROM lasting"), [(2,)])

    def test_create_and_drop_table_are_rolled_back(self):
        listings = {
            "pg": "SELECT count(*) FROM pg_tables WHERE tablename = 'made'",
            "lite": "SELECT count(*) FROM sqlite_master WHERE name = 'made'",
        }
        for target, listing in listings.items():
            create = f"CREATE TABLE {target}.made AS SELECT 1 AS n; INSERT INTO made VALUES (2)"
            tenon = self.session_on(target)
            for script, end, count in (
                (create, "ROLLBACK", 0),
                (create, "COMMIT", 1),
                ("DROP TABLE made", "ROLLBACK", 1),
                ("DROP TABLE made", "COMMIT", 0),
            ):
                tenon.execute(f"BEGIN; {script}; {end}")
                self.assertEqual(self.on(target, listing), [(count,)], (target, script, end))
                if count:
                    self.assertEqual(rows(tenon, "SELECT sum(n) FROM made"), [(3,)])
                else:
                    self.assertEqual(self.failure(tenon, "TABLE made")[0], "42P01")

    def test_drop_table_spares_a_table_that_tenon_did_not_make(self):
        for target in TARGETS:
            tenon = self.session_on(target)
            self.assertEqual(self.failure(tenon, "DROP TABLE t")[0], "42809")
            tenon.execute(f"CREATE TABLE {target}.made (n integer)")
            tenon.execute("DROP FOREIGN TABLE t, made")
            self.on(target, "DROP TABLE made")
            self.assertEqual(self.on(target, "SELECT count(*) FROM t"), [(0,)], target)

    def test_a_servers_own_statement_runs_in_the_open_transaction(self):
        for target in TARGETS:
            with self.subTest(target=target):
                self.begin_with(target)
                own = "UPDATE t SET n = 0 WHERE id > 3"
                for end in ("ROLLBACK", "COMMIT"):
                    self.agree("BEGIN", WRITES[0])
                    self.tenon.execute(f"CALL tenon.execute('{target}', '{own}')")
                    self.model.execute(own)
                    self.agree("TABLE t", end)
                self.tenon.execute(f"CALL tenon.execute('{target}', 'DELETE FROM src')")
                self.assertEqual(self.on(target, "SELECT * FROM src"), [])
                self.assertIn(
                    "nowhere", self.failure(self.tenon, f"CALL tenon.execute('{target}', 'DELETE FROM nowhere')")[1]
                )


class OthersTest(ModelledTest):
    def setUp(self):
        super().setUp()
        self.on_sqlite("PRAGMA journal_mode = WAL")

    def test_others_see_a_write_only_when_it_commits(self):
        for target in TARGETS:
            with self.subTest(target=target):
                self.begin_with(target)
                other = self.session_on(target)
                self.tenon.execute("BEGIN; DELETE FROM t")
                self.assertEqual(rows(other, "SELECT count(*) FROM t"), [(4,)])
                self.tenon.execute("COMMIT")
                self.assertEqual(rows(other, "SELECT count(*) FROM t"), [(0,)])

    def test_only_repeatable_read_holds_a_snapshot(self):
        for target in NATIVE:
            for level, count in (("READ COMMITTED", 0), ("REPEATABLE READ", 4)):
                for write in ("SELECT 1", "DELETE FROM pair") if target != "lite" else ("SELECT 1",):
                    with self.subTest(target=target, level=level, write=write):
                        self.begin_with(target)
                        self.tenon.execute(f"BEGIN ISOLATION LEVEL {level}; {write}; TABLE t")
                        self.on(target, "DELETE FROM t; DELETE FROM src")
                        for table in ("t", "src"):
                            self.assertEqual(len(rows(self.tenon, f"TABLE {table}")), count)
                        self.tenon.execute("COMMIT")
                        self.assertEqual(rows(self.tenon, "TABLE t"), [])

    def test_repeatable_read_overwrites_no_newer_row(self):
        # MySQL, unlike MariaDB, changes the newest row.
        for target in (each for each in NATIVE if each != "my" or not NEW_SERVERS):
            for update in ("UPDATE t SET n = n + 1", "UPDATE t SET n = n + h.id FROM here h"):
                with self.subTest(target=target, update=update):
                    self.begin_with(target)
                    self.tenon.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ; {HERE}; TABLE t")
                    self.on(target, "UPDATE t SET n = 100 WHERE id = 1")
                    state, told = self.failure(self.tenon, update)
                    self.assertEqual(state, "40001", told)
                    self.assertEqual(self.on(target, "SELECT n FROM t WHERE id = 1"), [(100,)])

    def test_no_update_is_lost(self):
        forms = (
            "UPDATE t SET n = n + 1 WHERE id = 1",
            "UPDATE t SET n = n + h.id FROM here h WHERE h.id = t.id",
            "MERGE INTO t USING here h ON h.id = t.id WHEN MATCHED THEN UPDATE SET n = n + 1",
            "INSERT INTO t VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n",
        )

        def add(target):
            session = self.session_on(target)
            session.execute(HERE)
            return sum(session.execute(form).rowcount for form in forms * 5)

        for target in TARGETS:
            with self.subTest(target=target), ThreadPoolExecutor() as pool:
                self.begin_with(target)
                self.assertEqual(list(pool.map(add, [target] * 3)), [20] * 3)
                self.assertEqual(self.on(target, "SELECT n FROM t WHERE id = 1"), [(70,)])

    def test_one_query_reads_two_tables_in_one_snapshot(self):
        def move(target):
            session = self.session_on(target)
            for _ in range(60):
                session.execute("UPDATE t SET n = n - 1 WHERE id = 1; UPDATE pair SET v = v + 1 WHERE u = 2")

        total = "SELECT (SELECT sum(n) FROM t) + (SELECT sum(v) FROM pair)"
        for target in NATIVE:
            with self.subTest(target=target), ThreadPoolExecutor() as pool:
                self.begin_with(target)
                self.tenon.execute("SET pushdown = off")
                moving, totals = pool.submit(move, target), set()
                while not totals or not moving.done():
                    totals.update(rows(self.tenon, total))
                moving.result()
                self.assertEqual(totals, {(70,)})


if __name__ == "__main__":
    unittest.main()
