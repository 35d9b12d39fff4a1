"""A query, and all that an engine must know to run it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from tpch import with_scale


@dataclass(frozen=True)
class Query:
    name: str
    data_set: str  # as bench_generate names it
    sql: str  # {name} stands for the file name.csv
    duckdb_sql: str | None = None  # where DuckDB has a spelling of its own
    polars_function: str = ""  # as module.function
    setup: str = ""  # statements that run first, within the timing
    decimal_columns: dict[str, list[str]] | None = None  # by file
    decimal_type: str = "numeric(15,2)"  # of those, in Tenon
    nested_columns: dict[str, str] | None = None  # with DuckDB's types, which they have in the Parquet file
    sorted_by: str | None = None  # of every file; DuckDB has no such option
    from_parquet: bool = False  # as DuckDB writes it
    scale: float = 1

    @property
    def format(self) -> str:
        return "parquet" if self.from_parquet else "csv"

    def at_scale(self, scale: float) -> Self:
        sql = self.sql.replace("{ten_million}", str(int(10e6 * scale)))
        return replace(self, sql=with_scale(sql, scale), scale=scale)

    def files(self, data: Path) -> list[Path]:
        tables = sorted(set(re.findall(r"\{(\w+)\}", self.setup + self.sql)))
        return [data / f"{table}.{self.format}" for table in tables]

    def decimals_of(self, file: Path) -> list[str]:
        """Those that an engine must be told of: a Parquet file has its types."""
        return (self.decimal_columns or {}).get(file.stem, []) if file.suffix == ".csv" else []
