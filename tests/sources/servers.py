"""A PostgreSQL, a MySQL and a SQLite file for each class of tests, and Tenon's servers for them.

They are Debian's PostgreSQL and MariaDB, or else the PostgreSQL and MySQL in the conda prefix that NEW_SERVERS names.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg2

from tests.support.mariadb import MariaDb, temporary_mariadb
from tests.support.postgres import PROGRAMS, Postgres, temporary_postgres
from tests.support.statements import StatementTest

NEW_SERVERS = Path(os.environ["NEW_SERVERS"], "bin") if "NEW_SERVERS" in os.environ else None
MYSQLD = NEW_SERVERS / "mysqld" if NEW_SERVERS else None
# Those that start with o go through ODBC.
SERVERS = ("pg", "my", "lite", "opg", "omy")


class ServersTest(StatementTest):
    """Each server has a schema of its own name."""

    postgres: Postgres
    mysql: MariaDb

    @classmethod
    def setUpClass(cls) -> None:
        cls.postgres = cls.enterClassContext(temporary_postgres(programs=NEW_SERVERS or PROGRAMS))
        cls.mysql = cls.enterClassContext(temporary_mariadb("--max-allowed-packet=1G", mysqld=MYSQLD))

    def setUp(self) -> None:
        super().setUp()
        self.pg = self.new_postgres_session()
        self.pg.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC")
        self.my = self.enterContext(self.mysql.connect()).cursor()
        self.on_mysql("SET sql_mode = '', foreign_key_checks = 0; DROP DATABASE IF EXISTS shop; CREATE DATABASE shop")
        self.on_mysql("USE shop")
        definitions = {
            "pg": f"postgres OPTIONS ({self.postgres.options()}, dbname 'postgres')",
            "my": f"mysql OPTIONS ({self.mysql.options('shop')})",
            "lite": "sqlite OPTIONS (path 'shop.db')",
            "opg": f"odbc OPTIONS (connection '{self.postgres.odbc()}')",
            "omy": f"odbc OPTIONS (connection '{self.mysql.odbc('shop')}')",
            "olite": "odbc OPTIONS (connection 'Driver=SQLite3;Database=shop.db;BigInt=1')",
        }
        self.rows(
            *(f"CREATE SERVER {n} FOREIGN DATA WRAPPER {text}; CREATE SCHEMA {n}" for n, text in definitions.items())
        )

    def new_postgres_session(self) -> Any:
        connection = self.enterContext(closing(psycopg2.connect(self.postgres.libpq())))
        connection.autocommit = True
        return connection.cursor()

    def on_postgres(self, script: str) -> list[tuple[Any, ...]]:
        self.pg.execute(script)
        return list(self.pg.fetchall()) if self.pg.description else []

    def on_mysql(self, script: str) -> list[tuple[Any, ...]]:
        for statement in script.split(";"):
            self.my.execute(statement)
        return list(self.my.fetchall())

    def on_sqlite(self, script: str) -> list[tuple[Any, ...]]:
        with closing(sqlite3.connect("shop.db", isolation_level=None)) as connection:
            return [connection.execute(statement).fetchall() for statement in script.split(";")][-1]

    def import_all(self) -> None:
        schemas = {"pg": "public", "my": "shop", "opg": "public", "omy": "shop"}
        if Path("shop.db").exists():
            schemas |= {"lite": "main", "olite": "main"}
        self.rows(*(f"IMPORT FOREIGN SCHEMA {own} FROM SERVER {name} INTO {name}" for name, own in schemas.items()))
