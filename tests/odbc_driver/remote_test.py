"""The driver's remote mode: against `tenon serve`, and for logging in against a real PostgreSQL too."""

import os
import shutil
import signal
import socket
import subprocess
import unittest

import pyodbc

from tests.odbc_driver.secure_service import ADA, SecureServiceTest, make_certificates
from tests.support.postgres import temporary_postgres
from tests.support.programs import BUILD, DRIVER, HUGE, wait_until

pyodbc.pooling = False
BOSS = "UID=boss;PWD=boss-secret"


class RemoteTest(SecureServiceTest):
    def open(self, keys: str, **options: object) -> pyodbc.Connection:
        text = f"Driver={DRIVER};{keys};Server=localhost;Port={self.port}"
        connection = pyodbc.connect(text, autocommit=True, **options)
        self.addCleanup(lambda: connection.closed or connection.close())
        return connection

    def outcome(self, keys: str, **options: object) -> str:
        """The SQLSTATE of a refusal, or "ok"."""
        try:
            self.open(keys, **options).close()
        except pyodbc.Error as error:
            self.assertNotIn("secret", str(error))
            return error.args[0]
        return "ok"

    def check_certificates(self, login: str) -> None:
        for keys, wanted in {
            "SSLMode=verify-full;SSLRootCert=ca.pem": "ok",
            "SSLMode=verify-full;SSLRootCert=ca.pem;Server=127.0.0.1": "08001",
            "SSLMode=verify-ca;SSLRootCert=ca.pem;Server=127.0.0.1": "ok",
            "SSLMode=verify-ca;SSLRootCert=stranger.pem": "08001",
            "SSLMode=require;SSLRootCert=stranger.pem": "08001",
            "SSLMode=verify-full;SSLRootCert=missing.pem": "08001",
            "SSLMode=verify-full": "08001",
        }.items():
            self.assertEqual(self.outcome(f"{keys};{login}"), wanted, keys)

    def test_the_c_interface_works_over_tls_as_a_plain_user(self) -> None:
        self.serve_securely()
        keys = f"Server=localhost;Port={self.port};{ADA};SSLMode=verify-full;SSLRootCert=ca.pem"
        command = [BUILD / "bin" / "odbc_driver_tests", "~[private]"]
        done = subprocess.run(command, env=os.environ | {"TENON_KEYS": keys}, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_each_ssl_mode_encrypts_as_it_says(self) -> None:
        self.serve_securely()
        sql = "SELECT encrypted FROM tenon.sessions WHERE session = pg_backend_pid()"
        for mode, encrypted in {"disable": False, "allow": False, "": True, "prefer": True, "REQUIRE": True}.items():
            self.assertEqual(self.open(f"{ADA};SSLMode={mode}").execute(sql).fetchval(), encrypted, mode)
        self.check_certificates(ADA)

    def test_a_service_without_tls_or_users(self) -> None:
        self.make_catalog("")
        self.serve()
        self.assertEqual(self.open("Database=tenon").execute("SELECT count(*) FROM emp").fetchval(), 4)
        self.assertEqual(self.outcome("SSLMode=require"), "08001")

    def test_a_user_logs_in_and_sees_only_what_is_granted(self) -> None:
        self.serve_securely()
        for keys in ("UID=boss;PWD=wrong-secret", "UID=boss", "UID=nobody;PWD=boss-secret"):
            self.assertEqual(self.outcome(keys), "28000")
        connection = self.open(f"{ADA};memory_limit=64MB")
        cursor = connection.cursor()
        self.assertEqual(
            [connection.getinfo(n) for n in (pyodbc.SQL_USER_NAME, pyodbc.SQL_SERVER_NAME)], ["ada", "localhost"]
        )
        self.assertEqual([row.table_name for row in cursor.tables()], ["staff"])
        self.assertEqual(cursor.foreignKeys(foreignTable="emp").fetchall() + cursor.primaryKeys("emp").fetchall(), [])
        self.assertEqual(cursor.execute("SHOW memory_limit").fetchval(), "64MB")
        self.assertEqual(self.open(BOSS).cursor().foreignKeys(foreignTable="emp").fetchone().pktable_name, "dept")

    def test_isql_takes_the_user_from_its_arguments_or_the_data_source(self) -> None:
        self.serve_securely()
        keys = f"Driver = {DRIVER}\nServer = localhost\nPort = {self.port}\nUID = boss\nPWD = boss-secret\n"
        (self.folder / "odbc.ini").write_text(f"[team]\n{keys}")
        for login, user in {(): "boss", ("ada", "a;da}fi"): "ada"}.items():
            command = ("env", f"ODBCINI={self.folder}/odbc.ini", "isql", "team", *login, "-b", "-d,")
            self.assertEqual(self.run_program(*command, given="SELECT current_user\n")[0].split(), [user])

    def test_a_service_that_dies_is_an_error_and_never_a_shorter_result(self) -> None:
        self.serve_securely()
        cursor = self.open(BOSS).execute(HUGE)
        cursor.fetchmany(100_000)
        self.service.kill()
        with self.assertRaisesRegex(pyodbc.Error, "08S01"):
            cursor.fetchall()
        self.assertEqual(self.outcome(BOSS), "08001")

    def test_a_service_that_stops_answering_does_not_outlast_the_timeouts(self) -> None:
        self.serve_securely()
        connection = self.open(BOSS)
        connection.timeout = 1
        self.service.send_signal(signal.SIGSTOP)
        self.assertEqual(self.outcome(BOSS, timeout=1), "HYT00")
        with self.assertRaisesRegex(pyodbc.Error, "08S01"):
            connection.execute("SELECT 1")

    def test_what_is_no_service_is_refused(self) -> None:
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.port = listener.getsockname()[1]
        # pyodbc tries again after a failure.
        script = (
            f"import socket\nlistener = socket.socket(fileno={listener.fileno()})\n"
            "while client := listener.accept()[0]: client.recv(8); client.send(b'HTTP')"
        )
        self.start("/usr/bin/python3", "-c", script, pass_fds=[listener.fileno()])
        self.assertEqual(self.outcome("Server=127.0.0.1"), "08001")

    def test_scram_and_tls_agree_with_postgresql(self) -> None:
        postgres = self.enterContext(temporary_postgres())
        self.port, data = postgres.port, postgres.folder / "data"
        make_certificates(self.folder)
        for source, name in {"cert.pem": "server.crt", "key.pem": "server.key"}.items():
            shutil.copy(source, data / name)
            shutil.chown(data / name, data.owner())
        (data / "pg_hba.conf").write_text(
            "local all all trust\nhostssl all ada 127.0.0.1/32 scram-sha-256\nhost all old 127.0.0.1/32 password\n"
        )
        statements = ("CREATE USER ada PASSWORD 'a;da}ﬁ'", "CREATE DATABASE ada", "ALTER SYSTEM SET ssl = on")
        statements += ("CREATE USER old PASSWORD 'old-secret'", "CREATE DATABASE old")
        self.run_program(*postgres.psql(), *(f"--command={sql}" for sql in (*statements, "SELECT pg_reload_conf()")))
        wait_until(lambda: self.run_program(*postgres.psql(), "-Atc", "SHOW ssl")[0] == "on\n", "TLS is on")
        self.check_certificates(ADA)
        self.assertEqual(self.outcome(f"{ADA};SSLMode=disable"), "28000")
        self.assertEqual(self.outcome(f"{ADA};SSLMode=allow"), "ok")
        self.assertEqual(self.outcome("UID=ada;PWD=wrong-secret"), "28000")
        # The password itself goes only over TLS or to this machine. The driver does not know 127.1 for this machine.
        for keys, wanted in {
            "PWD=old-secret;SSLMode=disable": "ok",
            "PWD=wrong-secret;SSLMode=disable": "28000",
            "PWD=old-secret;SSLMode=require;Server=127.1": "ok",
        }.items():
            self.assertEqual(self.outcome(f"UID=old;{keys}"), wanted, keys)
        with self.assertRaisesRegex(pyodbc.Error, "28000.*the connection is not encrypted"):
            self.open("UID=old;PWD=old-secret;SSLMode=disable;Server=127.1")

    def test_what_is_stored_with_bits_means_the_same_to_other_clients(self) -> None:
        self.serve_securely()
        self.open(BOSS).execute(
            "CREATE TABLE bills (paid boolean DEFAULT 1 CHECK (paid >= 0)); CREATE VIEW paid AS SELECT * FROM bills "
            "WHERE paid = 1; CREATE MATERIALIZED VIEW kept AS SELECT count(*) FROM bills WHERE paid = 1"
        )
        other = self.connect()
        other.execute("INSERT INTO bills VALUES (DEFAULT), (false); REFRESH MATERIALIZED VIEW kept")
        self.assertEqual(other.execute("SELECT * FROM paid, kept").fetchall(), [(True, 1)])
        self.assertEqual(self.failure(other, "SELECT * FROM bills WHERE paid = 1")[0], "42883")

    def test_a_private_engine_keeps_the_time_of_its_host(self) -> None:
        script = (
            "import datetime, pyodbc, sys\n"
            "row = pyodbc.connect(sys.argv[1]).execute("
            "'SELECT {fn NOW()}, timestamptz \\'2024-07-01 00:00Z\\'').fetchone()\n"
            "print(round((row[0] - datetime.datetime.now()).total_seconds() / 900), row[1].time())"
        )
        for zone, keys, wanted in (
            ("Asia/Tokyo", "", "0 09:00:00"),
            (":/usr/share/zoneinfo/Europe/Berlin", "", "0 02:00:00"),
            ("NPT-5:45", "", "0 05:45:00"),
            ("Nowhere", "", "0 00:00:00"),
            ("Asia/Tokyo", "TimeZone=UTC", "-36 00:00:00"),
        ):
            command = ("env", f"TZ={zone}", "/usr/bin/python3", "-c", script, f"Driver={DRIVER};{keys}")
            self.assertEqual(self.run_program(*command)[0].strip(), wanted, zone)


if __name__ == "__main__":
    unittest.main()
