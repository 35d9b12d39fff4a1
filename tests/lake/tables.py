"""What the tests of Delta and Iceberg tables share."""

import datetime as dt
import json
import os
import random
import subprocess
import uuid
from decimal import Decimal
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.minio import temporary_minio
from tests.support.programs import PATIENCE_SECONDS
from tests.support.statements import StatementTest


def plain(value, kind=None):
    """A value in a form that is the same from a library and from Tenon, which gives a map as JSON."""
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, str) and kind is not None and pa.types.is_nested(kind):
        return plain(json.loads(value))
    if kind is not None and pa.types.is_map(kind):
        return {str(key): plain(item, kind.item_type) for key, item in value}
    if isinstance(value, dict):
        return {name: plain(item, kind and kind.field(name).type) for name, item in value.items()}
    if isinstance(value, list):
        return [plain(item, kind and kind.value_type) for item in value]
    if isinstance(value, dt.datetime) and value.tzinfo:
        return str(value.astimezone(dt.UTC))
    return value.hex if isinstance(value, uuid.UUID) else value.hex() if isinstance(value, bytes) else str(value)


def sorted_rows(table, kinds):
    columns = [[plain(value, kinds[i]) for value in column.to_pylist()] for i, column in enumerate(table.columns)]
    return sorted(json.dumps(row, sort_keys=True) for row in zip(*columns, strict=True))


def orders(first, end):
    ids = range(first, end)
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "region": [("north", "süd & o/st%20", None)[i % 3] for i in ids],
            "amount": pa.array([Decimal(i * 7 % 1000 - 300) / 100 for i in ids], pa.decimal128(9, 2)),
            "placed": pa.array([i * 1_234_567_891 for i in ids], pa.timestamp("us", "UTC")),
        }
    )


def every_type():
    moment = dt.datetime(1969, 12, 31, 23, 59, 59, 999_500)
    point = pa.struct([("x", pa.int32()), ("label", pa.string())])
    columns = {
        "flag": (pa.bool_(), True, False),
        "i": (pa.int32(), -(2**31), 7),
        "l": (pa.int64(), 2**63 - 1, -1),
        "r": (pa.float32(), 0.1, float("nan")),
        "d": (pa.float64(), -1e300, float("inf")),
        "money": (pa.decimal128(9, 2), Decimal("-1.28"), Decimal("1234567.89")),
        "wide": (pa.decimal128(38, 10), Decimal("1234567890123456789012345678.0123456789"), Decimal(-1)),
        "t": (pa.string(), "é" * 100 + "z", "a'\"\\"),
        "b": (pa.binary(), b"\0\xff" * 30, b"x"),
        "day": (pa.date32(), dt.date(1969, 12, 31), dt.date(2024, 2, 29)),
        "utc": (pa.timestamp("us", "UTC"), moment, dt.datetime(2024, 5, 6, 7, 8, 9, 123_456)),
        "wall": (pa.timestamp("us"), moment, dt.datetime(2024, 5, 6, 7, 8, 9, 123_456)),
        "point": (point, {"x": 1, "label": None}, {"x": None, "label": "p"}),
        "tags": (pa.list_(pa.string()), ["a", None], []),
        "path": (pa.list_(point), [{"x": 1, "label": "a"}, None], []),
        "grid": (pa.list_(pa.list_(pa.int32())), [[1], [], None], []),
        "counts": (pa.map_(pa.string(), pa.int64()), [("a", 1), ("b", None)], []),
    }
    return pa.table({name: pa.array([*values, None], kind) for name, (kind, *values) in columns.items()})


class LakeTest(StatementTest):
    """Every client, Tenon too, is given a MinIO on the loopback interface."""

    @classmethod
    def setUpClass(cls):
        cls.minio = cls.enterClassContext(temporary_minio())
        cls.enterClassContext(patch.dict(os.environ, cls.minio.environment()))

    def read(self, query, *before):
        self.rows(*before, f"COPY ({query}) TO 'result.parquet'")
        return pq.read_table("result.parquet")

    def assert_reads(self, source, expected, *before):
        found = self.read(f"SELECT * FROM {source}", *before)
        self.assertEqual(found.column_names, expected.column_names)
        found_rows, expected_rows = (sorted_rows(each, expected.schema.types) for each in (found, expected))
        self.assertEqual(sorted(set(found_rows) ^ set(expected_rows))[:4], [])
        self.assertEqual(len(found_rows), len(expected_rows))
        self.assertEqual(self.rows(*before, f"SELECT count(*) FROM {source}")[-1], str(expected.num_rows))

    def assert_fails(self, sql, state, *words):
        message = self.error(*([sql] if isinstance(sql, str) else sql))
        for word in (state, *words):
            self.assertIn(word, message)

    def assert_filters_keep_rows(self, source, columns):
        """Compares each column with each of its values, in the table and in a copy that has no statistics."""
        checks = []
        for column in columns:
            values = self.records(f"SELECT DISTINCT {column}::text AS v FROM {source} WHERE {column} IS NOT NULL")
            quoted = ["'" + each["v"].replace("'", "''") + "'" for each in values]
            tests = [f"{sign} {value}" for value in quoted for sign in ("=", "<", "<=", ">", ">=", "<>")]
            tests += ["IS NULL", "IS NOT NULL", f"IN ({', '.join(quoted[:3])})"]
            checks += [f"{column} {test}" for test in tests]
        Path("filters.sql").write_text("".join(f"SELECT count(*) FROM {source} WHERE {check};\n" for check in checks))
        found = self.run_program(*self.command(), "-f", "filters.sql")[0].splitlines()
        counts = ", ".join(f"count(*) FILTER (WHERE {check})" for check in checks)
        expected = self.rows(f"SELECT {counts} FROM {source}")[0].split(",")
        self.assertEqual(dict(zip(checks, found, strict=True)), dict(zip(checks, expected, strict=True)))

    def assert_survives_damage(self, query, files):
        """Each cut or changed byte gives rows or an error of its own, and no crash."""
        chance = random.Random(1)
        for _ in range(int(os.environ.get("TENON_ROUNDS", "60"))):
            file = chance.choice(files)
            whole = file.read_bytes()
            damaged = bytearray(whole)
            for _ in range(chance.choice((1, 1, 4))):
                damaged[chance.randrange(len(whole))] = chance.choice((0, 1, 2, 0x7F, 0xFF, chance.randrange(256)))
            file.write_bytes(damaged[: chance.choice((None, None, None, chance.randrange(len(whole))))])
            done = subprocess.run(self.command(query), capture_output=True, timeout=PATIENCE_SECONDS)
            self.assertIn(done.returncode, (0, 1), (file, done.stderr))
            self.assertNotIn(b"XX000", done.stderr)
            file.write_bytes(whole)
