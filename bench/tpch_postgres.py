"""The TPC-H files in a temporary PostgreSQL, as a second source of answers."""

import csv
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from tpch import DECIMAL_COLUMNS

sys.path.append(str(Path(__file__).resolve().parent.parent))

from tests.support.postgres import temporary_postgres

# PostgreSQL runs a correlated subquery once a row, which would take hours without these.
INDEXES = [
    "lineitem (l_orderkey)",
    "lineitem (l_partkey, l_suppkey)",
    "orders (o_orderkey)",
    "orders (o_custkey)",
    "partsupp (ps_partkey)",
    "part (p_partkey)",
    "supplier (s_suppkey)",
    "customer (c_custkey)",
]
SETTINGS = ["shared_buffers=256MB", "work_mem=128MB", "maintenance_work_mem=256MB", "autovacuum=off"]
DECIMAL = re.compile(r"-?\d+\.(\d+)")


def same_cell(a: str, b: str) -> bool:
    """Decimals are compared at the smaller scale."""
    if (first := DECIMAL.fullmatch(a)) and (second := DECIMAL.fullmatch(b)):
        return abs(Decimal(a) - Decimal(b)) * 2 <= Decimal(1).scaleb(-min(len(first[1]), len(second[1])))
    return a == b


@dataclass(frozen=True)
class Answer:
    rows: list[list[str]]

    def matches(self, others: list[list[str]]) -> bool:
        return 0 < len(self.rows) == len(others) and all(
            len(row) == len(other) and all(map(same_cell, row, other))
            for row, other in zip(self.rows, others, strict=True)
        )


@dataclass(frozen=True)
class TpchPostgres:
    psql: list[str]
    data: Path

    def run(self, script: str) -> str:
        command = [*self.psql, "--csv", "--tuples-only", "--set=ON_ERROR_STOP=1"]
        return subprocess.run(
            command, input=script, cwd=self.data, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def answer(self, sql: str) -> Answer:
        tables = {file.stem: file.stem for file in self.data.glob("*.csv")}
        return Answer(list(csv.reader(self.run(sql.format(**tables)).splitlines(keepends=True))))


def column_type(table: str, column: str) -> str:
    if column in DECIMAL_COLUMNS.get(table, []):
        return "numeric(15,2)"
    if column.endswith(("key", "size", "availqty", "linenumber", "shippriority")):
        return "bigint"
    return "date" if column.endswith("date") else "text"


@contextmanager
def loaded_postgres(data: Path) -> Iterator[TpchPostgres]:
    print(f"loading {data} into PostgreSQL", file=sys.stderr)
    with temporary_postgres(*SETTINGS) as server:
        postgres = TpchPostgres(server.psql(), data)
        for file in data.glob("*.csv"):
            with file.open() as lines:
                columns = ", ".join(f"{name} {column_type(file.stem, name)}" for name in next(csv.reader(lines)))
            postgres.run(
                f"CREATE UNLOGGED TABLE {file.stem} ({columns});\n\\copy {file.stem} FROM {file.name} CSV HEADER"
            )
        postgres.run("".join(f"CREATE INDEX ON {index};" for index in INDEXES) + "VACUUM ANALYZE;")
        os.sync()  # or the timed runs would compete with the write-back
        yield postgres
