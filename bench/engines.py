"""How Tenon, DuckDB and Polars are given a query."""

import json
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from processes import Command, Run, run_measured
from query import Query

Operator = dict[str, Any]


@dataclass(frozen=True)
class Engine:
    program: Path
    threads: int
    memory_limit_mb: int

    def command(self, query: Query, data: Path, cache: Path) -> Command:
        raise NotImplementedError

    def version(self) -> str:
        return first_line(self.program, "--version")

    def run(self, query: Query, data: Path, cutoff: float | None = None) -> Run:
        with tempfile.TemporaryDirectory(dir=data.parent) as scratch:
            cache = Path(scratch, "cache")
            cache.mkdir()
            run = run_measured(self.command(query, data, cache), data, Path(scratch), cutoff)
            return replace(run, files_left=sum(path.is_file() for path in cache.rglob("*")))


class Tenon(Engine):
    def command(self, query: Query, data: Path, cache: Path) -> Command:
        sql = (query.setup + query.sql).format(**{file.stem: self.table(file, query) for file in query.files(data)})
        settings = [f"threads={self.threads}", f"memory_limit={self.memory_limit_mb}MB", f"cache_directory={cache}"]
        flags = [word for setting in settings for word in ("--set", setting)]
        return Command([str(self.program), "--format", "csv", "--no-header", *flags, "-c", sql])

    def table(self, file: Path, query: Query) -> str:
        options = f", sorted_by => '{query.sorted_by}'" if query.sorted_by else ""
        if types := ", ".join(f"{column} {query.decimal_type}" for column in query.decimals_of(file)):
            options += f", types => '{types}'"
        return f"read_{query.format}('{file.name}'{options})"

    def operators(self, query: Query, data: Path) -> list[Operator]:
        """Every operator of the analysed plan."""
        run = self.run(replace(query, sql="EXPLAIN (ANALYZE, FORMAT JSON) " + query.sql), data)
        if run.error:
            raise SystemExit(f"{query.name}: EXPLAIN failed: {run.error}")
        return flatten(json.loads(run.rows()[0][0]))


class DuckDB(Engine):
    def command(self, query: Query, data: Path, cache: Path) -> Command:
        tables = {file.stem: self.table(file, query) for file in query.files(data)}
        sql = (query.setup + (query.duckdb_sql or query.sql)).format(**tables)
        settings = [f"threads={self.threads}", f"memory_limit='{self.memory_limit_mb}MiB'", f"temp_directory='{cache}'"]
        settings.append("preserve_insertion_order=false")
        script = "".join(f"SET {setting};" for setting in settings) + sql
        return Command([str(self.program), "-csv", "-noheader", "-nullvalue", "", "-c", script])

    @staticmethod
    def table(file: Path, query: Query) -> str:
        types = dict.fromkeys(query.decimals_of(file), "DECIMAL(15,2)")
        if file.suffix == ".csv":
            types |= query.nested_columns or {}
        options = f", types = {types}" if types else ""
        return f"read_{file.suffix[1:]}('{file.name}'{options})"


@dataclass(frozen=True)
class Polars(Engine):
    """The program is a Python that has Polars, which takes no memory limit."""

    mode: str  # streaming or in-memory

    def command(self, query: Query, data: Path, cache: Path) -> Command:
        script = Path(__file__).with_name("polars_main.py")
        arguments = [query.polars_function, self.mode, query.format, str(query.scale), query.sorted_by or ""]
        environment = {"POLARS_MAX_THREADS": str(self.threads), "POLARS_TEMP_DIR": str(cache)}
        return Command([str(self.program), str(script), *arguments], environment)

    def version(self) -> str:
        return first_line(self.program, "-c", "import polars; print(polars.__version__)")


def first_line(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.partition("\n")[0]


def flatten(operator: Operator) -> list[Operator]:
    return [operator, *(each for child in operator["children"] for each in flatten(child))]


def spilled_bytes(operators: list[Operator]) -> int:
    return sum(operator.get("spilled_bytes", 0) for operator in operators)
