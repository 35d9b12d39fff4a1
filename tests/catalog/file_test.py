"""The catalog's file is private, and no target replaces it."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from tests.support.programs import TENON
from tests.support.statements import StatementTest

CATALOG = Path("shop.tenon")
SECRETS = (
    "CREATE USER ada PASSWORD 'word'",
    "CREATE SERVER locked FOREIGN DATA WRAPPER postgres OPTIONS (host '127.0.0.1', password 'word')",
    "CREATE SERVER locked FOREIGN DATA WRAPPER odbc OPTIONS (connection 'PWD=word')",
)


def mode_of(path):
    return path.stat().st_mode & 0o777


class PrivacyTest(StatementTest):
    def test_a_new_catalog_is_private_however_it_comes_about(self):
        self.addCleanup(os.umask, os.umask(0))
        for prepare in (lambda: None, CATALOG.touch, lambda: CATALOG.symlink_to("elsewhere")):
            prepare()
            self.rows("SELECT 1")
            self.assertEqual(mode_of(CATALOG), 0o600)
            CATALOG.unlink()

    def test_an_older_one_becomes_private_once_it_holds_a_secret(self):
        for secret in SECRETS:
            shutil.copy(Path(__file__).with_name("format1.tenon"), CATALOG)
            CATALOG.chmod(0o644)
            self.rows("CREATE VIEW harmless AS SELECT 1")
            self.assertEqual(mode_of(CATALOG), 0o644)
            self.rows(secret)
            self.assertEqual(mode_of(CATALOG), 0o600)
            for given, left in ((0o644, 0o600), (0o640, 0o600), (0o666, 0o600), (0o444, 0o400), (0o660, 0o660)):
                CATALOG.chmod(given)
                self.rows("SELECT 1")
                self.assertEqual(mode_of(CATALOG), left)


class ProtectionTest(StatementTest):
    def setUp(self):
        super().setUp()
        self.rows("CREATE VIEW v AS SELECT 7", "CALL tenon.create_rule('c', 'r', 'emp.csv', 'true')")
        Path("soft").symlink_to(CATALOG)
        Path("hard").hardlink_to(CATALOG)
        Path("dangling").symlink_to("shop.tenon-journal")
        Path("here").symlink_to(".")
        Path("shop.tenon.lookups").mkdir()
        self.paths = ("shop.tenon", "tmp/../shop.tenon", CATALOG.absolute(), "soft", "hard", "here/shop.tenon")
        self.paths += ("dangling", "here/shop.tenon-journal", "shop.tenon-wal", "shop.tenon.lookups/a.idx")

    def tearDown(self):
        self.assertEqual(self.rows("TABLE v"), ["7"])

    def test_from_every_kind_of_target(self):
        for number, path in enumerate(self.paths):
            for statements in (
                [f"COPY v TO '{path}'"],
                [f"EXPLAIN (FILE '{path}') TABLE v"],
                [f"CALL tenon.run_scorecard('c', report => '{path}')"],
                [f"\\o {path}"],
                ["TABLE v", f"\\plan {path}"],
                [
                    f"CREATE SERVER s{number} FOREIGN DATA WRAPPER sqlite OPTIONS (path '{path}')",
                    f"CREATE TABLE t WITH (server = s{number}) AS SELECT 1 AS a",
                ],
            ):
                self.assertIn("55006", self.error(*statements), statements)

    def test_from_a_process_that_has_not_opened_it(self):
        server = "CREATE SERVER s FOREIGN DATA WRAPPER sqlite OPTIONS (path 'soft')"
        for sql in (
            *(f"COPY (SELECT 1) TO '{path}'" for path in self.paths),
            f"{server}; CREATE TABLE t (a int) WITH (server = s)",
        ):
            self.assertIn("55006", self.run_program(TENON, "-c", sql, status=1)[1], sql)

    def test_from_the_programs_own_output(self):
        self.assertIn("55006", self.run_program(TENON, "serve", CATALOG, "--port=0", "--query-log=soft", status=1)[1])
        with CATALOG.open("a") as output:
            done = subprocess.run(self.command("TABLE v"), stdout=output, stderr=subprocess.PIPE, text=True)
        self.assertIn("55006", done.stderr)

    def test_but_a_similar_name_is_free(self):
        self.rows("COPY v TO 'shop.tenon.csv'", "COPY v TO 'tmp/shop.tenon'", "COPY v TO 'other-journal'")


if __name__ == "__main__":
    unittest.main()
