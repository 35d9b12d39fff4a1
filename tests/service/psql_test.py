"""PostgreSQL's own client against a private engine."""

import signal
import stat
import unittest
from pathlib import Path

from tests.support.programs import JOIN, PATIENCE_SECONDS, TENON, ScratchTest


class PsqlTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.engine = self.start(TENON, "private-engine")
        self.socket = Path(self.engine.stdout.readline().strip())

    def psql(self, *arguments: str, status: int = 0) -> tuple[str, str]:
        self.assertTrue(self.socket.is_socket())
        target = f"host={self.socket.parent} port=5480 user=anyone client_encoding=UTF8"
        return self.run_program("psql", "--no-psqlrc", target, *arguments, status=status)

    def test_a_join(self) -> None:
        self.assertEqual(self.psql("--csv", "-c", JOIN)[0], "name,dname\nAda,Sales\nBo,\nCé,R&D\n")

    def test_an_error_has_its_caret_and_hint(self) -> None:
        errors = self.psql("-c", "SELECT 'é'; SELECT nme FROM 'emp.csv'", status=1)[1]
        self.assertIn("LINE 1: SELECT 'é'; SELECT nme FROM 'emp.csv'\n" + " " * 27 + "^\n", errors)
        self.assertRegex(errors, r"HINT: .*name")

    def test_a_notice(self) -> None:
        output, errors = self.psql("-c", "DROP VIEW IF EXISTS nothing")
        self.assertEqual(output, "DROP VIEW\n")
        self.assertRegex(errors, r"NOTICE: .*nothing")

    def test_the_socket_is_private_and_goes_when_input_closes(self) -> None:
        self.assertEqual(stat.S_IMODE(self.socket.parent.stat().st_mode), 0o700)
        self.engine.stdin.close()
        self.assertEqual(self.engine.wait(PATIENCE_SECONDS), 0)
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_sigterm_cleans_up_too(self) -> None:
        self.engine.send_signal(signal.SIGTERM)
        self.assertEqual(self.engine.wait(PATIENCE_SECONDS), 0)
        self.assertEqual(list(self.temporary.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
