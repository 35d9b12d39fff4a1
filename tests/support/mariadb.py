"""A real MariaDB in a temporary folder, on a free port of the loopback interface."""

import getpass
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pymysql

from tests.support.postgres import free_port

SETTINGS = ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0", "--character-set-server=utf8mb4"]


@dataclass(frozen=True)
class MariaDb:
    port: int

    def connect(self, database: str | None = None) -> pymysql.Connection:
        return pymysql.connect(host="127.0.0.1", port=self.port, user="root", database=database, autocommit=True)

    def options(self, database: str) -> str:
        return f"host '127.0.0.1', port '{self.port}', user 'root', dbname '{database}'"

    def odbc(self, database: str) -> str:
        return f"Driver=MariaDB Unicode;Server=127.0.0.1;Port={self.port};UID=root;Database={database}"


@contextmanager
def temporary_mariadb(*options: str) -> Iterator[MariaDb]:
    with tempfile.TemporaryDirectory(prefix="tenon-maria-", dir="/tmp") as name:
        common = ["--no-defaults", f"--datadir={name}/data", f"--user={getpass.getuser()}", *SETTINGS]
        install = ["mariadb-install-db", *common, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(install, capture_output=True, check=True)
        server, log = MariaDb(free_port()), Path(name, "log")
        address = ["--bind-address=127.0.0.1", f"--port={server.port}", f"--socket={name}/socket"]
        command = ["/usr/sbin/mariadbd", *common, *address, *options, f"--pid-file={name}/pid", f"--tmpdir={name}"]
        with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                while "ready for connections" not in log.read_text():
                    if process.poll() is not None:
                        raise RuntimeError(f"MariaDB did not start: {log.read_text()}")
                    time.sleep(0.02)
                yield server
            finally:
                process.kill()
