"""Gives each engine a query. One process makes a view of each file, and then runs the query several times."""

import functools
import json
import re
import statistics
import sys
import tempfile
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from bench.harness.peer_session import Job, Rows, csv_rows
from bench.harness.processes import Command, Run, run_measured
from bench.harness.programs import ROOT, find_library, find_polars_python
from bench.harness.workloads import Query

TENON = "tenon"
# With these, the peers' answers are PostgreSQL's, and ClickHouse does not remember which rows passed a condition.
DUCKDB_SETTINGS = "default_null_order='nulls_last_on_asc_first_on_desc' integer_division=true"
CLICKHOUSE_SETTINGS = (
    "join_use_nulls=1 group_by_use_nulls=1 format_csv_null_representation='' "
    "intersect_default_mode='DISTINCT' except_default_mode='DISTINCT' union_default_mode='DISTINCT' "
    "use_query_condition_cache=0"
)


@dataclass
class Series:
    """One engine's runs of one query."""

    times: list[float] = field(default_factory=list)
    rows: Rows = field(default_factory=list)
    start_seconds: float = 0  # before the first of them
    resident_mb: float = 0
    files_left: int = 0
    error: str = ""

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)


def typed_columns(query: Query, file: Path) -> dict[str, str]:
    """A Parquet file has its own types."""
    listed = query.types.get(table_of(file), "") if file.suffix == ".csv" else ""
    return dict(column.split(" ") for column in listed.split(", ") if column)


def table_of(file: Path) -> str:
    return file.name.partition(".")[0]


def tenon_source(query: Query, file: Path) -> str:
    options = f", sorted_by => '{query.sorted_by}'" if query.sorted_by else ""
    if types := ", ".join(" ".join(column) for column in typed_columns(query, file).items()):
        options += f", types => '{types}'"
    return f"read_{query.format}('{file.name}'{options})" if options else f"'{file.name}'"


def duckdb_source(query: Query, file: Path) -> str:
    types = typed_columns(query, file)
    return f"read_csv('{file.name}', types = {types})" if types else f"'{file.name}'"


def clickhouse_source(query: Query, file: Path) -> str:
    hints = ", ".join(f"{name} {kind.capitalize()}" for name, kind in typed_columns(query, file).items())
    source = f"file('{file.name}', {'CSVWithNames' if query.format == 'csv' else 'Parquet'})"
    return f"{source} SETTINGS schema_inference_hints = '{hints}'" if hints else source


def with_views(engine: str, query: Query, files: list[Path], scratch: Path) -> list[str]:
    source = {TENON: tenon_source, "duckdb": duckdb_source, "clickhouse": clickhouse_source}[engine]
    kind = "TABLE IF NOT EXISTS" if query.is_stored else "VIEW"
    views = [f"CREATE {kind} {table_of(file)} AS SELECT * FROM {source(query, file)}" for file in files]
    return views + ["CHECKPOINT"] * (query.is_stored and engine == "duckdb") + query.statements(engine, scratch)


@functools.cache
def stores() -> tempfile.TemporaryDirectory[str]:
    """The queries of one run share them."""
    return tempfile.TemporaryDirectory(dir=ROOT / "build")


def store_for(engine: str, query: Query, files: list[Path]) -> str:
    return f"{stores().name}/{files[0].parent.name}.{engine}" if query.is_stored else ""


def tenon_command(program: Path, query: Query, files: list[Path], scratch: Path) -> Command:
    *setup, timed = with_views(TENON, query, files, scratch)
    cache = scratch / "cache"
    settings = [f"threads={query.threads}", f"memory_limit={query.memory_limit_mb}MB", f"cache_directory={cache}"]
    words = [str(program), "--format=csv", "--no-header", *(f"--set={setting}" for setting in settings)]
    words += [store_for(TENON, query, files)] * query.is_stored
    return Command([*words, *(f"-c{sql}" for sql in [*setup, "\\timing on", *[timed] * query.repeats])])


def peer_command(peer: str, query: Query, files: list[Path], scratch: Path, patience: float) -> Command:
    cache, limit = scratch / "cache", query.memory_limit_mb
    if peer == "polars":
        statements = [f"{query.polars}.{query.name}"]
    elif peer == "duckdb":
        own = f"threads={query.threads} memory_limit='{limit}MiB' temp_directory='{cache}' {DUCKDB_SETTINGS}"
        own += " preserve_insertion_order=false"
        statements = [f"SET {setting}" for setting in own.split()] + with_views(peer, query, files, scratch)
    else:
        own = f"max_threads={query.threads} max_memory_usage={limit << 20} {CLICKHOUSE_SETTINGS}"
        statements = [f"SET {', '.join(own.split())}", *with_views(peer, query, files, scratch)]
    decimals = {table_of(file): re.findall(r"(\w+) decimal", query.types.get(table_of(file), "")) for file in files}
    tables = {"format": query.format, "scale": query.scale, "sorted_by": query.sorted_by, "decimals": decimals}
    tables["place"] = query.place
    job = Job(peer, "" if peer == "polars" else str(find_library(peer)), statements, query.repeats, patience, tables)
    job = replace(job, database=store_for(peer, query, files))
    python = find_polars_python() if peer == "polars" else sys.executable
    environment = {"PYTHONPATH": str(ROOT), "POLARS_MAX_THREADS": str(query.threads), "POLARS_TEMP_DIR": str(cache)}
    return Command([str(python), "-B", "-m", "bench.harness.peer_session"], environment, json.dumps(asdict(job)))


def tenon_series(run: Run) -> Series:
    times = [float(time) / 1000 for time in re.findall(r"^Time: ([\d.]+) ms", run.messages, re.MULTILINE)]
    rows = csv_rows(run.output)
    return Series(times, rows[: len(rows) // len(times)], run.seconds - sum(times))


@dataclass(frozen=True)
class Engines:
    tenon: Path

    def run(self, engine: str, query: Query, files: list[Path], patience: float = float("inf")) -> Series:
        """A peer whose runs take far longer than `patience` is stopped."""
        cutoff = None if patience == float("inf") else 10 + 3 * query.repeats * patience
        with tempfile.TemporaryDirectory(dir=self.tenon.parents[1]) as name:
            scratch = Path(name)
            (scratch / "cache").mkdir()
            if engine == TENON:
                command = tenon_command(self.tenon, query, files, scratch)
            else:
                command = peer_command(engine, query, files, scratch, patience)
            run = run_measured(command, files[0].parent, scratch, cutoff)
            if not run.answered:
                lines = [line for line in run.error.splitlines() if not line.startswith(("Tim", "NOTICE"))]
                return Series(error=lines[0][:200] if lines else f"stopped after {run.seconds:.0f} s")
            series = tenon_series(run) if engine == TENON else Series(**json.loads(run.output))
            series.resident_mb = run.resident_mb
            series.files_left = sum(path.is_file() for path in (scratch / "cache").rglob("*"))
            return series
