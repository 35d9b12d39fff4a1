"""What keeps a service safe without any option: its catalog, its logins, and its seats and descriptors."""

import base64
import http.client
import os
import resource
import shutil
import socket
import struct
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg

from tests.support.postgres import temporary_postgres
from tests.support.programs import PATIENCE_SECONDS, TENON, wait_until
from tests.support.service import rows
from tests.support.web import USERS, WebTest

TEAM = USERS + "CREATE USER eve PASSWORD 'eve-secret'; GRANT SELECT ON staff TO eve;"
NOBODY = 65534


class SafetyTest(WebTest):
    def ask(self, user, password=None, path="/v1/views/staff"):
        """Sends a request, and gives the connection that awaits its answer."""
        connection = http.client.HTTPConnection("127.0.0.1", self.web_port, timeout=PATIENCE_SECONDS)
        self.addCleanup(connection.close)
        login = base64.b64encode(f"{user}:{password or f'{user}-secret'}".encode()).decode()
        connection.request("GET", path, headers={"Authorization": f"Basic {login}"})
        return connection

    def status(self, *arguments, **options):
        return self.ask(*arguments, **options).getresponse().status

    def assert_served(self, *users):
        for user in users:
            with self.connect(user) as connection:
                self.assertEqual(rows(connection, "SELECT count(*) FROM staff"), [(3,)])
            self.assertEqual(self.status(user), 200)


class CatalogTest(SafetyTest):
    def setUp(self):
        super().setUp()
        self.serve_web(catalog=TEAM)
        shutil.copy("team.tenon", "good.tenon")

    def test_a_replaced_file_is_followed(self):
        ada, eve, boss = self.connect("ada"), self.connect("eve"), self.connect()

        def link(new, old):
            Path(old).unlink()
            Path(old).symlink_to(new)

        # Each copy has seen as many commits as the file that it replaces, which hides it from SQLite.
        for number, replace in enumerate((os.replace, shutil.copyfile, link, link)):
            name, allowed, denied = ("eve", ada, eve) if number % 2 else ("ada", eve, ada)
            shutil.copy("good.tenon", f"{number}.tenon")
            self.run_program(TENON, f"{number}.tenon", "-c", f"REVOKE SELECT ON staff FROM {name}")
            replace(f"{number}.tenon", "team.tenon")
            self.assertEqual(self.failure(denied, "TABLE staff")[0], "42501")
            self.assertEqual(self.status(name), 403)
            self.assertEqual(len(rows(allowed, "TABLE staff")), 3)
        boss.execute("CREATE VIEW later AS SELECT 1")
        self.run_program(TENON, "3.tenon", "-c", "TABLE later")

    def test_nothing_is_served_while_it_is_missing_or_damaged(self):
        ada, catalog = self.connect("ada"), Path("team.tenon")
        whole = catalog.read_bytes()
        for damaged in (
            None,
            b"",
            b"not a catalog" * 99,
            whole[: len(whole) // 2],
            whole[:4096].ljust(len(whole), b"x"),
        ):
            catalog.unlink() if damaged is None else catalog.write_bytes(damaged)
            self.failure(ada, "TABLE staff")
            with self.assertRaisesRegex(psycopg.OperationalError, "cannot read its catalog"):
                self.connect("stranger")
            self.assertEqual((self.status("ada"), self.status("ada", path="/health")), (503, 503))
            self.assertEqual(catalog.read_bytes() if catalog.exists() else None, damaged)
            catalog.write_bytes(whole)
            self.assertEqual(len(rows(ada, "TABLE staff")), 3)


class AccountTest(SafetyTest):
    def test_without_users_another_account_is_refused(self):
        self.assertEqual(os.geteuid(), 0, "only root can act as another account")
        self.serve_web(catalog="")
        self.assert_served("anyone")

        def as_nobody(*command):
            done = subprocess.run(
                command, user=NOBODY, cwd="/", env={"PATH": os.defpath}, capture_output=True, text=True
            )
            return done.stdout + done.stderr

        for host in ("127.0.0.1", "::ffff:127.0.0.1"):
            told = as_nobody("psql", f"host={host} port={self.port} user=root", "-Xc", "TABLE staff")
            self.assertIn("its own account", told)
        self.assertIn("its own account", as_nobody("curl", "-s", f"http://127.0.0.1:{self.web_port}/v1/views/staff"))
        self.connect("anyone").execute("CREATE USER ada SUPERUSER PASSWORD 'ada-secret'")
        self.assertIn("Sales", as_nobody("psql", self.libpq("ada"), "-Xc", "TABLE staff"))


class HiddenQueryTest(SafetyTest):
    def test_a_foreign_tables_query_is_hidden_as_a_views_is(self):
        postgres = self.enterContext(temporary_postgres())
        queries = {
            "masked": "SELECT md5(''pepper'' || n) AS id FROM generate_series(1, 3) n",
            "broken": "SELECT pepper FROM pg_database",
            "failing": "SELECT (''pepper'' || n)::int AS id FROM generate_series(1, 3) n",
            "denied": "SELECT pg_read_file(''pepper'' || n) AS id FROM generate_series(1, 3) n",
        }
        catalog = f"{TEAM} CREATE SERVER s FOREIGN DATA WRAPPER postgres OPTIONS ({postgres.options()});"
        for name, query in queries.items():
            catalog += (
                f"CREATE FOREIGN TABLE {name} () SERVER s OPTIONS (query '{query}'); GRANT SELECT ON {name} TO ada;"
            )
        self.serve_web(catalog=catalog)
        ada, boss = self.connect("ada"), self.connect()
        told = []
        ada.add_notice_handler(lambda notice: told.append(notice.message_primary))
        self.assertEqual(rows(ada, "SELECT count(*) FROM masked"), [(3,)])
        ada.execute("CREATE TEMP VIEW mine AS TABLE masked")
        for options in ("FORMAT TEXT", "FORMAT JSON", "FORMAT PICTURE", "FORMAT HTML", "ANALYZE", "PREVIEW 1"):
            for table in ("masked", "mine"):
                self.assertEqual(self.failure(ada, f"EXPLAIN ({options}) TABLE {table}")[0], "42501")
        self.assertIn("pepper", str(rows(boss, "EXPLAIN TABLE masked")))
        for table in ("broken", "failing", "denied"):
            self.assertIn("pepper", self.failure(boss, f"TABLE {table}")[1])
            for statement in (f"TABLE {table}", f"DECLARE {table} CURSOR WITH HOLD FOR TABLE {table}; FETCH {table}"):
                told.append(self.failure(ada, statement))
        for view in ("information_schema.columns", "pg_attribute", "pg_foreign_table", "pg_views", "tenon.query_log"):
            told.append(rows(ada, f"TABLE {view}"))
        self.assertNotIn("pepper", str(told))
        self.assertTrue(rows(ada, "EXPLAIN TABLE information_schema.columns"))


class SeatTest(SafetyTest):
    def take_seats(self, user):
        taken = []
        with self.assertRaisesRegex(psycopg.OperationalError, "too many connections"):
            for _ in range(50):
                taken.append(self.connect(user))
        return taken

    def test_a_user_leaves_seats_and_an_administrator_always_has_one(self):
        self.serve_web("--max-connections=10", catalog=TEAM)
        self.assertEqual(len(self.take_seats("ada")), 8)
        self.assertEqual(self.status("ada"), 503)
        self.assert_served("eve")
        self.assertEqual(len(self.take_seats("eve")), 1)
        self.connect().execute("CREATE USER bo PASSWORD 'bo-secret'")
        self.assertEqual(self.take_seats("bo"), [])
        self.assert_served("boss")
        self.assertEqual(len(self.take_seats("boss")), 2)

    def test_clients_that_never_log_in_make_way(self):
        self.serve_web("--max-connections=4", "--login-timeout=1000", catalog=TEAM)
        seated = self.connect("eve")
        startup = struct.pack("!ii", 18, 3 << 16) + b"user\0ada\0\0"
        for port, words in ((self.port, b""), (self.port, startup), (self.web_port, b""), (self.web_port, b"GET /")):
            for _ in range(150):
                self.enterContext(socket.create_connection(("127.0.0.1", port))).sendall(words)
            self.assert_served("boss", "ada")
            self.assertLess(len(list(Path(f"/proc/{self.service.pid}/fd").iterdir())), 120)
        self.assertEqual(rows(seated, "SELECT 1"), [(1,)])


class DescriptorTest(SafetyTest):
    def start(self, *command, **options):
        return super().start(
            *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)), **options
        )

    def setUp(self):
        super().setUp()
        numbers = (
            "CREATE FOREIGN TABLE numbers () SERVER files OPTIONS (path 'numbers.csv'); GRANT SELECT ON numbers TO ada"
        )
        self.serve_web(catalog=TEAM + numbers)

    def repeat_until_refused(self, connection, statement):
        with self.assertRaises(psycopg.Error) as caught:
            for number in range(900):
                connection.execute(statement.format(number))
        return caught.exception.sqlstate

    CURSOR = "DECLARE c{0} CURSOR WITH HOLD FOR SELECT * FROM numbers, generate_series(1, 1000) g; FETCH c{0}"

    def test_one_users_cursors_leave_some(self):
        ada = self.connect("ada")
        self.assertEqual(self.repeat_until_refused(ada, self.CURSOR), "53000")
        self.assert_served("eve", "boss")
        ada.execute("CLOSE ALL")
        self.assert_served("ada")

    def test_one_users_cache_files_leave_some(self):
        ada = self.connect("ada")
        ada.execute("SET data_cache_size = 1")
        self.assertEqual(
            self.repeat_until_refused(ada, "CREATE TEMP TABLE t{} AS SELECT generate_series(1, 5000)"), "53000"
        )
        self.assert_served("eve", "boss")

    def test_an_administrator_gets_in_when_none_is_left(self):
        self.assertEqual(self.repeat_until_refused(self.connect(), self.CURSOR), "58030")
        for _ in range(3):
            self.assertEqual(rows(self.connect(), "SELECT 1"), [(1,)])


class PasswordTest(SafetyTest):
    def setUp(self):
        super().setUp()
        self.serve_web(catalog=TEAM)

    def refusals(self):
        return self.log.read_text().count("refused a login")

    def assert_guesses_queue(self, names):
        """Others log in twenty times while most of the guesses, which came first, still have no answer."""
        guesses = [self.ask(name, "wrong") for name in names]
        wait_until(lambda: self.refusals() >= 3, "the first are refused")
        for _ in range(10):
            self.assert_served("boss")
        self.assertLess(self.refusals(), len(names) * 3 / 4)
        for guess in guesses:
            guess.close()

    def test_parallel_guesses_at_one_name_queue_and_lock_nobody_out(self):
        self.assert_guesses_queue(["ada"] * 200)
        self.assert_served("ada")

    def test_so_do_those_at_names_that_do_not_exist(self):
        self.assert_guesses_queue([f"name{number}" for number in range(200)])

    def test_on_the_wire_a_right_password_waits_behind_earlier_guesses(self):
        def log_in(password):
            try:
                psycopg.connect(self.libpq("ada"), password=password).close()
            except psycopg.OperationalError as error:
                return "password authentication failed" in str(error) and "refused"
            return "admitted"

        with ThreadPoolExecutor(13) as pool:
            guesses = [pool.submit(log_in, "wrong") for _ in range(12)]
            wait_until(lambda: self.refusals() >= 7, "the guesses are being slowed")
            self.assertEqual(log_in("ada-secret"), "admitted")
            self.assertGreaterEqual(self.refusals(), 10)
            self.assertEqual([guess.result() for guess in guesses], ["refused"] * 12)


if __name__ == "__main__":
    unittest.main()
