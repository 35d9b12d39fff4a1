"""A real PostgreSQL 15 in a temporary folder, reached only by the Unix socket there."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path("/usr/lib/postgresql/15/bin")
PORT = 5432  # only names the socket's file


@dataclass(frozen=True)
class Postgres:
    folder: Path

    def libpq(self, database: str = "postgres") -> str:
        return f"host={self.folder} port={PORT} user=postgres dbname={database}"

    def odbc(self, database: str = "postgres") -> str:
        return f"Driver=PostgreSQL Unicode;Server={self.folder};Port={PORT};UID=postgres;Database={database};CommLog=0"

    def psql(self, database: str = "postgres") -> list[str]:
        return [str(PROGRAMS / "psql"), "--no-psqlrc", "--quiet", self.libpq(database)]


def run_as_owner(folder: Path, program: str, *arguments: str) -> None:
    owner = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    command = [str(PROGRAMS / program), "--pgdata", str(folder / "data"), *arguments]
    done = subprocess.run(command, cwd=folder, user=owner, capture_output=True, text=True, check=False)
    if done.returncode:
        log = folder / "log"
        raise RuntimeError(f"{program} failed: {done.stderr}{log.read_text() if log.exists() else ''}")


@contextmanager
def temporary_postgres(*settings: str) -> Iterator[Postgres]:
    """Each setting is NAME=VALUE."""
    if not (PROGRAMS / "initdb").exists():
        raise RuntimeError(f"PostgreSQL 15 is not in {PROGRAMS}: install the package postgresql-15")
    # A socket's path must be short, and the server's user must be able to reach it.
    with tempfile.TemporaryDirectory(prefix="tenon-pg-", dir="/tmp") as name:
        folder = Path(name)
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
        run_as_owner(folder, "initdb", "--locale=C", "--encoding=UTF8", "--username=postgres", "-Atrust", "--no-sync")
        fixed = ("listen_addresses=", f"unix_socket_directories={folder}", f"port={PORT}", "timezone=UTC")
        options = " ".join(f"-c {setting}" for setting in (*fixed, "fsync=off", "jit=off", *settings))
        run_as_owner(folder, "pg_ctl", "start", "--wait", f"--log={folder / 'log'}", f"--options={options}")
        try:
            yield Postgres(folder)
        finally:
            run_as_owner(folder, "pg_ctl", "stop", "--mode=immediate")
