"""Parquet as pyarrow writes it, in each codec, encoding and page version, and pyarrow's reading of Tenon's files."""

import datetime
import decimal
import itertools
import re
import unittest

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.statements import StatementTest

COUNT = 5000
NUMBERS = [None if n % 11 == 0 else n * 7919 % 1000 - 500 for n in range(COUNT)]


def column(make, kind):
    return pa.array([None if n is None else make(n) for n in NUMBERS], kind)


TABLE = pa.table(
    {
        "i": column(int, pa.int32()),
        "l": column(lambda n: n * 2**40, pa.int64()),
        "f": column(lambda n: n / 8, pa.float64()),
        "t": column(lambda n: f"é{n}" * (n % 9), pa.string()),
        "b": column(lambda n: n % 3 == 0, pa.bool_()),
        "d": column(lambda n: decimal.Decimal(n) / 4, pa.decimal128(25, 2)),
        "day": column(lambda n: datetime.date(2024, 1, 1) + datetime.timedelta(n), pa.date32()),
        "at": column(lambda n: datetime.datetime(1970, 1, 1) + datetime.timedelta(n, n, n), pa.timestamp("us")),
    }
)
ENCODINGS = (
    None,
    {"i": "PLAIN", "t": "PLAIN"},
    {"i": "DELTA_BINARY_PACKED", "l": "DELTA_BINARY_PACKED", "t": "DELTA_BYTE_ARRAY", "b": "RLE"},
    {"f": "BYTE_STREAM_SPLIT", "l": "BYTE_STREAM_SPLIT", "d": "BYTE_STREAM_SPLIT", "t": "DELTA_LENGTH_BYTE_ARRAY"},
)


class ParquetTest(StatementTest):
    def test_every_codec_encoding_and_page_version_survives_a_copy(self):
        codecs = ("none", "snappy", "gzip", "zstd", "brotli", "lz4")
        for codec, encodings, version in itertools.product(codecs, ENCODINGS, ("1.0", "2.0")):
            with self.subTest(codec=codec, encodings=encodings, version=version):
                pq.write_table(
                    TABLE,
                    "in.parquet",
                    compression=codec,
                    use_dictionary=not encodings,
                    column_encoding=encodings,
                    data_page_version=version,
                    data_page_size=2000,
                    row_group_size=3000,
                    use_deprecated_int96_timestamps=codec == "none",
                )
                self.rows("COPY (SELECT * FROM 'in.parquet') TO 'out.parquet'")
                self.assertEqual(pq.read_table("out.parquet").to_pylist(), TABLE.to_pylist())

    def test_page_indexes_and_bloom_filters_spare_rows_and_lose_none(self):
        ids = range(60_000)
        scattered = [n * 7919 % 60_000 * 2 for n in ids]
        table = {
            "id": pa.array([None if 9000 < n < 12_000 else n for n in ids], pa.int32()),
            "number": pa.array(scattered, pa.int64()),
            "code": pa.array(f"code {n}" for n in scattered),
        }
        for version in ("1.0", "2.0"):
            pq.write_table(
                pa.table(table),
                "t.parquet",
                data_page_version=version,
                row_group_size=20_000,
                max_rows_per_page=1000,
                write_page_index=True,
                bloom_filter_options={name: {"ndv": 20_000, "fpp": 0.001} for name in ("number", "code")},
            )
            for condition, most_rows in {
                "id = 31234": 1000,
                "id BETWEEN 8990 AND 12010": 3000,
                "id IN (5, 59999) AND number >= 0": 2000,
                "id IS NULL": 3000,
                "number = 5001": 0,
                "number IN (5000, 7)": 20_000,
                "code = 'code 5001'": 0,
                "code = 'code 5000'": 20_000,
            }.items():
                with self.subTest(condition, version=version):
                    query = f"SELECT * FROM 't.parquet' WHERE {condition}"
                    self.assertEqual(self.rows(query), self.rows("SET pushdown = off", query))
                    self.assertLessEqual(self.operators(query, "Scan")[0]["rows_read"], most_rows)

    def test_a_text_that_is_not_utf8_or_holds_a_zero_is_refused(self):
        for spoilt, has_dictionary in itertools.product((b"val\xffe", b"val\0e"), (False, True)):
            values = [spoilt if n == 4321 else b"value %d" % n for n in range(COUNT)]
            texts = pa.array(values, pa.binary()).view(pa.string())
            pq.write_table(pa.table({"t": texts}), "t.parquet", use_dictionary=has_dictionary)
            self.assertIn("22021", self.error("SELECT max(t) FROM 't.parquet'"))

    def test_lists_and_structs_survive_a_copy(self):
        part = pa.struct([("t", pa.string()), ("l", pa.list_(pa.int64()))])
        table = pa.table(
            {
                "l": column(lambda n: [n, None, 1][: n % 4], pa.list_(pa.int32())),
                "s": column(lambda n: {"t": f"é{n}", "l": [n] * (n % 3) if n % 5 else None}, part),
                "both": column(lambda n: [None, {"t": None, "l": []}, {"t": "x", "l": [n]}][n % 4 :], pa.list_(part)),
            }
        )
        pq.write_table(table, "in.parquet", data_page_size=2000, row_group_size=3000)
        self.rows("COPY (SELECT * FROM 'in.parquet') TO 'out.parquet'")
        self.assertEqual(pq.read_table("out.parquet").to_pylist(), table.to_pylist())

    def test_a_scan_holds_the_pages_of_one_row_group_at_a_time(self):
        rows, width = 4000, 1000
        table = pa.table({name: [name * width] * (3 * rows) for name in "abc"})
        pq.write_table(table, "t.parquet", use_dictionary=False, data_page_size=2**26, row_group_size=rows)
        plan = self.rows("SET threads = 1; EXPLAIN ANALYZE SELECT max(a), max(b), max(c || a) FROM 't.parquet'")
        scan = next(line for line in plan if "Scan" in line)
        peak = int(re.search(r"peak_memory_bytes=(\d+)", scan)[1])
        self.assertEqual(peak // (rows * width), 3, scan)

    def test_half_floats_and_decimals_past_38_digits(self):
        wide = [f"-{'9' * 50}.25", "0.50"]
        table = {
            "h": pa.array([1.5, -65504.0], pa.float32()).cast(pa.float16()),
            "w": pa.array(map(decimal.Decimal, wide), pa.decimal256(60, 2)),
        }
        pq.write_table(pa.table(table), "t.parquet")
        self.assertEqual(self.rows("SELECT * FROM 't.parquet'"), [f"1.5,{wide[0]}", f"-65504,{wide[1]}"])


if __name__ == "__main__":
    unittest.main()
