"""One user of a service leaves the others memory, a place in the queue and turns at the workers."""

import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg

from tests.support.programs import ENDLESS, NUMBERS, wait_until
from tests.support.service import ADMINISTRATOR, ServiceTest, rows

USERS = """
CREATE USER ada PASSWORD 'ada-secret'; CREATE USER eve PASSWORD 'eve-secret';
COPY (SELECT i, md5(i::text) AS s FROM generate_series(1, 200000) i) TO 'many.csv';
CREATE FOREIGN TABLE many () SERVER files OPTIONS (path 'many.csv');
CREATE FOREIGN TABLE numbers () SERVER files OPTIONS (path 'numbers.csv');
GRANT SELECT ON many, numbers TO PUBLIC;
"""


class SharesTest(ServiceTest):
    def setUp(self):
        super().setUp()
        self.make_catalog(ADMINISTRATOR + USERS)
        self.serve("--set", "memory_limit=48MB", "--set", "threads=2")

    def assert_eve_can_join(self):
        join = "SELECT count(*) FROM many a JOIN many b USING (i, s)"
        self.assertEqual(rows(self.connect("eve"), join), [(200_000,)])

    def fill(self, step, most):
        with self.assertRaises(psycopg.errors.OutOfMemory) as caught:
            for number in range(most):
                step(number)
        self.assertIn("one user", str(caught.exception))

    def test_idle_cursors(self):
        ada = self.connect("ada")
        ada.execute("BEGIN")
        self.fill(lambda n: ada.execute(f"DECLARE c{n} CURSOR FOR SELECT * FROM many; FETCH 1 c{n}"), 999)
        self.assert_eve_can_join()
        ada.execute("ROLLBACK")
        self.assertEqual(rows(ada, "SELECT count(*) FROM many"), [(200_000,)])

    def test_temporary_views_large_or_small(self):
        for size in (1_000_000, 20_000):
            with self.subTest(size):
                ada = self.connect("ada")
                view = "CREATE TEMP VIEW v{} AS SELECT '" + "x" * size + "' AS a"
                self.fill(lambda n, ada=ada, view=view: ada.execute(view.format(n)), 100_000_000 // size)
                self.assert_eve_can_join()
                ada.execute("DISCARD TEMP")
                ada.execute(view.format(0))

    def test_prepared_statements_and_portals(self):
        statement = b"SELECT " + b"1," * 100 + b"1"
        ada = self.connect("ada")

        def prepare(number):
            result = ada.pgconn.prepare(b"s%d" % number, statement)
            if result.error_message:
                raise psycopg.errors.error_from_result(result)

        self.fill(prepare, 9999)
        self.assert_eve_can_join()
        ada.execute("DEALLOCATE ALL")
        prepare(0)

    def test_a_message_or_a_row_that_does_not_fit_fails_only_its_statement(self):
        ada = self.connect("ada")
        view = "CREATE TEMP VIEW v{} AS SELECT '" + "x" * 1_000_000 + "' AS a"
        self.fill(lambda n: ada.execute(view.format(n)), 100)
        self.assertEqual(self.failure(ada, "SELECT '" + "x" * 15_000_000 + "'")[0], "53200")
        with self.assertRaises(psycopg.errors.OutOfMemory):
            ada.execute("SELECT length(%s)", ["x" * 15_000_000])
        self.assertEqual(self.failure(ada, "SELECT " + "a, " * 30 + "a FROM v0")[0], "53200")
        self.assertEqual(rows(ada, "SELECT 1"), [(1,)])

    def test_sessions_that_compete_for_the_last_memory_get_their_answers_or_53200(self):
        def ask(user):
            connection = self.connect(user)
            states = set()
            for size in range(2_000_000, 14_000_000, 500_000):
                try:
                    self.assertEqual(len(rows(connection, f"SELECT repeat('x', {size})")[0][0]), size)
                except psycopg.Error as error:
                    states.add(error.sqlstate)
            return states

        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(set().union(*pool.map(ask, ["ada", "eve"] * 4)), {"53200"})

    def test_a_long_application_name_is_cut(self):
        ada = self.connect("ada")
        ada.execute("SET application_name = 'a" + "é" * 100_000 + "'")
        self.assertEqual(rows(ada, "SHOW application_name"), [("a" + "é" * 511,)])

    def test_endless_queries(self):
        def run_on(connection):
            with suppress(psycopg.Error):
                connection.execute(ENDLESS.replace("'numbers.csv'", "numbers"))

        runners = [threading.Thread(target=run_on, args=[self.connect("ada")]) for _ in range(8)]
        for runner in runners:
            runner.start()
        boss = self.connect()
        states = "SELECT count(*), bool_or(state = 'queued') FROM tenon.queries WHERE user_name = 'ada'"
        wait_until(lambda: rows(boss, states) == [(8, True)], "ada's queries fill the queue")
        self.assert_eve_can_join()
        self.assertEqual(rows(boss, "SELECT count(*) FROM numbers a JOIN numbers b USING (i)"), [(NUMBERS,)])
        self.assertEqual(rows(boss, states), [(8, True)])
        self.service.kill()
        for runner in runners:
            runner.join()


if __name__ == "__main__":
    unittest.main()
