"""`tenon test` on the engine in its own process."""

import gzip
import hashlib
import signal
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from tests.support.programs import ENDLESS, PATIENCE_SECONDS, TENON, ScratchTest

TABLE = """statement ok
CREATE TABLE t (a integer, b text); INSERT INTO t VALUES (2, 'é'), (10, ''), (NULL, 'x y')

"""


def hashed(*values: str) -> str:
    digest = hashlib.md5("".join(f"{value}\n" for value in values).encode()).hexdigest()
    return f"{len(values)} values hashing to {digest}"


class SuiteTest(ScratchTest):
    def tenon_test(self, *arguments: str, status: int = 0) -> str:
        return "".join(self.run_program(TENON, "test", *arguments, status=status))

    def check(self, text: str, passed: int, failed: int = 0) -> str:
        Path("a.test").write_text(text, "utf-8")
        output = self.tenon_test("a.test", status=1 if failed else 0)
        self.assertEqual(output.splitlines()[-1], f"{passed} passed, {failed} failed", output)
        return output

    def test_right_answers_pass_and_wrong_ones_fail_in_every_style(self) -> None:
        for query, right, wrong in [
            ("IT nosort\nSELECT * FROM t ORDER BY a", "2\n@\n10\n(empty)\nNULL\nx y", "10\n(empty)\n2\n@\nNULL\nx y"),
            ("IT\nSELECT * FROM t ORDER BY a", "2\té\n10\t(empty)\nNULL\tx y", "2\tè\n10\t(empty)\nNULL\tx y"),
            ("I rowsort\nSELECT a FROM t", "10\n2\nNULL", "10\n2\n2\nNULL"),
            ("IT valuesort\nSELECT * FROM t WHERE a > 0", "(empty)\n10\n2\n@", "(empty)\n10\n2"),
            ("I rowsort\nSELECT a FROM t", hashed("10", "2", "NULL"), hashed("2", "10", "NULL")),
            ("IIRRI\nSELECT -0.5, 2.9, 2, 1.0 / 3, true", "0\n2\n2.000\n0.333\n1", "0\n3\n2.000\n0.333\n1"),
            ("I\nSELECT 9007199254740993", "9007199254740993", "9007199254740992"),
            ("TTT\nSELECT true, 1.50, e'a\\nb'", "t\t1.50\ta\\nb", "t\t1.5\ta\\nb"),
            ("II\nSELECT 'word', 1.5", "word\t1.5", "ward\t1.5"),
            ("T\nSELECT ' '", "' '", "(empty)"),
            ("I\nSELECT a FROM t WHERE false", "", "NULL"),
        ]:
            with self.subTest(query):
                output = self.check(f"{TABLE}query {query}\n----\n{right}\n\nquery {query}\n----\n{wrong}\n", 2, 1)
                self.assertNotIn("FAIL a.test:4\n", output)

    def test_a_failure_shows_file_line_query_and_diff(self) -> None:
        output = self.check("# note\n\nquery I\nVALUES (1), (2),\n(4)\n----\n1\n3\n4\n", 0, 1)
        lines = ["VALUES (1), (2),", "(4)", "--- expected", "+++ actual", "  1", "- 3", "+ 2", "  4"]
        self.assertIn("FAIL a.test:3\n" + "".join(f"    {line}\n" for line in lines), output)
        self.assertIn("expected 2 columns, but there are 1", self.check("query II\nSELECT 1\n----\n1\n", 0, 1))

    def test_an_error_must_come_and_match(self) -> None:
        for header in ("statement error", "statement error ^22012: div.* zero$", "query error zero"):
            self.check(f"{header}\nSELECT 1 / 0\n", 1)
        self.check("statement error\nSELECT 1 / 0\n----\nby zero\n", 1)
        self.check("statement error\nSELECT 1 / 0\n----\nby one\n", 0, 1)
        self.assertIn("+ 22012: division by zero", self.check("statement error 22003\nSELECT 1 / 0\n", 0, 1))
        self.assertIn("the statement succeeded", self.check("statement error\nSELECT 1\n", 0, 1))
        self.assertIn("unexpected error 22012", self.check("statement ok\nSELECT 1 / 0\n", 0, 1))

    def test_conditions_and_halt_choose_the_records(self) -> None:
        good, bad = "statement ok\nSELECT 1\n\n", "statement ok\nnonsense\n\n"
        run = "".join(f"{line}\n{good}" for line in ("onlyif tenon", "onlyif postgresql # why", "skipif mysql"))
        skipped = "".join(f"{line}\n{bad}" for line in ("skipif tenon", "skipif postgresql", "onlyif sqlite"))
        self.check(f"onlyif mysql\nhalt\n\n{run}{skipped}halt\n\n{bad}", 3)

    def test_queries_with_one_label_must_agree(self) -> None:
        queries = "".join(f"query T nosort same\nSELECT {value}\n\n" for value in ("'é'", "'é' || ''", "'è'"))
        self.assertIn("--- same, at line 1", self.check(queries, 2, 1))

    def test_each_file_of_a_folder_has_its_own_session_and_directory(self) -> None:
        for number, name in enumerate(("suite/a.test", "suite/deep/b.slt.gz")):
            Path(name).parent.mkdir()
            Path(name).with_name("n.csv").write_text(f"n\n{number}\n")
            text = f"{TABLE}query I\nSELECT n FROM 'n.csv'\n----\n{number}\n".encode()
            Path(name).write_bytes(gzip.compress(text) if number else text.replace(b"\n", b"\r\n"))
        self.assertTrue(self.tenon_test("suite").endswith("\n4 passed, 0 failed\n"))

    def test_settings_reach_the_session(self) -> None:
        Path("a.test").write_text("query T\nSHOW join_algorithm\n----\nmerge\n")
        self.tenon_test("--set", "join_algorithm=merge", "a.test")
        self.tenon_test("a.test", status=1)

    def test_rewrite_changes_only_the_wrong_answers_and_keeps_their_style(self) -> None:
        form = (
            "# kept\nquery II\nSELECT 1, 2{}\n\nquery II\nSELECT 3, 4\n----\n{}\n\n"
            "hash-threshold 2\n\nquery I\nVALUES (5), (6), (7)\n----\n{}\n"
        )
        Path("a.test").write_text(form.format("", "0\n0", "0"))
        self.assertIn("answers rewritten", self.tenon_test("--rewrite", "a.test"))
        self.assertEqual(Path("a.test").read_text(), form.format("\n----\n1\t2", "3\n4", hashed("5", "6", "7")))
        self.assertNotIn("rewritten", self.tenon_test("--rewrite", "a.test"))

    def test_rewrite_does_not_hide_an_error(self) -> None:
        text = "query I\nSELECT 1 / 0\n----\n1\n"
        Path("a.test").write_text(text)
        self.tenon_test("--rewrite", "a.test", status=1)
        self.assertEqual(Path("a.test").read_text(), text)

    def test_a_rewrite_that_cannot_finish_leaves_the_file(self) -> None:
        text = "query I\nSELECT i FROM 'numbers.csv' ORDER BY i\n"
        Path("a.test").write_text(text)
        output, _ = self.run_program("prlimit", "--fsize=1000", TENON, "test", "--rewrite", "a.test", status=1)
        self.assertIn('write "a.test"', output)
        self.assertEqual([(path.name, path.read_text()) for path in Path().glob("a.test*")], [("a.test", text)])

    def test_an_interrupt_ends_the_run_without_rewriting(self) -> None:
        text = f"query I\nSELECT 1\n\nstatement ok\nnonsense\n\nstatement error\n{ENDLESS}\n"
        Path("a.test").write_text(text)
        process = self.start(TENON, "test", "--rewrite", "a.test")
        self.assertEqual(process.stdout.readline(), "FAIL a.test:4\n")
        process.send_signal(signal.SIGINT)
        self.assertIn("57014", process.communicate(timeout=PATIENCE_SECONDS)[1])
        self.assertEqual(Path("a.test").read_text(), text)

    def test_junit_keeps_text_as_text(self) -> None:
        sql = "SELECT '</failure> & \"]]> é'"
        Path("a<b.test").write_bytes(f"statement ok\nSELECT 1\n\nquery T\n{sql}\n----\n".encode() + b"\x01\xff\n")
        process = self.start(TENON, "test", "--junit", "report.xml", "a<b.test", stdout=subprocess.DEVNULL)
        self.assertEqual(process.wait(PATIENCE_SECONDS), 1)
        [suite] = ElementTree.parse("report.xml").getroot()
        self.assertEqual([suite.get(key) for key in ("name", "tests", "failures")], ["a<b.test", "2", "1"])
        self.assertEqual([(case.get("line"), len(case)) for case in suite], [("1", 0), ("4", 1)])
        self.assertTrue(suite[1][0].text.startswith(f"{sql}\n--- expected"))

    def test_a_script_is_compared_with_its_expected_file_statement_by_statement(self) -> None:
        Path("suite/sql").mkdir(parents=True)
        Path("suite/expected").mkdir()
        Path("suite/sql/a.sql").write_text("-- note\nSELECT 1 AS one;\n\nSELECT 'x' AS word;\nSELECT 1 / 0;\n")
        self.assertIn("--rewrite", self.tenon_test("suite", status=1))
        self.tenon_test("--rewrite", "suite")
        expected = Path("suite/expected/a.out")
        text = (
            "-- note\nSELECT 1 AS one;\n one \n-----\n   1\n(1 row)\n\n"
            "SELECT 'x' AS word;\n word \n------\n x\n(1 row)\n\nSELECT 1 / 0;\nERROR:  division by zero\n"
        )
        self.assertEqual(expected.read_text(), text)
        self.assertTrue(self.tenon_test("suite").endswith("\n3 passed, 0 failed\n"))
        for wrong, line in [(text.replace("\n x\n", "\n x\n y\n"), 4), (text + "more\n", 5), ("more\n" + text, 2)]:
            expected.write_text(wrong)
            output = self.tenon_test("suite", status=1)
            self.assertIn(f"FAIL suite/sql/a.sql:{line}\n", output)
            self.assertTrue(output.endswith("\n2 passed, 1 failed\n"), output)

    def test_a_file_that_cannot_be_understood_fails_with_its_place(self) -> None:
        for text, words in [
            ("\nstatment ok\nSELECT 1\n", 'line 2: "statment ok" does not begin a record'),
            ("query X\nSELECT 1\n", "line 1: not a query's header"),
            ("statement ok\n\n", "line 1: the record has no SQL"),
            ("statement error (\nSELECT 1\n", "line 1: the error pattern is not a regular expression"),
        ]:
            self.assertIn(words, self.check(text, 0, 1))
        Path("cut.test.gz").write_bytes(gzip.compress(TABLE.encode())[:-6])
        self.assertIn("cut short", self.tenon_test("cut.test.gz", status=1))
        Path("a.sql").write_text("SELECT 1;\n\\d t\n")
        self.assertIn("line 2: psql's backslash", self.tenon_test("--rewrite", "a.sql", status=1))

    def test_running_nothing_is_not_success(self) -> None:
        Path("a.test").write_text("# nothing\n")
        self.assertIn("no test was run", self.tenon_test("a.test", status=1))
        self.assertIn('no tests in "tmp"', self.tenon_test("tmp", status=1))

    def test_bad_usage(self) -> None:
        for arguments, words in [
            ((), "SUITE is required"),
            (("none.test",), 'no suite "none.test"'),
            (("--set", "thread=1", "."), "threads"),
            (("--rewrite", "--against", "DSN=x", "."), "excludes"),
            (("--odbc", "Driver=Some", "Thing;PWD=hunter2", "."), "PWD=***"),
        ]:
            self.assertIn(words, self.tenon_test(*arguments, status=2))


if __name__ == "__main__":
    unittest.main()
