"""A real MariaDB or MySQL in a temporary folder, on a free port of the loopback interface."""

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

SETTINGS = ["--innodb-flush-log-at-trx-commit=0", "--character-set-server=utf8mb4"]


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
def temporary_mariadb(*options: str, mysqld: Path | None = None) -> Iterator[MariaDb]:
    """It is Debian's MariaDB, or the MySQL that `mysqld` names."""
    with tempfile.TemporaryDirectory(prefix="tenon-maria-", dir="/tmp") as name:
        common = ["--no-defaults", f"--datadir={name}/data", f"--user={getpass.getuser()}", *SETTINGS]
        # A server that starts removes the temporary tables that it finds, whoever made them.
        common.append(f"--tmpdir={name}")
        if mysqld:
            common += ["--mysqlx=0", "--skip-log-bin", "--innodb-doublewrite=0"]
            install = [str(mysqld), *common, "--initialize-insecure"]
        else:
            common += ["--innodb-log-file-size=8M"]
            install = ["mariadb-install-db", *common, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(install, capture_output=True, check=True)
        server, log = MariaDb(free_port()), Path(name, "log")
        address = ["--bind-address=127.0.0.1", f"--port={server.port}", f"--socket={name}/socket"]
        program = str(mysqld or "/usr/sbin/mariadbd")
        command = [program, *common, *address, *options, f"--pid-file={name}/pid"]
        with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                while "ready for connections" not in log.read_text():
                    if process.poll() is not None:
                        raise RuntimeError(f"MariaDB did not start: {log.read_text()}")
                    time.sleep(0.02)
                yield server
            finally:
                process.kill()
