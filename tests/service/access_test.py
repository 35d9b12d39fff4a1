"""Logins, roles and grants. Above all, a user reads nothing that has not been granted, by any route."""

import unittest
from pathlib import Path

import psycopg

from tests.support.programs import TENON
from tests.support.service import ADMINISTRATOR, ServiceTest, rows

# Each of these is in something that Eve has no grant on: a value, a column, a table, a schema, a file, a server.
SECRETS = ("swordfish", "passphrase", "payroll", "vault", "hidden.csv", "company", "boss-secret", "SCRAM-SHA-256$")
PEOPLE = "id,owner,passphrase,code\n1,eve,mine,7\n2,boss,swordfish,swordfish\n3,EVE,swordfish,swordfish\n"
SET_UP = f"""{ADMINISTRATOR}
CREATE USER eve PASSWORD 'eve-secret'; CREATE USER ada PASSWORD 'ada-secret'; CREATE ROLE readers;
CREATE SCHEMA vault; CREATE SCHEMA sandbox; GRANT ALL ON SCHEMA sandbox TO eve, ada;
CREATE FOREIGN TABLE payroll () SERVER files OPTIONS (path 'hidden.csv');
CREATE FOREIGN TABLE vault.keys () SERVER files OPTIONS (path 'hidden.csv');
GRANT SELECT ON vault.keys TO eve;
CREATE VIEW payroll_view AS SELECT * FROM payroll;
CREATE VIEW allowed AS SELECT 'eve' AS owner;
CREATE VIEW own_rows AS SELECT id, code FROM payroll WHERE owner = current_user;
SET search_path = sandbox, public;
CREATE VIEW public.joined_rows AS SELECT id, code FROM payroll p JOIN allowed a ON p.owner = a.owner;
CREATE VIEW public.file_rows AS SELECT id FROM 'hidden.csv';
GRANT SELECT ON own_rows, joined_rows, file_rows TO eve;
"""


class AccessTest(ServiceTest):
    def setUp(self) -> None:
        super().setUp()
        Path("hidden.csv").write_text(PEOPLE)
        self.make_catalog(SET_UP)
        self.serve("--query-log", "queries.log")
        self.boss = self.connect()
        self.eve = self.connect("eve")
        self.notices: list[str] = []
        self.eve.add_notice_handler(lambda notice: self.notices.append(notice.message_primary))

    def assert_tells_nothing(self, told: object, statement: str = "") -> None:
        for secret in SECRETS:
            if secret not in statement:
                self.assertNotIn(secret, f"{told} {self.notices}", statement)

    def assert_denied(self, *statements: str, state: str = "42501") -> None:
        for statement in statements:
            found, told = self.failure(self.eve, statement)
            self.assertEqual(found, state, f"{statement}: {told}")
            self.assert_tells_nothing(told, statement)


class NothingWithoutAGrantTest(AccessTest):
    def test_by_a_tables_name(self) -> None:
        self.assert_denied(
            "TABLE payroll",
            "TABLE PAYROLL_VIEW -- payroll",
            'SELECT count(*) FROM tenon.public."Payroll" -- payroll',
            "TABLE vault.keys",  # granted, but its schema is not
            "TABLE vault.nothing",
            "SELECT 1 WHERE EXISTS (SELECT FROM payroll)",
            "WITH p AS (TABLE payroll) SELECT 1",
            "SELECT 1 FROM payroll WHERE false",
            "SELECT ARRAY(SELECT id FROM payroll)",
            "CREATE TEMP TABLE t AS TABLE payroll WITH NO DATA",
            "CREATE TEMP VIEW v AS TABLE payroll",
            "CREATE VIEW sandbox.v AS TABLE payroll",
            "DECLARE c CURSOR WITH HOLD FOR TABLE payroll",
            "EXPLAIN TABLE payroll",
            "EXPLAIN ANALYZE TABLE emp",
        )
        self.eve.execute("SET search_path = vault")
        self.assert_denied("TABLE keys", state="42P01")
        self.eve.pgconn.prepare(b"s", b"TABLE public.payroll")
        self.assertIn(b"permission denied", self.eve.pgconn.describe_prepared(b"s").error_message)

    def test_by_a_path(self) -> None:
        readers = ("file", "csv", "fixed", "json", "jsonl", "parquet", "xlsx")
        self.assert_denied(
            "SELECT * FROM 'hidden.csv'",
            "SELECT * FROM '*.csv'",
            "SELECT * FROM 'missing.csv'",
            "SELECT * FROM \"\x01path\"('hidden.csv')",
            "CREATE TEMP VIEW v AS SELECT * FROM 'hidden.csv'",
            "SELECT * FROM own_rows, LATERAL (SELECT * FROM 'hidden.csv') h",
            *(f"SELECT * FROM read_{kind}('hidden.csv')" for kind in readers),
        )

    def test_by_defining_or_writing(self) -> None:
        self.boss.execute("GRANT SELECT ON dept TO eve")
        self.assert_denied(
            "CREATE FOREIGN TABLE sandbox.t () SERVER files OPTIONS (path 'hidden.csv')",
            "CREATE SERVER s FOREIGN DATA WRAPPER sqlite OPTIONS (path 'team.tenon')",
            "IMPORT FOREIGN SCHEMA main FROM SERVER compan INTO sandbox",
            "CREATE SCHEMA mine",
            "CREATE VIEW public.v AS SELECT 1",
            "CREATE OR REPLACE VIEW own_rows AS SELECT 1",
            "COPY payroll TO 'out.csv'",
            "COPY (SELECT 1) TO 'out.csv'",
            "INSERT INTO dept VALUES (30, 'x')",
            "INSERT INTO emp (nope) VALUES (1)",
            "DELETE FROM dept",
            "COPY own_rows FROM 'x'",
            "CREATE TABLE t WITH (server = compan) AS SELECT 1",
            "DROP VIEW own_rows",
            "DROP FOREIGN TABLE dept",
            "DROP SCHEMA sandbox",
            "DROP SERVER compan",
            "ALTER SERVER company OPTIONS (SET path 'team.tenon')",
            "GRANT SELECT ON payroll TO eve",
            "GRANT SELECT ON own_rows TO ada",
            "GRANT SELECT ON ALL TABLES IN SCHEMA public TO eve",
            "GRANT USAGE ON SCHEMA vault TO eve",
            "GRANT boss TO eve",
            "ALTER ROLE eve SUPERUSER",
            "ALTER ROLE boss PASSWORD 'mine'",
            "ALTER VIEW own_rows OWNER TO eve",
            "CREATE USER friend SUPERUSER PASSWORD 'x'",
            "DROP ROLE ada",
        )
        self.assert_denied("SET ROLE boss")
        self.assert_denied("SET SESSION AUTHORIZATION boss", state="0A000")
        self.assertFalse(Path("out.csv").exists())

    def test_by_lookups_hints_and_settings(self) -> None:
        lookup = "SELECT /*+ LOOKUP(p, persistent='kept') */ * FROM (VALUES (2)) k (id) JOIN {} p USING (id)"
        self.assertIn("swordfish", rows(self.boss, lookup.format("payroll"))[0])
        directories = ("cache_directory", "work_directory", "target_directory", "reject_directory")
        self.assert_denied(
            lookup.format("payroll"),
            lookup.format("own_rows"),
            "SELECT /*+ LOOKUP(p) */ * FROM own_rows JOIN payroll p USING (id)",
            "SELECT /*+ JOINER(a b, cache_directory='.') */ * FROM own_rows a JOIN own_rows b USING (id)",
            "SELECT /*+ LOOKUP(b, cache_directory='${HOME}') */ * FROM own_rows a JOIN own_rows b USING (id)",
            "CALL tenon.refresh_lookup('kept')",
            "CALL tenon.drop_lookup('kept')",
            "TABLE tenon.lookups",
            "TABLE tenon.caches",
            "SET tracing = verbose",
            *(f"SET {name} = '${{HOME}}'" for name in directories),
            *(f"SHOW {name}" for name in directories),
            *(f"SELECT current_setting('{name}')" for name in directories),
        )
        self.assertNotIn("_directory", str(rows(self.eve, "SHOW ALL") + rows(self.eve, "SELECT name FROM pg_settings")))
        for option in ("-c cache_directory=.", "--tenon.working_directory=."):
            with self.assertRaisesRegex(psycopg.OperationalError, "only an administrator can set a directory"):
                self.connect("eve", options=option)

    def test_by_a_persistent_lookup_of_another_users_rows(self) -> None:
        kept = "CREATE VIEW v AS SELECT /*+ LOOKUP(o, persistent='o') */ code FROM file_rows JOIN own_rows o USING (id)"
        self.assertEqual(self.failure(self.boss, kept)[0], "0A000")

    def test_by_listings(self) -> None:
        Path("hidden.csv").unlink()  # so that the listings have something to complain of
        self.boss.execute("SELECT 'swordfish'; BEGIN; DECLARE c CURSOR FOR SELECT 'swordfish'")
        standard = ("schemata", "tables", "views", "columns", "table_constraints", "key_column_usage")
        listings = [
            *(f"information_schema.{name}" for name in (*standard, "referential_constraints")),
            *(
                f"pg_catalog.{name}"
                for (name,) in rows(self.boss, "SELECT relname FROM pg_class WHERE relnamespace = 11")
            ),
            *(f"tenon.{name}" for name in ("sessions", "queries", "query_log")),
        ]
        self.assertIn("pg_catalog.pg_stat_activity", listings)
        seen = {user: str([rows(user, f"TABLE {name}") for name in listings]) for user in (self.boss, self.eve)}
        self.assert_tells_nothing(seen[self.eve])
        for name in ("boss", "ada", "emp_pkey"):
            self.assertNotIn(f"'{name}'", seen[self.eve])
        for word in ("swordfish", "payroll", "vault", "hidden.csv", "company", "'ada'", "'emp_pkey'"):
            self.assertIn(word, seen[self.boss])
        self.assertNotIn("SCRAM-SHA-256$", seen[self.boss])
        visible = "SELECT table_name FROM information_schema.tables ORDER BY 1"
        self.assertEqual(rows(self.eve, visible), [("file_rows",), ("joined_rows",), ("own_rows",)])

    def test_by_catalog_functions(self) -> None:
        table, view, index = rows(
            self.boss, "SELECT 'payroll'::regclass::oid, 'payroll_view'::regclass::oid, 'emp_pkey'::regclass::oid"
        )[0]
        asked = f"""SELECT {table}::regclass::text, pg_get_viewdef({view}), pg_get_viewdef('own_rows'),
                    pg_get_indexdef({index}), to_regclass('payroll'), to_regnamespace('vault')"""
        self.assertEqual(rows(self.eve, asked), [(str(table), None, None, None, None, None)])
        self.assert_denied("SELECT 'payroll'::regclass", "TABLE payrol", "TABLE sandbox.payrol", state="42P01")
        self.assert_denied("CREATE TABLE vaul.t (a int)", state="3F000")

    def test_by_stopping_others(self) -> None:
        self.boss.execute("BEGIN; DECLARE c CURSOR FOR SELECT 1")
        (session,) = rows(self.boss, "SELECT pg_backend_pid()")[0]
        self.assert_denied(f"CALL tenon.end_session({session})", state="42704")
        self.assertEqual(
            rows(self.eve, f"SELECT pg_cancel_backend({session}), pg_terminate_backend({session})"), [(False, False)]
        )
        self.assertEqual(rows(self.boss, "FETCH c"), [(1,)])


class ViewTest(AccessTest):
    def test_a_view_reads_with_its_owners_rights(self) -> None:
        for view in ("own_rows", "joined_rows"):
            self.assertEqual(rows(self.eve, f"TABLE {view}"), [(1, "7")])
        self.assertEqual(rows(self.eve, "SELECT count(*) FROM file_rows"), [(3,)])
        self.assert_denied("SELECT passphras FROM own_rows", state="42703")

    def test_a_condition_that_can_fail_never_meets_a_hidden_row(self) -> None:
        self.eve.execute("CREATE TEMP TABLE t AS SELECT 7 AS n")
        for view in ("own_rows", "joined_rows"):
            for statement in (
                f"SELECT id FROM {view} WHERE code::int = 7",
                f"SELECT id FROM {view} WHERE 1 / (id - 2) = -1",
                f"SELECT id FROM {view} JOIN t ON code::int = n",
                f"SELECT id FROM (SELECT id, code::int AS n FROM {view}) WHERE n = 7",
                f"SELECT 1 FROM t WHERE EXISTS (SELECT FROM {view} WHERE code::int = n)",
                f"SELECT 1 FROM t WHERE n IN (SELECT code::int FROM {view})",
                f"SELECT id FROM t, LATERAL (SELECT id FROM {view} WHERE code::int = n LIMIT 1) v",
                f"SELECT max(id) FROM {view} GROUP BY code HAVING code::int = 7",
            ):
                self.assertEqual(rows(self.eve, statement), [(1,)], statement)

    def test_nothing_can_take_the_place_of_what_a_view_reads(self) -> None:
        self.eve.execute("CREATE TEMP TABLE allowed AS SELECT 'boss' AS owner")
        self.eve.execute("CREATE VIEW sandbox.allowed AS SELECT 'boss' AS owner")
        self.eve.execute("SET case_sensitive_joins = off")
        self.assertEqual(rows(self.eve, "TABLE joined_rows"), [(1, "7")])

    def test_its_plan_and_its_errors_stay_hidden(self) -> None:
        self.assert_denied("EXPLAIN TABLE own_rows", "EXPLAIN ANALYZE SELECT * FROM file_rows WHERE id = 2")
        self.boss.execute("CREATE VIEW bad AS SELECT id FROM payroll WHERE code::int = 7; GRANT SELECT ON bad TO eve")
        self.assert_denied("TABLE bad", "CREATE TEMP TABLE t AS TABLE bad", state="22P02")
        self.assert_denied("DECLARE c CURSOR WITH HOLD FOR TABLE bad; FETCH ALL c", state="22P02")
        Path("hidden.csv").unlink()
        self.assert_denied("TABLE own_rows", "TABLE file_rows", state="58P01")
        self.assertIn("hidden.csv", self.log.read_text())
        self.assertIn("hidden.csv", self.failure(self.boss, "TABLE own_rows")[1])

    def test_an_error_of_types_does_not_quote_a_hidden_value(self) -> None:
        Path("hidden.csv").write_text("id,owner,code\n1,eve,9\n2,eve,10\n3,boss,swordfish\n")
        self.assert_denied("SELECT max(code) FROM own_rows", state="42804")
        self.assert_denied("SELECT sum(code) FROM own_rows", state="42883")
        self.assertIn("swordfish", self.failure(self.boss, "SELECT max(code) FROM own_rows")[1])

    def test_a_notice_does_not_quote_its_source(self) -> None:
        Path("hidden.csv").write_text("id,n,m\n1,10,1\n2,20,2\n3,5,4\nTotal,35,7\n")
        self.assertEqual(rows(self.eve, "SELECT count(*) FROM file_rows"), [(3,)])
        self.assertEqual(len(self.notices), 1)
        self.assert_tells_nothing("")

    def test_a_users_own_view_loses_what_its_owner_does(self) -> None:
        ada = self.connect("ada")
        self.boss.execute("GRANT SELECT ON dept TO ada")
        ada.execute("CREATE VIEW sandbox.names AS SELECT dname FROM dept WHERE deptno = 10")
        self.assert_denied("TABLE sandbox.names", "CREATE OR REPLACE VIEW sandbox.names AS SELECT 1")
        ada.execute("GRANT SELECT ON sandbox.names TO eve")
        self.assertEqual(rows(self.eve, "TABLE sandbox.names"), [("Sales",)])
        self.assertTrue(rows(ada, "EXPLAIN TABLE sandbox.names"))
        self.boss.execute("REVOKE ALL ON dept FROM ada")
        self.assert_denied("TABLE sandbox.names")
        self.assertEqual(self.failure(self.boss, "TABLE sandbox.names")[0], "42501")
        self.boss.execute("ALTER VIEW sandbox.names OWNER TO boss")
        self.assertEqual(rows(self.eve, "TABLE sandbox.names"), [("Sales",)])


class RoleTest(AccessTest):
    def test_grants_reach_members_and_end_at_once(self) -> None:
        self.boss.execute("CREATE ROLE staff IN ROLE readers; GRANT staff TO eve")
        self.boss.execute("GRANT SELECT ON ALL TABLES IN SCHEMA public TO readers")
        self.assertEqual(rows(self.eve, "SELECT count(*), pg_has_role('readers', 'USAGE') FROM emp"), [(4, True)])
        self.assertEqual(self.failure(self.boss, "GRANT staff TO readers")[0], "0LP01")
        self.assertEqual(self.failure(self.boss, "DROP ROLE readers")[0], "2BP01")
        self.boss.execute("REVOKE readers FROM staff")
        self.assert_denied("TABLE emp")
        self.boss.execute("GRANT SELECT ON emp TO PUBLIC; GRANT USAGE ON SCHEMA vault TO staff")
        self.assertEqual(rows(self.eve, "SELECT count(*) FROM emp, vault.keys"), [(12,)])

    def test_an_administrators_members_are_not_administrators(self) -> None:
        self.boss.execute("GRANT boss TO eve")
        self.assert_denied("TABLE payroll", "SELECT * FROM 'hidden.csv'")

    def test_a_grant_goes_with_its_object(self) -> None:
        self.boss.execute("CREATE OR REPLACE VIEW file_rows AS SELECT 5 AS id")
        self.assertEqual(rows(self.eve, "TABLE file_rows"), [(5,)])
        self.boss.execute("DROP VIEW file_rows; CREATE VIEW file_rows AS TABLE payroll")
        self.assert_denied("TABLE file_rows")

    def test_a_dropped_users_session_does_not_pass_to_a_namesake(self) -> None:
        self.boss.execute("CREATE USER bo PASSWORD 'bo-secret'")
        bo = self.connect("bo")
        self.boss.execute("DROP USER bo; CREATE USER bo SUPERUSER")
        self.assertEqual(self.failure(bo, "TABLE emp")[0], "28000")

    def test_what_is_not_supported_says_so(self) -> None:
        for statement in (
            "GRANT REFERENCES ON emp TO eve",
            "GRANT SELECT ON emp TO eve WITH GRANT OPTION",
            "GRANT USAGE ON FOREIGN SERVER company TO eve",
            "CREATE ROLE r CREATEDB",
            "CREATE ROLE r VALID UNTIL '2030-01-01'",
            "ALTER ROLE ALL SET statement_timeout = 1",
        ):
            self.assertEqual(self.failure(self.boss, statement)[0], "0A000", statement)

    def test_only_the_right_password_logs_in(self) -> None:
        self.boss.execute("CREATE USER mute; CREATE ROLE idle PASSWORD 'idle-secret'")
        for user, password in (
            ("eve", "wrong"),
            ("nobody", "x"),
            ("mute", "x"),
            ("idle", "idle-secret"),
            ("EVE", "eve-secret"),
        ):
            with self.assertRaisesRegex(psycopg.OperationalError, "password authentication failed"):
                self.connect(user, password=password)
        self.assertEqual(self.failure(self.eve, "ALTER USER eve PASSWORD $1")[0], "42601")
        self.eve.execute("ALTER USER CURRENT_USER PASSWORD 'nöw'")
        self.assertEqual(rows(self.connect("eve", password="nöw"), "SELECT current_user"), [("eve",)])
        hashed = self.eve.pgconn.encrypt_password(b"later", b"eve", None).decode()  # as psql's \password does
        self.eve.execute(f"ALTER USER eve PASSWORD '{hashed}'")
        self.assertEqual(self.connect("eve", password="later").info.parameter_status("is_superuser"), "off")

    def test_no_password_is_kept_logged_or_quoted(self) -> None:
        self.boss.execute("CREATE USER bo PASSWORD $$hunter2$$ /* hunter2 */")
        self.boss.execute("CREATE SERVER s FOREIGN DATA WRAPPER odbc OPTIONS (connection 'DSN=x;PWD=hunter2')")
        told = [
            self.failure(self.boss, statement)
            for statement in (
                "CREATE USER bo PASSWORD 'hunter2'",
                "CREATE USER cy PASSWORD 'x' 'hunter2'",
                "CREATE USER cy PASSWORD 'hunter2",
                "ALTER USER bo PASSWORD hunter2",
                "CREATE USER MAPPING FOR bo SERVER s OPTIONS (password 'hunter2')",
            )
        ]
        views = [rows(self.boss, f"TABLE {name}") for name in ("tenon.query_log", "pg_roles", "pg_foreign_server")]
        written = Path("queries.log").read_text() + self.log.read_text()
        self.assertIn("CREATE USER bo PASSWORD '***'", written)
        self.assertNotIn("hunter2", f"{told} {views} {written}")
        self.assertNotIn(b"eve-secret", Path("team.tenon").read_bytes())

    def test_whoever_can_open_the_file_needs_no_grant(self) -> None:
        output = self.run_program(TENON, "team.tenon", "--format=csv", "-c", "SELECT count(*) FROM payroll")[0]
        self.assertEqual(output, "count\n3\n")


if __name__ == "__main__":
    unittest.main()
