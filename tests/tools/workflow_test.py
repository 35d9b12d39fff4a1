"""`tenon run`: order, parameters, the log, and going on after a failure or a kill."""

import random
import shutil
import sqlite3
import subprocess
import time
import unittest
from contextlib import closing
from pathlib import Path

from tests.support.mariadb import temporary_mariadb
from tests.support.postgres import temporary_postgres
from tests.support.programs import NUMBERS, TENON, ScratchTest, wait_until

SQLITE = "sqlite OPTIONS (path 'target.db')"


def in_sqlite(file, sql):
    with closing(sqlite3.connect(file, isolation_level=None, timeout=60)) as database:
        return database.execute(sql).fetchall()


class WorkflowTest(ScratchTest):
    def setUp(self):
        super().setUp()
        in_sqlite("target.db", "CREATE TABLE t (i INTEGER CHECK (i <> 13))")

    def run_flow(self, *flags, text=None, status=0):
        if text is not None:
            Path("flow.sql").write_text(text)
        return self.run_program(TENON, "run", "flow.sql", *flags, status=status)

    def loaded(self):
        return [value for (value,) in in_sqlite("target.db", "SELECT i FROM t ORDER BY i")]


SET_UP = f"""\\step set_up
CREATE SERVER db FOREIGN DATA WRAPPER {SQLITE};
CREATE FOREIGN TABLE t () SERVER db OPTIONS (on_error 'reject');
"""


class RunTest(WorkflowTest):
    def test_steps_wait_for_theirs_and_the_log_counts_rows(self):
        text = f"""\\param most = 20 -- rows
\\step report after load, set_up  -- last
COPY (SELECT * FROM t WHERE i > 17) TO 'out.csv';
\\step load after set_up
INSERT INTO t SELECT i FROM 'numbers.csv' WHERE i <= :most;
{SET_UP}"""
        log = [line.partition(", in ")[0] for line in self.run_flow(text=text)[1].splitlines() if "NOTICE" not in line]
        self.assertEqual(
            log[:2],
            ["step set_up: 0 rows read, 0 written, 0 rejected", "step load: 20000 rows read, 19 written, 1 rejected"],
        )
        self.assertRegex(log[2], r"step report: \d+ rows read, 3 written, 0 rejected")
        self.assertEqual(Path("out.csv").read_text(), "i\n18\n19\n20\n")
        kept = "SELECT rows_read, rows_written, rows_rejected FROM statements WHERE step = 'load'"
        self.assertEqual(in_sqlite("flow.sql.state/journal.db", kept), [(NUMBERS, 19, 1)])
        self.assertIn("nothing to resume", self.run_flow("--resume")[1])
        self.run_flow("--param", "most=1")
        self.assertEqual(self.loaded()[:3], [1, 1, 2])

    def test_a_parameter_stays_text(self):
        text = "\ufeff\\param a\r\n\\param file = 'emp.csv';\r\nSET application_name = :a;\r\n\\STEP one\r\n"
        text += """COPY (SELECT :a AS :"a", current_setting('application_name') AS b FROM :file LIMIT 1) TO 'out.csv'"""
        self.run_flow("--param", "a='; DROP --", text=text)
        self.assertEqual(Path("out.csv").read_text(), """'; DROP --,b\n"'; DROP --","'; DROP --"\n""")
        self.assertNotIn(b"DROP", Path("flow.sql.state/journal.db").read_bytes())
        self.assertIn("Add --param a=VALUE", self.run_flow(status=1)[1])
        self.assertIn('Perhaps you meant "file"', self.run_flow("--param", "a=1", "--param", "fil=1", status=1)[1])

    def test_a_fault_of_the_file_is_found_before_anything_runs(self):
        first = "\\step a\nCOPY (SELECT 1) TO 'out.csv';\n"
        for text, told in {
            first
            + "\\step b after c\n\\step c after b": "line 3: steps wait for each other, so these could never run: b, c",
            first + "\\step b after z": 'line 3: there is no step "z"',
            first + "\\step a": "already a step",
            first + "\\stpe b": "no directive",
            first + "\\step b before a": "not the start of a step",
            first + "SELECT :x;": 'declares "x"',
            first + "SELECT 1\n\\step b": "lacks its semicolon",
            "SELECT 1;\n" + first: "only SET",
            "": "no step",
        }.items():
            self.assertIn(told, self.run_flow(text=text, status=1)[1])
        Path("flow.sql").write_text(first, "utf-16")
        self.assertIn("Save the workflow as UTF-8", self.run_flow(status=1)[1])
        self.assertFalse(Path("out.csv").exists())

    def test_a_run_that_loaded_nothing_can_simply_be_started_again(self):
        self.run_flow(text=SET_UP + "INSERT INTO t VALUES (1 / 0);", status=1)
        self.run_flow(text=SET_UP + "INSERT INTO t VALUES (1);")
        self.assertEqual(self.loaded(), [1])

    def test_a_password_in_a_parameter_is_not_shown_with_an_error(self):
        for statement in (
            "CREATE SERVER s FOREIGN DATA WRAPPER postgres OPTIONS (pasword :key, port 'x');",
            "CREATE SERVER s FOREIGN DATA WRAPPER postgres OPTIONS (password :key, password :key);",
            "CREATE USER ada PASSWORD :key VALID UNTIL 'infinity';",
            "CREATE USER ada PASSWORD :key oops;",
        ):
            told = self.run_flow("--param", "key=hush", text=f"\\param key\n\\step a\n{statement}", status=1)[1]
            self.assertNotIn("hush", told)

    def test_a_failed_step_goes_on_from_its_failed_statement(self):
        text = f"""\\param n
{SET_UP}\\step load after set_up
CREATE TEMP TABLE two AS SELECT 2 AS i;
INSERT INTO t VALUES (:n);
INSERT INTO t SELECT i / 0 FROM two;
\\step last after load
INSERT INTO t VALUES (3);
"""
        self.assertIn("flow.sql:8: ERROR 22012", self.run_flow("--param", "n=1", text=text, status=1)[1])
        self.assertIn("use --resume", self.run_flow("--param", "n=1", status=1)[1])
        self.assertIn("another value", self.run_flow("--resume", "--param", "n=5", status=1)[1])
        shifted = text.replace("CREATE TEMP TABLE two AS SELECT 2 AS i;\n", "")
        self.assertIn("has changed since it ran", self.run_flow("--resume", text=shifted, status=1)[1])
        self.assertEqual(self.loaded(), [1])
        self.assertIn("step set_up: already done", self.run_flow("--resume", text=text.replace(" / 0", ""))[1])
        self.assertEqual(self.loaded(), [1, 2, 3])

    def test_a_run_of_journal_1_makes_its_session_tables_again(self):
        text = f"""{SET_UP}CREATE TEMP TABLE fresh AS SELECT 1 AS i EXCEPT SELECT i FROM t;
INSERT INTO t SELECT * FROM fresh;
INSERT INTO t SELECT fresh.i + 1 FROM fresh, 'late.csv';"""
        self.run_flow(text=text, status=1)
        in_sqlite("flow.sql.state/journal.db", "DROP TABLE checkpoints")
        in_sqlite("flow.sql.state/journal.db", "PRAGMA user_version = 1")
        Path("late.csv").write_text("x\n1\n")
        self.assertIn("gave SELECT 1 then, and gives SELECT 0 now", self.run_flow("--resume", status=1)[1])
        in_sqlite("target.db", "DELETE FROM t")
        self.run_flow("--resume")
        self.assertEqual(self.loaded(), [2])
        self.assertEqual(in_sqlite("flow.sql.state/journal.db", "PRAGMA user_version"), [(2,)])

    def test_one_run_at_a_time_and_a_scorecard_stops_what_follows(self):
        Path("flow.sql").write_text("\\step a\nSELECT count(*) FROM generate_series(1, 1000000000000000);")
        running = self.start(TENON, "run", "flow.sql")
        wait_until(Path("flow.sql.state/catalog.tenon").exists, "it runs")
        self.assertIn("already running", self.run_flow("--resume", status=1)[1])
        running.kill()
        running.wait()
        text = """\\catalog own.tenon
\\step check
CALL tenon.create_rule('c', 'r', 'emp.csv', 'deptno > 0');
CALL tenon.run_scorecard('c');
\\step publish after check
COPY (SELECT 1) TO 'out.csv';"""
        self.assertIn("23514", self.run_flow("--restart", text=text, status=1)[1])
        self.assertEqual((Path("out.csv").exists(), Path("own.tenon").exists()), (False, True))


class CheckpointTest(WorkflowTest):
    LATE = "SELECT count(*) FROM 'late.csv';"

    def resume(self, status=0):
        Path("late.csv").write_text("x\n1\n")
        return self.run_flow("--resume", status=status)[1]

    def test_tables_and_views_come_back_as_they_were(self):
        text = f"""{SET_UP}SET data_cache_size = 1; SET TIME ZONE 'Asia/Tokyo';
CREATE TEMP TABLE d AS SELECT i, random() AS r, now() AS at, ARRAY[i, NULL] AS a, 'pg_class'::regclass AS c,
  i::oid AS o, repeat('é', i::int % 900) AS long, i / 7.0 AS n FROM 'numbers.csv';
UPDATE d SET r = NULL WHERE random() < 0.5;
CREATE TEMP TABLE keyed (k int PRIMARY KEY, v text DEFAULT 'kept'); INSERT INTO keyed VALUES (1);
CREATE TEMP TABLE dropped (); DROP TABLE dropped;
CREATE TEMP VIEW v AS TABLE d;
COPY v TO 'before.csv';
{self.LATE}
COPY v TO 'after.csv';
INSERT INTO keyed VALUES (2); CREATE TEMP TABLE dropped ();
COPY keyed TO 'keyed.csv';
INSERT INTO keyed VALUES (1);"""
        self.assertIn("late.csv", self.run_flow(text=text, status=1)[1])
        Path("numbers.csv").unlink()
        self.assertIn("23505", self.resume(status=1))
        self.assertEqual(Path("after.csv").read_text().count("\n"), NUMBERS + 1)
        self.assertTrue(Path("after.csv").read_text() == Path("before.csv").read_text())
        self.assertEqual(Path("keyed.csv").read_text(), "k,v\n1,kept\n2,kept\n")
        self.run_flow("--resume", text=text.removesuffix("INSERT INTO keyed VALUES (1);"))
        self.assertEqual([path.name for path in Path("flow.sql.state").iterdir()], ["journal.db"])

    def test_a_target_tells_that_a_commit_in_doubt_was_not_made(self):
        text = f"""{SET_UP}\\step load after set_up
CREATE TEMP TABLE d AS SELECT deptno FROM 'dept.csv';
INSERT INTO t TABLE d;
INSERT INTO t SELECT deptno + 1 FROM d;"""
        # The first run makes the table of receipts, which is committed apart.
        self.run_flow(text=text)
        in_sqlite("target.db", "DELETE FROM t")
        shutil.rmtree("flow.sql.state")
        with closing(sqlite3.connect("target.db", isolation_level=None)) as other:
            # A reader lets the load write, but not commit.
            other.executescript("BEGIN; SELECT * FROM t")
            running = self.start(TENON, "run", "flow.sql")
            self.assertIn("step set_up", running.stderr.readline())
            saved = "SELECT place FROM checkpoints WHERE step = 'load'"
            wait_until(lambda: in_sqlite("flow.sql.state/journal.db", saved), "the load waits for its target")
            running.kill()
            running.wait()
        Path("dept.csv").write_text("deptno\n30\n40\n")
        self.resume()
        self.assertEqual(self.loaded(), [30, 31, 40, 41])

    def test_a_table_that_nothing_was_written_from_is_read_again(self):
        Path("in.csv").write_text("i\n0\n")
        text = f"{SET_UP}CREATE TEMP TABLE d AS SELECT i FROM 'in.csv'; INSERT INTO t SELECT 10 / i FROM d;"
        self.run_flow(text=text, status=1)
        Path("in.csv").write_text("i\n2\n")
        self.resume()
        self.assertEqual(self.loaded(), [5])

    def test_a_views_columns_keep_their_meaning(self):
        view = "CREATE TEMP VIEW v (i) AS SELECT * FROM 'dept.csv';"
        self.run_flow(text=f"{SET_UP}{view} COPY v TO 'out.csv'; {self.LATE} INSERT INTO t SELECT i FROM v;", status=1)
        Path("dept.csv").write_text("floor,deptno,dname\n1,10,Sales\n")
        self.resume()
        self.assertEqual(self.loaded(), [10])

    def test_damaged_rows_stop_the_run(self):
        text = (
            f"{SET_UP}CREATE TEMP TABLE d AS SELECT 7 AS i; INSERT INTO t TABLE d; {self.LATE} INSERT INTO t TABLE d;"
        )
        self.run_flow(text=text, status=1)
        (saved,) = Path("flow.sql.state/journal.db.tables").iterdir()
        whole = saved.read_bytes()
        for damaged in (whole[:-16], whole[:-20] + b"\x08" + whole[-19:]):
            saved.write_bytes(damaged)
            self.assertIn("XX001", self.resume(status=1))
        self.assertEqual(self.loaded(), [7])

    def test_a_catalog_in_the_folder_of_the_journal_is_not_removed(self):
        self.run_program(TENON, "catalog.tenon", "-c", "CREATE VIEW v AS SELECT 1")
        self.assertIn("55006", self.run_flow("--state=.", text="\\step a\nTABLE v;", status=1)[1])
        self.run_flow("--state=.", "--catalog=catalog.tenon")
        self.run_program(TENON, "catalog.tenon", "-c", "TABLE v")

    def test_no_target_replaces_the_journal(self):
        self.assertIn(
            "55006",
            self.run_flow(text="\\step a\nCOPY (SELECT 1) TO 'flow.sql.state/journal.db' (format csv);", status=1)[1],
        )


class KillTest(WorkflowTest):
    """Each target's table is made by the workflow, and then filled in parts."""

    PARTS = 6

    @classmethod
    def setUpClass(cls):
        postgres = cls.enterClassContext(temporary_postgres())
        mariadb = cls.enterClassContext(temporary_mariadb())
        with closing(mariadb.connect()) as connection:
            connection.cursor().execute("CREATE DATABASE shop")
        cls.servers = {
            "sqlite": SQLITE,
            "postgres": f"postgres OPTIONS ({postgres.options()})",
            "mysql": f"mysql OPTIONS ({mariadb.options('shop')})",
            "odbc": f"odbc OPTIONS (connection '{postgres.odbc()}')",
        }

    def write_flow(self, kind, table):
        shutil.rmtree("flow.sql.state", ignore_errors=True)
        part = f"SELECT i FROM 'numbers.csv' WHERE i % {self.PARTS} = "
        lines = ["\\step first", f"CREATE SERVER db FOREIGN DATA WRAPPER {self.servers[kind]};"]
        lines.append(f"CREATE TABLE {table} WITH (server = db) AS {part}0;")
        for number in range(1, self.PARTS):
            lines += [f"\\step part{number} after first"] * (number % 2) + [f"INSERT INTO {table} {part}{number};"]
        Path("flow.sql").write_text("\n".join(lines))

    def assert_each_row_once(self, kind, table):
        sql = f"""CREATE SERVER db FOREIGN DATA WRAPPER {self.servers[kind]}; CREATE FOREIGN TABLE {table} () SERVER db;
            SELECT count(*), count(DISTINCT i) FROM {table}"""
        self.assertEqual(self.run_program(TENON, "--format=csv", "--no-header", "-c", sql)[0], f"{NUMBERS},{NUMBERS}\n")

    def test_a_kill_between_the_commit_and_the_journal(self):
        for kind in self.servers:
            with self.subTest(kind):
                self.write_flow(kind, f"doubt_{kind}")
                whole = Path("flow.sql").read_text()
                self.run_flow(text=whole + "\nSELECT 1 / 0;", status=1)
                # As if each statement had taken effect, and the process had died before it could say so.
                in_sqlite("flow.sql.state/journal.db", "DELETE FROM steps")
                in_sqlite("flow.sql.state/journal.db", "UPDATE statements SET state = 'started', lasts = 0")
                log = self.run_flow("--resume", text=whole)[1]
                self.assertEqual(log.count("already written"), self.PARTS - 1)
                self.assert_each_row_once(kind, f"doubt_{kind}")

    def test_kills_at_any_moment(self):
        pick = random.Random(3)
        for kind in self.servers:
            with self.subTest(kind):
                self.write_flow(kind, f"timed_{kind}")
                started = time.monotonic()
                self.run_flow()
                whole_run = time.monotonic() - started
                kills = 0
                for attempt in range(3):
                    self.write_flow(kind, f"killed_{kind}{attempt}")
                    for patience in (whole_run / 20 * 1.15**step for step in range(1000)):
                        try:
                            command = [TENON, "run", "flow.sql", "--resume"]
                            done = subprocess.run(command, capture_output=True, timeout=patience * pick.uniform(0.5, 1))
                            break
                        except subprocess.TimeoutExpired:
                            kills += 1
                    self.assertEqual(done.returncode, 0, done.stderr)
                    self.assert_each_row_once(kind, f"killed_{kind}{attempt}")
                self.assertGreater(kills, 3)


if __name__ == "__main__":
    unittest.main()
