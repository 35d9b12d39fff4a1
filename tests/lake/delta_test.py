"""Tables that deltalake writes, and logs written here from the protocol for what it cannot."""

import json
import shutil
import struct
import unittest
import uuid
import zlib
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake

from tests.lake.tables import LakeTest, every_type, orders

Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def library_rows(path, version=None):
    table = DeltaTable(path, version=version)
    rows = pa.table(QueryBuilder().register("t", table).execute("SELECT * FROM t").read_all())
    return rows.select([field.name for field in table.schema().fields])


def z85(data):
    data += bytes(-len(data) % 4)
    words = struct.unpack(f">{len(data) // 4}I", data)
    return "".join(Z85[word // 85**place % 85] for word in words for place in range(4, -1, -1))


def roaring(rows, with_runs):
    """The portable form of a 64-bit bitmap with one 32-bit part."""
    parts = {key: [row & 0xFFFF for row in own] for key, own in groupby(sorted(rows), lambda row: row >> 16)}
    bodies = []
    for low in parts.values():
        if with_runs:
            runs = [[value for _, value in run] for _, run in groupby(enumerate(low), lambda pair: pair[1] - pair[0])]
            bodies.append(struct.pack("<H", len(runs)) + b"".join(struct.pack("<HH", r[0], len(r) - 1) for r in runs))
        elif len(low) > 4096:
            bodies.append(sum(1 << value for value in low).to_bytes(8192, "little"))
        else:
            bodies.append(struct.pack(f"<{len(low)}H", *low))
    count = len(parts)
    head = struct.pack("<HH", 12347, count - 1) + b"\xff" * ((count + 7) // 8)
    head = head if with_runs else struct.pack("<II", 12346, count)
    head += b"".join(struct.pack("<HH", key, len(low) - 1) for key, low in parts.items())
    if not with_runs or count >= 4:
        start = len(head) + 4 * count
        head += b"".join(struct.pack("<I", start + sum(map(len, bodies[:i]))) for i in range(count))
    return struct.pack("<IQI", 1681511377, 1, 0) + head + b"".join(bodies)


def field(name, kind, number=None):
    mapping = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": f"c{number}"} if number else {}
    return {"name": name, "type": kind, "nullable": True, "metadata": mapping}


def struct_of(*fields):
    return {"type": "struct", "fields": list(fields)}


def protocol(*features):
    versions = {"minReaderVersion": 3, "minWriterVersion": 7}
    return {"protocol": versions | {"readerFeatures": list(features), "writerFeatures": list(features)}}


def metadata(*fields, partitions=(), **configuration):
    return {
        "metaData": {
            "id": str(uuid.UUID(int=1)),
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps(struct_of(*fields)),
            "partitionColumns": list(partitions),
            "configuration": {f"delta.{name}": value for name, value in configuration.items()},
        }
    }


class Log:
    """A table that is written action by action."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.log = self.folder / "_delta_log"
        self.log.mkdir(parents=True)
        self.version = -1

    def commit(self, *actions):
        self.version += 1
        (self.log / f"{self.version:020}.json").write_text("".join(json.dumps(each) + "\n" for each in actions))

    def file(self, name, rows, **options):
        pq.write_table(rows, self.folder / name, **options)
        size = (self.folder / name).stat().st_size
        stats = json.dumps({"numRecords": rows.num_rows})
        usual = {"partitionValues": {}, "modificationTime": 0, "dataChange": True}
        return {"path": name, "size": size, "stats": stats} | usual

    def vector(self, rows, storage="u", with_runs=False, padding=0):
        bitmap = roaring(rows, with_runs)
        descriptor = {"storageType": storage, "sizeInBytes": len(bitmap), "cardinality": len(rows)}
        if storage == "i":
            return descriptor | {"pathOrInlineDv": z85(bitmap)}
        name = uuid.uuid4()
        path = self.folder / "ab" / f"deletion_vector_{name}.bin"
        path.parent.mkdir(exist_ok=True)
        framed = struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
        path.write_bytes(b"\1" + bytes(padding) + framed)
        place = "ab" + z85(name.bytes) if storage == "u" else path.resolve().as_uri()
        return descriptor | {"pathOrInlineDv": place, "offset": 1 + padding}


def numbers(count):
    return pa.table({"id": pa.array(range(count), pa.int64())})


def table_with_vector(folder, count, deleted, **options):
    table = Log(folder)
    file = table.file("a.parquet", numbers(count)) | {"deletionVector": table.vector(deleted, **options)}
    table.commit(protocol("deletionVectors"), metadata(field("id", "long")), {"add": file})
    return table


class DeltaTest(LakeTest):
    def test_every_version_has_the_rows_that_deltalake_reads(self):
        for path in ("orders", "s3://lake/history/orders"):
            write_deltalake(path, orders(0, 300), partition_by=["region"])
            write_deltalake(path, orders(300, 500), mode="append")
            DeltaTable(path).delete("id % 7 = 0")
            DeltaTable(path).create_checkpoint()
            DeltaTable(path).update({"amount": "amount + 1"}, predicate="id > 450")
            noted = orders(500, 600).append_column("note", pa.array(map(str, range(100))))
            write_deltalake(path, noted, mode="append", schema_mode="merge")
            merge = DeltaTable(path).merge(orders(590, 620), "s.id = t.id", source_alias="s", target_alias="t")
            merge.when_matched_delete().when_not_matched_insert_all().execute()
            DeltaTable(path).optimize.compact()
            last = orders(0, 5).select(["region", "id"])
            write_deltalake(path, last, mode="overwrite", schema_mode="overwrite", partition_by=["region"])
            for version in range(DeltaTable(path).version() + 1):
                with self.subTest(path=path, version=version):
                    self.assert_reads(f"read_file('{path}', version => {version})", library_rows(path, version))
            self.assert_reads(f"'{path}'", last)
            self.assert_fails(f"SELECT * FROM read_file('{path}', version => 99)", "22023", "no version 99")

    def test_every_type_is_read_and_filtered(self):
        rows = every_type()
        for row in range(rows.num_rows):
            write_deltalake("t", rows.slice(row, 1), mode="append")
        write_deltalake("t", rows, mode="append")
        self.assert_reads("'t'", pa.concat_tables([rows, rows]))
        self.assert_filters_keep_rows("'t'", rows.column_names[:12])
        DeltaTable("t").create_checkpoint()
        self.assert_reads("'t'", pa.concat_tables([rows, rows]))

    def test_partition_values_have_their_types(self):
        columns = ["flag", "i", "l", "day", "utc", "wall"]
        rows = every_type().select([*columns, "t"])
        write_deltalake("t", rows, partition_by=columns)
        self.assert_reads("'t'", rows)
        self.assert_filters_keep_rows("'t'", columns)

    def test_a_session_sees_each_new_commit(self):
        write_deltalake("t", numbers(3))
        write_deltalake("t", numbers(4), mode="append")
        second = Path("t/_delta_log/00000000000000000001.json").rename("second.json")
        arrive = f"COPY (SELECT * FROM read_csv('{second}', header => false, delimiter => '|', quote => '~')) "
        arrive += "TO 't/_delta_log/00000000000000000001.json' (format csv, header false, delimiter '|', quote '~')"
        counts = self.rows("SELECT count(*) FROM 't'", arrive, "SELECT count(*) FROM 't'")
        self.assertEqual((counts[0], counts[-1]), ("3", "7"))

    def test_files_are_skipped_by_partitions_statistics_and_keys(self):
        for start in range(0, 200_000, 50_000):
            write_deltalake("t", orders(start, start + 50_000), mode="append", partition_by=["region"])
        wanted = self.rows("SELECT f FROM read_file('t', filename => 'f') WHERE id = 60000")
        for file in Path("t").glob("region=*/*.parquet"):
            if str(file) not in wanted:
                file.unlink()
        self.assertEqual(self.rows("SELECT id FROM 't' WHERE id = 60000 AND region = 'north'"), ["60000"])
        Path("keys.csv").write_text("id\n60000\n60003\n")
        join = "SELECT sum(amount) FROM 'keys.csv' JOIN 't' USING (id) WHERE region = 'north'"
        self.assertEqual(self.rows(join), ["-5.79"])
        self.assert_fails("SELECT sum(id) FROM 't'", "58P01", "t/region=")

    def test_a_join_on_minio_runs_in_64_megabytes(self):
        ids = pa.array(range(2_000_000), pa.int64())
        rows = pa.table(
            {"id": ids, "part": pc.bit_wise_and(ids, 63), "text": pc.cast(pc.multiply(ids, 7919), "string")}
        )
        write_deltalake("s3://lake/large", rows, partition_by=["part"])
        join = "SELECT count(*), sum(a.id) FROM 's3://lake/large' a JOIN 's3://lake/large' b USING (text)"
        found = self.run_program(*self.command(join), "--set", "memory_limit=64MB")[0]
        self.assertEqual(found, "2000000,1999999000000\n")

    def test_deletion_vectors_in_every_form(self):
        deleted = {0, 63, 64, *range(2040, 9000), *range(70_000, 80_000, 2), 140_000, 200_000, 299_999}
        expected = pa.table({"id": [i for i in range(300_000) if i not in deleted]})
        forms = [{}, {"with_runs": True}, {"storage": "i"}, {"storage": "p", "padding": 9}]
        for number, options in enumerate(forms):
            with self.subTest(**options):
                table = Log(f"t{number}")
                file = table.file("a.parquet", numbers(300_000), row_group_size=99_000, write_page_index=True)
                first = file | {"deletionVector": table.vector({5}, "i")}
                table.commit(protocol("deletionVectors"), metadata(field("id", "long")), {"add": first})
                table.commit({"add": file | {"deletionVector": table.vector(deleted, **options)}}, {"remove": first})
                kept = pa.table(DeltaTable(table.folder).deletion_vectors().read_all())["selection_vector"][0]
                self.assertEqual(numbers(300_000).filter(kept.values), expected)
                self.assertEqual(self.read(f"SELECT * FROM 't{number}' ORDER BY id"), expected)
                self.assertEqual(self.rows(f"SELECT count(*) FROM 't{number}'"), [str(expected.num_rows)])
                near = f"SELECT id FROM 't{number}' WHERE id BETWEEN 139999 AND 140001"
                self.assertEqual(self.rows(near), ["139999", "140001"])
                self.assertEqual(self.rows(f"SELECT id FROM 't{number}' ORDER BY id DESC LIMIT 1"), ["299998"])
        for file in Path("t0").rglob("*.*"):
            self.minio.curl(f"lake/vectors/{file.relative_to('t0')}", "--upload-file", str(file))
        self.assertEqual(self.read("SELECT * FROM 's3://lake/vectors' ORDER BY id"), expected)

    def test_a_deletion_vector_in_the_older_form(self):
        inner = roaring({1, 3}, with_runs=False)[16:]
        bitmap = struct.pack(">III", 1681511376, 1, len(inner)) + inner
        vector = {"storageType": "i", "pathOrInlineDv": z85(bitmap), "sizeInBytes": len(bitmap), "cardinality": 2}
        table = Log("t")
        file = table.file("a.parquet", numbers(5)) | {"deletionVector": vector, "stats": None}
        table.commit(protocol("deletionVectors"), metadata(field("id", "long")), {"add": file})
        self.assert_reads("'t'", pa.table({"id": [0, 2, 4]}))

    def test_a_log_of_many_files_is_read_in_64_megabytes(self):
        table = Log("t")
        file = table.file("a.parquet", numbers(1))
        names = ["id", *(f"column_{number}" for number in range(20))]
        table.commit(protocol(), metadata(*(field(name, "long") for name in names)))
        for first in range(0, 30_000, 1000):
            actions = []
            for number in range(first, first + 1000):
                bounds = dict.fromkeys(names, number)
                stats = json.dumps({"numRecords": 1, "minValues": bounds, "maxValues": bounds})
                actions.append({"add": file | {"path": f"{number}.parquet", "stats": stats}})
                Path(f"t/{number}.parquet").hardlink_to("t/a.parquet")
            table.commit(*actions)
        command = [*self.command("SELECT count(id) FROM 't'"), "--set", "memory_limit=64MB"]
        self.assertEqual(self.run_program(*command)[0], "30000\n")
        DeltaTable("t").create_checkpoint()
        self.assertEqual(self.run_program(*command)[0], "30000\n")

    def test_a_damaged_deletion_vector_is_named(self):
        table_with_vector("t", 10, {1, 2})
        (path,) = Path("t/ab").iterdir()
        whole = path.read_bytes()
        for damaged in (whole[:-1], whole[:-5] + b"\7" + whole[-4:]):
            path.write_bytes(damaged)
            self.assert_fails("SELECT * FROM 't'", "XX001", path.name)
        path.unlink()
        self.assert_fails("SELECT * FROM 't'", "58P01", path.name)
        table_with_vector("past", 10, {10}, storage="i")
        self.assert_fails("SELECT * FROM 'past'", "XX001", "row 10", "a.parquet")

    def test_mapped_columns_may_be_renamed_added_and_dropped_at_any_depth(self):
        def stored(number, kind):
            return pa.field(f"c{number}", kind, metadata={"PARQUET:field_id": str(number)})

        def columns(members):
            return [
                field("one", struct_of(*members(10)), 2),
                field("many", {"type": "array", "elementType": struct_of(*members(20)), "containsNull": True}, 3),
                field("keyed", mapping | {"valueType": struct_of(*members(30))}, 4),
            ]

        def before(n):
            return field("a", "integer", n), field("b", "string", n + 1)

        def after(n):
            return field("b", "string", n + 2), field("renamed", "long", n)

        mapping = {"type": "map", "keyType": "string", "valueContainsNull": True}
        pairs = {n: pa.struct([stored(n, pa.int32()), stored(n + 1, pa.string())]) for n in (10, 20, 30)}
        kinds = [pa.int32(), pairs[10], pa.list_(pairs[20]), pa.map_(pa.string(), pairs[30])]
        schema = pa.schema(stored(number + 1, kind) for number, kind in enumerate(kinds))
        rows = pa.table([[1, 2], [(5, "x"), None], [[(6, "y"), None], None], [[("k", (7, "z"))], None]], schema=schema)
        for mode in ("name", "id"):
            table = Log(mode)
            settings = {"columnMapping.mode": mode, "partitions": ["part"]}
            part = field("part", "date", 9)
            file = table.file("a.parquet", rows) | {"partitionValues": {"c9": "2024-01-02"}}
            first = metadata(field("id", "integer", 1), *columns(before), part, **settings)
            table.commit(protocol("columnMapping", "typeWidening"), first, {"add": file})
            table.commit(metadata(field("id", "string", 5), field("n", "double", 1), *columns(after), part, **settings))
            self.assertEqual(
                self.records(f"SELECT * FROM '{mode}' WHERE n < 3"),
                [
                    {
                        "id": None,
                        "n": 1,
                        "one": {"b": None, "renamed": 5},
                        "many": [{"b": None, "renamed": 6}, None],
                        "keyed": {"k": {"b": None, "renamed": 7}},
                        "part": "2024-01-02",
                    },
                    {"id": None, "n": 2, "one": None, "many": None, "keyed": None, "part": "2024-01-02"},
                ],
            )
            earlier = f"SELECT id, (one).b, keyed -> 'k' ->> 'a' FROM read_file('{mode}', version => 0) WHERE id = 1"
            self.assertEqual(self.rows(earlier), ["1,x,7"])
        pq.write_table(pa.table({"c1": [1, 2]}), "id/a.parquet")
        self.assert_fails("SELECT n FROM 'id'", "0A000", "field ids", "a.parquet")

    def test_checkpoints_in_parts_and_with_sidecars(self):
        for start in range(0, 40, 10):
            write_deltalake("t", orders(start, start + 10), mode="append", partition_by=["region"])
        DeltaTable("t").create_checkpoint()
        DeltaTable("t").delete("id < 15")
        expected = library_rows("t")
        log = Path("t/_delta_log")
        first = [json.loads(line) for line in (log / f"{0:020}.json").read_text().splitlines()]
        for version in range(4):
            (log / f"{version:020}.json").unlink()
        self.assert_reads("'t'", expected)
        self.assert_fails("SELECT * FROM read_file('t', version => 2)", "58P01", f"{2:020}.json")

        actions = pq.read_table(log / f"{3:020}.checkpoint.parquet")
        (log / f"{3:020}.checkpoint.parquet").unlink()
        parts = [log / f"{3:020}.checkpoint.{part:010}.{2:010}.parquet" for part in (1, 2)]
        pq.write_table(actions.slice(0, 5), parts[0])
        self.assert_fails("SELECT * FROM 't'", "58P01", f"{3:020}.json")
        pq.write_table(actions.slice(5), parts[1])
        self.assert_reads("'t'", expected)

        (log / "_sidecars").mkdir()
        for part in parts:
            pq.write_table(pq.read_table(part).select(["add", "remove"]), log / "_sidecars" / part.name)
            part.unlink()
        head = [protocol("v2Checkpoint"), *(each for each in first if "metaData" in each)]
        head += [{"sidecar": {"path": part.name, "sizeInBytes": 1, "modificationTime": 0}} for part in parts]
        (log / f"{3:020}.checkpoint.{uuid.uuid4()}.json").write_text("\n".join(map(json.dumps, head)))
        self.assert_reads("'t'", expected)
        (log / "_sidecars" / parts[1].name).unlink()
        self.assert_fails("SELECT * FROM 't'", "58P01", parts[1].name)

    def test_what_is_not_known_is_refused_by_name(self):
        plain = metadata(field("id", "long"))
        cases = {
            "catalogManaged": (protocol("catalogManaged"), plain),
            "reader version 4": ({"protocol": {"minReaderVersion": 4, "minWriterVersion": 7}}, plain),
            "geometry": (protocol(), metadata(field("id", "geometry"))),
            "position": (
                protocol("columnMapping"),
                metadata(field("id", "long"), **{"columnMapping.mode": "position"}),
            ),
        }
        for number, (name, actions) in enumerate(cases.items()):
            Log(f"t{number}").commit(*actions)
            self.assert_fails(f"SELECT * FROM 't{number}'", "0A000", name)

    def test_the_folder_is_never_read_as_plain_parquet(self):
        write_deltalake("t", numbers(3))
        for source in ("'t/*.parquet'", "read_parquet('t')"):
            self.assert_fails(f"SELECT * FROM {source}", "0A000", "Delta Lake")

    def test_a_missing_or_damaged_file_is_named(self):
        for _ in range(3):
            write_deltalake("t", numbers(3), mode="append")
        commit = Path(f"t/_delta_log/{1:020}.json")
        whole = commit.read_bytes()
        for damaged in (whole[:-9], b"", whole.replace(b'"path"', b'"way"')):
            commit.write_bytes(damaged)
            self.assert_fails("SELECT * FROM 't'", "XX001", commit.name)
        commit.unlink()
        self.assert_fails("SELECT * FROM 't'", "58P01", commit.name)
        commit.write_bytes(whole)
        data = next(Path("t").glob("*.parquet"))
        pq.write_table(numbers(2), data)
        self.assert_fails("SELECT * FROM 't'", "XX001", data.name)
        pq.write_table(pa.table({"id": ["a", "b", "c"]}), data)
        self.assert_fails("SELECT * FROM 't'", "42804", data.name)

    def test_damage_never_crashes(self):
        write_deltalake("t", orders(0, 9), partition_by=["region"])
        DeltaTable("t").create_checkpoint()
        DeltaTable("t").delete("id = 4")
        files = [Path(f"t/_delta_log/{name}") for name in (f"{0:020}.checkpoint.parquet", f"{1:020}.json")]
        self.assert_survives_damage("SELECT * FROM 't' WHERE id > 1", files)
        table = table_with_vector("v", 70_000, {*range(5, 500, 9), 69_000}, storage="i", with_runs=True)
        self.assert_survives_damage("SELECT sum(id) FROM 'v'", list(table.log.iterdir()))

    def test_a_remote_log_cannot_name_a_local_file_or_another_site(self):
        table = Log("t")
        file = table.file("a.parquet", numbers(3))
        local = Path("t/a.parquet").resolve()
        paths = {
            local.as_uri(): "42501",
            str(local): "42501",
            str(local).replace("/", "%2F"): "42501",
            "../other/a.parquet": "42501",
            f"{self.minio.endpoint}/lake/a.parquet": "0A000",
        }
        for path, state in paths.items():
            table.version = -1
            table.commit(protocol(), metadata(field("id", "long")), {"add": file | {"path": path}})
            self.minio.curl(f"lake/guarded/_delta_log/{0:020}.json", "--upload-file", f"t/_delta_log/{0:020}.json")
            self.assert_fails("SELECT * FROM 's3://lake/guarded'", state)
        clone = Log("clone")
        clone.commit(protocol(), metadata(field("id", "long")), {"add": file | {"path": local.as_uri()}})
        self.assert_reads("'clone'", numbers(3))

    def test_definitions_and_options(self):
        write_deltalake("first/orders", orders(0, 6))
        DeltaTable("first/orders").delete("id > 1")
        shutil.move("first", "warehouse")
        self.rows(
            "CREATE SERVER w FOREIGN DATA WRAPPER files OPTIONS (path 'warehouse')",
            "IMPORT FOREIGN SCHEMA main FROM SERVER w INTO public",
            "CREATE FOREIGN TABLE old (f text, id text) SERVER w OPTIONS (path 'orders', version '0', filename 'f')",
            "CREATE FOREIGN TABLE strict (region text NOT NULL) SERVER w OPTIONS (path 'orders', version '0')",
        )
        self.assertEqual(self.rows("SELECT id FROM orders ORDER BY 1"), ["0", "1"])
        self.assertEqual(self.rows("SELECT id || '!', f LIKE 'orders/part-%' FROM old WHERE id = '5'"), ["5!,t"])
        self.assertIn("1", self.rows("SELECT value FROM file_layout('warehouse/orders') WHERE what = 'version'"))
        self.assert_fails("SELECT * FROM strict", "23502", "region")
        self.assert_fails("INSERT INTO orders (id) VALUES (1)", "0A000")
        self.assert_fails("SELECT * FROM read_file('warehouse/orders', header => true)", "HV00D", "header")
        self.assert_fails("SELECT * FROM read_file('warehouse/orders', version => 'x')", "22023", "version")
        self.assert_fails("SELECT * FROM read_file('warehouse/orders', filename => 'id')", "42701")
        self.assert_fails("SELECT * FROM read_file('emp.csv', version => 1)", "HV00D", "version")


if __name__ == "__main__":
    unittest.main()
