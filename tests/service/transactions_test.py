"""Transactions, locks, COPY and grants on stored tables, as PostgreSQL's clients meet them."""

import io
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import psycopg2
from psycopg.pq import TransactionStatus

from tests.support.postgres import temporary_postgres
from tests.support.programs import PATIENCE_SECONDS, TENON
from tests.support.service import ADMINISTRATOR, KINDS_COLUMNS, KINDS_CSV, ServiceTest, rows

ACCOUNTS = "CREATE TABLE account (id integer PRIMARY KEY, n integer); INSERT INTO account VALUES (1, 10), (2, 20);"
FIRST_ROWS = [(1, 10), (2, 20)]


class AccountsTest(ServiceTest):
    def setUp(self) -> None:
        super().setUp()
        self.make_catalog(ADMINISTRATOR + ACCOUNTS)
        self.serve()
        self.one, self.other = self.connect(), self.connect()

    def accounts(self, connection: psycopg.Connection | None = None) -> list[tuple]:
        return rows(connection or self.other, "TABLE account ORDER BY id")

    def assert_fails(self, connection: psycopg.Connection, statement: str, state: str) -> None:
        found, told = self.failure(connection, statement)
        self.assertEqual(found, state, f"{statement}: {told}")


class BlockTest(AccountsTest):
    def test_the_status_follows_the_block(self) -> None:
        self.one.execute("BEGIN; DELETE FROM account")
        self.assertEqual(self.one.info.transaction_status, TransactionStatus.INTRANS)
        self.assert_fails(self.one, "SELECT 1 / 0", "22012")
        self.assertEqual(self.one.info.transaction_status, TransactionStatus.INERROR)
        self.assert_fails(self.one, "SELECT 1", "25P02")
        self.assertEqual(self.one.execute("COMMIT").statusmessage, "ROLLBACK")
        self.assertEqual(self.one.info.transaction_status, TransactionStatus.IDLE)
        self.assertEqual(self.accounts(), FIRST_ROWS)
        self.assert_fails(self.one, "BEGIN ISOLATION LEVEL SERIALIZABLE", "0A000")

    def test_rollback_undoes_rows_definitions_and_settings(self) -> None:
        self.one.execute("SET TimeZone = 'Asia/Tokyo'")
        changes = "SET TimeZone = 'Europe/Paris'; UPDATE account SET n = 0; ALTER TABLE account ADD s text; "
        changes += "CREATE TABLE made (n integer); DROP VIEW staff"
        for start, end in (("BEGIN", "ROLLBACK"), ("BEGIN; SAVEPOINT a", "ROLLBACK TO a; COMMIT")):
            self.one.execute(f"{start}; {changes}")
            self.assertEqual(self.one.info.parameter_status("TimeZone"), "Europe/Paris")
            self.assert_fails(self.other, "TABLE made", "42P01")
            self.one.execute(end)
            self.assertEqual(self.one.info.parameter_status("TimeZone"), "Asia/Tokyo")
            self.assertEqual(self.accounts(self.one), FIRST_ROWS)
            self.assertEqual(rows(self.one, "SELECT count(*) FROM staff"), [(3,)])
            self.assert_fails(self.one, "TABLE made", "42P01")

    def test_the_statements_of_one_query_are_one_transaction(self) -> None:
        self.assert_fails(self.one, "DELETE FROM account; SELECT 1 / 0", "22012")
        self.assertEqual(self.accounts(), FIRST_ROWS)
        self.assert_fails(self.one, "DELETE FROM account WHERE id = 1; COMMIT; TRUNCATE account; SELECT 1 / 0", "22012")
        self.assertEqual(self.accounts(), [(2, 20)])

    def test_the_statements_before_one_sync_are_one_transaction(self) -> None:
        insert = "INSERT INTO account VALUES (%s, 0)"
        with self.assertRaises(psycopg.errors.UniqueViolation):
            self.one.cursor().executemany(insert, [(3,), (4,), (1,)])
        self.assertEqual(self.accounts(), FIRST_ROWS)
        self.one.cursor().executemany(insert, [(3,), (4,)])
        self.assertEqual(self.accounts(), [*FIRST_ROWS, (3, 0), (4, 0)])

    def test_a_prepared_write_returns_its_rows_each_time(self) -> None:
        update = "UPDATE account SET n = n + %s WHERE id = %s RETURNING n"
        found = [self.one.execute(update, (5, 1), prepare=True).fetchall() for _ in range(3)]
        self.assertEqual(found, [[(15,)], [(20,)], [(25,)]])

    def test_only_a_stored_table_outlives_its_session_and_the_service(self) -> None:
        self.one.execute("CREATE TEMP TABLE own AS SELECT 1 AS n; CREATE TABLE shared AS SELECT 2 AS n")
        self.assert_fails(self.other, "TABLE own", "42P01")
        self.one.execute("BEGIN; INSERT INTO shared VALUES (3)")
        self.service.kill()
        self.service.wait()
        self.serve()
        self.assertEqual(rows(self.connect(), "TABLE shared"), [(2,)])


class TwoSessionsTest(AccountsTest):
    def test_a_reader_neither_waits_nor_sees_what_is_not_committed(self) -> None:
        self.one.execute("BEGIN; UPDATE account SET n = 0")
        self.assertEqual(self.accounts(), FIRST_ROWS)
        self.one.execute("COMMIT")
        self.assertEqual(self.accounts(), [(1, 0), (2, 0)])

    def test_repeatable_read_holds_its_snapshot_and_overwrites_nothing(self) -> None:
        self.one.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE account")
        self.other.execute("UPDATE account SET n = 0")
        self.assertEqual(self.accounts(self.one), FIRST_ROWS)
        self.assert_fails(self.one, "UPDATE account SET n = n + 1", "40001")

    def test_a_writer_waits_and_then_sees_the_others_rows(self) -> None:
        update = "UPDATE account SET n = n + 1 WHERE id = 1"
        for end, wanted in (("COMMIT", 12), ("ROLLBACK", 13)):
            self.one.execute(f"BEGIN; {update}")
            self.assert_fails(self.other, f"SET lock_timeout = 50; {update}", "55P03")
            with ThreadPoolExecutor() as pool:
                waiting = pool.submit(self.other.execute, update)
                self.one.execute(end)
                waiting.result(PATIENCE_SECONDS)
            self.assertEqual(self.accounts()[0], (1, wanted))

    def test_a_session_that_ends_gives_up_its_locks(self) -> None:
        self.one.execute("BEGIN; DELETE FROM account")
        self.one.close()
        self.assertEqual(self.other.execute("UPDATE account SET n = 0").rowcount, 2)

    def test_a_deadlock_fails_one_of_the_two(self) -> None:
        def finish(connection: psycopg.Connection, table: str) -> str:
            try:
                return connection.execute(f"UPDATE {table} SET n = n + 1; COMMIT").statusmessage
            except psycopg.Error as error:
                return error.sqlstate

        self.one.execute("CREATE TABLE twin AS TABLE account")
        self.one.execute("BEGIN; UPDATE account SET n = n + 1")
        self.other.execute("BEGIN; UPDATE twin SET n = n + 1")
        with ThreadPoolExecutor() as pool:
            ends = sorted(pool.map(finish, (self.one, self.other), ("twin", "account")))
        self.assertEqual(ends, ["40P01", "UPDATE 2"])
        self.assertEqual(rows(self.connect(), "TABLE account UNION TABLE twin ORDER BY 1"), [(1, 11), (2, 21)])

    def test_no_update_is_lost_and_no_key_is_doubled(self) -> None:
        def add(connection: psycopg.Connection) -> None:
            for key in range(3, 23):
                connection.execute("UPDATE account SET n = n + 1 WHERE id = 1")
                connection.execute(
                    f"INSERT INTO account VALUES ({key}, 1) ON CONFLICT (id) DO UPDATE SET n = account.n + 1"
                )

        with ThreadPoolExecutor() as pool:
            list(pool.map(add, [self.connect() for _ in range(4)]))
        self.assertEqual(self.accounts(), [(1, 90), (2, 20), *((key, 4) for key in range(3, 23))])


class CopyTest(AccountsTest):
    def cursor_on(self, address: str) -> psycopg2.extensions.cursor:
        connection = self.enterContext(closing(psycopg2.connect(address)))
        connection.autocommit = True
        return connection.cursor()

    def test_the_bytes_are_those_of_postgres_both_ways(self) -> None:
        def copied(cursor: psycopg2.extensions.cursor, what: str, options: str) -> bytes:
            cursor.copy_expert(f"COPY {what} TO STDOUT {options}", sent := io.BytesIO())
            return sent.getvalue()

        model, tenon = self.cursor_on(self.enterContext(temporary_postgres()).libpq()), self.cursor_on(self.libpq())
        for cursor in (model, tenon):
            cursor.execute(f"SET TimeZone = UTC; CREATE TABLE every ({KINDS_COLUMNS})")
        model.copy_expert("COPY every FROM STDIN (FORMAT csv, HEADER)", io.StringIO(KINDS_CSV))
        odd = ("\\.", "\\N", "NULL", 'a,"b"|', "\t\r\n\\", " ", "é" * 20_000)
        model.executemany("INSERT INTO every (id, t) VALUES (%s, %s)", list(enumerate(odd, 4)))
        for options in (
            "",
            "(FORMAT text, DELIMITER '|', NULL 'NULL', HEADER)",
            "(FORMAT csv)",
            "CSV HEADER",
            "(FORMAT csv, DELIMITER ';', NULL 'NULL', QUOTE '''', ESCAPE '\\')",
            "(FORMAT binary)",
        ):
            with self.subTest(options=options):
                wanted = copied(model, "every", options)
                tenon.execute("TRUNCATE every")
                tenon.copy_expert(f"COPY every FROM STDIN {options}", io.BytesIO(wanted), size=7)
                self.assertEqual(tenon.rowcount, 10)
                self.assertEqual(copied(tenon, "(TABLE every ORDER BY id)", options), wanted)
                self.assertEqual(tenon.rowcount, 10)
                for what in ("every (t, id)", "(SELECT t FROM every ORDER BY id)", "(SELECT 1 AS n WHERE false)"):
                    self.assertEqual(copied(tenon, what, options), copied(model, what, options), what)

    def test_many_rows(self) -> None:
        lines = "".join(f"{i}\t{i % 7}\n" for i in range(3, 200_003))
        cursor = self.cursor_on(self.libpq())
        cursor.copy_from(io.StringIO(lines), "account")
        cursor.copy_expert("COPY (SELECT * FROM account WHERE id > 2 ORDER BY id) TO STDOUT", sent := io.StringIO())
        self.assertTrue(sent.getvalue() == lines)

    def test_bad_input_leaves_no_row_and_a_session_that_goes_on(self) -> None:
        cursor = self.cursor_on(self.libpq())
        for options, data, state in (
            ("", b"3\t3\n4\tx\n", "22P02"),
            ("", b"3\t3\n4\n", "22P04"),
            ("", b"3\t3\n4\t4\t4\n", "22P04"),
            ("", b"3\t3\n1\t1\n", "23505"),
            ("", b"3\t3\n\\N\t1\n", "23502"),
            ("(FORMAT csv)", b'3,3\n4,"4\n', "22P04"),
            ("(FORMAT binary)", b"3\t3\n", "22P04"),
            ("(FORMAT binary)", b"PGCOPY\n\xff\r\n\0" + bytes(8) + b"\0\2\0\0\0\4\0\0", "22P04"),
        ):
            with self.subTest(data=data):
                with self.assertRaises(psycopg2.Error) as caught:
                    cursor.copy_expert(f"COPY account FROM STDIN {options}", io.BytesIO(data))
                self.assertEqual(caught.exception.pgcode, state, caught.exception)
                cursor.execute("TABLE account ORDER BY id")
                self.assertEqual(cursor.fetchall(), FIRST_ROWS)

    def test_a_copy_that_is_given_up_or_rolled_back_leaves_no_row(self) -> None:
        with self.assertRaises(psycopg.errors.QueryCanceled), self.one.cursor().copy("COPY account FROM STDIN") as copy:
            copy.write_row((3, 3))
            raise ValueError
        with self.one.transaction(force_rollback=True):
            with self.one.cursor().copy("COPY account (id) FROM STDIN") as copy:
                copy.write_row((4,))
            self.assertEqual(self.accounts(self.one), [*FIRST_ROWS, (4, None)])
        self.assertEqual(self.accounts(self.one), FIRST_ROWS)

    def test_the_shell_copies_locally_and_through_a_service(self) -> None:
        script = (
            "CREATE TEMP TABLE t (n integer, s text);\nCOPY t FROM STDIN;\n1\ta;b\n2\t\\N\n\\.\n"
            'COPY t FROM STDIN (FORMAT csv);\n3,"it\'s\n--"\n\\.\nCOPY (TABLE t ORDER BY n) TO STDOUT;\n'
        )
        wanted = "1\ta;b\n2\t\\N\n3\tit's\\n--\n"
        (self.folder / "load.sql").write_text(script)
        address = f"host=127.0.0.1 port={self.port} user=boss password=boss-secret"
        for place in (["team.tenon"], ["--connect", address]):
            with self.subTest(place=place):
                shell = (TENON, *place, "--format=csv", "--no-header")
                self.assertEqual(self.run_program(*shell, given=script)[0], wanted)
                self.assertEqual(self.run_program(*shell, "-f", "load.sql")[0], wanted)
                self.one.execute("TRUNCATE account")
                self.run_program(*shell, "-c", "COPY account FROM STDIN (FORMAT csv)", given="7,70\n8,\n")
                errors = self.run_program(*shell, "-c", "COPY account FROM STDIN", given="9\t9\nx\t1\n", status=1)[1]
                self.assertIn("22P02", errors)
                self.assertEqual(self.accounts(), [(7, 70), (8, None)])


class GrantsTest(AccountsTest):
    def setUp(self) -> None:
        super().setUp()
        self.one.execute("CREATE USER eve PASSWORD 'eve-secret'")
        self.eve = self.connect("eve")

    def test_a_write_needs_each_of_its_privileges(self) -> None:
        every = {"SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE"}
        merge = "MERGE INTO account USING (VALUES (1)) x (k) ON id = k WHEN "
        for statement, needed in (
            ("INSERT INTO account VALUES (3, 3)", {"INSERT"}),
            ("INSERT INTO account VALUES (4, 4) RETURNING n", {"INSERT", "SELECT"}),
            ("INSERT INTO account VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET n = 0", {"INSERT", "UPDATE", "SELECT"}),
            ("UPDATE account SET n = 0", {"UPDATE"}),
            ("UPDATE account SET n = k FROM (VALUES (1)) x (k) WHERE k > 0 RETURNING k", {"UPDATE"}),
            ("UPDATE account SET n = 0 RETURNING id", {"UPDATE", "SELECT"}),
            ("UPDATE account SET n = length(account::text)", {"UPDATE", "SELECT"}),
            ("UPDATE account SET n = (SELECT k FROM (VALUES (1)) x (k) WHERE k = id)", {"UPDATE", "SELECT"}),
            ("DELETE FROM account WHERE EXISTS (SELECT WHERE n = 5)", {"DELETE", "SELECT"}),
            ("UPDATE account SET n = n + 1", {"UPDATE", "SELECT"}),
            ("DELETE FROM account WHERE id = 2", {"DELETE", "SELECT"}),
            (merge + "MATCHED THEN DELETE", {"DELETE", "SELECT"}),
            (
                merge + "MATCHED THEN UPDATE SET n = 0 WHEN NOT MATCHED THEN INSERT VALUES (k)",
                every - {"DELETE", "TRUNCATE"},
            ),
            ("WITH gone AS (DELETE FROM account RETURNING *) TABLE gone", {"DELETE", "SELECT"}),
            ("DELETE FROM account", {"DELETE"}),
            ("TRUNCATE account", {"TRUNCATE"}),
        ):
            with self.subTest(statement=statement):
                before = self.accounts()
                for missing in needed:
                    self.one.execute(f"GRANT ALL ON account TO eve; REVOKE {missing} ON account FROM eve")
                    self.assert_fails(self.eve, statement, "42501")
                self.assertEqual(self.accounts(), before)
                self.one.execute(f"REVOKE ALL ON account FROM eve; GRANT {', '.join(needed)} ON account TO eve")
                self.eve.execute(statement)

    def test_an_error_quotes_no_row_to_a_user_who_may_not_read_it(self) -> None:
        self.one.execute("ALTER TABLE account ADD CHECK (id > 0); GRANT UPDATE ON account TO eve")
        for connection, is_quoted in ((self.one, True), (self.eve, False)):
            with self.assertRaises(psycopg.errors.CheckViolation) as caught:
                connection.execute("UPDATE account SET id = 0")
            self.assertEqual("(0, 10)" in str(caught.exception), is_quoted)

    def test_a_write_through_a_view_needs_select_only_to_read(self) -> None:
        self.one.execute("CREATE VIEW shown AS TABLE account; GRANT UPDATE ON shown TO eve")
        self.eve.execute("UPDATE shown SET n = 0")
        for statement in ("UPDATE shown SET n = id", "UPDATE shown SET n = 1 RETURNING n", "UPDATE account SET n = 1"):
            self.assert_fails(self.eve, statement, "42501")
        self.assertEqual(self.accounts(), [(1, 0), (2, 0)])

    def test_a_check_option_is_stored_in_the_catalog(self) -> None:
        self.one.execute("CREATE VIEW v AS SELECT * FROM account WHERE n > 0 WITH LOCAL CHECK OPTION;")
        query = "SELECT check_option, view_definition FROM information_schema.views WHERE table_name = 'v'"
        listed = self.run_program(TENON, "team.tenon", "--format=csv", "--no-header", "-c", query)[0]
        self.assertRegex(listed, r"^LOCAL,.?SELECT \* FROM account WHERE n > 0.?$")
        errors = self.run_program(TENON, "team.tenon", "-c", "UPDATE v SET n = 0", status=1)[1]
        self.assertIn('new row violates check option for view "v"', errors)

    def test_no_grant_lets_a_user_redefine_a_table_or_reach_a_server(self) -> None:
        self.one.execute("CREATE MATERIALIZED VIEW m AS TABLE account; GRANT ALL ON account, m TO eve")
        for statement in (
            "DROP TABLE account",
            "ALTER TABLE account ADD s text",
            "CREATE INDEX ON account (n)",
            "REFRESH MATERIALIZED VIEW m",
            "CALL tenon.rebuild('m')",
            "CALL tenon.execute('company', 'DELETE FROM emp')",
            "DELETE FROM emp",
            "COPY emp TO STDOUT",
            "COPY emp FROM STDIN",
            "COPY account FROM 'dept.csv'",
        ):
            with self.subTest(statement=statement):
                self.assert_fails(self.eve, statement, "42501")

    def test_a_stored_table_needs_create_on_its_schema(self) -> None:
        self.assert_fails(self.eve, "CREATE TABLE own (n integer)", "42501")
        self.one.execute("CREATE SCHEMA sandbox; GRANT ALL ON SCHEMA sandbox TO eve")
        self.eve.execute("CREATE TABLE sandbox.own (id serial, n integer); INSERT INTO sandbox.own (n) VALUES (5)")
        self.assertEqual(rows(self.one, "TABLE sandbox.own"), [(1, 5)])

    def test_a_sequence_needs_usage(self) -> None:
        self.one.execute("CREATE SEQUENCE s")
        self.assert_fails(self.eve, "SELECT nextval('s')", "42501")
        self.one.execute("GRANT USAGE ON SEQUENCE s TO eve")
        self.assertEqual(rows(self.eve, "SELECT nextval('s')"), [(1,)])
        self.assert_fails(self.eve, "SELECT setval('s', 9)", "42501")


if __name__ == "__main__":
    unittest.main()
