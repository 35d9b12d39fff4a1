"""Tables that pyiceberg writes, with delete files written here from the specification."""

import datetime as dt
import gzip
import json
import os
import shutil
import unittest
import uuid
from decimal import Decimal
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFileContent, FileFormat
from pyiceberg.transforms import parse_transform
from pyiceberg.types import DoubleType, IntegerType, LongType, StringType

from tests.lake.iceberg_writing import (
    TOKEN,
    commit_files,
    equality_deletes,
    position_deletes,
    rest_catalog,
    stored_file,
    with_ids,
)
from tests.lake.tables import LakeTest, every_type, orders


def local(path):
    return Path(path.removeprefix("file://"))


def data_files(table):
    """Their paths, by the least id in each."""
    files = [task.file for task in table.scan().plan_files()]
    return {int.from_bytes(file.lower_bounds[1], "little"): file.file_path for file in files}


class IcebergTest(LakeTest):
    def setUp(self):
        super().setUp()
        store = {
            "s3.endpoint": self.minio.endpoint,
            "s3.access-key-id": self.minio.access_key,
            "s3.secret-access-key": self.minio.secret_key,
            "s3.region": self.minio.region,
        }
        self.catalog = SqlCatalog("main", uri=f"sqlite:///{self.folder}/catalog.db", **store)
        self.addCleanup(self.catalog.close)
        self.catalog.create_namespace("shop")

    def create(self, name, rows, place=None, partitions=(), **properties):
        """It has the rows' columns, and none of the rows."""
        place = place or f"file://{self.folder}/{name}"
        table = self.catalog.create_table(f"shop.{name}", rows.schema, place, properties=properties)
        for column in partitions:
            table.update_spec().add_identity(column).commit()
        return table

    def ids(self, source, condition="true"):
        return list(map(int, self.rows(f"SELECT id FROM {source} WHERE {condition} ORDER BY id")))

    def test_every_snapshot_has_the_rows_that_pyiceberg_reads(self):
        for name, path, version in (("a", "a", "1"), ("b", "b", "2"), ("c", "s3://lake/history/c", "2")):
            table = self.create(name, orders(0, 1), path if "/" in path else None, **{"format-version": version})
            self.assert_reads(f"'{path}'", orders(0, 0))
            table.append(orders(0, 300))
            table.update_spec().add_identity("region").commit()
            table.append(orders(300, 500))
            table.delete("id < 20 or id > 480")
            table.overwrite(orders(1000, 1010), "id >= 100 and id < 350")
            table.update_schema().rename_column("amount", "total").delete_column("placed").commit()
            table.update_schema().add_column("amount", StringType()).commit()
            later = orders(500, 600).rename_columns(["id", "region", "total", "amount"])
            table.append(later.set_column(3, "amount", pa.array(map(str, range(100)))))
            table.update_schema().move_first("total").commit()
            self.assert_reads(f"'{path}'", table.scan().to_arrow())
            self.assert_reads(f"'{table.metadata_location.removeprefix('file://')}'", table.scan().to_arrow())
            for number in (snapshot.snapshot_id for snapshot in table.snapshots()):
                with self.subTest(path=path, snapshot=number):
                    expected = table.scan(snapshot_id=number).to_arrow()
                    self.assert_reads(f"read_file('{path}', version => {number})", expected)
            self.assert_fails(f"SELECT * FROM read_file('{path}', version => 5)", "22023", "no snapshot 5", str(number))

    def test_every_type_is_read_and_filtered(self):
        rows = every_type().add_column(0, "clock", pa.array([dt.time(0), dt.time(23, 59, 59, 999_999), None]))
        rows = rows.add_column(0, "fixed", pa.array([b"\0\1", b"\xff\xfe", None], pa.binary(2)))
        rows = rows.add_column(0, "u", pa.array([uuid.UUID(int=1).bytes, b"\xf0" * 16, None], pa.uuid()))
        table = self.create("t", rows)
        for part in (*(rows.slice(row, 1) for row in range(3)), rows):
            table.append(part)
        self.assert_reads("'t'", table.scan().to_arrow())
        self.assert_filters_keep_rows("'t'", rows.column_names[:15])

    def test_each_transform_skips_files_and_keeps_rows(self):
        moments = [dt.datetime(1969, 12, 31, 23, 59, 59), dt.datetime(1970, 1, 1), dt.datetime(2024, 2, 29, 5, 6)]
        moments += [dt.datetime(1950, 1, 1), dt.datetime(2031, 12, 31, 23, 59, 59, 999_999)]
        keys = [uuid.UUID(int=n * 0x3333_3333_3333_3333_3333_3333_3333_3331) for n in range(5)]
        by_time = ["identity", "year", "month", "day", "bucket[16]"]
        by_value = ["identity", "bucket[16]", "truncate[10]"]
        cases = [
            (pa.int32(), [-11, -1, 34, 9, 2**30], by_value),
            (pa.int64(), [-(2**40), 0, 34, 10, 19], by_value),
            (pa.decimal128(9, 2), list(map(Decimal, ["-1.28", "1.28", "14.20", "0.00", "-0.01"])), by_value),
            (pa.string(), ["", "ice", "iceberg", "ééééé", "éé"], ["identity", "bucket[16]", "truncate[3]"]),
            (pa.binary(), [b"", b"\xff\xff\xff", b"\0\1\2\3", b"a", b"b"], ["identity", "bucket[16]", "truncate[2]"]),
            (pa.date32(), [moment.date() for moment in moments], by_time),
            (pa.timestamp("us"), moments, [*by_time, "hour"]),
            (pa.uuid(), keys, ["bucket[16]"]),
        ]
        for number, (kind, values, transforms) in enumerate(cases):
            for name in transforms:
                with self.subTest(kind=kind, transform=name):
                    self.check_transform(f"t{number}_{name.split('[')[0]}", kind, values, parse_transform(name))

    def check_transform(self, name, kind, values, transform):
        """The files have no statistics, so only their partitions can rule them out."""
        rows = pa.table({"v": pa.array([*(getattr(each, "bytes", each) for each in values), None], kind)})
        table = self.create(name, rows)
        table.append(rows.slice(0, 0))
        table.update_spec().add_field("v", transform, "p").commit()
        source = table.schema().fields[0].field_type
        files = []
        for row, value in enumerate([*values, None]):
            own = rows["v"].chunk(0).slice(row, 1)
            if value is not None and pa.types.is_temporal(kind):
                value = own.view(pa.int32() if kind == pa.date32() else pa.int64())[0].as_py()
            partition = [None if value is None else transform.transform(source)(value)]
            files.append(stored_file(table, with_ids(v=(1, own)), DataFileContent.DATA, partition))
        commit_files(table, *files, codec="snappy")
        self.assert_reads(f"'{name}'", rows)
        self.assert_filters_keep_rows(f"'{name}'", ["v"])
        wanted = self.rows(f"SELECT v FROM '{name}'")[2]
        for file in files:
            if file.partition[0] != files[2].partition[0]:
                local(file.file_path).unlink()
        self.assertEqual(self.rows(f"SELECT v FROM '{name}' WHERE v = '{wanted}'"), [wanted])

    def test_files_are_skipped_by_statistics_and_keys(self):
        table = self.create("t", orders(0, 1))
        for start in range(0, 200_000, 50_000):
            table.append(orders(start, start + 50_000))
        for least, path in data_files(table).items():
            if least != 50_000:
                local(path).unlink()
        self.assertEqual(self.ids("'t'", "id = 60000"), [60000])
        Path("keys.csv").write_text("id\n60000\n60003\n")
        self.assertEqual(self.rows("SELECT sum(amount) FROM 'keys.csv' JOIN 't' USING (id)"), ["-5.79"])
        self.assert_fails("SELECT sum(id) FROM 't'", "58P01", "t/data/")

    def test_nested_fields_may_be_renamed_added_dropped_and_promoted(self):
        pair = pa.struct([("a", pa.int32()), ("b", pa.string())])
        rows = pa.table(
            {
                "id": pa.array([1, 2], pa.int32()),
                "r": pa.array([0.1, None], pa.float32()),
                "one": pa.array([(5, "x"), None], pair),
                "many": pa.array([[(6, "y"), None], None], pa.list_(pair)),
                "keyed": pa.array([[("k", (7, "z"))], []], pa.map_(pa.string(), pair)),
                "grid": pa.array([[[(8, "w")], None], []], pa.list_(pa.list_(pair))),
            }
        )
        table = self.create("t", rows)
        table.append(rows)
        parents = [("one",), ("many", "element"), ("keyed", "value"), ("grid", "element", "element")]
        for parent in parents:
            table.update_schema().update_column((*parent, "a"), LongType()).delete_column((*parent, "b")).commit()
            table.update_schema().rename_column((*parent, "a"), "b").commit()
            table.update_schema().add_column((*parent, "a"), IntegerType()).commit()
        table.update_schema().update_column("id", LongType()).update_column("r", DoubleType()).commit()
        # pyiceberg itself mixes up the names within a list of lists.
        self.assert_reads(
            "(SELECT id, r, one, many, keyed FROM 't') s",
            table.scan(selected_fields=tuple(rows.column_names[:5])).to_arrow(),
        )
        self.assertEqual(self.records("SELECT grid FROM 't'"), [{"grid": [[{"a": None, "b": 8}], None]}, {"grid": []}])
        self.assertEqual(self.rows("SELECT (one).b, (one).a, keyed -> 'k' -> 'b' FROM 't' WHERE id = 1"), ["5,,7"])
        self.assert_filters_keep_rows("'t'", ["id", "r"])

    def test_files_without_ids_are_read_by_the_mapping_of_names(self):
        rows = every_type().select(["i", "t", "point", "path"]).slice(0, 2)
        table = self.create("t", rows)
        pq.write_table(rows, "plain.parquet")
        table.add_files([f"file://{self.folder}/plain.parquet"])
        table.update_schema().rename_column("t", "renamed").rename_column(("point", "x"), "y").commit()
        self.assert_reads("'t'", table.scan().to_arrow())
        self.assertEqual(self.rows("SELECT (point).y, length(renamed) FROM 't' WHERE i < 0"), ["1,101"])
        table.transaction().remove_properties("schema.name-mapping.default").commit_transaction()
        self.assert_fails("SELECT * FROM 't'", "0A000", "field ids", "plain.parquet")

    def test_an_added_column_has_its_default_in_older_files(self):
        table = self.create("t", orders(0, 1))
        table.append(orders(0, 2))
        table.update_schema().add_column("state", StringType()).commit()
        self.edit_metadata(table, lambda root: root["schemas"][-1]["fields"][-1].update({"initial-default": "new"}))
        self.assertEqual(self.rows("SELECT id, state FROM 't' WHERE state = 'new'"), ["0,new", "1,new"])
        self.assertEqual(self.ids("'t'", "state IS NULL"), [])

    def test_position_deletes(self):
        for name, path in (("t", "t"), ("remote", "s3://lake/positions")):
            table = self.create(
                name, orders(0, 1), path if "/" in path else None, **{"write.parquet.row-group-limit": "3000"}
            )
            table.append(orders(0, 10_000))
            table.append(orders(10_000, 10_100))
            first, second = (data_files(table)[least] for least in (0, 10_000))
            gone = [(first, row) for row in (0, *range(2000, 6500), 9999)]
            commit_files(table, position_deletes(table, [*gone, (second, 7)]), codec="zstandard")
            commit_files(table, position_deletes(table, [(first, 1), (first, 0)], with_bounds=True), codec="null")
            expected = table.scan().to_arrow()
            self.assertEqual(expected.num_rows, 10_100 - 4504)
            self.assert_reads(f"'{path}'", expected)
            self.assertEqual(self.ids(f"'{path}'", "id BETWEEN 6498 AND 6501"), [6500, 6501])
        table = self.catalog.load_table("shop.t")
        shutil.move("t", "moved")
        self.assert_reads("'moved'", expected)
        shutil.move("moved", "t")
        deletes = position_deletes(table, [(data_files(table)[10_000], 100)])
        commit_files(table, deletes)
        self.assert_fails("SELECT * FROM 't'", "XX001", "row 100")
        local(deletes.file_path).unlink()
        self.assert_fails("SELECT * FROM 't'", "58P01", local(deletes.file_path).name)

    def test_equality_deletes_apply_to_earlier_files_of_their_partition(self):
        rows = pa.table({"id": [1, 2, 3, 4, 5, 6], "part": list("aaabbb"), "tag": ["x", None, "y", "x", None, "y"]})
        table = self.create("t", rows, partitions=["part"])
        table.append(rows)
        before = table.current_snapshot().snapshot_id
        commit_files(table, equality_deletes(table, ["a"], id=(1, [1, 4])))
        self.assertEqual(self.ids("'t'"), [2, 3, 4, 5, 6])

        # An upsert's new row outlives the equality delete of its commit, but not a position delete.
        fresh = with_ids(id=(1, [1, 3, 7]), part=(2, list("aaa")), tag=(3, list("zzz")))
        data = stored_file(table, fresh, DataFileContent.DATA, ["a"])
        undone = position_deletes(table, [(data.file_path, 2)], ["a"])
        commit_files(table, data, equality_deletes(table, ["a"], id=(1, [1, 3])), undone)
        self.assertEqual(self.rows("SELECT id, tag FROM 't' WHERE part = 'a' ORDER BY id"), ["1,z", "2,", "3,z"])

        # The first spec has no fields, so its deletes apply everywhere.
        commit_files(table, equality_deletes(table, tag=(3, [None, "y"]), part=(2, ["b", "a"])), spec=0)
        self.assertEqual(self.ids("'t'"), [1, 2, 3, 4, 6])
        table.update_schema().delete_column("tag").commit()
        self.assertEqual(self.rows("SELECT * FROM 't' WHERE id > 3 ORDER BY id"), ["4,b", "6,b"])
        self.assertEqual(self.rows("SELECT count(*) FROM 't'"), ["5"])
        self.assertEqual(self.ids(f"read_file('t', version => {before})"), [1, 2, 3, 4, 5, 6])

    def test_a_join_with_deletes_runs_in_64_megabytes(self):
        ids = pa.array(range(2_000_000), pa.int64())
        rows = pa.table({"id": ids, "text": pc.cast(pc.multiply(ids, 7919), "string")})
        table = self.create("t", rows, "s3://lake/large")
        for start in range(0, 2_000_000, 250_000):
            table.append(rows.slice(start, 250_000))
        positions = [(path, row) for path in data_files(table).values() for row in range(1, 250_000, 10)]
        commit_files(
            table, position_deletes(table, positions), equality_deletes(table, id=(1, range(0, 2_000_000, 10)))
        )
        join = "SELECT count(*), min(a.id) FROM 's3://lake/large' a JOIN 's3://lake/large' b USING (text)"
        self.assertEqual(self.run_program(*self.command(join), "--set", "memory_limit=64MB")[0], "1600000,2\n")

    def edit_metadata(self, table, change):
        root = json.loads(table.metadata.model_dump_json())
        change(root)
        local(table.metadata_location).write_text(json.dumps(root))

    def test_the_current_metadata_file_is_found(self):
        table = self.create("t", orders(0, 1))
        table.append(orders(0, 1))
        table.append(orders(1, 2))
        _, older, newest = sorted(Path("t/metadata").glob("*.json"))
        shutil.copy(newest, "t/metadata/00002-rival.metadata.json")
        self.assert_fails("SELECT * FROM 't'", "55000", "00002-rival")
        hint = Path("t/metadata/version-hint.text")
        hint.write_text(older.name.removesuffix(".metadata.json"))
        self.assertEqual(self.ids("'t'"), [0])
        Path("t/metadata/v10.gz.metadata.json").write_bytes(gzip.compress(newest.read_bytes()))
        older.rename("t/metadata/v9.metadata.json")
        hint.write_text("9\n")
        self.assertEqual(self.ids("'t'"), [0, 1])
        hint.write_text("11")
        self.assert_fails("SELECT * FROM 't'", "58P01", "11", "version-hint.text")
        shutil.move("t", "moved")
        self.assertEqual(self.ids("'moved/metadata/v9.metadata.json'"), [0])
        self.assertRegex(
            self.rows("SELECT f FROM read_file('moved/metadata/v9.metadata.json', filename => 'f')")[0], "^moved/data/"
        )

    def test_version_1_may_name_its_manifests_without_a_list(self):
        table = self.create("t", orders(0, 1), partitions=["region"], **{"format-version": "1"})
        table.append(orders(0, 9))

        def as_the_first_writers(root):
            for name in ("schemas", "current-schema-id", "partition-specs", "default-spec-id"):
                del root[name]
            root["partition-specs"] = [json.loads(table.spec().model_dump_json())]
            root["snapshots"][0]["manifests"] = [each.manifest_path for each in manifests]
            local(root["snapshots"][0].pop("manifest-list")).unlink()

        manifests = table.current_snapshot().manifests(table.io)
        self.edit_metadata(table, as_the_first_writers)
        self.assert_reads("'t'", orders(0, 9))

    def test_what_is_not_known_is_refused_by_name(self):
        table = self.create("t", every_type())
        table.append(every_type())
        self.assert_fails("SELECT * FROM 't/data/*.parquet'", "0A000", "Iceberg")
        self.edit_metadata(table, lambda root: root.update({"format-version": 3}))
        self.assert_fails("SELECT * FROM 't'", "0A000", "format version 3")
        self.edit_metadata(table, lambda root: root["schemas"][0]["fields"][0].update(type="geometry"))
        self.assert_fails("SELECT * FROM 't'", "0A000", "geometry")
        self.edit_metadata(table, lambda root: None)
        commit_files(table, equality_deletes(table, x=(table.schema().find_field("point.x").field_id, [1])))
        self.assert_fails("SELECT * FROM 't'", "0A000", "equality delete on the nested")
        table = self.create("orc", orders(0, 1))
        table.append(orders(0, 1))
        commit_files(table, stored_file(table, orders(0, 1), DataFileContent.DATA, file_format=FileFormat.ORC))
        self.assert_fails("SELECT * FROM 'orc'", "0A000", "ORC")

    def test_a_missing_or_damaged_file_is_named(self):
        table = self.create("t", orders(0, 1))
        table.append(orders(0, 5))
        for file in (local(table.metadata_location), *Path("t/metadata").glob("*.avro")):
            whole = file.read_bytes()
            # An Avro file's header ends with the marker that also ends the file.
            for size in (len(whole) - 3, 0, min(whole.index(whole[-16:]) + 16, len(whole) - 1)):
                file.write_bytes(whole[:size])
                self.assert_fails("SELECT * FROM 't'", "XX001", file.name)
            if file.suffix == ".avro":
                file.unlink()
                self.assert_fails("SELECT * FROM 't'", "58P01", file.name)
            file.write_bytes(whole)

    def test_damage_never_crashes(self):
        table = self.create("t", orders(0, 1), partitions=["amount"], **{"write.avro.compression-codec": "null"})
        table.append(orders(0, 9))
        commit_files(table, equality_deletes(table, id=(1, [3])), spec=0, codec="null")
        files = [local(table.metadata_location), *sorted(Path("t/metadata").glob("*.avro"))]
        self.assert_survives_damage("SELECT * FROM 't' WHERE id > 1", files)

    def test_remote_metadata_cannot_name_a_local_file(self):
        table = self.create("t", orders(0, 1), "s3://lake/guarded")
        pq.write_table(orders(0, 1), "private.parquet")
        table.add_files([f"file://{self.folder}/private.parquet"])
        self.assert_fails("SELECT * FROM 's3://lake/guarded'", "42501", "private.parquet")

    def test_a_rest_catalog_is_a_server(self):
        table = self.create("orders", orders(0, 1), "s3://lake/rest/orders")
        table.append(orders(0, 5))
        first = table.current_snapshot().snapshot_id
        self.create("near by", orders(0, 1)).append(orders(0, 2))
        self.catalog.create_namespace("shop.old")
        self.catalog.create_table("shop.old.items", orders(0, 1).schema, "s3://lake/rest/items").append(orders(7, 8))
        url = self.enterContext(rest_catalog(self.catalog))
        self.enterContext(patch.dict(os.environ, TOKEN=TOKEN, KEY=self.minio.access_key, SECRET=self.minio.secret_key))
        server = f"url '{url}', warehouse 'main', token_env 'TOKEN'"
        earlier = f"schema_name 'shop', table_name 'orders', version '{first}'"
        store = f"endpoint '{self.minio.endpoint}', access_key_env 'KEY', secret_key_env 'SECRET'"
        self.rows(
            f"CREATE SERVER ice FOREIGN DATA WRAPPER iceberg OPTIONS ({server}, {store})",
            "IMPORT FOREIGN SCHEMA shop FROM SERVER ice INTO public",
            'IMPORT FOREIGN SCHEMA "shop.old" FROM SERVER ice INTO public',
            f"CREATE FOREIGN TABLE old () SERVER ice OPTIONS ({earlier})",
            "CREATE FOREIGN TABLE absent () SERVER ice OPTIONS (schema_name 'shop')",
        )
        table.delete("id = 2")
        with patch.dict(os.environ, AWS_SECRET_ACCESS_KEY="not the server's"):
            self.assertEqual(
                [self.ids(name) for name in ("orders", "old", "items")], [[0, 1, 3, 4], [0, 1, 2, 3, 4], [7]]
            )
        self.assert_fails("SELECT * FROM absent", "42P01", "shop.absent")
        self.assert_fails("IMPORT FOREIGN SCHEMA none FROM SERVER ice INTO public", "3F000", "none")
        for write in ("INSERT INTO orders (id) VALUES (1)", "DELETE FROM orders", "UPDATE orders SET id = 1"):
            self.assert_fails(write, "0A000", "Iceberg")
        with patch.dict(os.environ, TOKEN="wrong-secret"):
            message = self.error("SELECT * FROM orders")
        self.assertIn("28000", message)
        self.assertNotIn("wrong-secret", message)

        self.assert_fails('SELECT * FROM "near by"', "42501")
        self.rows(f"ALTER SERVER ice OPTIONS (SET warehouse 'file://{self.folder}')")
        self.assertEqual(self.ids('"near by"'), [0, 1])
        self.rows("ALTER SERVER ice OPTIONS (SET warehouse 'absent')")
        self.assert_fails("SELECT * FROM orders", "08001", "warehouse")

    def test_a_servers_options_are_checked_without_a_request(self):
        create = "CREATE SERVER ice FOREIGN DATA WRAPPER iceberg OPTIONS "
        self.assert_fails(create + "(warehouse 'main')", "22023", "url")
        self.assert_fails(create + "(url 'http://127.0.0.1:1', tokn 'x')", "HV00D", "token")
        self.assert_fails(create + "(url 'http://catalog.invalid', token_env 'TOKEN')", "22023", "TLS")


if __name__ == "__main__":
    unittest.main()
