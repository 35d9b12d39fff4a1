"""The mutation test must notice what it looks for, and must keep its statements in their folder."""

import signal
import unittest

from tests.mutation.front_ends import Case, FaultError, Limits, Service, Shell
from tests.mutation.trials import make_given_files
from tests.support.programs import ScratchTest


class DriverTest(ScratchTest):
    def front_ends(self, limits):
        make_given_files(self.folder / "given")
        for kind in (Shell, Service):
            front_end = kind(self.folder / kind.__name__, self.folder / "given", limits)
            self.addCleanup(front_end.kill)
            self.addCleanup(front_end.leave_session)
            front_end.reset([])
            yield front_end

    def test_a_statement_reaches_nothing_outside(self):
        for front_end in self.front_ends(Limits(timeout_ms=0)):
            for path in ("../../out.csv", self.folder / "out.csv"):
                self.assertEqual(front_end.run(Case(f"COPY emp TO '{path}'")), "42501")
            self.assertEqual(front_end.run(Case(f"SELECT * FROM '{self.folder}/emp.csv'")), "42501")
            self.assertEqual(front_end.run(Case("COPY emp TO 'out.csv'")), "")
            self.assertEqual(front_end.run(Case("CREATE SERVER s FOREIGN DATA WRAPPER postgres")), "skipped")
        self.assertFalse((self.folder / "out.csv").exists())

    def test_a_reset_undoes_everything(self):
        for front_end in self.front_ends(Limits(timeout_ms=0)):
            for _ in range(2):
                for sql in ("DROP VIEW staff", "CREATE TABLE t ()", "CREATE USER u", "BEGIN READ ONLY"):
                    self.assertEqual(front_end.run(Case(sql)), "", sql)
                front_end.reset([])

    def test_a_crash_and_a_hang_are_noticed(self):
        for front_end in self.front_ends(Limits(timeout_ms=0, hang_seconds=0.2)):
            for sent, symptom in ((signal.SIGKILL, "a crash"), (signal.SIGSTOP, "a hang")):
                front_end.process.send_signal(sent)
                with self.assertRaisesRegex(FaultError, symptom):
                    front_end.run(Case("SELECT count(*) FROM generate_series(1, 1000000000000)"))
                front_end.reset([])

    def test_too_much_memory_is_noticed(self):
        for front_end in self.front_ends(Limits(most_resident_mb=1)):
            with self.assertRaisesRegex(FaultError, "resident peak"):
                front_end.run(Case("SELECT 1"))


if __name__ == "__main__":
    unittest.main()
