"""No rejected row is lost: not to a later statement, another process or a full disk."""

import csv
import resource
import sqlite3
import subprocess
import unittest
from contextlib import closing
from pathlib import Path

from tests.support.statements import StatementTest

READ = "SELECT count(*) FROM read_csv('s.csv', types => 'n int', on_error => 'reject')"


def rejected(name):
    with Path(name).open(newline="") as file:
        return [record["row"] for record in csv.DictReader(file)]


class RejectsTest(StatementTest):
    def setUp(self):
        super().setUp()
        with closing(sqlite3.connect("shop.db")) as database:
            database.execute("CREATE TABLE t (n INTEGER CHECK (n > 0))")
        self.rows(
            "CREATE SERVER db FOREIGN DATA WRAPPER sqlite OPTIONS (path 'shop.db')",
            "CREATE FOREIGN TABLE t () SERVER db OPTIONS (on_error 'reject')",
        )
        Path("s.csv").write_text("n,m\n1,a\nx,b\n")

    def test_each_statement_adds_its_rows(self):
        self.rows("INSERT INTO t VALUES (1), (-1)", "INSERT INTO t VALUES (2)", "TABLE t", "INSERT INTO t VALUES (-1)")
        self.assertEqual(rejected("t.bad"), ["-1", "-1"])

    def test_reading_deletes_nothing_and_repeats_nothing(self):
        self.rows(READ, READ, "SELECT * FROM read_csv('s.bad', on_error => 'reject')")
        self.assertEqual(rejected("s.bad"), ["x,b"])
        Path("s.csv").write_text("n,m\n" + "".join(f'1,a\n"y\n{i}",b\n' for i in range(5000)))
        self.rows(READ, READ)
        self.assertEqual(sorted(rejected("s.bad")), sorted(["x,b", *(f'"y\n{i}",b' for i in range(5000))]))

    def test_processes_append_in_turn(self):
        for part in range(6):
            Path(f"{part}").mkdir()
            Path(f"{part}/s.csv").write_text("n,m\n" + "".join(f"x{part}-{i},b\n" for i in range(2000)))
        readers = [self.start(*self.command(READ.replace("s.csv", f"{part}/s.csv"))) for part in range(6)]
        self.assertEqual([reader.wait() for reader in readers], [0] * 6)
        self.assertEqual(sorted(rejected("s.bad")), sorted(f"x{part}-{i},b" for part in range(6) for i in range(2000)))

    def test_another_file_of_that_name_is_left_alone(self):
        Path("s.bad").write_text("my notes\n")
        Path("s.2.bad").symlink_to("shop.tenon")
        Path("s.3.bad").symlink_to("shop.tenon-journal")
        self.assertIn('see "s.4.bad"', self.run_program(*self.command(READ, "TABLE t"))[1])
        self.assertEqual((Path("s.bad").read_text(), rejected("s.4.bad")), ("my notes\n", ["x,b"]))

    def test_a_row_that_a_kill_broke_off_swallows_no_later_one(self):
        for tail in ('"why","-', '"why","-2"', '"why","\n', '"why","a""\n'):
            Path("t.bad").write_text(f'reason,row\n"why","-1"\n{tail}')
            self.rows("INSERT INTO t VALUES (-3)")
            self.assertEqual(rejected("t.bad")[::2], ["-1", "-3"], tail)

    def test_nothing_commits_whose_rejected_rows_do_not_fit(self):
        before = "reason,row\n" + '"why","-1"\n' * 9000
        size = len(before) + 10
        for name, statement in (
            ("t.bad", "INSERT INTO t VALUES (1), (-2)"),
            ("s.bad", f"INSERT INTO t {READ}"),
            ("s.bad", f"CREATE TABLE made WITH (server = db) AS {READ}"),
            ("s.bad", f"COPY ({READ}) TO 'out.csv'"),
        ):
            Path(name).write_text(before)
            done = subprocess.run(
                self.command(statement),
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
                capture_output=True,
                text=True,
            )
            self.assertIn(f'53100: could not write file "{name}"', done.stderr)
            self.assertTrue(Path(name).read_text() == before)
        with closing(sqlite3.connect("shop.db")) as database:
            self.assertEqual(
                database.execute("SELECT n FROM t UNION ALL SELECT name FROM sqlite_schema").fetchall(), [("t",)]
            )
        self.assertFalse(Path("out.csv").exists())


if __name__ == "__main__":
    unittest.main()
