"""`tenon test` with ODBC drivers, and beside a real PostgreSQL."""

import os
import subprocess
import unittest
from pathlib import Path

from tests.support.postgres import temporary_postgres
from tests.support.programs import DRIVER, TENON, ScratchTest

PORTABLE = f"""statement ok
CREATE TEMP TABLE t (a integer, b text, c boolean)

statement ok
INSERT INTO t VALUES (1, 'é😀', true), (2, '', NULL), (NULL, '{"x" * 10_000}', false)

query ITI rowsort
SELECT * FROM t
----
1\té😀\t1
2\t(empty)\tNULL
NULL\t{"x" * 10_000}\t0

statement error ^22012: .*division by zero
SELECT 1 / 0
"""

SCRIPT = f"""-- A comment

CREATE TEMP TABLE t (a integer, "long name" text, n numeric(5,2));
INSERT INTO t VALUES (1, 'two

lines', 1.5), (NULL, e'日本\\tx', NULL), (-300, NULL, 20);
SELECT * FROM t ORDER BY a; SELECT a, a > 0 AS "x
y", "long name" FROM t

  ORDER BY 1; -- after
SELECT a FROM t WHERE false;
SELECT {"a, " * 30}
  {"n, " * 30} FROM t WHERE {"true AND " * 10} true;
SELECT 1 / 0;
-- The end
"""


class OdbcSuiteTest(ScratchTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.postgres = cls.enterClassContext(temporary_postgres())

    def tenon_test(self, *arguments: str, status: int = 0) -> str:
        output, errors = self.run_program(TENON, "test", *arguments, status=status)
        return output + errors

    def against(self, ours: str, theirs: str, header: str = "query T", order: str = "", status: int = 0) -> str:
        """Runs one query on a view that each side defines in its own way."""
        Path("a.test").write_text(
            f"onlyif tenon\nstatement ok\nCREATE VIEW v (x) AS {ours}\n\n"
            f"skipif tenon\nstatement ok\nCREATE TEMP VIEW v (x) AS {theirs}\n\n{header}\nSELECT * FROM v{order}\n"
        )
        return self.tenon_test("--against", self.postgres.odbc(), "a.test", status=status)

    def test_one_suite_passes_everywhere(self) -> None:
        Path("a.test").write_text(PORTABLE, "utf-8")
        tenon, postgres = f"Driver={DRIVER}", self.postgres.odbc()
        for flags in (["--odbc", tenon], ["--odbc", postgres], ["--odbc", tenon, "--against", postgres]):
            self.assertTrue(self.tenon_test(*flags, "a.test").endswith("\n4 passed, 0 failed\n"))
        Path("a.test").write_text(PORTABLE.replace("1\té", "1\tè"), "utf-8")
        self.assertIn("FAIL a.test:7", self.tenon_test("--odbc", tenon, "a.test", status=1))

    def test_tenons_driver_gets_the_settings_and_the_files_folder(self) -> None:
        Path("suite").mkdir()
        Path("suite/n.csv").write_text("n\n7\n")
        Path("suite/a.test").write_text(
            "query I\nSELECT n FROM 'n.csv'\n----\n7\n\nonlyif tenon\nquery T\nSHOW join_algorithm\n----\nmerge\n"
        )
        output = self.tenon_test(
            "--odbc", f"Driver={os.path.relpath(DRIVER)}", "--set", "join_algorithm=merge", "suite"
        )
        self.assertTrue(output.endswith("\n2 passed, 0 failed\n"))

    def test_against_allows_only_differences_of_precision_and_order(self) -> None:
        for ours, theirs, same in [
            ("VALUES (1), (2), (NULL)", "VALUES (NULL), (2), (1)", True),
            ("VALUES (1), (1), (2)", "VALUES (1), (2), (2)", False),
            ("VALUES (1)", "VALUES (1), (1)", False),
            ("SELECT 2.0 / 3", "SELECT 2.0 / 3", True),
            ("SELECT -10.00", "SELECT -9.996", True),
            ("SELECT 0.00", "SELECT -0.004", True),
            ("SELECT 0.66", "SELECT 0.6667", False),
            ("SELECT 1.5", "SELECT -1.5", False),
            ("SELECT 2", "SELECT 2.00", True),
            ("SELECT 2", "SELECT 2.25", False),
            ("VALUES (1.0, 'a'), (1.0, 'b')", "VALUES (1.01, 'b'), (1.02, 'a')", True),
            ("SELECT 1::float8", "SELECT 1.0000000001::float8", True),
            ("SELECT 1::float8", "SELECT 1.00000001::float8", False),
            ("SELECT '1.0'", "SELECT '1.00'", False),
            ("SELECT 'NULL'", "SELECT NULL", False),
            ("SELECT true, date '2024-02-29'", "SELECT true, date '2024-02-29'", True),
            ("SELECT 1", "SELECT 1, 2", False),
            ("SELECT 1", "SELECT 1 / 0", False),
            ("SELECT 1 / 0", "SELECT 1", False),
        ]:
            with self.subTest(ours=ours, theirs=theirs):
                output = self.against(ours, theirs, status=0 if same else 1)
                self.assertTrue(output.endswith("\n3 passed, 0 failed\n" if same else "\n2 passed, 1 failed\n"), output)

    def test_against_keeps_an_order_that_the_query_gives(self) -> None:
        views = ("VALUES (1), (2)", "VALUES (2), (1)")
        # Every row ties, so each side keeps the order of its view.
        self.assertIn("--- the other database", self.against(*views, order=" ORDER BY x * 0", status=1))
        self.against(*views, header="query I rowsort", order=" ORDER BY x * 0")
        self.against(*views, order=" WHERE 'order by' <> (SELECT '' ORDER BY 1) -- order by")

    def test_a_script_needs_no_expected_file_against_another_database(self) -> None:
        Path("a.sql").write_text("SELECT 1;\nSELECT nothing;\nSELECT * FROM 'emp.csv';\n")
        output = self.tenon_test("--against", self.postgres.odbc(), "a.sql", status=1)
        self.assertIn("FAIL a.sql:3\n", output)
        self.assertTrue(output.endswith("\n2 passed, 1 failed\n"), output)

    def test_expected_files_are_what_psql_prints(self) -> None:
        bad = f"SELECT 1,\n  {'2, ' * 30}* * {', 3' * 30};\nSELECT 1 +;\n"
        Path("a.sql").write_text(SCRIPT + bad, "utf-8")
        with Path("a.sql").open() as script, Path("a.out").open("w") as expected:
            command = [*self.postgres.psql(), "--echo-all"]
            environment = os.environ | {"PGCLIENTENCODING": "UTF8"}
            subprocess.run(command, stdin=script, stdout=expected, stderr=expected, env=environment, check=True)
        self.assertEqual(self.tenon_test("a.sql").splitlines()[-1], "9 passed, 0 failed")

    def test_a_failed_connection_does_not_show_its_password(self) -> None:
        Path("a.test").write_text("statement ok\nSELECT 1\n")
        # The server repeats the missing database's name, which here is also the password.
        output = self.tenon_test("--against", self.postgres.odbc("hunter2") + ";PWD={hunter2}", "a.test", status=1)
        self.assertIn("cannot connect for --against", output)
        self.assertIn('"***"', output)
        self.assertNotIn("hunter2", output)


if __name__ == "__main__":
    unittest.main()
