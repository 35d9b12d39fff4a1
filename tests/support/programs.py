"""The built program and driver, and a scratch folder to run them in."""

import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

BUILD = Path(os.environ["TENON_BUILD"])
TENON = BUILD / "bin" / "tenon"
DRIVER = BUILD / "lib" / "libtenonodbc.so"
IS_SANITIZED = BUILD.name in ("asan", "tsan")

# Only a hang takes this long.
PATIENCE_SECONDS = 120

JOIN = "SELECT name, dname FROM 'emp.csv' e LEFT JOIN 'dept.csv' d USING (deptno) ORDER BY name"
# These read numbers.csv. The first would take years, and the second has 400 million rows.
ENDLESS = (
    "SELECT count(*) FROM 'numbers.csv' a, 'numbers.csv' b, 'numbers.csv' c, 'numbers.csv' d "
    "WHERE (a.i * b.i + c.i * d.i) % 7 = 3"
)
HUGE = "SELECT a.i, b.i AS j FROM 'numbers.csv' a, 'numbers.csv' b"
NUMBERS = 20_000


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.005)


class ScratchTest(unittest.TestCase):
    """Runs in a fresh folder that holds emp.csv, dept.csv and numbers.csv, with a fresh TMPDIR."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="tenon-", dir="/tmp")))
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.enterContext(patch.dict(os.environ, TMPDIR=str(self.temporary)))
        tempfile.tempdir = None  # or Python would go on using an earlier test's
        self.addCleanup(setattr, tempfile, "tempdir", None)
        os.chdir(self.folder)
        self.addCleanup(os.chdir, "/")
        Path("emp.csv").write_text("name,deptno\nAda,10\nBo,\nCé,20\n", "utf-8")
        Path("dept.csv").write_text("deptno,dname\n10,Sales\n20,R&D\n")
        Path("numbers.csv").write_text("i\n" + "".join(f"{i}\n" for i in range(1, NUMBERS + 1)))

    def start(self, *command: str | Path, **options: object) -> subprocess.Popen[str]:
        """A process, with pipes unless told otherwise, that does not outlive the test."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.enterContext(subprocess.Popen(command, encoding="utf-8", **(pipes | options)))
        self.addCleanup(process.kill)
        return process

    def run_program(self, *command: str | Path, given: str = "", status: int = 0) -> tuple[str, str]:
        """Standard output and standard error, with line ends as they were written."""
        done = subprocess.run(command, input=given.encode(), capture_output=True, timeout=PATIENCE_SECONDS)
        self.assertEqual(done.returncode, status, done.stderr.decode())
        return done.stdout.decode(), done.stderr.decode()
