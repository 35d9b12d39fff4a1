"""Runs one query in Tenon or DuckDB as a whole process, and measures it."""

import csv
import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workloads import Workload

Operator = dict[str, Any]


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    resident_mb: float
    files_left: int
    output: str
    error: str  # empty if the process succeeded

    def rows(self) -> list[list[str]]:
        return list(csv.reader(self.output.splitlines(keepends=True)))


@dataclass(frozen=True)
class Engine:
    program: Path
    threads: int
    memory_limit_mb: int

    def arguments(self, sql: str, cache: Path) -> list[str]:
        raise NotImplementedError

    def table(self, file: Path, workload: Workload) -> str:
        raise NotImplementedError

    def query(self, workload: Workload) -> str:
        return workload.sql

    def run(self, workload: Workload, data: Path, prefix: str = "") -> Run:
        tables = {file.stem: self.table(file, workload) for file in data.glob("*.csv")}
        if workload.from_parquet:
            tables = {name: f"'{name}.parquet'" for name in tables}
        sql = (workload.setup + prefix + self.query(workload)).format(**tables)
        with tempfile.TemporaryDirectory(dir=data.parent) as scratch:
            cache, usage = Path(scratch, "cache"), Path(scratch, "usage")
            cache.mkdir()
            # A direct child's peak would start from this interpreter's own memory.
            command = ["time", "--format=%U %S %M", f"--output={usage}", str(self.program)]
            start = time.perf_counter()
            done = subprocess.run(
                command + self.arguments(sql, cache), cwd=data, capture_output=True, text=True, check=False
            )
            seconds = time.perf_counter() - start
            user, system, kilobytes = map(float, usage.read_text().split()[-3:])
            files_left = sum(path.is_file() for path in cache.rglob("*"))
        error = (done.stderr.strip() or f"exit status {done.returncode}") if done.returncode else ""
        return Run(seconds, user + system, kilobytes / 1024, files_left, done.stdout, error)


class Tenon(Engine):
    def arguments(self, sql: str, cache: Path) -> list[str]:
        settings = [f"threads={self.threads}", f"memory_limit={self.memory_limit_mb}MB", f"cache_directory={cache}"]
        return ["--format", "csv", "--no-header", "-c", sql, *(word for s in settings for word in ("--set", s))]

    def table(self, file: Path, workload: Workload) -> str:
        options = f", sorted_by => '{workload.sorted_by}'" if workload.sorted_by else ""
        if types := ", ".join(f"{column} numeric(15,2)" for column in decimal_columns(file, workload)):
            options += f", types => '{types}'"
        return f"read_csv('{file.name}'{options})"

    def operators(self, workload: Workload, data: Path) -> list[Operator]:
        """Every operator of the analysed plan."""
        run = self.run(workload, data, "EXPLAIN (ANALYZE, FORMAT JSON) ")
        if run.error:
            raise SystemExit(f"{workload.name}: EXPLAIN failed: {run.error}")
        return flatten(json.loads(run.rows()[0][0]))


class DuckDB(Engine):
    def arguments(self, sql: str, cache: Path) -> list[str]:
        settings = [f"threads={self.threads}", f"memory_limit='{self.memory_limit_mb}MiB'", f"temp_directory='{cache}'"]
        settings.append("preserve_insertion_order=false")
        return ["-csv", "-noheader", "-c", "".join(f"SET {setting};" for setting in settings) + sql]

    def table(self, file: Path, workload: Workload) -> str:
        types = dict.fromkeys(decimal_columns(file, workload), "DECIMAL(15,2)")
        return f"read_csv('{file.name}', types = {types})" if types else f"read_csv('{file.name}')"

    def query(self, workload: Workload) -> str:
        return workload.duckdb_sql or workload.sql


def decimal_columns(file: Path, workload: Workload) -> list[str]:
    return (workload.decimal_columns or {}).get(file.stem, [])


def flatten(operator: Operator) -> list[Operator]:
    return [operator, *(each for child in operator["children"] for each in flatten(child))]


def spilled_bytes(operators: list[Operator]) -> int:
    return sum(operator.get("spilled_bytes", 0) for operator in operators)
