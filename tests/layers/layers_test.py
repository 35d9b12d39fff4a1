"""Each folder includes only those before it, and a library's headers stay in the folder that wraps it."""

import re
import unittest
from collections.abc import Iterator
from pathlib import Path, PurePath

ROOT = Path(__file__).resolve().parents[2]
LAYERS = [
    "core",
    "types",
    "vector",
    "wire",
    "cache",
    "expression",
    "io",
    "source",
    "formats",
    "connectors",
    "storage",
    "catalog",
    "plan",
    "sql",
    "planner",
    "exec",
    "engine",
    "tools",
    "service",
    "shell",
    "odbc_driver",
]
OTHER_FOLDERS = {"tests", "bench", "examples", "build"}
# The start of a header's name, and the folders that may include it.
CONFINED = {
    "pg_query": ("sql",),
    "protobuf-c": ("sql",),
    "sqlite3": ("catalog", "connectors/sqlite"),
    "postgresql/": ("connectors/postgres",),
    "mariadb/": ("connectors/mysql",),
    "thrift/": ("formats/parquet",),
    "isa-l/": ("io",),
    "simdjson": ("types/json", "connectors/trino"),
    "mpfr": ("types/decimal",),
    "unicode/": ("types/collations",),
    "curl/": ("io/http",),
    "xlsxwriter": ("formats/xlsx",),
    "minizip/": ("io/zip",),
    "expat": ("io",),
}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def usable_layers(layer: str) -> set[str]:
    if layer == "odbc_driver":
        return {"core", "types", "vector", "wire", layer}
    before = set(LAYERS[: LAYERS.index(layer) + 1])
    return before - {"sql", "planner"} if layer == "exec" else before


def is_allowed(file: PurePath, header: str) -> bool:
    for prefix, folders in CONFINED.items():
        if header.startswith(prefix):
            return any(file.is_relative_to(folder) for folder in folders)
    folder, slash, _ = header.partition("/")
    if not slash or folder not in {*LAYERS, *OTHER_FOLDERS, ".."}:
        return True
    return folder in usable_layers(file.parts[0])


def sources(folder: Path) -> Iterator[Path]:
    return (path.relative_to(ROOT) for path in folder.rglob("*") if path.suffix in (".h", ".cpp"))


def includes() -> dict[str, list[str]]:
    files = (file for layer in LAYERS for file in sources(ROOT / layer))
    return {str(file): INCLUDE.findall((ROOT / file).read_text("utf-8")) for file in files}


class LayersTest(unittest.TestCase):
    def test_every_include_keeps_the_rules(self) -> None:
        found = includes()
        self.assertIn("types/operations.h", found["types/value.h"])
        faults = [
            f"{file} includes {header}"
            for file, headers in found.items()
            for header in headers
            if not is_allowed(PurePath(file), header)
        ]
        self.assertEqual(faults, [])

    def test_no_library_leaks_through_a_header_of_its_folder(self) -> None:
        found = includes()

        def reaches(file: str, prefix: str, seen: set[str]) -> bool:
            fresh = set(found.get(file, ())) - seen
            seen |= fresh
            return any(header.startswith(prefix) or reaches(header, prefix, seen) for header in fresh)

        leaks = [
            f"{file} reaches {prefix}"
            for file in found
            for prefix in CONFINED
            if not is_allowed(PurePath(file), prefix) and reaches(file, prefix, set())
        ]
        self.assertEqual(leaks, [])

    def test_every_folder_of_sources_has_its_place(self) -> None:
        folders = (path for path in ROOT.iterdir() if path.is_dir() and path.name not in {*LAYERS, *OTHER_FOLDERS})
        self.assertEqual([folder.name for folder in folders if any(sources(folder))], [])

    def test_the_rules_refuse_what_they_should(self) -> None:
        for file, header in [
            ("core/a.h", "wire/b.h"),
            ("core/a.h", "../wire/b.h"),
            ("exec/joiner/a.cpp", "planner/b.h"),
            ("odbc_driver/a.cpp", "engine/session.h"),
            ("engine/a.cpp", "pg_query.h"),
            ("connectors/files/a.cpp", "sqlite3.h"),
            ("engine/a.cpp", "tests/support/b.h"),
        ]:
            self.assertFalse(is_allowed(PurePath(file), header), f"{file} includes {header}")


if __name__ == "__main__":
    unittest.main()
