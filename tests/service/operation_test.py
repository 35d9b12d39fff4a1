"""Running `tenon serve`: its flags, limits, TLS, views, log and stop, and a catalog that processes share."""

import json
import shutil
import signal
import socket
import sqlite3
import struct
import unittest
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg

from tests.support.programs import ENDLESS, PATIENCE_SECONDS, TENON, wait_until
from tests.support.service import ServiceTest, rows

SPILLING = "SELECT a.i, b.i FROM 'numbers.csv' a, 'numbers.csv' b ORDER BY a.i * b.i"


class OperationTest(ServiceTest):
    def in_background(self, connection: psycopg.Connection, statement: str) -> Future:
        """Returns once the statement is running."""
        pool = ThreadPoolExecutor(1)
        self.addCleanup(pool.shutdown, wait=False)
        outcome = pool.submit(self.failure, connection, statement)
        with psycopg.connect(self.libpq(), autocommit=True) as watcher:
            wait_until(lambda: rows(watcher, "SELECT FROM tenon.queries WHERE sql = %s", [statement]), "it runs")
        return outcome

    def raw(self) -> socket.socket:
        return self.enterContext(socket.create_connection(("127.0.0.1", self.port), PATIENCE_SECONDS))


class StartTest(OperationTest):
    def test_without_users_only_loopback_is_served(self) -> None:
        self.make_catalog("")
        errors = self.run_program(TENON, "serve", "team.tenon", "--host", "0.0.0.0", "--port", "0", status=1)[1]
        self.assertIn("no user is defined", errors)
        self.serve()
        first = self.connect("anyone", password="")
        self.assertEqual(rows(first, "SELECT current_user, count(*) FROM 'emp.csv'"), [("anyone", 3)])
        first.execute("CREATE USER boss PASSWORD 'boss-secret'")
        with self.assertRaisesRegex(psycopg.OperationalError, "password authentication failed"):
            self.connect("anyone")
        self.assertEqual(rows(self.connect(), "SELECT current_user"), [("boss",)])

    def test_bad_flags_and_a_taken_port(self) -> None:
        for flags in (
            ["--tls-cert=c"],
            ["--port=65536"],
            ["--max-connections=0"],
            ["--max-message-size=1"],
            ["--set=a=b"],
        ):
            self.run_program(TENON, "serve", "team.tenon", *flags, status=2)
        self.run_program(TENON, "serve", status=2)
        self.assertIn("no.pem", self.run_program(TENON, "serve", "c", "--tls-cert=no.pem", "--tls-key=k", status=1)[1])
        self.serve()
        self.assertIn("in use", self.run_program(TENON, "serve", "team.tenon", f"--port={self.port}", status=1)[1])

    def serve_with_tls(self, *flags: str) -> None:
        subject = ("-subj", "/CN=tenon", "-addext", "subjectAltName=IP:127.0.0.1")
        files = ("-keyout", "key.pem", "-out", "cert.pem")
        self.run_program("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files)
        self.serve("--tls-cert", "cert.pem", "--tls-key", "key.pem", *flags)

    def test_only_loopback_may_do_without_tls(self) -> None:
        own = [word for word in self.run_program("hostname", "--all-ip-addresses")[0].split() if "." in word]
        if not own:
            self.skipTest("this machine has no IPv4 address but loopback")
        self.make_catalog()
        session = "SELECT encrypted, address FROM tenon.sessions"
        self.serve_with_tls("--host", own[0])
        with self.assertRaisesRegex(psycopg.OperationalError, "only encrypted connections"):
            self.connect(host=own[0], sslmode="disable")
        self.assertEqual(rows(self.connect(host=own[0], sslmode="require"), session), [(True, own[0])])
        self.serve_with_tls()
        self.assertEqual(rows(self.connect(sslmode="disable"), session), [(False, "127.0.0.1")])

    def test_tls(self) -> None:
        self.make_catalog()
        self.serve()
        with self.assertRaisesRegex(psycopg.OperationalError, "does not support SSL"):
            self.connect(sslmode="require")
        self.serve_with_tls()
        connection = self.connect(sslmode="verify-full", sslrootcert="cert.pem")
        self.assertEqual(rows(connection, "SELECT encrypted, address FROM tenon.sessions"), [(True, "127.0.0.1")])
        self.assertEqual(len(rows(connection, "SELECT repeat('x', 100) FROM 'numbers.csv'")), 20_000)
        outcome = self.in_background(connection, ENDLESS)
        connection.cancel()
        self.assertEqual(outcome.result(PATIENCE_SECONDS)[0], "57014")


class LimitTest(OperationTest):
    def setUp(self) -> None:
        super().setUp()
        self.make_catalog()

    def test_connections(self) -> None:
        self.serve("--max-connections", "2")
        first, second = self.connect(), self.connect()
        with self.assertRaisesRegex(psycopg.OperationalError, "too many connections"):
            self.connect()
        second.close()
        wait_until(lambda: rows(first, "SELECT count(*) FROM tenon.sessions") == [(1,)], "the session has ended")

    def test_message_size(self) -> None:
        self.serve("--max-message-size", "1kB")
        self.assertEqual(rows(self.connect(), f"SELECT length('{'x' * 900}')"), [(900,)])
        with self.assertRaisesRegex(psycopg.Error, "outside the limit of 1024"):
            self.connect().execute(f"SELECT '{'x' * 1100}'")

    def test_login_time(self) -> None:
        self.serve("--login-timeout", "0.05")
        silent, halfway = self.raw(), self.raw()
        startup = struct.pack("!i", 3 << 16) + b"user\0boss\0\0"
        halfway.sendall(struct.pack("!i", len(startup) + 4) + startup)
        for client in (silent, halfway):
            with client.makefile("rb") as answers:
                self.assertIn(b"the login took longer than 50 ms", answers.read())

    def test_a_session_can_only_lower_its_own_share(self) -> None:
        self.serve("--set", "memory_limit=256MB", "--set", "threads=2", "--set", "max_cache_disk=1GB")
        modest, other = self.connect(), self.connect()
        for setting in ("memory_limit = '257MB'", "threads = 3", "max_cache_disk = auto"):
            self.assertEqual(self.failure(modest, f"SET {setting}")[0], "42501")
        modest.execute("SET memory_limit = '8MB'; SET threads = 1")
        plan = "EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM generate_series(1, 1000000) g ORDER BY -g"
        for connection, limit, spills in ((modest, "8MB", True), (other, "256MB", False)):
            self.assertEqual(rows(connection, "SHOW memory_limit"), [(limit,)])
            self.assertEqual(json.loads(rows(connection, plan)[0][0])["spilled_bytes"] > 0, spills)


class SessionTest(OperationTest):
    def setUp(self) -> None:
        super().setUp()
        self.make_catalog()
        Path("cache").mkdir()
        self.serve(
            "--set=memory_limit=64MB", "--set=cache_directory=cache", "--query-log=queries.log", "--stop-timeout=1000"
        )
        self.boss = self.connect()

    def test_a_query_is_seen_and_cancelled_in_each_way(self) -> None:
        worker = self.connect(application_name="report")
        session = worker.info.backend_pid
        running = "SELECT query FROM tenon.queries JOIN tenon.sessions USING (session) WHERE application = 'report'"
        for cancel in (
            worker.cancel,
            lambda: self.boss.execute(f"CALL tenon.cancel({rows(self.boss, running)[0][0]})"),
            lambda: self.boss.execute(
                "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'report'"
            ),
        ):
            for statement in (ENDLESS, "FETCH c"):
                if statement != ENDLESS:
                    worker.execute("CLOSE ALL; CREATE TABLE IF NOT EXISTS t AS SELECT * FROM 'numbers.csv'")
                    worker.execute("DECLARE c CURSOR WITH HOLD FOR " + ENDLESS.replace("'numbers.csv'", "t"))
                outcome = self.in_background(worker, statement)
                cancel()
                self.assertEqual(outcome.result(PATIENCE_SECONDS)[0], "57014")
        outcome = self.in_background(worker, ENDLESS)
        self.boss.execute(f"CALL tenon.end_session({session})")
        outcome.result(PATIENCE_SECONDS)
        self.assertTrue(worker.closed)

    def test_a_cancel_stops_parsing(self) -> None:
        worker = self.connect()
        # Nothing of a script runs until all is parsed, and the parser is slow on deep chains.
        script = f"SELECT 1{'+1' * 9000};" * 200 + "MISTAKE"
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(self.failure, worker, script)
            wait_until(lambda: outcome.done() or worker.cancel(), "the cancel")
        self.assertEqual(outcome.result()[0], "57014")

    def test_the_query_log(self) -> None:
        self.boss.execute("SELECT 'a\"\n\t' FROM emp")
        self.failure(self.boss, "SELECT 1 / 0")
        self.failure(self.boss, "SELEC")
        expected = [
            ("succeeded", 4, None, "SELECT 'a\"\n\t' FROM emp"),
            ("failed", 0, "22012", "SELECT 1 / 0"),
            ("failed", 0, "42601", None),
        ]
        lines = [json.loads(line) for line in Path("queries.log").read_text().splitlines()]
        self.assertEqual([(line["state"], line["rows"], line["sqlstate"], line["sql"]) for line in lines], expected)
        self.assertEqual(
            {(line["user_name"], line["session"]) for line in lines}, {("boss", self.boss.info.backend_pid)}
        )
        self.assertEqual(
            rows(self.boss, "SELECT state, rows, sqlstate, sql FROM tenon.query_log ORDER BY query"), expected
        )

    def test_a_client_that_vanishes_frees_its_caches(self) -> None:
        on_disk = "SELECT count(*) FROM tenon.caches WHERE disk_bytes > 0"
        table = "CREATE TEMP TABLE t AS SELECT a.i, b.i AS j FROM 'numbers.csv' a, generate_series(1, 200) b (i)"
        client = self.start("psql", "-X", self.libpq(), "-c", table, "-c", SPILLING)
        wait_until(lambda: rows(self.boss, on_disk)[0][0] >= 2, "a table and a query have spilled")
        client.kill()
        wait_until(lambda: rows(self.boss, "SELECT count(*) FROM tenon.sessions") == [(1,)], "the session has ended")
        self.assertEqual(rows(self.boss, "SELECT count(*) FROM tenon.caches"), [(0,)])
        self.assertEqual([path for path in Path("cache").rglob("*") if path.is_file()], [])

    def test_large_queries_wait_their_turn_and_small_ones_do_not(self) -> None:
        workers = [self.connect() for _ in range(10)]
        outcomes = [self.in_background(worker, f"{ENDLESS} -- {i}") for i, worker in enumerate(workers)]
        wait_until(lambda: rows(self.boss, "SELECT FROM tenon.queries WHERE state = 'queued'"), "one is queued")
        self.assertEqual(rows(self.boss, "SELECT count(*) FROM emp"), [(4,)])
        for worker in workers:
            worker.cancel()
        self.assertEqual({outcome.result(PATIENCE_SECONDS)[0] for outcome in outcomes}, {"57014"})

    def test_a_stop_lets_a_running_statement_end(self) -> None:
        worker = self.connect()
        outcome = self.in_background(worker, ENDLESS)
        self.service.send_signal(signal.SIGTERM)
        wait_until(lambda: "stopping" in self.log.read_text(), "the signal has come")
        with socket.fromfd(self.boss.fileno(), socket.AF_INET, socket.SOCK_STREAM) as idle:
            idle.settimeout(PATIENCE_SECONDS)
            self.assertIn(b"57P01", idle.recv(1000))
        with self.assertRaisesRegex(psycopg.OperationalError, "stopping"):
            self.connect()
        self.assertFalse(outcome.done())
        worker.cancel()
        self.assertEqual(outcome.result(PATIENCE_SECONDS)[0], "57014")
        self.assertEqual(self.service.wait(PATIENCE_SECONDS), 0)

    def test_a_second_signal_or_the_timeout_ends_it_anyway(self) -> None:
        for signals in ([signal.SIGTERM, signal.SIGINT], [signal.SIGTERM]):
            outcome = self.in_background(self.connect(), SPILLING)
            wait_until(lambda: any(path.is_file() for path in Path("cache").rglob("*")), "it has spilled")
            for number in signals:
                self.service.send_signal(number)
            self.assertEqual(self.service.wait(PATIENCE_SECONDS), 0)
            outcome.result(PATIENCE_SECONDS)
            self.assertEqual(list(Path("cache").iterdir()), [])
            self.serve("--set=memory_limit=64MB", "--set=cache_directory=cache", "--stop-timeout=0.01")

    def test_transactions_savepoints_and_cursors(self) -> None:
        self.boss.execute("BEGIN; SAVEPOINT a; DECLARE c CURSOR FOR SELECT empno FROM emp ORDER BY 1; MOVE 1 c")
        self.assertEqual(rows(self.boss, "FETCH 2 c"), [(2,), (3,)])
        self.boss.execute("ROLLBACK TO a; CREATE TEMP TABLE t (a int); SAVEPOINT b; ROLLBACK TO b; RELEASE b")
        for statement, state in (
            ("ROLLBACK TO b", "3B001"),
            ("SELECT 1", "25P02"),
            ("ROLLBACK TO a; TABLE t", "42P01"),
            ("ROLLBACK TO a; FETCH c", "34000"),
            ("ROLLBACK TO a; DECLARE c CURSOR FOR SELECT 1; FETCH BACKWARD c", "55000"),
            ("ROLLBACK TO a; CREATE TEMP TABLE t (a int); DECLARE c CURSOR FOR SELECT 1; COMMIT; FETCH c", "34000"),
            ("SAVEPOINT a", "25P01"),
            ("BEGIN ISOLATION LEVEL SERIALIZABLE", "0A000"),
            ("BEGIN READ ONLY; INSERT INTO t VALUES (2); DELETE FROM emp", "25006"),
            ("COMMIT; INSERT INTO t VALUES (1); SET default_transaction_read_only = on; COMMIT; DROP TABLE t", "25006"),
            ("DEALLOCATE nothing", "26000"),
        ):
            self.assertEqual(self.failure(self.boss, statement)[0], state, statement)
        self.assertEqual(rows(self.boss, "TABLE t"), [(1,)])


class SharedCatalogTest(OperationTest):
    def test_two_services_and_a_shell_see_each_others_changes(self) -> None:
        self.make_catalog()
        self.serve()
        first = self.connect()
        self.serve()
        second = self.connect()

        def define(connection: psycopg.Connection, prefix: str) -> None:
            for i in range(20):
                connection.execute(f"CREATE VIEW {prefix}{i} AS SELECT {i}")

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(define, (first, second), "ab"))
        self.run_program(TENON, "team.tenon", "-c", "CREATE USER bo PASSWORD 'bo-secret'; GRANT SELECT ON a7 TO bo")
        self.assertEqual(rows(self.connect("bo"), "TABLE a7"), [(7,)])
        for connection in (first, second):
            self.assertEqual(rows(connection, "SELECT count(*) FROM pg_views WHERE viewname ~ '^[ab]'"), [(40,)])

    def test_a_kill_in_the_middle_of_ddl_leaves_it_whole(self) -> None:
        tables = 300
        with closing(sqlite3.connect("wide.db")) as database:
            database.executescript("BEGIN;" + "".join(f"CREATE TABLE t{i} (a int);" for i in range(tables)) + "COMMIT")
        self.make_catalog()
        self.run_program(
            TENON,
            "team.tenon",
            "-c",
            "CREATE SERVER wide FOREIGN DATA WRAPPER sqlite OPTIONS (path 'wide.db'); CREATE SCHEMA s",
        )
        # A reader keeps the commit waiting, so the kill comes when the changes are journalled but not yet made.
        self.serve()
        with closing(sqlite3.connect("team.tenon", isolation_level=None)) as reader:
            connection = self.connect()
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM relations").fetchall()
            connection.pgconn.send_query(b"IMPORT FOREIGN SCHEMA main FROM SERVER wide INTO s")
            wait_until(Path("team.tenon-journal").exists, "the change has begun")
            self.service.kill()
            self.service.wait()
        self.serve()
        connection = self.connect()
        count = "SELECT count(*) FROM pg_tables WHERE schemaname = 's'"
        self.assertEqual(rows(connection, count), [(0,)])
        connection.execute("IMPORT FOREIGN SCHEMA main FROM SERVER wide INTO s")
        self.assertEqual(rows(connection, count) + rows(connection, "SELECT count(*) FROM staff"), [(tables,), (3,)])

    def test_a_catalog_in_the_first_format_opens_and_is_raised_by_its_first_user(self) -> None:
        shutil.copyfile(Path(__file__).parents[1] / "catalog" / "format1.tenon", "team.tenon")
        Path("emp.csv").write_text("id,name\n1,Ada\n2,Bo\n")
        with closing(sqlite3.connect("d.db")) as database:
            database.executescript("CREATE TABLE dept (id integer, dname text); INSERT INTO dept VALUES (1, 'Sales')")

        def version() -> int:
            with closing(sqlite3.connect("team.tenon")) as catalog:
                return catalog.execute("PRAGMA user_version").fetchone()[0]

        everything = "SELECT who, v.dname, n, (SELECT count(*) FROM emp), (SELECT count(*) FROM hr.dept) FROM v, hr.w"
        self.serve()
        owner = self.connect()
        owner.execute("CREATE VIEW more AS SELECT 1")
        self.assertEqual(version(), 1)
        owner.execute("CREATE USER bo PASSWORD 'bo-secret'; GRANT USAGE ON SCHEMA hr TO bo")
        owner.execute("GRANT SELECT ON ALL TABLES IN SCHEMA hr, public TO bo")
        self.assertEqual(version(), 2)
        self.serve()
        # Reading a view settles what its names mean.
        self.assertEqual((rows(self.connect("bo"), everything), version()), ([("Ada", "Sales", 2, 2, 1)], 4))


if __name__ == "__main__":
    unittest.main()
