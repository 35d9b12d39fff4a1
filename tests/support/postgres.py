"""A real PostgreSQL in a temporary folder, reached by the Unix socket there or on the loopback interface."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path("/usr/lib/postgresql/15/bin")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass(frozen=True)
class Postgres:
    folder: Path
    port: int

    def options(self) -> str:
        return f"host '127.0.0.1', port '{self.port}', user 'postgres'"

    def libpq(self, database: str = "postgres") -> str:
        return f"host={self.folder} port={self.port} user=postgres dbname={database}"

    def odbc(self, database: str = "postgres") -> str:
        address = f"Server={self.folder};Port={self.port}"
        return f"Driver=PostgreSQL Unicode;{address};UID=postgres;Database={database};CommLog=0"

    def psql(self, database: str = "postgres") -> list[str]:
        return [str(PROGRAMS / "psql"), "--no-psqlrc", "--quiet", self.libpq(database)]


def run_as_owner(folder: Path, program: Path, *arguments: str) -> None:
    owner = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    command = [str(program), "--pgdata", str(folder / "data"), *arguments]
    done = subprocess.run(command, cwd=folder, user=owner, capture_output=True, text=True, check=False)
    if done.returncode:
        log = folder / "log"
        raise RuntimeError(f"{program} failed: {done.stderr}{log.read_text() if log.exists() else ''}")


@contextmanager
def postgres_in(folder: Path, *settings: str, programs: Path = PROGRAMS) -> Iterator[Postgres]:
    """Runs the folder's cluster, which is made if there is none. Each setting is NAME=VALUE.

    It is Debian's version 15 unless `programs` has another.
    """
    if not (PROGRAMS / "initdb").exists():
        raise RuntimeError(f"PostgreSQL 15 is not in {PROGRAMS}: install the package postgresql-15")
    if os.geteuid() == 0:
        shutil.chown(folder, "postgres")
    if not (folder / "data").exists():
        run_as_owner(
            folder, programs / "initdb", "--locale=C", "--encoding=UTF8", "--username=postgres", "-Atrust", "--no-sync"
        )
    port = free_port()
    fixed = ("listen_addresses=127.0.0.1", f"unix_socket_directories={folder}", f"port={port}", "timezone=UTC")
    options = " ".join(f"-c {setting}" for setting in (*fixed, "fsync=off", "jit=off", *settings))
    run_as_owner(folder, programs / "pg_ctl", "start", "--wait", f"--log={folder / 'log'}", f"--options={options}")
    try:
        yield Postgres(folder, port)
    finally:
        run_as_owner(folder, programs / "pg_ctl", "stop", "--mode=immediate")


@contextmanager
def temporary_postgres(*settings: str, programs: Path = PROGRAMS) -> Iterator[Postgres]:
    # A socket's path must be short, and the server's user must be able to reach it.
    with (
        tempfile.TemporaryDirectory(prefix="tenon-pg-", dir="/tmp") as name,
        postgres_in(Path(name), *settings, programs=programs) as server,
    ):
        yield server
