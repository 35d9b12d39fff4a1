"""Every form of write to a server's table does what it does in PostgreSQL."""

import unittest
from pathlib import Path

from tests.sources.modelled import ROWS, TABLES, TARGETS, ModelledTest
from tests.sources.servers import SERVERS
from tests.support.service import rows

HERE = (f"CREATE TEMP TABLE here ({TABLES['src']})", f"INSERT INTO here VALUES {ROWS['src']}")
MERGE = (
    "MERGE INTO t USING {} x ON t.id = x.id WHEN MATCHED AND x.n IS NULL THEN DELETE "
    "WHEN MATCHED THEN UPDATE SET n = t.n + x.n, s = x.s WHEN NOT MATCHED AND x.n IS NULL THEN INSERT (id) "
    "VALUES (x.id) WHEN NOT MATCHED THEN INSERT VALUES (x.id, x.n, x.s)"
)
FROM_A_SOURCE = (
    "INSERT INTO t SELECT * FROM {} WHERE id > 4",
    "INSERT INTO t SELECT * FROM {} ON CONFLICT DO NOTHING",
    "INSERT INTO t SELECT * FROM {} ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n, s = excluded.s",
    "UPDATE t SET n = x.n, s = t.s || x.s FROM {} x WHERE t.id = x.id",
    "DELETE FROM t USING {} x WHERE t.id = x.id",
    "DELETE FROM t WHERE id NOT IN (SELECT id FROM {})",
    "UPDATE t SET n = (SELECT max(x.n) FROM {} x WHERE x.id > t.id)",
    MERGE,
    "MERGE INTO t USING {} x ON t.id = x.id WHEN MATCHED THEN DO NOTHING WHEN NOT MATCHED THEN INSERT VALUES (x.id)",
    "MERGE INTO t USING {} x ON t.id = x.id WHEN MATCHED THEN UPDATE SET n = DEFAULT",
)
ODD_TEXTS = ("", " ", "a ", "A", "NULL", "\\N", "\\.", "\\", "''", '"', "a\tb\nc\r", "?", "%s $1 :a", "é東京😀", "007")
ODD = ", ".join(f"({i}, '{text}')" for i, text in enumerate(ODD_TEXTS, 10))


class StatementsTest(ModelledTest):
    def test_insert(self):
        self.check(
            "INSERT INTO t VALUES (5, DEFAULT, 'a'), (6, NULL, DEFAULT), (7, 1, NULL)",
            "INSERT INTO t (s, id) VALUES ('a', 5)",
            "INSERT INTO src DEFAULT VALUES",
            "INSERT INTO t SELECT id + 10, n, s FROM t",
            "INSERT INTO t VALUES (5, 1, 'a'), (1, 1, 'again')",
            "INSERT INTO t VALUES (5, 1, 'a'), (1, 1, 'again'), (6, 1, 'b')",
        )

    def test_on_conflict(self):
        insert = "INSERT INTO t VALUES (1, 1, 'new'), (3, 3, NULL), (9, 9, 'nine') ON CONFLICT "
        self.check(
            insert + "DO NOTHING",
            insert + "(id) DO NOTHING",
            insert + "(id) DO UPDATE SET n = excluded.n WHERE t.n > 5",
            insert + "(id) DO UPDATE SET n = length(t.s), s = t.n::text",
            insert + "(id) DO UPDATE SET s = md5(excluded.s) || initcap(t.s)",
            insert + "(id) DO UPDATE SET n = (SELECT max(n) FROM src)",
            insert + "(id) DO UPDATE SET (n, s) = (DEFAULT, 'both')",
            "INSERT INTO t VALUES (1, 10, 'one') ON CONFLICT (id) DO UPDATE SET n = excluded.n",
            "INSERT INTO t VALUES (9, 1, 'a'), (9, 2, 'b') ON CONFLICT DO NOTHING",
            "INSERT INTO pair VALUES (1, 'x', 8, 1), (3, 'x', 9, 1) ON CONFLICT (a, b) DO UPDATE SET v = excluded.v",
            "INSERT INTO pair VALUES (7, 'z', 2, 1), (8, 'z', NULL, 1) ON CONFLICT (u) DO UPDATE SET v = 5",
            "INSERT INTO pair VALUES (7, 'z', 2, 1) ON CONFLICT (a, b) DO NOTHING",
        )

    def test_on_conflict_without_a_key_knows_every_unique_one(self):
        insert = "INSERT INTO pair VALUES (7, 'z', 2, 1), (1, 'x', 8, 1), (8, 'z', 9, 1) ON CONFLICT DO NOTHING"
        self.check(
            insert,
            insert + " RETURNING *",
            # The second row is turned away by its first key, and so leaves its other key to the third.
            "INSERT INTO pair VALUES (7, 'z', 7, 1), (7, 'z', 8, 2), (8, 'z', 8, 3), (9, 'z', 7, 4), "
            "(5, 'z', NULL, 5), (6, 'z', NULL, 6) ON CONFLICT DO NOTHING",
            "INSERT INTO pair (a, b) VALUES (1, 'x'), (9, 'x') ON CONFLICT DO NOTHING",
        )

    def test_a_partial_index_turns_away_no_row_outside_it(self):
        for run in (self.on_postgres, self.on_sqlite, self.model.execute):
            run("CREATE UNIQUE INDEX few ON pair (v) WHERE v > 5")
        insert = "INSERT INTO pair VALUES (7, 'z', 7, 0), (8, 'z', 2, 0) ON CONFLICT DO NOTHING"
        self.check(insert, targets=("pg", "opg", "lite", "olite"))

    def test_writes_through_a_view(self):
        view = "CREATE TEMP VIEW v AS SELECT id AS k, n, n + 1 AS more FROM t WHERE n > 5"
        upsert = "INSERT INTO v VALUES (1, 1), (3, 3), (9, 9) ON CONFLICT "
        self.check(
            (view, upsert + "DO NOTHING", upsert + "(k) DO UPDATE SET n = excluded.more + v.k"),
            (
                view + " WITH CHECK OPTION",
                "INSERT INTO v VALUES (5, 6), (6, 5)",
                "INSERT INTO v VALUES (5, 6) RETURNING *",
                "INSERT INTO v SELECT id + 10, n FROM t",
                "UPDATE v SET n = n - 5",
                "UPDATE v SET n = n - 5 WHERE k = 2",
                "UPDATE v SET k = k + 20 WHERE k = 4",
                upsert + "DO NOTHING",
                upsert + "(k) DO UPDATE SET n = excluded.n",
                upsert + "(k) DO UPDATE SET n = excluded.more + 5",
                "DELETE FROM v WHERE k = 1",
            ),
        )

    def test_a_check_option_cannot_read_a_servers_default(self):
        self.begin_with("pg")
        self.tenon.execute("CREATE TEMP VIEW v AS SELECT * FROM t WHERE n > 5 WITH CHECK OPTION")
        for statement in ("INSERT INTO v (id) VALUES (9)", "UPDATE v SET n = DEFAULT"):
            self.assertEqual(self.failure(self.tenon, statement)[0], "0A000")
            self.assert_same_tables(statement)

    def test_a_servers_own_upsert_lets_a_later_row_update_an_earlier_one(self):
        twice = "INSERT INTO t VALUES (1, 1, 'a'), (1, 2, 'b') ON CONFLICT (id) DO UPDATE SET n = excluded.n"
        for target in ("pg", "my", "lite"):
            self.begin_with(target)
            self.tenon.execute(twice)
            self.assertEqual(self.on(target, "SELECT n FROM t WHERE id = 1"), [(2,)], target)
        self.check(twice, targets=("opg", "omy", "olite"))

    def test_update_delete_and_truncate(self):
        self.check(
            "UPDATE t SET n = n + 1",
            "UPDATE t SET n = n WHERE id < 3",
            "UPDATE t SET n = length(s), s = n::text",
            "UPDATE t SET n = DEFAULT, s = NULL WHERE s <> ''",
            "UPDATE t SET id = id + 10 WHERE n > 10",
            "UPDATE t SET s = initcap(s) WHERE md5(s) > '5'",
            "UPDATE t SET n = 0 WHERE s = 'ONE' OR s = 'three '",
            "UPDATE t SET id = 1 WHERE id = 2",
            "UPDATE t SET n = 100 / (id - 3)",
            "UPDATE t SET n = o.n FROM t o WHERE o.id = t.id + 1",
            "UPDATE pair SET v = a, b = b || 'z' WHERE b = 'x'",
            "DELETE FROM t WHERE n IS NULL OR s IS NULL",
            "DELETE FROM t WHERE n < (SELECT avg(n) FROM t)",
            "DELETE FROM pair WHERE u IS DISTINCT FROM 2",
            "DELETE FROM t",
            "TRUNCATE t, src",
        )

    def test_rows_from_the_same_server(self):
        self.check(*(statement.format("src") for statement in FROM_A_SOURCE))

    def test_rows_from_a_temporary_table(self):
        self.check(*((*HERE, statement.format("here")) for statement in FROM_A_SOURCE))

    def test_no_rows(self):
        self.check(
            (HERE[0], *(statement.format("here") for statement in FROM_A_SOURCE)),
            ("TRUNCATE src", *(statement.format("src") for statement in FROM_A_SOURCE)),
            ("UPDATE t SET n = 0 WHERE false RETURNING id", "DELETE FROM t WHERE id > 9 RETURNING *"),
        )

    def test_rows_from_a_file(self):
        Path("more.csv").write_text("id,n,s\n2,2,two\n3,,\n5,5,five\n6,,six\n")
        Path("plain.txt").write_text("20\t\\N\ta\\tb\n21\t1\t\n")
        for target in TARGETS:
            with self.subTest(target=target):
                self.begin_with(target)
                wanted = self.model.execute(MERGE.format("src")).statusmessage
                self.assertEqual(self.tenon.execute(MERGE.format("'more.csv'")).statusmessage, wanted)
                self.assertEqual(self.tenon.execute("COPY t FROM 'plain.txt' (FORMAT text)").statusmessage, "COPY 2")
                self.model.execute(r"INSERT INTO t VALUES (20, NULL, E'a\tb'), (21, 1, '')")
                for connection in (self.model, self.tenon):
                    with connection.cursor().copy("COPY t (s, id) FROM STDIN") as copy:
                        copy.write_row(("sent", 30))
                self.assert_same_tables("COPY")

    def test_a_row_that_is_matched_twice(self):
        twice = "INSERT INTO {} VALUES (2, 2, 'two')"
        forms = (
            MERGE,
            "UPDATE t SET n = x.n FROM {} x WHERE t.id = x.id",
            "DELETE FROM t USING {} x WHERE t.id = x.id",
        )
        for source in ("src", "here"):
            self.check((*HERE, twice.format(source), *(form.format(source) for form in forms)))

    def test_returning(self):
        self.check(
            "INSERT INTO t (id, s) VALUES (5, 'a'), (6, NULL) RETURNING *, n * 2",
            "INSERT INTO t VALUES (1, 1, 'a'), (9, 9, 'b') ON CONFLICT DO NOTHING RETURNING *",
            "INSERT INTO t VALUES (1, 1, 'a'), (9, 9, 'b') ON CONFLICT (id) DO UPDATE SET n = t.n + 1 RETURNING *",
            "UPDATE t SET n = n + 1 WHERE id > 1 RETURNING id, n, upper(s)",
            "UPDATE t SET id = id + 10, n = DEFAULT RETURNING *",
            "UPDATE t SET n = x.n FROM src x WHERE t.id = x.id RETURNING t.*, x.s",
            "DELETE FROM t USING src x WHERE t.id = x.id RETURNING *",
            "DELETE FROM pair WHERE b = 'x' RETURNING u",
        )

    def test_writes_in_with(self):
        self.check(
            "WITH gone AS (DELETE FROM t WHERE id < 3 RETURNING *) INSERT INTO src SELECT * FROM gone",
            "WITH u AS (UPDATE t SET n = 0 RETURNING id, n) SELECT sum(id), sum(n) FROM u",
            "WITH i AS (INSERT INTO t VALUES (9, 9, 'a')) SELECT 1",
            "WITH gone AS (DELETE FROM t RETURNING *) INSERT INTO pair SELECT 5, 'same', id, n FROM gone",
            (HERE[0], "WITH gone AS (DELETE FROM t RETURNING *) INSERT INTO here TABLE gone", "TABLE here"),
        )

    def test_a_server_is_not_read_after_the_same_statement_has_written_it(self):
        statement = "WITH i AS (INSERT INTO t VALUES (9, 9, 'a')) SELECT count(*) FROM t"
        for target in TARGETS:
            self.begin_with(target)
            self.assertEqual(self.failure(self.tenon, statement)[0], "0A000")
            self.assert_same_tables(statement)

    def test_odd_texts(self):
        self.check(
            (
                f"INSERT INTO t (id, s) VALUES {ODD} RETURNING s",
                f"UPDATE t SET s = x.s FROM (VALUES {ODD}) x (id, s) WHERE t.id = x.id + 1",
                "UPDATE t SET s = s || '\\''?'",
                "UPDATE t SET s = left(s, -3)",
                f"DELETE FROM t USING (VALUES {ODD}) x (id, s) WHERE t.s = x.s AND x.id % 2 = 0 RETURNING t.*",
            )
        )

    def test_a_table_without_a_key(self):
        alike = "INSERT INTO src SELECT * FROM src"
        alone = (alike, "UPDATE src SET n = id WHERE id < 6", "DELETE FROM src WHERE id = 3", "DELETE FROM src")
        self.check(alone, targets=("pg", "my", "lite"))
        joined = "UPDATE src SET n = src.id FROM here x WHERE x.id = src.id RETURNING src.*"
        self.check((*HERE, alike, joined, "DELETE FROM src USING here x WHERE x.n = src.n"), targets=("pg", "lite"))
        for target in ("my", "opg", "omy", "olite"):
            self.begin_with(target)
            self.agree(*HERE)
            state, told = self.failure(self.tenon, joined)
            self.assertEqual(state, "0A000", told)
            self.assertIn("primary key", told)
            self.assert_same_tables(joined)

    def test_a_write_whose_tables_are_on_one_server_is_sent_whole(self):
        for target in ("pg", "my"):
            self.begin_with(target)
            self.agree(*HERE)
            for form in (FROM_A_SOURCE[0], *((*FROM_A_SOURCE[3:5], MERGE) if target == "pg" else ())):
                for source in ("src", "here"):
                    with self.subTest(target=target, statement=form.format(source)):
                        plan = str(rows(self.tenon, "EXPLAIN " + form.format(source)))
                        self.assertEqual("by its server" in plan, source == "src", plan)
            for statement in ("UPDATE t SET n = id WHERE id > 2", "DELETE FROM t WHERE id > 2"):
                self.assertIn("by its server", str(rows(self.tenon, "EXPLAIN " + statement)))
            self.assert_same_tables("EXPLAIN")


class ShapesTest(ModelledTest):
    """Tables of other shapes than the model's."""

    def imported(self, target, name):
        tenon = self.session_on(target)
        tenon.execute(f"CREATE FOREIGN TABLE {name} () SERVER {target}")
        tenon.execute("CREATE TEMP TABLE here AS SELECT 1 AS one")
        return tenon

    def test_a_row_is_found_by_a_key_of_any_type(self):
        keys = (
            ("bigint", "9007199254740992", "9007199254740993"),
            ("numeric(12,2)", "1.10", "1.11"),
            ("double precision", "0.1", "0.30000000000000004"),
            ("date", "'2024-02-28'", "'2024-02-29'"),
            ("timestamp(6)", "'2024-02-29 10:00:00'", "'2024-02-29 10:00:00.000001'"),
            ("char(3)", "'ab'", "'a'"),
            ("varchar(9)", "'é'", "'?''%'"),
        )
        for target in SERVERS:
            for number, (kind, spared, changed) in enumerate(keys):
                with self.subTest(target=target, type=kind):
                    name = f"k_{target}{number}"
                    self.on(target, f"CREATE TABLE {name} (k {kind} PRIMARY KEY, n integer)")
                    self.on(target, f"INSERT INTO {name} VALUES ({spared}, 0), ({changed}, 1)")
                    tenon = self.imported(target, name)
                    self.assertEqual(tenon.execute(f"UPDATE {name} SET n = 2 FROM here WHERE n = one").rowcount, 1)
                    self.assertEqual(self.on(target, f"SELECT n FROM {name} ORDER BY n"), [(0,), (2,)])
                    self.assertEqual(rows(tenon, f"DELETE FROM {name} USING here WHERE n > one RETURNING n"), [(2,)])
                    self.assertEqual(self.on(target, f"SELECT n FROM {name}"), [(0,)])
                    tenon.close()

    def test_returning_has_the_key_that_the_server_made(self):
        for target, key in (("pg", "serial"), ("my", "integer AUTO_INCREMENT"), ("lite", "integer")):
            with self.subTest(target=target):
                self.on(target, f"CREATE TABLE made (id {key} PRIMARY KEY, s text, n integer DEFAULT 7)")
                tenon = self.imported(target, "made")
                found = rows(tenon, "INSERT INTO made (s) VALUES ('a'), ('b'), ('c') RETURNING *")
                self.assertEqual(sorted(found), [(1, "a", 7), (2, "b", 7), (3, "c", 7)])

    def test_names_that_need_quotes(self):
        for target in TARGETS:
            with self.subTest(target=target):
                create = f'CREATE TABLE "Or der{target}" ("Key" integer PRIMARY KEY, "se?lect" integer)'
                self.on(target, create.replace('"', "`") if "my" in target else create)
                tenon = self.imported(target, name := f'"Or der{target}"')
                tenon.execute(f"INSERT INTO {name} VALUES (1, 1), (2, 2)")
                tenon.execute(f'UPDATE {name} SET "se?lect" = 5 FROM here WHERE "Key" = one')
                tenon.execute(f'DELETE FROM {name} USING here WHERE "Key" > one')
                self.assertEqual(rows(tenon, f"TABLE {name}"), [(1, 5)])

    def test_partitions_whose_rows_have_the_same_place(self):
        self.on_postgres("""
            CREATE TABLE parted (k integer, n integer) PARTITION BY LIST (k);
            CREATE TABLE first PARTITION OF parted FOR VALUES IN (1); CREATE TABLE rest PARTITION OF parted DEFAULT;
            CREATE TABLE there AS SELECT 1 AS one""")
        tenon = self.imported("pg", "parted")
        tenon.execute("CREATE FOREIGN TABLE there () SERVER pg")
        for source in ("here", "there"):
            self.on_postgres("TRUNCATE parted; INSERT INTO parted VALUES (1, 0), (2, 0)")
            moved = rows(tenon, f"UPDATE parted SET k = 3 FROM {source} WHERE k = one RETURNING k")
            self.assertEqual(moved, [(3,)])
            tenon.execute(f"UPDATE parted SET k = 1 FROM {source} WHERE k = one + 2")
            self.assertEqual(tenon.execute(f"DELETE FROM parted USING {source} WHERE k = one").rowcount, 1)
            self.assertEqual(self.on_postgres("TABLE parted"), [(2, 0)])

    def test_a_sqlite_table_without_row_ids_or_with_a_column_of_that_name(self):
        for name, definition in (("bare", "(k INT PRIMARY KEY, n INT) WITHOUT ROWID"), ("own", "(k INT, rowid INT)")):
            self.on_sqlite(f"CREATE TABLE {name} {definition}; INSERT INTO {name} VALUES (1, 5), (2, 5)")
            self.imported("lite", name).execute(f"DELETE FROM {name} USING here WHERE k = one")
            self.assertEqual(self.on_sqlite(f"SELECT * FROM {name}"), [(2, 5)])


class ManyRowsTest(ModelledTest):
    def test_fifty_thousand_rows(self):
        self.check(
            (
                "CREATE TEMP TABLE here AS SELECT i AS id, nullif(i % 9, 0) AS n, 'r' || i AS s "
                "FROM generate_series(5, 50004) i",
                "BEGIN",
                "INSERT INTO t SELECT * FROM here WHERE id % 4 > 0",
                MERGE.format("here"),
                "WITH gone AS (DELETE FROM t WHERE n = 4 RETURNING id) SELECT count(*), sum(id) FROM gone",
                "COMMIT",
            )
        )


if __name__ == "__main__":
    unittest.main()
