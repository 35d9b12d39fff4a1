"""PostgreSQL, MariaDB, both again through ODBC, and SQLite: as sources and as targets."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.sources.servers import SERVERS, ServersTest
from tests.support.mariadb import temporary_mariadb
from tests.support.postgres import free_port, temporary_postgres
from tests.support.programs import TENON, wait_until
from tests.support.statements import EVERY_TYPE, StatementTest


class DatabasesTest(ServersTest):
    def sent(self, query):
        self.assertEqual(self.rows(query), self.rows("SET pushdown = off", query))
        return [(node["sql"], node["rows"]) for node in self.operators(query, "RemoteQuery")]

    def test_every_type_survives_every_target(self):
        query = EVERY_TYPE.replace("n % 400", "n % 400 * (1 + n / 3000 * 200)")
        wanted = self.rows(query)
        for server in SERVERS:
            with self.subTest(server):
                self.rows(f"CREATE TABLE {server}.t_{server} AS {query}")
                got = self.rows(
                    f"SELECT b::int::boolean, s, i, l, d, r, f, t, day, moment FROM {server}.t_{server} ORDER BY i"
                )
                self.assertEqual([pair for pair in zip(got, wanted, strict=True) if pair[0] != pair[1]][:1], [])

    def test_one_query_joins_every_source(self):
        rows = (
            "SELECT n AS k, CASE WHEN n % 11 > 0 THEN 'v' || n % {} END AS v "
            "FROM generate_series(1, 500) n WHERE n % {} > 0"
        )
        tables = ["pg.a", "my.b", "lite.c", "omy.d", "'e.csv'", "'f.parquet'", "'g.xlsx'"]
        for number, table in enumerate(tables):
            query = rows.format(number + 2, number + 7)
            self.rows(f"COPY ({query}) TO {table}" if "'" in table else f"CREATE TABLE {table} AS {query}")
            self.pg.execute(f"CREATE TABLE t{number} AS {query}")
        query = (
            "SELECT concat_ws('|', a.k, b.v, c.v, d.v, e.v, f.v, g.v) FROM {} a JOIN {} b USING (k) "
            "LEFT JOIN {} c USING (k) "
            "JOIN {} d USING (k) LEFT JOIN {} e ON e.k = a.k AND e.v = b.v "
            "JOIN {} f ON f.k = a.k JOIN {} g ON g.k = a.k + 1 "
            "ORDER BY a.k"
        )
        self.pg.execute(query.format(*(f"t{number}" for number in range(7))))
        wanted = [row[0] for row in self.pg.fetchall()]
        self.assertGreater(len(wanted), 200)
        self.assertEqual(self.rows(query.format(*tables)), wanted)

    def test_unusual_types(self):
        self.pg.execute("""CREATE TABLE t AS SELECT 1e40::numeric(50,1) w, 1.5::numeric n, '{"a": 1}'::json j,
                           ARRAY[1] a,
                           TIMESTAMPTZ '2024-01-01 10:00+02' z, INTERVAL '1 mon -2 days' i, 'infinity'::date d""")
        self.my.execute(
            "CREATE TABLE t (u bigint unsigned, z date, s timestamp, h time, e enum('x'), b bit(3), w decimal(50,1))"
        )
        self.my.execute("INSERT INTO t VALUES (~0, '0000-00-00', NULL, '-100:00:01', 'x', 5, 1)")
        self.import_all()
        wanted = f'1{"0" * 40}.0,1.5,"{{""a"": 1}}",{{1}},2024-01-01 08:00:00+00,1 mon -2 days'
        self.assertEqual(self.rows("SELECT w, n, j, a, z, i FROM pg.t"), [wanted])
        self.assertEqual(self.rows("SELECT d FROM pg.t"), ["infinity"])
        self.assertEqual(self.rows("SELECT * FROM my.t WHERE z IS NULL"), ["18446744073709551615,,,-100:00:01,x,5,1.0"])
        self.assertEqual(self.rows("SELECT u, z FROM omy.t"), ["18446744073709551615,"])
        declared = "CREATE FOREIGN TABLE q (d text, n numeric(4,1)) SERVER pg OPTIONS (query 'SELECT * FROM t;')"
        self.assertEqual(self.rows(declared, "SELECT * FROM q"), ["infinity,1.5"])

    def test_queries_are_sent_whole_and_compare_text_by_bytes(self):
        for cursor, text in ((self.pg, 'varchar(9) COLLATE "und-x-icu"'), (self.my, "varchar(9)")):
            cursor.execute(f"CREATE TABLE t (id int PRIMARY KEY, s {text})")
            cursor.executemany(
                "INSERT INTO t VALUES (%s, %s)", list(enumerate(["a", "A", "a ", "á", "B", "'\\", None] * 99))
            )
            cursor.execute("ANALYZE t" if cursor is self.pg else "ANALYZE TABLE t")
        self.import_all()
        for table in ("pg.t", "my.t"):
            for query, word, rows in (
                ("SELECT s, count(*), avg(id) FROM {} GROUP BY s ORDER BY s", "GROUP BY", 7),
                ("SELECT count(*) FROM {0} a JOIN {0} b USING (id) WHERE a.s IN ('a', '''\\')", "JOIN", 1),
                ("SELECT id FROM {} ORDER BY s DESC, id LIMIT 3 OFFSET 98", "LIMIT", 3),
            ):
                [(sql, count)] = self.sent(query.format(table))
                self.assertEqual((word in sql, count), (True, rows), sql)
        for table in ("opg.t", "omy.t"):
            [(sql, count)] = self.sent(f"SELECT count(b.s), avg(a.id) FROM {table} a JOIN {table} b USING (id)")
            self.assertEqual(("JOIN" in sql, count), (True, 1), sql)
            [(sql, count)] = self.sent(f"SELECT s FROM {table} ORDER BY id DESC LIMIT 3")
            self.assertEqual(("LIMIT" in sql, count), (True, 3), sql)
            [(sql, count)] = self.sent(f"SELECT s, count(*) FROM {table} GROUP BY s ORDER BY s")
            self.assertNotIn("GROUP BY", sql)
        for table in ("pg.t", "my.t", "opg.t", "omy.t"):
            [(sql, count)] = self.sent(f"SELECT dname, s FROM 'dept.csv' JOIN {table} ON id = deptno ORDER BY 1")
            self.assertEqual((sql.endswith("IN (10, 20)"), count), (True, 2), sql)

    def test_sqlite_is_sent_joins_and_groupings_only_on_the_types_that_it_enforces(self):
        words = "('a'), ('A'), ('a '), (NULL), ('á'), (''), ('a'), ('A')"
        script = f"""
            CREATE TABLE firm (id INTEGER PRIMARY KEY, s TEXT COLLATE NOCASE, n INT) STRICT;
            CREATE INDEX firm_s ON firm (s COLLATE BINARY);
            INSERT INTO firm (s, n) SELECT a.column1, length(b.column1) FROM (VALUES {words}) a, (VALUES {words}) b;
            CREATE TABLE loose (id INTEGER PRIMARY KEY, n INT, day DATE);
            INSERT INTO loose VALUES (1, '', '2024-01-31'), (2, '', ''), (9, 2, NULL), (99, 9223372036854775807, '')"""
        self.run_program("sqlite3", "shop.db", script)
        self.rows("IMPORT FOREIGN SCHEMA main FROM SERVER lite INTO public")
        for query, word in (
            ("SELECT s, count(*), max(n) FROM firm GROUP BY s ORDER BY s", "GROUP BY"),
            ("SELECT min(s), max(s), count(*) FROM firm WHERE s <> 'a' AND n IS DISTINCT FROM 1", "min("),
            ("SELECT l.*, s FROM loose l LEFT JOIN firm f USING (id) ORDER BY s, id LIMIT 3", "JOIN"),
            ("SELECT count(*), count(n), count(day) FROM loose", "count("),
        ):
            [(sql, _)] = self.sent(query)
            self.assertIn(word, sql)
        for query in (
            "SELECT count(*) FROM loose a JOIN loose b USING (n)",
            "SELECT max(n) FROM loose",
            "SELECT sum(n) FROM firm",
            "SELECT * FROM firm WHERE n = 1 ORDER BY id LIMIT 2",
        ):
            self.assertEqual(self.sent(query), [])

    def test_a_bad_sqlite_row_is_rejected_whole(self):
        rows = "(1, NULL, 'x,y'), (2, 0.5, 7), (3, 'many', x'00'), (4, 1, 8)"
        self.run_program("sqlite3", "shop.db", f"CREATE TABLE t (id INT, f REAL, n INT); INSERT INTO t VALUES {rows}")
        self.rows("CREATE FOREIGN TABLE t () SERVER lite OPTIONS (on_error 'reject')")
        self.assertEqual(self.rows("SELECT id, a.f FROM t a JOIN t b USING (id) ORDER BY 1"), ["2,0.5", "4,1"])
        wanted = ['"1,,""x,y""",t', '"3,""many"",\\x00",t']
        self.assertEqual(self.rows("SELECT row, reason ~ 'rowid [13]' FROM 't.bad'"), wanted)

    def test_foreign_keys_are_listed_under_tenons_names(self):
        script = (
            "CREATE TABLE dept (site int, no int, PRIMARY KEY (site, no))",
            "CREATE TABLE emp (id int PRIMARY KEY, boss int, n int, s int,"
            " CONSTRAINT works_in FOREIGN KEY (s, n) REFERENCES dept (site, no) ON UPDATE CASCADE ON DELETE SET NULL,"
            " CONSTRAINT led_by FOREIGN KEY (boss) REFERENCES emp (id) ON UPDATE RESTRICT ON DELETE CASCADE)",
        )
        for sql in script:
            self.pg.execute(sql)
            self.my.execute(sql)
        self.run_program("sqlite3", "shop.db", ";".join(script).replace("REFERENCES emp (id)", "REFERENCES EMP"))
        self.import_all()
        listing = """
            SELECT k.column_name, p.table_name, p.column_name, update_rule, delete_rule
            FROM information_schema.referential_constraints r
            JOIN information_schema.key_column_usage k USING (constraint_schema, constraint_name)
            JOIN information_schema.key_column_usage p ON p.constraint_schema = r.unique_constraint_schema
            AND p.constraint_name = r.unique_constraint_name AND p.ordinal_position = k.position_in_unique_constraint
            WHERE k.table_schema = '{0}' AND p.table_schema = '{0}' ORDER BY 1"""
        wanted = ["boss,emp,id,RESTRICT,CASCADE", "n,dept,no,CASCADE,SET NULL", "s,dept,site,CASCADE,SET NULL"]
        for server in SERVERS:
            with self.subTest(server):
                self.assertEqual(self.rows(listing.format(server)), wanted)
        self.assertEqual(self.rows("DROP FOREIGN TABLE pg.dept", listing.format("pg")), wanted[:1])

    def test_a_large_table_is_read_in_parts(self):
        self.pg.execute("CREATE TABLE t AS SELECT n FROM generate_series(1, 300000) n; ANALYZE t")
        self.import_all()
        self.assertEqual(self.rows("SET threads = 3", "SELECT count(*), sum(abs(n)) FROM pg.t"), ["300000,45000150000"])

    def test_upserts_rejects_and_one_transaction(self):
        for server in SERVERS:
            with self.subTest(server):
                table = f"{server}.u_{server}"
                self.rows(
                    f"CREATE TABLE {table} (k int PRIMARY KEY, n int NOT NULL)", f"INSERT INTO {table} VALUES (1, 1)"
                )
                self.error(f"INSERT INTO {table} SELECT 20001 - i, i FROM 'numbers.csv'")
                self.error(f"CREATE TABLE {server}.gone AS SELECT 1 / (i - 20000) AS n FROM 'numbers.csv'")
                self.rows(
                    f"CREATE TABLE {server}.gone "
                    f"WITH (server = {server}, table_name = 'gone_{server}') AS SELECT 1 AS n"
                )
                options = f"table_name 'u_{server}', on_error 'reject'"
                lenient = f"CREATE FOREIGN TABLE r_{server} () SERVER {server} OPTIONS ({options})"
                self.rows(lenient, f"INSERT INTO r_{server} VALUES (1, 5), (2, 2), (3, NULL)")
                self.assertEqual(self.rows(f"SELECT row FROM 'r_{server}.bad'"), ['"1,5"', '"3,"'])
                action = "ON CONFLICT (k) DO UPDATE SET n = u.n + excluded.n"
                upsert = f"INSERT INTO {table} AS u VALUES (2, 10), (4, 4), (2, 100) {action}"
                if server.startswith("o"):
                    self.assertIn("21000", self.error(upsert))
                    continue
                self.rows(upsert, f"INSERT INTO {table} SELECT k, 0 FROM {table} ON CONFLICT DO NOTHING")
                self.assertEqual(self.rows(f"SELECT * FROM {table} ORDER BY k"), ["1,1", "2,112", "4,4"])
        self.assertEqual(self.my.execute("SHOW TABLES LIKE 'gone'"), 0)

    def test_faults_name_the_server_and_show_no_password(self):
        os.environ["SHOP_PASSWORD"] = "s3cret-word"
        self.my.execute("CREATE OR REPLACE USER bi@'127.0.0.1' IDENTIFIED BY 'another'")
        login = self.mysql.options("shop").replace("root", "bi")
        for number, (definition, cause) in enumerate(
            (
                (f"postgres OPTIONS (host '127.0.0.1', port '{free_port()}')", "refused"),
                (f"postgres OPTIONS ({self.postgres.options()}, sslmode 'require')", "SSL"),
                (f"mysql OPTIONS ({self.mysql.options('shop')}, sslmode 'require')", "TLS"),
                (f"mysql OPTIONS ({login}, password_env 'SHOP_PASSWORD')", "Access denied"),
                ("odbc OPTIONS (connection 'DSN=s3cret-word;PWD=s3cret-word')", "not found"),
            )
        ):
            server = f"CREATE SERVER s{number} FOREIGN DATA WRAPPER {definition}"
            message = self.error(server, f"IMPORT FOREIGN SCHEMA shop FROM SERVER s{number} INTO public")
            self.assertRegex(message, f'(?s)server "s{number}": .*{cause}')
            self.assertNotIn("s3cret", message)
        self.pg.execute("CREATE TABLE t (a int, b int)")
        self.import_all()
        self.pg.execute("ALTER TABLE t DROP b")
        self.assertIn('server "pg"', self.error("SELECT b FROM pg.t"))

    def test_a_timeout_stops_the_servers_work(self):
        self.pg.execute("CREATE VIEW t AS SELECT pg_sleep(600)::text AS n")
        self.my.execute("CREATE VIEW t AS SELECT sleep(600) AS n")
        self.import_all()
        for table in ("pg.t", "my.t"):
            self.assertIn("statement timeout", self.error("SET statement_timeout = '300ms'", f"SELECT * FROM {table}"))
        for name, text in (("postgres", self.postgres.options()), ("mysql", self.mysql.options("shop"))):
            self.rows(f"CREATE SERVER {name} FOREIGN DATA WRAPPER {name} OPTIONS ({text}, query_timeout '1')")
            table = f"CREATE FOREIGN TABLE {name} () SERVER {name} OPTIONS (table_name 't')"
            self.assertRegex(self.error(table, f"TABLE {name}"), f'server "{name}": .*query_timeout')
        wait_until(
            lambda: (
                self.pg.execute("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'") or not self.pg.rowcount
            ),
            "PostgreSQL stops",
        )
        wait_until(
            lambda: not self.my.execute("SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'"),
            "MariaDB stops",
        )

    def test_a_lost_connection_is_an_error_and_the_next_statement_reconnects(self):
        self.pg.execute("CREATE VIEW t AS SELECT n FROM generate_series(1, 5000000) n")
        self.my.execute("CREATE VIEW t AS SELECT seq AS n FROM seq_1_to_50000000")
        self.import_all()

        def drop_connections():
            self.pg.execute(
                "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'tenon'"
            )
            self.my.execute(
                "SELECT id FROM information_schema.processlist WHERE id <> connection_id() AND user = 'root'"
            )
            for (number,) in self.my.fetchall():
                self.my.execute(f"BEGIN NOT ATOMIC DECLARE CONTINUE HANDLER FOR SQLEXCEPTION DO 0; KILL {number}; END")

        for server in ("pg", "my"):
            reader = self.start(*self.command(f"SELECT * FROM {server}.t"))
            self.assertEqual(reader.stdout.readline(), "1\n")
            drop_connections()
            self.assertIn(f'server "{server}"', reader.communicate()[1])
            self.assertEqual(reader.returncode, 1)
            session = self.start(TENON, "shop.tenon", "--format=csv", "--no-header", stderr=subprocess.STDOUT)
            for _ in range(2):
                print(f"SELECT * FROM {server}.t LIMIT 1;", file=session.stdin, flush=True)
                self.assertEqual(session.stdout.readline(), "1\n")
                drop_connections()

    def test_a_persistent_lookup_needs_its_server_only_to_be_refreshed(self):
        self.pg.execute("CREATE TABLE d AS SELECT 10 AS deptno, 'old' AS dname")
        self.import_all()
        query = "SELECT /*+ LOOKUP(d, persistent='d') */ dname FROM 'emp.csv' JOIN pg.d USING (deptno)"
        self.assertEqual(self.rows(query), ["old"])
        self.pg.execute("UPDATE d SET dname = 'new'")
        self.assertEqual(self.rows(query, "CALL tenon.refresh_lookup('d')", query), ["old", "new"])
        self.assertTrue(Path("shop.tenon.lookups").is_dir())


class TlsTest(StatementTest):
    def make_certificate(self, folder, name):
        subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
        files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt"]
        self.run_program("openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", *subject, *files)
        return folder / f"{name}.crt", folder / f"{name}.key"

    def test_a_server_is_verified_by_its_certificate(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/tmp")))
        certificate, key = self.make_certificate(folder, "own")
        stranger, _ = self.make_certificate(folder, "stranger")
        for path in (folder, key) if os.geteuid() == 0 else ():
            shutil.chown(path, "postgres")
        postgres = self.enterContext(
            temporary_postgres("ssl=on", f"ssl_cert_file={certificate}", f"ssl_key_file={key}")
        )
        mariadb = self.enterContext(temporary_mariadb(f"--ssl-cert={certificate}", f"--ssl-key={key}"))
        status = "SELECT variable_value FROM information_schema.session_status WHERE variable_name = ''ssl_version''"
        for wrapper, options, query in (
            ("postgres", postgres.options(), "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()"),
            ("mysql", mariadb.options("mysql"), status),
        ):
            script = (
                f"DROP SERVER IF EXISTS s CASCADE; CREATE SERVER s FOREIGN DATA WRAPPER {wrapper} "
                f"OPTIONS ({options.replace('127.0.0.1', 'localhost')}, sslmode 'verify-full', sslrootcert '{{}}');"
                f"CREATE FOREIGN TABLE t () SERVER s OPTIONS (query '{query}'); TABLE t"
            )
            self.assertRegex(self.rows(script.format(certificate))[0], "^TLSv1")
            self.assertRegex(self.error(script.format(stranger)), '(?s)server "s": .*certificate')


if __name__ == "__main__":
    unittest.main()
