"""Reads the workloads. Each is a TOML file of settings and a file of queries; docs/performance.md describes both."""

import re
import tomllib
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
PEERS = ("duckdb", "clickhouse", "polars")


@dataclass(frozen=True)
class Query:
    workload: str
    name: str
    sql: str  # the last statement is timed
    title: str = ""
    variant: str = ""
    data: str = ""  # as bench_generate names it, or a folder
    format: str = "csv"
    scale: float = 1
    types: dict[str, str] = field(default_factory=dict)  # by table, of the columns that a CSV file cannot tell
    sorted_by: str = ""  # of every file
    place: str = ""  # where Polars finds the files, if not on this machine
    threads: int = 0
    repeats: int = 0
    memory_limit_mb: int = 0
    limit_share: tuple[str, int] | None = None  # a limit that is the size of that table's CSV file over the number
    peers: tuple[str, ...] = PEERS
    duckdb_sql: str = ""  # where DuckDB has a spelling of its own
    polars: str = ""  # the module that has a function of this name
    is_raced: bool = True  # or else a peer only gives the answer, with all the memory that it wants
    is_stored: bool = False  # each engine first loads the files into its own storage
    counts_start: bool = False
    beside: dict[str, Any] = field(default_factory=dict)  # other settings, with which Tenon is timed in a peer's place
    target: dict[str, float] = field(default_factory=dict)  # by format, for the geometric mean of the ratios
    most_ratio: float = 1.5
    most_seconds: float = 0
    most_resident_mb: int = 0

    @property
    def label(self) -> str:
        return "/".join(part for part in (self.workload, self.variant, self.name, self.format) if part)

    def statements(self, peer: str, scratch: Path) -> list[str]:
        """A name in braces that is no placeholder is a table's."""
        values = placeholders(self.scale) | {"scratch": str(scratch)}
        sql = self.duckdb_sql if peer == "duckdb" and self.duckdb_sql else self.sql
        if Path(self.data).is_absolute():
            return [sql]
        return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[1]), sql).split(";")

    def reads(self, table: str) -> bool:
        return re.search(rf"\b{re.escape(table)}\b", self.sql, re.IGNORECASE) is not None


def placeholders(scale: float) -> dict[str, str]:
    return {"fraction": f"{0.0001 / scale:.10f}".rstrip("0"), "ten_million": str(int(10e6 * scale))}


def read_scripts(file: Path) -> dict[str, str]:
    """Each follows a line like `-- name: a remark`."""
    parts = re.split(r"^-- (\w+):.*\n", file.read_text(), flags=re.MULTILINE)
    return {name: script.strip().removesuffix(";") for name, script in zip(parts[1::2], parts[2::2], strict=True)}


def read_workload(file: Path) -> list[Query]:
    shared = tomllib.loads(file.read_text())
    scripts = read_scripts(file.with_name(shared.pop("sql", file.stem) + ".sql"))
    own, variants = shared.pop("queries", {}), shared.pop("variants", {"": {}})
    if unknown := own.keys() - scripts.keys():
        raise SystemExit(f"{file}: no query is named {min(unknown)}")
    queries = []
    for variant, changes in variants.items():
        for name, sql in scripts.items():
            settings = shared | changes | own.get(name, {})
            formats = settings.pop("formats", ["csv"])
            if unknown := settings.keys() - {each.name for each in fields(Query)}:
                raise SystemExit(f"{file}: there is no setting {min(unknown)}")
            queries += [Query(file.stem, name, sql, variant=variant, format=each, **settings) for each in formats]
    return queries


def read_workloads() -> list[Query]:
    return [query for file in sorted(WORKLOADS.glob("*.toml")) for query in read_workload(file)]


def read_folders(tables: Path, queries: Path) -> list[Query]:
    """A query for each .sql file, on the Parquet files of a folder, or else on its CSV files."""
    file_format = "parquet" if any(tables.glob("*.parquet")) else "csv"
    if not any(tables.glob(f"*.{file_format}")) or not any(queries.glob("*.sql")):
        raise SystemExit(f"{tables} must hold .parquet or .csv files, and {queries} .sql files.")
    model = Query(tables.resolve().name, "", "", f"The queries of {queries} on {tables}", data=str(tables.resolve()))
    model = replace(model, format=file_format, target={file_format: 0.5})
    files = sorted(queries.glob("*.sql"))
    return [replace(model, name=file.stem, sql=file.read_text().strip().removesuffix(";")) for file in files]
