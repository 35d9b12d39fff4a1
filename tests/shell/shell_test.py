"""The tenon program as a real process, and on a pseudo-terminal."""

import json
import os
import signal
import subprocess
import unittest
from pathlib import Path
from unittest.mock import patch

from tests.support.programs import DRIVER, HUGE, JOIN, NUMBERS, PATIENCE_SECONDS, TENON, ScratchTest

AWKWARD = """SELECT 'a,b' AS "x,y", '' AS e, CAST(NULL AS text) AS n, E'"q"\\n\\t\\\\|' AS q, 1.50 AS d, true AS b"""


class ShellTest(ScratchTest):
    def tenon(self, *arguments: str, given: str = "", status: int = 0) -> tuple[str, str]:
        return self.run_program(TENON, *arguments, given=given, status=status)

    def printed(self, form: str, sql: str, *arguments: str) -> str:
        output, errors = self.tenon("--format", form, "-c", sql, *arguments)
        self.assertEqual(errors, "")
        return output


class FormatTest(ShellTest):
    def test_table(self) -> None:
        self.assertEqual(
            self.printed("table", "SELECT name, deptno, '東京' AS at FROM 'emp.csv' ORDER BY name"),
            " name | deptno |  at\n------+--------+------\n"
            " Ada  |     10 | 東京\n Bo   |        | 東京\n Cé   |     20 | 東京\n(3 rows)\n\n",
        )

    def test_a_table_shows_line_breaks_and_disarms_control_characters(self) -> None:
        self.assertEqual(
            self.printed("table", r"SELECT E'a\nbc' AS x, E'\x1b' AS y", "--no-header"), " a +| \\x1B\n bc |\n"
        )

    def test_csv_is_as_copy_writes_it(self) -> None:
        self.assertEqual(self.printed("csv", AWKWARD), '"x,y",e,n,q,d,b\n"a,b","",,"""q""\n\t\\|",1.50,t\n')
        self.assertEqual(self.printed("csv", r"SELECT '\.' AS a"), 'a\n"\\."\n')

    def test_tsv(self) -> None:
        self.assertEqual(self.printed("tsv", AWKWARD, "--no-header"), 'a,b\t\t\\N\t"q"\\n\\t\\\\|\t1.50\tt\n')

    def test_json(self) -> None:
        self.assertEqual(
            json.loads(self.printed("json", f"{AWKWARD}, CAST('NaN' AS float8) AS d")),
            [{"x,y": "a,b", "e": "", "n": None, "q": '"q"\n\t\\|', "d": 1.5, "b": True, "d_1": "NaN"}],
        )

    def test_markdown(self) -> None:
        self.assertEqual(
            self.printed("markdown", r"SELECT E'a|b\n_c_' AS my_text, 1 AS n"),
            "| my_text | n |\n|---|---:|\n| a\\|b<br>\\_c\\_ | 1 |\n\n",
        )

    def test_an_empty_result_keeps_its_heading(self) -> None:
        nothing = "SELECT name FROM 'emp.csv' WHERE deptno = 0"
        self.assertEqual(self.printed("csv", nothing), "name\n")
        self.assertEqual(self.printed("json", nothing), "[]\n")
        self.assertEqual(self.printed("table", nothing), " name\n------\n(0 rows)\n\n")

    def test_every_format_carries_many_batches(self) -> None:
        sql, numbers = "SELECT i FROM 'numbers.csv' ORDER BY i", list(range(1, NUMBERS + 1))
        for form in ("table", "csv", "tsv", "markdown"):
            lines = self.printed(form, sql, "--no-header").splitlines()
            self.assertEqual([int(line.strip("| ")) for line in lines], numbers, form)
        self.assertEqual([row["i"] for row in json.loads(self.printed("json", sql))], numbers)


class ScriptTest(ShellTest):
    BARE = ("--format", "csv", "--no-header")

    def test_commands_and_files_run_in_the_order_given(self) -> None:
        Path("two.sql").write_text("\ufeffSELECT 2; -- a comment\nSELECT ';'", "utf-8")
        arguments = ("-c", "SELECT 1", "-f", "two.sql", "-c", "-- first\nSELECT 3", "-f", "-")
        self.assertEqual(self.tenon(*self.BARE, *arguments, given="SELECT 4")[0], "1\n2\n;\n3\n4\n")

    def test_standard_input_runs_as_it_arrives(self) -> None:
        process = self.start(TENON, *self.BARE)
        print("SELECT 1; SELECT 'a;", file=process.stdin, end="", flush=True)
        self.assertEqual(process.stdout.readline(), "1\n")
        self.assertEqual(process.communicate("b'", PATIENCE_SECONDS), ("a;b\n", ""))

    def test_a_script_stops_at_its_first_error_and_points_to_it(self) -> None:
        Path("bad.sql").write_text("SELECT 1;\n\nSELECT name,\n  'é', nme\nFROM 'emp.csv';\nSELECT 2;", "utf-8")
        output, errors = self.tenon(*self.BARE, "-f", "bad.sql", status=1)
        self.assertEqual(output, "1\n")
        self.assertRegex(errors, r"^bad.sql:4: ERROR 42703: .*nme.*\nLINE 4:   'é', nme\n {15}\^\nHINT: .*name")

    def test_a_script_can_go_on_after_an_error_and_still_fails(self) -> None:
        script = "\\set ON_ERROR_STOP off\nSELECT 1 / 0; SELECT 2;\n\\set ON_ERROR_STOP on\nSELECT nme; SELECT 3;"
        self.assertEqual(self.tenon(*self.BARE, "-c", script, status=1)[0], "2\n")
        self.assertEqual(
            self.tenon(*self.BARE, "-v", "ON_ERROR_STOP=off", "-c", "TABLE t", "-c", "SELECT 2", status=1)[0], "2\n"
        )

    def test_a_catalog_lasts_and_settings_apply(self) -> None:
        self.assertEqual(self.tenon("my.tenon", "-c", f"CREATE VIEW v AS {JOIN}"), ("", ""))
        arguments = ("--set", "threads=3", "my.tenon", "-c", "SELECT count(*) FROM v; SHOW threads")
        self.assertEqual(self.tenon(*self.BARE, *arguments)[0], "3\n3\n")

    def test_bad_usage_is_status_2(self) -> None:
        for arguments, word in [
            (["--formt"], "--formt"),
            (["--format", "xml"], "xml"),
            (["--set", "threads"], "NAME=VALUE"),
            (["--set", "thread=1"], "threads"),
            (["a.tenon", "b.tenon"], "b.tenon"),
        ]:
            self.assertIn(word, self.tenon(*arguments, status=2)[1])

    def test_what_is_missing_is_named(self) -> None:
        self.assertIn('could not open "none.sql"', self.tenon("-f", "none.sql", status=1)[1])

    def test_a_failed_write_is_an_error(self) -> None:
        with Path("/dev/full").open("w") as full:
            process = self.start(TENON, "-c", "SELECT 1", stdout=full)
        self.assertIn("could not write to standard output", process.communicate(timeout=PATIENCE_SECONDS)[1])
        self.assertEqual(process.returncode, 1)


class StopTest(ShellTest):
    def start_spilled_join(self) -> subprocess.Popen[str]:
        sql = "SELECT a.i, b.i FROM 'numbers.csv' a JOIN 'numbers.csv' b ON a.i % 64 = b.i % 64"
        caches = ("--set", "data_cache_size=64kB", "--set", "index_cache_size=64kB")
        process = self.start(TENON, "--format", "csv", *caches, "-c", sql)
        self.assertEqual(process.stdout.readline(), "i,i\n")
        return process

    def test_a_signal_cancels_even_while_output_is_stuck_and_leaves_no_file(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start_spilled_join()
            process.send_signal(number)
            self.assertIn("ERROR 57014", process.communicate(timeout=PATIENCE_SECONDS)[1])
            self.assertEqual(process.returncode, 1)
            self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_closed_pipe_stops_it_quietly_and_leaves_no_file(self) -> None:
        process = self.start_spilled_join()
        process.stdout.close()
        self.assertEqual((process.wait(PATIENCE_SECONDS), process.stderr.read()), (1, ""))
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_table_streams(self) -> None:
        self.assertRegex(self.start(TENON, "-c", HUGE).stdout.readline(), r"i +\| +j")


class CommandTest(ShellTest):
    def test_variables_are_replaced_outside_quotes_and_casts(self) -> None:
        script = """\\set n 1 + 1
\\set who 'O''Hara; --'
SELECT :n AS :"who", :'who' AS a, ':n' AS b, 1::text AS c, :'text' AS d; -- :n
\\unset n
\\echo :n :who
"""
        output = self.tenon("--format=csv", "-v", "text=x", given=script)[0]
        self.assertEqual(output, "O'Hara; --,a,b,c,d\n2,O'Hara; --,:n,1,x\n:n O'Hara; --\n")

    def test_a_file_is_included_and_its_error_has_its_own_place(self) -> None:
        Path("inner one.sql").write_text("SELECT 1;\nSELECT nope;\n")
        output, errors = self.tenon("--format=csv", given="\\i 'inner one.sql'\nSELECT 2;\n", status=1)
        self.assertEqual(output, "?column?\n1\n")
        self.assertTrue(errors.startswith("inner one.sql:2: ERROR 42703"), errors)
        Path("loop.sql").write_text("\\i loop.sql\n")
        self.assertIn("ERROR 54000", self.tenon("-f", "loop.sql", status=1)[1])

    def test_results_go_to_a_file_or_a_command_and_come_back(self) -> None:
        script = "\\format csv\n\\o out.csv\nSELECT 1 AS a;\n\\o | tr a-z A-Z\nSELECT 'x' AS b;\n\\o\nSELECT 3 AS c;"
        self.assertEqual(self.tenon(given=script)[0], "B\nX\nc\n3\n")
        self.assertEqual(Path("out.csv").read_text(), "a\n1\n")

    def test_expanded_rows(self) -> None:
        output = self.tenon("-c", "\\x", "-c", "SELECT 1 AS id, E'a\\nb' AS 名前, NULL AS n")[0]
        self.assertEqual(output.splitlines()[1:6], ["id   | 1", "名前 | a+", "     | b", "n    |", "(1 row)"])

    def test_tables_are_listed_and_described(self) -> None:
        made = "CREATE TEMP TABLE t (a int NOT NULL, b text); "
        made += "CREATE VIEW v_1 AS SELECT 1 AS x; CREATE VIEW v21 AS TABLE v_1"
        for command, wanted in {
            "\\d": "pg_temp,t,table\npublic,v21,view\npublic,v_1,view\n",
            "\\dt": "pg_temp,t,table\n",
            "\\dv public.v_*": "public,v_1,view\n",
            "\\d T": 'a,integer,not null\nb,text,""\n',
            "\\d dept.csv": 'deptno,bigint,""\ndname,text,""\n',
        }.items():
            self.assertEqual(self.printed("csv", made, "-c", command, "--no-header"), wanted)
        self.assertIn("ERROR 42P01", self.tenon("-c", "\\d t;DROP", status=1)[1])

    def test_a_bad_command_is_named_and_quit_ends_a_script_well(self) -> None:
        for command, told in {
            "\\copy": "0A000: the command \\copy",
            "\\i": "\\i FILE",
            "\\x maybe": "on nor off",
        }.items():
            self.assertIn(told, self.tenon("-c", command, status=1)[1])
        output, errors = self.tenon("--format=csv", given="\\timing\nSELECT 1 AS a;\n\\q\nSELECT nope;")
        self.assertEqual(output, "a\n1\n")
        self.assertRegex(errors, r"^Time: [\d.]+ ms\n$")


class OdbcInstallTest(ShellTest):
    def test_a_data_source_is_added_beside_what_is_there(self) -> None:
        self.enterContext(patch.dict(os.environ, HOME=str(self.folder), ODBCINI=str(self.folder / ".odbc.ini")))
        others = "# mine\n[erp]\nDriver = PostgreSQL Unicode\n"
        Path(".odbc.ini").write_text(others + "[Shop]\nDriver = Tenon\nCatalog = old\nthreads = 1\n")
        self.tenon("shop.tenon", "-c", "CREATE VIEW staff AS " + JOIN)
        self.tenon("odbc", "install", "--dsn", "shop", "--catalog", "shop.tenon")
        keys = f"[shop]\nCatalog = {self.folder}/shop.tenon\nDriver = {DRIVER}\nthreads = 1\n"
        self.assertEqual(Path(".odbc.ini").read_text(), others + keys)
        self.assertEqual(
            Path(".odbcinst.ini").read_text(), f"[Tenon]\nDescription = Tenon SQL engine\nDriver = {DRIVER}\n"
        )
        self.assertIn("another driver", self.tenon("odbc", "install", "--dsn", "erp", "--catalog", "x", status=1)[1])
        self.assertIn("42602", self.tenon("odbc", "install", "--dsn", "a]\n[b", "--catalog", "x", status=1)[1])
        self.assertEqual(Path(".odbc.ini").read_text(), others + keys)
        self.tenon("odbc", "install", "--dsn", "shop", status=2)

    def test_a_home_where_unixodbc_does_not_look_is_pointed_out(self) -> None:
        self.enterContext(patch.dict(os.environ, HOME=str(self.folder), ODBCINI=""))
        told = self.tenon("odbc", "install", "--dsn", "shop", "--catalog", "shop.tenon")[1]
        self.assertIn(f"set ODBCINI to {self.folder}/.odbc.ini", told)


if __name__ == "__main__":
    unittest.main()
