"""A long-lived `tenon` that is given one statement at a time."""

import re
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass

from tests.support.programs import PATIENCE_SECONDS, TENON

END = "-- end --"


class EndedError(Exception):
    """The process has ended before its answer did."""


@dataclass(frozen=True)
class Answer:
    lines: list[str]  # the rows as CSV, or the error
    state: str | None


class Shell:
    def __init__(self, catalog, environment=None):
        self.process = subprocess.Popen(
            [TENON, catalog, "--format=csv", "--no-header", "-vON_ERROR_STOP=off"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=environment,
        )
        self.answered = 0
        self.is_closed = threading.Event()
        self.is_asking = False
        threading.Thread(target=self.end_if_it_hangs, daemon=True).start()

    def end_if_it_hangs(self):
        seen = None
        while not self.is_closed.wait(PATIENCE_SECONDS):
            if self.is_asking and seen == self.answered:
                self.process.terminate()
            seen = self.answered

    def ask(self, sql):
        self.is_asking = True
        with suppress(BrokenPipeError):
            self.process.stdin.write(f"{sql};\n\\echo {END}\n")
            self.process.stdin.flush()
        lines = []
        while (line := self.process.stdout.readline()) != END + "\n":
            if not line:
                raise EndedError(f"status {self.process.wait()} in {sql}: {lines[-20:]}")
            lines.append(line.rstrip("\n"))
        self.is_asking = False
        self.answered += 1
        error = re.search(r"ERROR (\w{5}):", "\n".join(lines))
        return Answer(lines, error and error[1])

    def rows(self, sql):
        answer = self.ask(sql)
        assert answer.state is None, f"{sql}: {answer.lines[-5:]}"
        return answer.lines

    def close(self):
        self.is_closed.set()
        self.process.kill()
        with suppress(BrokenPipeError), self.process:
            pass
