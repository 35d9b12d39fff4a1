"""What a policy must not let slip, user mappings, and a role's settings and caps."""

import itertools
import json
import unittest
from pathlib import Path

import psycopg

from tests.support.postgres import temporary_postgres
from tests.support.programs import wait_until
from tests.support.service import ADMINISTRATOR, ServiceTest, rows

USERS = f"""{ADMINISTRATOR} CREATE ROLE staff; CREATE USER ada PASSWORD 'ada-secret' IN ROLE staff;
CREATE USER bo PASSWORD 'bo-secret'; GRANT CREATE ON SCHEMA public TO PUBLIC;"""
# Any row that is not Ada's makes each of these fail, and quote what it hides.
PRYING = (
    "SELECT id FROM {t} WHERE note::int = 7",
    "SELECT sum(note::int) FROM {t}",
    "SELECT sum(a.note::int) FROM {t} a JOIN keys k ON a.id % 3 = k.id % 3 GROUP BY k.id",
    "SELECT count(*) FROM {t} GROUP BY note::int",
    "SELECT k.id FROM keys k JOIN {t} a ON a.note::int = k.id",
    "SELECT k.id FROM keys k LEFT JOIN {t} a ON a.note::int > k.id",
    "SELECT k.id FROM keys k JOIN {t} a ON a.id = k.id AND (a.note::int > 0 OR k.id = 1)",
    "SELECT id FROM keys WHERE id IN (SELECT note::int FROM {t})",
    "SELECT id FROM keys k WHERE NOT EXISTS (SELECT FROM {t} a WHERE a.note::int = k.id)",
    "SELECT (SELECT max(a.note::int + k.id) FROM {t} a WHERE a.id = k.id) FROM keys k",
    "SELECT * FROM keys k, LATERAL (SELECT note::int FROM {t} a WHERE a.note::int >= k.id LIMIT 1) x",
    "SELECT id FROM {t} ORDER BY note::int LIMIT 1",
    "SELECT * FROM (SELECT note::int AS n FROM {t}) x WHERE n > 0",
    "WITH x AS (TABLE {t}) SELECT 1 FROM x a JOIN x b ON a.note::int = b.id WHERE b.note::int > 0",
    "WITH x AS MATERIALIZED (TABLE {t}) SELECT 1 FROM x WHERE note::int > 0",
    "SELECT 1 FROM {t} a JOIN {t} b ON a.note::int = b.note::int",
    "SELECT /*+ LOOKUP(a) */ 1 FROM keys k JOIN {t} a ON a.note::int = k.id",
    "SELECT * FROM (SELECT note FROM {t} UNION ALL SELECT '1') x WHERE note::int > 0",
    "SELECT rank() OVER (ORDER BY note::int) FROM {t}",
    "SELECT * FROM profile('{t}')",
    "SELECT * FROM profile_join('{t}', 'keys', 'note = id')",
)
POLICIES = (
    "who = current_user",
    "upper(who) || '' = upper(current_user) AND id / 1 > 0",
    "who IN (SELECT name FROM members)",
    "EXISTS (SELECT FROM members m WHERE m.name = who) OR id < 0",
)
NOTES = (
    "SELECT i AS id, CASE WHEN i % 10 = 0 THEN 'ada' ELSE 'bo' END AS who, "
    "CASE WHEN i % 10 = 0 THEN '7' ELSE 'hidden' END AS note FROM generate_series(1, 300) i"
)


class RightsTest(ServiceTest):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(temporary_postgres())

    def begin(self, *flags):
        self.make_catalog(USERS)
        self.serve(*flags)
        self.boss, self.ada, self.bo = (self.connect(user) for user in ("boss", "ada", "bo"))
        self.postgres = self.enterContext(psycopg.connect(self.server.libpq(), autocommit=True))

    def assert_fails(self, connection, state, *statements):
        for statement in statements:
            found, told = self.failure(connection, statement)
            self.assertEqual(found, state, f"{statement}: {told}")
            self.assertNotIn("hidden", told.replace("hidden from you", "").replace("is hidden", ""))

    def make_notes(self):
        self.postgres.execute(f"DROP TABLE IF EXISTS notes; CREATE TABLE notes AS {NOTES}")
        self.postgres.execute("ALTER TABLE notes ADD PRIMARY KEY (id)")
        self.boss.execute(f"COPY ({NOTES}) TO 'notes.parquet'")
        self.boss.execute(f"""
            CREATE TABLE stored AS {NOTES}; ALTER TABLE stored ADD PRIMARY KEY (id);
            CREATE SERVER dw FOREIGN DATA WRAPPER postgres OPTIONS ({self.server.options()});
            CREATE FOREIGN TABLE remote () SERVER dw OPTIONS (table_name 'notes');
            CREATE FOREIGN TABLE filed () SERVER files OPTIONS (path 'notes.parquet');
            CREATE TABLE members AS SELECT 'ada' AS name; CREATE TABLE keys AS SELECT generate_series(1, 30) AS id;
            GRANT ALL ON ALL TABLES IN SCHEMA public TO staff""")
        for table in ("stored", "remote", "filed"):
            self.boss.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
            self.boss.execute(f"CREATE POLICY own ON {table} USING (who = current_user)")


class PolicyTest(RightsTest):
    def setUp(self):
        super().setUp()
        self.begin()
        self.make_notes()

    def test_no_expression_meets_a_hidden_row(self):
        for table, policy in itertools.product(("stored", "remote", "filed"), POLICIES):
            self.boss.execute(f"ALTER POLICY own ON {table} USING ({policy})")
            self.boss.execute(f"SELECT count(note) FROM {table}")
            for query in PRYING:
                with self.subTest(table=table, policy=policy, query=query):
                    self.assertNotIn("hidden", str(rows(self.ada, query.format(t=table))))
            self.assertEqual(rows(self.ada, f"SELECT count(*), max(note) FROM {table}"), [(30, "7")])
            if table != "filed":
                self.assertEqual(self.ada.execute(f"UPDATE {table} SET note = '7' WHERE note::int = 7").rowcount, 30)
                self.assertEqual(self.ada.execute(f"DELETE FROM {table} WHERE note::int = 8").rowcount, 0)

    def test_plans_counts_and_errors_tell_nothing(self):
        for table in ("stored", "remote"):
            self.assert_fails(self.ada, "42501", f"EXPLAIN TABLE {table}", f"EXPLAIN ANALYZE DELETE FROM {table}")
            self.assert_fails(self.ada, "23505", f"INSERT INTO {table} VALUES (1, 'ada', '7')")
            upsert = f"INSERT INTO {table} AS t VALUES (1, 'ada', '7') ON CONFLICT (id) DO UPDATE SET note = '7' WHERE "
            self.assert_fails(self.ada, "42501", upsert + "t.note = 'x'", upsert + "t.note::int = 1")
            self.assert_fails(self.ada, "42501", f"UPDATE {table} SET who = 'bo'")
            self.assert_fails(self.ada, "0A000", f"COPY {table} FROM STDIN")
        sizes = "SELECT reltuples, pg_table_size(oid) FROM pg_class WHERE relname = 'stored'"
        self.assertEqual(rows(self.boss, sizes)[0][0], 300)
        self.assertEqual(rows(self.ada, sizes), [(-1, None)])
        self.ada.execute("SET row_security = off")
        self.assert_fails(self.ada, "42501", "TABLE stored")

    def test_a_fault_in_a_hidden_row_of_a_file_is_not_quoted(self):
        Path("bad.csv").write_text("who,n\nada,1\nbo,hidden\n")
        self.boss.execute("""CREATE FOREIGN TABLE bad (who text, n int) SERVER files OPTIONS (path 'bad.csv');
            GRANT SELECT ON bad TO ada; GRANT SELECT (who) ON bad TO bo; ALTER TABLE bad ENABLE ROW LEVEL SECURITY;
            CREATE POLICY own ON bad USING (n > 0)""")
        self.assert_fails(self.ada, "22P02", "TABLE bad")
        self.assert_fails(self.bo, "22P02", "SELECT who FROM bad")

    def test_a_materialized_view_holds_what_its_owner_may_see(self):
        self.ada.execute("CREATE MATERIALIZED VIEW mine WITH (watermark = 'id') AS TABLE remote")
        self.boss.execute("REFRESH MATERIALIZED VIEW mine")
        self.assertEqual(rows(self.ada, "SELECT count(*), max(note) FROM mine"), [(30, "7")])
        self.boss.execute("CREATE POLICY late ON remote AS RESTRICTIVE USING (id > 200)")
        self.boss.execute("REFRESH MATERIALIZED VIEW mine")
        self.assertEqual(rows(self.ada, "SELECT min(id) FROM mine"), [(210,)])
        self.boss.execute("""CREATE VIEW inner_view AS TABLE remote;
            CREATE MATERIALIZED VIEW shared AS TABLE inner_view;
            GRANT SELECT ON shared TO ada; GRANT SELECT ON mine TO bo""")
        self.assert_fails(self.ada, "42501", "TABLE shared")
        self.assert_fails(self.bo, "42501", "TABLE mine")
        self.assertEqual(rows(self.ada, "SELECT reltuples FROM pg_class WHERE relname = 'shared'"), [(-1,)])
        self.boss.execute(
            "ALTER TABLE shared ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON shared USING (who = current_user)"
        )
        self.assertEqual(rows(self.ada, "SELECT count(*) FROM shared"), [(30,)])
        self.assertEqual(rows(self.ada, "SELECT rows FROM tenon.materialized_views WHERE name = 'shared'"), [(None,)])

    def test_set_config_meets_no_hidden_row(self):
        for table in ("stored", "remote", "filed"):
            self.ada.execute(f"SELECT FROM {table} WHERE set_config('seen.' || note, 'yes', false) = 'yes'")
        seen = "SELECT current_setting('seen.7', true), current_setting('seen.hidden', true)"
        self.assertEqual(rows(self.ada, seen), [("yes", None)])

    def test_a_session_cannot_put_its_own_table_in_a_policy(self):
        self.boss.execute("ALTER POLICY own ON stored USING (who IN (SELECT name FROM members))")
        self.ada.execute("CREATE TEMP TABLE members AS SELECT 'bo' AS name; SET case_sensitive_joins = off")
        query = "WITH members AS (SELECT 'bo' AS name) SELECT DISTINCT who FROM stored"
        self.assertEqual(rows(self.ada, query), [("ada",)])

    def test_an_old_snapshot_has_the_newest_policies(self):
        self.ada.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE stored")
        self.boss.execute("ALTER POLICY own ON stored USING (id = 10)")
        self.assertEqual(rows(self.ada, "SELECT id FROM stored"), [(10,)])
        self.boss.execute("ALTER TABLE stored RENAME TO old; CREATE TABLE stored (); GRANT SELECT ON stored TO ada")
        self.assert_fails(self.ada, "40001", "TABLE stored")

    def test_a_policy_is_not_left_behind_by_a_concurrent_renaming(self):
        self.boss.execute("BEGIN; CREATE POLICY late ON filed AS RESTRICTIVE USING (id > 200)")
        self.connect().execute("SET lock_timeout = '5s'; ALTER TABLE filed RENAME TO old; CREATE TABLE filed ()")
        self.assert_fails(self.boss, "40001", "COMMIT")


class MappingTest(RightsTest):
    def test_a_source_sees_each_users_own_login(self):
        self.begin()
        self.postgres.execute("""CREATE USER their_ada; CREATE USER guest;
            CREATE VIEW me AS SELECT current_user::text AS name; GRANT SELECT ON me TO PUBLIC;
            CREATE TABLE log (name text DEFAULT current_user, n int); GRANT ALL ON log TO PUBLIC;
            GRANT CREATE ON SCHEMA public TO PUBLIC""")
        self.boss.execute(f"""CREATE SERVER dw FOREIGN DATA WRAPPER postgres
              OPTIONS ({self.server.options()}, dbname 'postgres');
            CREATE SCHEMA dw; IMPORT FOREIGN SCHEMA public LIMIT TO (me, log) FROM SERVER dw INTO dw;
            GRANT ALL ON SCHEMA dw TO PUBLIC; GRANT ALL ON dw.me, dw.log TO PUBLIC""")
        self.assertEqual(rows(self.bo, "TABLE dw.me"), [("postgres",)])
        self.boss.execute("CREATE USER MAPPING FOR ada SERVER dw OPTIONS (user 'their_ada', password 'hidden')")
        self.assert_fails(self.bo, "42704", "TABLE dw.me")
        self.assertEqual(rows(self.boss, "TABLE dw.me"), [("postgres",)])
        self.boss.execute("CREATE USER MAPPING FOR PUBLIC SERVER dw OPTIONS (user 'guest')")
        for connection, name in [(self.ada, "their_ada"), (self.bo, "guest")] * 2:
            self.assertEqual(rows(connection, "TABLE dw.me"), [(name,)])
            connection.execute("INSERT INTO dw.log (n) VALUES (1)")
        self.ada.execute("CREATE VIEW hers AS TABLE dw.me; CREATE VIEW her_log AS TABLE dw.log")
        self.ada.execute("GRANT ALL ON hers, her_log TO bo")
        self.assertEqual(rows(self.bo, "SELECT * FROM hers, dw.me"), [("their_ada", "guest")])
        self.bo.execute("INSERT INTO her_log (n) VALUES (2)")
        logged = rows(self.postgres, "SELECT name, sum(n) FROM log GROUP BY 1 ORDER BY 1")
        self.assertEqual(logged, [("guest", 2), ("their_ada", 4)])
        self.ada.execute("CREATE TABLE dw.loaded AS SELECT 1 AS n")
        self.assertEqual(
            rows(self.postgres, "SELECT tableowner FROM pg_tables WHERE tablename = 'loaded'"), [("their_ada",)]
        )

        self.ada.execute("ALTER USER MAPPING FOR CURRENT_USER SERVER dw OPTIONS (SET password 'hidden too')")
        self.assert_fails(
            self.ada,
            "42501",
            "ALTER USER MAPPING FOR ada SERVER dw OPTIONS (SET user 'postgres')",
            "ALTER USER MAPPING FOR ada SERVER dw OPTIONS (DROP password, ADD password_env 'HOME')",
            "DROP USER MAPPING FOR ada SERVER dw",
            "ALTER FOREIGN TABLE dw.loaded OPTIONS (SET table_name 'pg_authid')",
        )
        self.assert_fails(self.bo, "42501", "CREATE USER MAPPING FOR bo SERVER dw", "CREATE TABLE dw.x (n int)")
        self.assert_fails(self.boss, "HV00D", "CREATE USER MAPPING FOR bo SERVER dw OPTIONS (host 'x')")
        self.assert_fails(self.boss, "42710", "CREATE USER MAPPING FOR ada SERVER dw")
        self.assertNotIn("hidden", str(rows(self.boss, "SELECT sql FROM tenon.query_log")))
        self.boss.execute("ALTER SERVER dw RENAME TO far; ALTER ROLE ada RENAME TO eve")
        self.assertEqual(rows(self.ada, "SELECT current_user, name FROM dw.me"), [("eve", "their_ada")])


class SessionTest(RightsTest):
    SLOW = "SELECT count(*) FROM generate_series(1::int8, 100000) a, generate_series(1, 1000000) b WHERE a + b = a * b"

    def test_set_role(self):
        self.begin()
        both = "SELECT current_user, session_user"
        self.ada.execute("SET ROLE staff; RESET ALL; CREATE TABLE theirs ()")
        self.assertEqual(rows(self.ada, both), [("staff", "ada")])
        self.assertEqual(rows(self.boss, "SELECT tableowner FROM pg_tables WHERE tablename = 'theirs'"), [("staff",)])
        self.boss.execute("REVOKE staff FROM ada")
        self.assert_fails(self.ada, "42501", "TABLE theirs", "SET ROLE bo")
        self.assert_fails(self.ada, "22023", "SET ROLE nobody")
        self.ada.execute("DISCARD ALL")
        self.assertEqual(rows(self.ada, both), [("ada", "ada")])
        self.boss.execute("SET ROLE bo")
        self.assert_fails(self.boss, "42501", "TABLE emp", "SELECT * FROM 'emp.csv'", "SET cache_directory = 'x'")
        self.assertRaises(psycopg.OperationalError, self.connect, "bo", options="-c role=boss")

    def test_a_roles_settings_and_connection_limit(self):
        self.begin("--query-log", "queries.log")
        self.ada.execute("ALTER ROLE ada SET timezone = 'Asia/Tokyo'")
        self.assert_fails(self.ada, "42501", "ALTER ROLE bo SET timezone = 'UTC'", "ALTER ROLE ada SET tracing = terse")
        self.assert_fails(self.ada, "42501", "ALTER ROLE ada CONNECTION LIMIT 9", "ALTER ROLE ada BYPASSRLS")
        self.assert_fails(self.boss, "22023", "ALTER ROLE ada SET max_memory = 'much'")
        self.assert_fails(self.boss, "42704", "ALTER ROLE ada SET nothing = 1")
        self.boss.execute("ALTER ROLE ada CONNECTION LIMIT 2")
        second = self.connect("ada")
        second.execute("SET timezone = 'UTC'; RESET timezone")
        self.assertEqual(rows(second, "SHOW timezone"), [("Asia/Tokyo",)])
        self.assertRaisesRegex(psycopg.OperationalError, "too many connections for this role", self.connect, "ada")
        self.assertRegex(self.log.read_text(), r'refused a login from 127.0.0.1 as "ada" \(53300\)')
        self.assertEqual(json.loads(Path("queries.log").read_text().splitlines()[0])["address"], "127.0.0.1")

    def test_a_user_cannot_lift_the_timeout(self):
        self.begin("--set", "statement_timeout=1h")
        self.assertEqual(
            [rows(each, "SHOW max_statement_timeout") for each in (self.ada, self.boss)], [[("1h",)], [("0",)]]
        )
        self.boss.execute("ALTER ROLE staff SET max_statement_timeout = '1s'")
        self.ada.execute("SET statement_timeout = 0; ALTER ROLE ada RESET ALL")
        self.assert_fails(self.ada, "42501", "SET max_statement_timeout = 0", "ALTER ROLE ada SET max_queries = 0")
        state, told = self.failure(self.ada, self.SLOW)
        self.assertEqual((state, "max_statement_timeout to 1s" in told), ("57014", True), told)

    def test_max_memory_and_max_queries(self):
        self.begin()
        self.boss.execute("ALTER ROLE ada SET max_memory = '16MB'; ALTER ROLE ada SET max_queries = 1")
        large = "SELECT length(string_agg(repeat('x', 1000), '')) FROM generate_series(1, 60000)"
        self.assertEqual(rows(self.bo, large), [(60_000_000,)])
        self.assert_fails(self.ada, "53200", large)
        other = self.connect("ada")
        other.pgconn.send_query(self.SLOW.encode())
        running = "SELECT query FROM tenon.queries WHERE user_name = 'ada'"
        wait_until(lambda: rows(self.boss, running), "the first statement runs")
        self.assert_fails(self.ada, "53400", "SELECT 1")
        self.ada.execute(f"CALL tenon.cancel({rows(self.boss, running)[0][0]})")
        wait_until(lambda: not rows(self.boss, running), "it has stopped")
        self.assertEqual(rows(self.ada, "SELECT 1"), [(1,)])


if __name__ == "__main__":
    unittest.main()
