"""Runs `tenon serve` for a benchmark."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.harness.programs import ROOT

TENON = ROOT / "build" / "release" / "bin" / "tenon"


@contextmanager
def serving(catalog: Path, *flags: str) -> Iterator[tuple[int, int]]:
    """Gives the service's process id and its port."""
    log = catalog.with_suffix(".log")
    command = [str(TENON), "serve", catalog.name, "--port=0", *flags]
    with log.open("w") as errors, subprocess.Popen(command, cwd=catalog.parent, stderr=errors) as process:
        try:
            while not (address := re.search(r"listening on .*:(\d+)\n", log.read_text())):
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.05)
            yield process.pid, int(address[1])
        finally:
            process.terminate()
