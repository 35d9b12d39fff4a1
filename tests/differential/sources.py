"""Spreads a round's tables over every kind of source, whose own comparison of text is not Tenon's."""

import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import psycopg2
from reports import EVENT_SIZES
from times import TIME_COLUMNS

from tests.support.mariadb import MariaDb
from tests.support.postgres import Postgres
from tests.support.trino import Trino

COLLATED = {"pg": ' COLLATE "und-x-icu"', "my": "", "lite": " COLLATE NOCASE"}
# Each round has a favourite, so that whole joins lie on one server.
FAVOURITES = ("pg", "my", "pg", "my", "lite", "parquet", "opg", "omy", "xlsx")
KINDS = ("pg", "my", "lite", "opg", "omy", "csv", "parquet", "jsonl", "xlsx")
TRINO_KINDS = ("pg", "my") * 3 + ("lake", "lake", "csv")
TRINO_TYPES = {"text": "varchar", "double precision": "double", "timestamp": "timestamp(6)"}
TRINO_TYPES["timestamptz"] = "timestamp(6) with time zone"
MYSQL_TYPES = {"timestamp": "datetime(6)", "timestamptz": "timestamp(6) NULL"}
WITHOUT_ZONES = ("lite", "opg", "omy")
# A table of events on PostgreSQL may claim to be this many times larger, so that the planner treats it as one that is.
CLAIMED_SCALES = (1, 10_000)


@dataclass
class Servers:
    postgres: Postgres
    mariadb: MariaDb | None = None
    trino: Trino | None = None


def stored_text(value, kind):
    if kind == "my" and isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return value if value is None else str(value)


def fill(cursor, table, name, kind, rows):
    types = {column: MYSQL_TYPES.get(text, text) if kind == "my" else text for column, text in table.types.items()}
    types["s"] += COLLATED[kind]
    if kind == "my":
        cursor.execute("SET time_zone = '+00:00'")
    cursor.execute(f"CREATE TABLE {name} ({', '.join(map(' '.join, types.items()))}, PRIMARY KEY (id))")
    for number, columns in enumerate(("i, j", *(column for column in TIME_COLUMNS if column in types))):
        cursor.execute(f"CREATE INDEX {name}_{number} ON {name} ({columns})")
    marks = ", ".join("?" if kind == "lite" else "%s" for _ in types)
    cursor.executemany(f"INSERT INTO {name} VALUES ({marks})", [[stored_text(v, kind) for v in row] for row in rows])
    cursor.execute(f"ANALYZE {'TABLE ' if kind == 'my' else ''}{name}")


def store(table, kind, rows, servers, folder: Path, scale: int = 1) -> list[str]:
    """Stores the table, and returns the statements that give Tenon its name."""
    connect = {
        "pg": lambda: psycopg2.connect(servers.postgres.libpq()),
        "my": lambda: servers.mariadb.connect("mysql"),
        "lite": lambda: sqlite3.connect(folder / "t.db"),
    }
    name = f"{table.name}_{folder.name}"
    setup = []
    if (home := kind.removeprefix("o")) in connect:
        with closing(connect[home]()) as connection:
            fill(connection.cursor(), table, name, home, rows)
            if home == "pg":
                connection.cursor().execute(
                    f"UPDATE pg_class SET reltuples = reltuples * {scale} WHERE relname = '{name}'"
                )
            connection.commit()
        source = f"SERVER {kind} OPTIONS (table_name '{name}')"
    elif kind == "lake":
        types = ", ".join(f"{column} {TRINO_TYPES.get(text, text)}" for column, text in table.types.items())
        servers.trino.rows(f"CREATE TABLE memory.default.{name} ({types.replace('numeric', 'decimal')})")
        if table.rows:
            values = ", ".join(table.rows).replace("float8", "double")
            values = re.sub(r"timestamptz '([^']*)\+00'", r"timestamp '\1 UTC'", values)
            servers.trino.rows(f"INSERT INTO memory.default.{name} VALUES {values}")
        source = f"SERVER lake OPTIONS (schema_name 'default', table_name '{name}')"
    else:
        path = f"{folder}/{name}.{kind}"
        setup += [*table.statements(), f"COPY {table.name} TO '{path}'", f"DROP TABLE {table.name}"]
        source = f"SERVER files OPTIONS (path '{path}')"
    return [*setup, f"CREATE FOREIGN TABLE {table.name} ({', '.join(map(' '.join, table.types.items()))}) {source}"]


def reached_servers(servers) -> list[str]:
    return [
        f"CREATE SERVER pg FOREIGN DATA WRAPPER postgres OPTIONS ({servers.postgres.options()}, trino_catalog 'pg')",
        f"CREATE SERVER my FOREIGN DATA WRAPPER mysql OPTIONS ({servers.mariadb.options('mysql')}, trino_catalog 'my')",
    ]


def homes_of_events(random, servers) -> list[str]:
    """The largest two and a small one share a server, and another small one is a file."""
    if not servers.mariadb:
        return ["session"] * len(EVENT_SIZES)
    if servers.trino:
        server, others = random.choice(("pg", "my", "lake")), TRINO_KINDS
    else:
        server, others = random.choice(("pg", "pg", "pg", "my", "my", "lite", "opg", "omy", "parquet")), KINDS[:-1]
    file = random.choice(("csv", "parquet"))
    return [random.choice((server, *others)), file, server, random.choice(others), server, server]


def store_events(random, tables, homes, rows_of, servers, folder: Path) -> list[str]:
    setup = []
    for table, home in zip(tables, homes, strict=True):
        scale = random.choice(CLAIMED_SCALES) if len(table.rows) > 100 else 1
        setup += store(table, home, rows_of(table), servers, folder, scale)
    return setup


def spread(random, tables, rows_of, servers, folder: Path) -> list[str]:
    favourite = random.choice(FAVOURITES)
    setup = [
        *reached_servers(servers),
        f"CREATE SERVER lite FOREIGN DATA WRAPPER sqlite OPTIONS (path '{folder}/t.db')",
        f"CREATE SERVER opg FOREIGN DATA WRAPPER odbc OPTIONS (connection '{servers.postgres.odbc()}')",
        f"CREATE SERVER omy FOREIGN DATA WRAPPER odbc OPTIONS (connection '{servers.mariadb.odbc('mysql')}')",
    ]
    for table in tables:
        kind = favourite if random.random() < 0.6 else random.choice(KINDS)
        if kind == "xlsx" and any("" in row for row in rows_of(table)):
            kind = "csv"  # an empty cell of a sheet is NULL
        setup += store(table, kind, rows_of(table), servers, folder)
    return setup


def spread_for_trino(random, tables, rows_of, servers, folder: Path) -> list[str]:
    """The cluster has some of the tables and reaches others, and the files travel with the queries."""
    kinds = random.sample(TRINO_KINDS, len(tables))
    setup = [*reached_servers(servers), servers.trino.server("lake", "memory")]
    for table, kind in zip(tables, kinds, strict=True):
        setup += store(table, kind, rows_of(table), servers, folder)
    return setup
