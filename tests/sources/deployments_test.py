"""Servers behind a pooler or a load balancer, servers without TLS, and servers that hang."""

import os
import socket
import threading
import unittest
from contextlib import closing, suppress
from pathlib import Path

import psycopg2
import pymysql
import pyodbc

from tests.sources.servers import MYSQLD, ServersTest
from tests.support.mariadb import MariaDb, temporary_mariadb
from tests.support.postgres import free_port
from tests.support.programs import DRIVER, IS_SANITIZED, wait_until


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class DeploymentsTest(ServersTest):
    def listen(self, serve):
        """The port of a listener that runs `serve` on a thread for each client, with the client's number."""
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.addCleanup(listener.shutdown, socket.SHUT_RDWR)

        def run(client, number):
            with client, suppress(OSError):
                serve(client, number)

        def accept():
            with suppress(OSError):
                for number in range(1000):
                    threading.Thread(target=run, args=(listener.accept()[0], number), daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        return listener.getsockname()[1]

    def balance(self, *ports):
        """The port of a balancer that gives its clients to these in turn."""

        def pipe(source, sink):
            with suppress(OSError):
                while data := source.recv(65536):
                    sink.sendall(data)
                sink.shutdown(socket.SHUT_RDWR)

        def serve(client, number):
            with socket.create_connection(("127.0.0.1", ports[number % len(ports)])) as server:
                threading.Thread(target=pipe, args=(server, client), daemon=True).start()
                pipe(client, server)

        return self.listen(serve)

    def test_pgbouncer_with_one_connection_serves_a_large_scan_and_keeps_no_setting(self):
        self.pg.execute("CREATE TABLE t AS SELECT n, ARRAY[interval '1 day'] i FROM generate_series(1, 450000) n")
        self.pg.execute("ANALYZE t; ALTER ROLE postgres SET IntervalStyle = iso_8601")
        self.addCleanup(self.on_postgres, "ALTER ROLE postgres RESET IntervalStyle")
        port = free_port()
        self.folder.chmod(0o755)
        Path("users").write_text('"postgres" ""\n')
        Path("pool.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={self.postgres.port} pool_size=1\n[pgbouncer]\n"
            f"listen_addr=127.0.0.1\nlisten_port={port}\nunix_socket_dir=\nauth_type=trust\nauth_file=users\n"
            "pool_mode=transaction\nserver_reset_query=\n"
        )
        self.start("/usr/sbin/pgbouncer", "--quiet", "pool.ini", user="postgres" if os.geteuid() == 0 else None)
        wait_until(lambda: is_listening(port), "PgBouncer listens")
        self.rows(f"ALTER SERVER pg OPTIONS (SET port '{port}')", "CREATE FOREIGN TABLE t () SERVER pg")
        query = "SET threads = 4; SELECT count(*), min(i) FROM t WHERE random() < 2"
        self.assertEqual(self.rows("INSERT INTO t VALUES (0, '{2 days}')", query), ['450001,"{""1 day""}"'])
        with closing(psycopg2.connect(host="127.0.0.1", port=port, user="postgres")) as other:
            cursor = other.cursor()
            cursor.execute("SHOW IntervalStyle")
            self.assertEqual(cursor.fetchall(), [("iso_8601",)])

    def test_behind_a_balancer_only_tenons_own_session_is_killed(self):
        replica = self.enterContext(temporary_mariadb(mysqld=MYSQLD))
        other = self.enterContext(replica.connect())
        other.query("CREATE DATABASE shop")
        self.on_mysql("CREATE VIEW t AS SELECT sleep(600) AS n")
        # The replica has a session with each number that Tenon may get on the first server.
        last = self.on_mysql("SELECT connection_id()")[0][0]
        strangers = [other]
        while strangers[-1].thread_id() < last + 20:
            strangers.append(self.enterContext(replica.connect()))
        for server in ("my", "omy"):
            balancer = MariaDb(self.balance(self.mysql.port, replica.port))
            option = f"port '{balancer.port}'" if server == "my" else f"connection '{balancer.odbc('shop')}'"
            self.rows(f"ALTER SERVER {server} OPTIONS (SET {option}, ADD query_timeout '2')")
            self.rows(f"CREATE FOREIGN TABLE {server}.t () SERVER {server}")
            self.assertIn("query_timeout", self.error(f"TABLE {server}.t"))
            sleepers = "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'"
            wait_until(lambda: not self.on_mysql(sleepers), "the query stops")  # noqa: B023
        for stranger in strangers:
            stranger.ping(reconnect=False)

    def test_mysql_is_sent_nothing_until_it_has_offered_tls(self):
        with socket.create_connection(("127.0.0.1", self.mysql.port)) as real:
            greeting = bytearray(real.recv(4096))
        # The flags follow the version, the session's number and the start of the challenge.
        greeting[greeting.index(0, 5) + 15] &= ~(pymysql.constants.CLIENT.SSL >> 8)
        received = []

        def serve(client, _):
            client.sendall(greeting)
            received.append(client.recv(4096))

        self.rows(
            f"ALTER SERVER my OPTIONS (SET port '{self.listen(serve)}', ADD password 'word', ADD sslmode 'prefer')"
        )
        for mode in ("require", "verify-full"):
            self.rows(f"ALTER SERVER my OPTIONS (SET sslmode '{mode}')")
            self.assertIn("does not offer TLS", self.error("IMPORT FOREIGN SCHEMA shop FROM SERVER my INTO my"))
        wait_until(lambda: len(received) == 2, "both have hung up")
        self.assertEqual(received, [b"", b""])

    def test_mysql_takes_a_password_over_tls(self):
        files = ("-keyout", "own.key", "-out", "own.crt")
        self.run_program("openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=db", *files)
        options = (f"--ssl-cert={self.folder}/own.crt", f"--ssl-key={self.folder}/own.key")
        server = self.enterContext(temporary_mariadb(*options, mysqld=MYSQLD))
        with server.connect() as root:
            root.query("CREATE USER bi@'127.0.0.1' IDENTIFIED BY 'word' REQUIRE SSL")
        login = f"SET port '{server.port}', SET user 'bi', DROP dbname, ADD password 'word', ADD sslmode 'require'"
        self.rows(
            f"ALTER SERVER my OPTIONS ({login})", "CREATE FOREIGN TABLE t () SERVER my OPTIONS (query 'SELECT 7')"
        )
        self.assertEqual(self.rows("TABLE t"), ["7"])
        self.assertIn("Access denied", self.error("ALTER SERVER my OPTIONS (SET password 'other')", "TABLE t"))

    def test_a_listing_asks_only_the_sources_of_the_tables_that_it_wants(self):
        calls = []

        def hang(client, _):
            calls.append(client)
            while client.recv(4096):
                pass

        self.on_mysql("CREATE TABLE f (x int PRIMARY KEY, y int)")
        self.rows(
            f"ALTER SERVER pg OPTIONS (SET port '{self.listen(hang)}', ADD connect_timeout '2')",
            "CREATE FOREIGN TABLE f () SERVER my",
            *(f"CREATE FOREIGN TABLE t{number} () SERVER pg" for number in range(5)),
        )
        columns = "SELECT column_name FROM information_schema.columns c"
        attributes = "SELECT attname FROM pg_class c {} JOIN pg_attribute ON attrelid = c.oid WHERE relname = 'f'"
        for query in (
            f"{columns} WHERE table_name = 'f'",
            f"{columns} WHERE table_schema = 'public' AND upper(table_name) LIKE 'F%'",
            f"{columns} JOIN information_schema.tables t USING (table_name) WHERE t.table_name IN ('f', 'g')",
            attributes.format(""),
            attributes.format("LEFT"),
        ):
            self.assertEqual(self.rows(f"{query} ORDER BY 1"), ["x", "y"], query)
        # A sanitized driver cannot be loaded into Python.
        if not IS_SANITIZED:
            with closing(pyodbc.connect(f"Driver={DRIVER};Catalog=shop.tenon")) as connection:
                cursor = connection.cursor()
                self.assertEqual([row.column_name for row in cursor.columns(table="f")], ["x", "y"])
                self.assertEqual([row.column_name for row in cursor.primaryKeys("f")], ["x"])
                self.assertEqual([row.column_name for row in cursor.rowIdColumns("f")], ["x"])
        self.assertEqual(calls, [])
        # Leaving out the rows that fail this condition would make it true.
        lacking = "LEFT JOIN information_schema.columns c USING (table_name) WHERE c.table_name IS NULL"
        self.assertEqual(self.rows(f"SELECT count(*) FROM information_schema.tables {lacking}"), ["5"])
        self.assertEqual(len(calls), 1)


if __name__ == "__main__":
    unittest.main()
