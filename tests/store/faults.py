"""Steers fault_injector.cpp, and checks what a fault leaves in a catalog's folder."""

import errno
import mmap
import os
from dataclasses import dataclass
from pathlib import Path

from tests.support.programs import BUILD

INJECTOR = BUILD / "lib" / "libfault_injector.so"
CALLS, FIRST, LAST, ACTION = range(4)
NEVER = 2**62
# A commit that fails with this may have been made. With any other error, it has not.
IN_DOUBT = "08007"
DISK_STATES = {"58030", "53100", IN_DOUBT}


@dataclass(frozen=True)
class Fault:
    name: str
    action: int
    lasts: bool = False  # so that all later calls fail too


KILL_BEFORE = Fault("a kill before", -1)
KILL_AFTER = Fault("a kill after", -2)
KILL_AFTER_COMMIT = Fault("a kill after the COMMIT of", -3)
IO_ERROR = Fault("an I/O error at", errno.EIO)
FULL_DISK = Fault("a full disk from", errno.ENOSPC, lasts=True)


class FaultPlan:
    """Holds for the processes that are started with its `environment`."""

    def __init__(self, name):
        path = Path(name).absolute()
        path.write_bytes(bytes(32))
        with path.open("r+b") as file:
            self.fields = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        self.disarm()
        self.environment = os.environ | {
            "LD_PRELOAD": str(INJECTOR.resolve(strict=True)),
            "TENON_FAULT_PLAN": str(path),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }

    def arm(self, fault, call):
        """Calls count from 1."""
        self.fields[CALLS] = 0
        self.fields[ACTION] = fault.action
        self.fields[LAST] = NEVER if fault.lasts else call
        self.fields[FIRST] = call

    def disarm(self):
        self.fields[FIRST] = NEVER

    def has_struck(self):
        return self.fields[CALLS] >= self.fields[FIRST]


LISTED_FILES = "SELECT DISTINCT path FROM tenon.table_files WHERE path IS NOT NULL"


def stray_files(catalog, listed):
    """Those that are neither a table's file, nor one of its key indexes, nor shared by all processes."""
    known = {"locks", "sequences", *(Path(path).name for path in listed)}
    return [
        file.name
        for file in Path(f"{catalog}.tables").iterdir()
        if (file.name.rsplit(".", 2)[0] if file.suffix == ".keys" else file.name) not in known
    ]
