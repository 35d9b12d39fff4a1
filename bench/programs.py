"""Builds Tenon, and finds or installs the programs that it is compared with."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT))

from tests.support.postgres import PROGRAMS as POSTGRES_PROGRAMS  # noqa: E402


def build(folder: Path, *targets: str) -> None:
    if not (folder / "build.ninja").exists():
        subprocess.run(["cmake", "--preset", "release", "-B", folder], cwd=ROOT, stdout=sys.stderr, check=True)
    subprocess.run(["cmake", "--build", folder, "--target", *targets], stdout=sys.stderr, check=True)


def require_gnu_time() -> None:
    if not shutil.which("time"):
        raise SystemExit("GNU time is needed: install the package time.")


def named_by(variable: str) -> Path | None:
    if variable not in os.environ:
        return None
    if found := shutil.which(os.environ[variable]):
        return Path(found).absolute()
    raise SystemExit(f"${variable} is not a program: {os.environ[variable]}")


def from_conda_forge(folder: str, program: str, packages: list[str], variable: str) -> Path:
    prefix = ROOT / "build" / folder
    if not (prefix / "bin" / program).exists():
        if not shutil.which("micromamba"):
            raise SystemExit(f"{packages[0]} is needed: put micromamba on PATH, or set ${variable} to its {program}.")
        install = ["micromamba", "create", "--yes", "--prefix", str(prefix), "--channel", "conda-forge", *packages]
        subprocess.run(install, stdout=sys.stderr, check=True)
    return prefix / "bin" / program


def find_duckdb() -> Path:
    if named := named_by("DUCKDB"):
        return named
    if found := shutil.which("duckdb"):
        return Path(found).absolute()
    return from_conda_forge("duckdb", "duckdb", ["duckdb-cli"], "DUCKDB")


def find_polars_python() -> Path:
    packages = ["polars", "python", "fastexcel"]
    return named_by("POLARS_PYTHON") or from_conda_forge("polars", "python", packages, "POLARS_PYTHON")


def find_postgres() -> Path:
    program = POSTGRES_PROGRAMS / "postgres"
    if not program.exists():
        raise SystemExit("PostgreSQL is needed: install the package postgresql-15, or leave it out with --engines.")
    return program
