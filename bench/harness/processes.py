"""Runs a program as a whole process, and measures it."""

import csv
import os
import signal
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Command:
    words: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    input: str = ""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float = 0
    resident_mb: float = 0
    output: str = ""
    messages: str = ""
    error: str = ""  # empty if the process succeeded
    stopped: bool = False  # at the cutoff, so nothing but its time is known

    @property
    def answered(self) -> bool:
        return not (self.error or self.stopped)

    def rows(self) -> list[list[str]]:
        return list(csv.reader(self.output.splitlines(keepends=True)))


def run_measured(command: Command, folder: Path, scratch: Path, cutoff: float | None) -> Run:
    usage = scratch / "usage"
    stopped = threading.Event()
    start = time.perf_counter()
    with subprocess.Popen(
        # A direct child's peak would start from this interpreter's own memory.
        ["time", "--format=%U %S %M", f"--output={usage}", *command.words],
        cwd=folder,
        env=os.environ | command.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:

        def stop() -> None:
            stopped.set()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)

        timer = threading.Timer(cutoff or 0, stop)
        if cutoff:
            timer.start()
        try:
            output, messages = process.communicate(command.input.encode())
        except KeyboardInterrupt:
            stop()
            raise
        finally:
            timer.cancel()
    seconds = time.perf_counter() - start
    if cutoff and stopped.is_set() and process.returncode:
        return Run(cutoff, stopped=True)
    user, system, kilobytes = map(float, usage.read_text().split()[-3:])
    error = (messages.decode().strip() or f"exit status {process.returncode}") if process.returncode else ""
    return Run(seconds, user + system, kilobytes / 1024, output.decode(), messages.decode(), error)
