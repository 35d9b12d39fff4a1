"""Generates the workloads' files under build/bench, once for each version of their generator."""

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from bench.harness.engines import TENON, Engines, table_of
from bench.harness.programs import ROOT
from bench.harness.workloads import Query

DATA = ROOT / "build" / "bench"
SOURCE_PREFIXES = {"sorted": "large", "thousand": "keyed"}  # the others' sources have their names
WORKBOOK_ROWS = 1_000_000


def fingerprint(data_set: str) -> str:
    family = data_set.partition("-")[0]
    sources = ("data_files.h", "skew.h", f"{SOURCE_PREFIXES.get(family, family)}_data.cpp")
    return hashlib.sha256(b"".join((ROOT / "bench" / "generators" / name).read_bytes() for name in sources)).hexdigest()


def generate(data_set: str, scale: float, engines: Engines) -> Path:
    folder = DATA / f"{data_set}-{scale:g}"
    finished = folder / "finished"
    if not finished.exists() or finished.read_text() != fingerprint(data_set):
        print(f"generating {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        subprocess.run([engines.tenon.with_name("bench_generate"), data_set, str(scale)], cwd=folder, check=True)
        finished.write_text(fingerprint(data_set))
    return folder


def convert(source: Path, file: Path, query: Query, engines: Engines) -> None:
    """DuckDB writes the Parquet files, with its defaults."""
    print(f"writing {file}", file=sys.stderr)
    draft = file.with_name(f"_{file.name}")
    if query.format == "csv.gz":
        with draft.open("wb") as packed:
            subprocess.run(["gzip", "--fast", "--stdout", source], stdout=packed, check=True)
    else:
        rows = f"SELECT * FROM {table_of(source)}"
        if query.format == "xlsx":
            engine, sql = TENON, f"COPY ({rows} LIMIT {int(WORKBOOK_ROWS * min(query.scale, 1))}) TO '{draft.name}'"
        else:
            engine, sql = "duckdb", f"SET preserve_insertion_order=true; COPY ({rows}) TO '{draft.name}'"
        copy = replace(query, sql=sql, duckdb_sql="", format="csv", repeats=1, memory_limit_mb=4096)
        if error := engines.run(engine, copy, [source]).error:
            raise SystemExit(f"{file} was not written: {error}")
    draft.rename(file)


def files_of(query: Query, engines: Engines) -> list[Path]:
    """They are then in the page cache, and not waiting to be written back."""
    is_given = Path(query.data).is_absolute()
    folder = Path(query.data) if is_given else generate(query.data, query.scale, engines)
    for source in [] if is_given else folder.glob("*.csv"):
        file = source.with_suffix(f".{query.format}")
        if query.reads(source.stem) and not file.exists():
            convert(source, file, query, engines)
    os.sync()
    files = [file for file in sorted(folder.glob(f"*.{query.format}")) if query.reads(table_of(file))]
    if not files:
        raise SystemExit(f"{query.label} names no table of {folder}.")
    with Path(os.devnull).open("wb") as nowhere:
        for file in files:
            with file.open("rb") as source_bytes:
                while os.sendfile(nowhere.fileno(), source_bytes.fileno(), None, 1 << 30):
                    pass
    return files
