"""Commits the delete files that pyiceberg cannot write, and serves its tables as a REST catalog."""

import json
import threading
import uuid
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import manifest
from pyiceberg.avro.codecs import KNOWN_CODECS
from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, ManifestContent, ManifestEntry
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.table.update import AddSnapshotUpdate, SetSnapshotRefUpdate
from pyiceberg.typedef import Record

PATH_ID = 2147483546
TOKEN = "token-93c1"


class Snappy:
    """Stands in for pyiceberg's codec, which needs another package."""

    @staticmethod
    def compress(data):
        packed = pa.compress(data, "snappy", asbytes=True) + zlib.crc32(data).to_bytes(4)
        return packed, len(packed)


KNOWN_CODECS["snappy"] = Snappy


def with_ids(**columns):
    """Each column is its id and its values."""
    arrays = {name: pa.array(values) for name, (_, values) in columns.items()}
    fields = [
        pa.field(name, arrays[name].type, metadata={"PARQUET:field_id": str(columns[name][0])}) for name in arrays
    ]
    return pa.table(list(arrays.values()), schema=pa.schema(fields))


def stored_file(table, rows, content, partition=(), **more):
    path = f"{table.location()}/data/{uuid.uuid4()}.parquet"
    with table.io.new_output(path).create() as output:
        pq.write_table(rows, output)
    facts = {"file_format": FileFormat.PARQUET, "record_count": rows.num_rows} | more
    size = len(table.io.new_input(path))
    return DataFile.from_args(
        content=content, file_path=path, partition=Record(*partition), file_size_in_bytes=size, **facts
    )


def position_deletes(table, positions, partition=(), with_bounds=False):
    """`positions` are pairs of a data file's path and a row's number."""
    paths, rows = zip(*sorted(positions), strict=True)
    bounds = {"lower_bounds": {PATH_ID: paths[0].encode()}, "upper_bounds": {PATH_ID: paths[-1].encode()}}
    columns = with_ids(file_path=(PATH_ID, paths), pos=(PATH_ID - 1, rows))
    return stored_file(table, columns, DataFileContent.POSITION_DELETES, partition, **(bounds if with_bounds else {}))


def equality_deletes(table, partition=(), **columns):
    ids = [number for number, _ in columns.values()]
    return stored_file(table, with_ids(**columns), DataFileContent.EQUALITY_DELETES, partition, equality_ids=ids)


class DeleteManifestWriter(manifest.ManifestWriterV2):
    def content(self):
        return ManifestContent.DELETES

    @property
    def _meta(self):
        return super()._meta | {"content": "deletes"}


def commit_files(table, *files, spec=None, codec="deflate"):
    """Adds data and delete files in one snapshot."""
    number = uuid.uuid4().int >> 66
    parent = table.current_snapshot()
    manifests = parent.manifests(table.io)[:]
    for file in files:
        kind = manifest.ManifestWriterV2 if file.content == DataFileContent.DATA else DeleteManifestWriter
        output = table.io.new_output(f"{table.location()}/metadata/{uuid.uuid4()}-m0.avro")
        with kind(
            table.spec() if spec is None else table.specs()[spec], table.schema(), output, number, codec
        ) as writer:
            writer.add(ManifestEntry.from_args(status=1, snapshot_id=number, data_file=file))
        manifests.append(writer.to_manifest_file())
    path = f"{table.location()}/metadata/snap-{number}.avro"
    sequence = table.metadata.next_sequence_number()
    with manifest.write_manifest_list(
        2, table.io.new_output(path), number, parent.snapshot_id, sequence, codec
    ) as writer:
        writer.add_manifests(manifests)
    snapshot = Snapshot(
        snapshot_id=number,
        parent_snapshot_id=parent.snapshot_id,
        sequence_number=sequence,
        manifest_list=path,
        summary=Summary(Operation.OVERWRITE, **parent.summary.additional_properties),
        schema_id=table.schema().schema_id,
    )
    head = SetSnapshotRefUpdate(snapshot_id=number, ref_name="main", type="branch")
    table.catalog.commit_table(table, (), (AddSnapshotUpdate(snapshot=snapshot), head))
    table.refresh()


@contextmanager
def rest_catalog(catalog):
    """Gives its URL. It lists one table on a page, and quotes a wrong token in its error."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            url = urlsplit(self.path)
            query = {name: values[0] for name, values in parse_qs(url.query).items()}
            if self.headers["Authorization"] != f"Bearer {TOKEN}":
                return 401, {"error": {"message": f"not known: {self.headers['Authorization']}", "code": 401}}
            match [unquote(part) for part in url.path.split("/")[1:]]:
                case ["api", "v1", "config"] if query.get("warehouse") != "absent":
                    return 200, {"defaults": {"prefix": "unused"}, "overrides": {"prefix": "main"}}
                case ["api", "v1", "main", "namespaces", space, "tables"]:
                    names = sorted(each[-1] for each in catalog.list_tables(tuple(space.split("\x1f"))))
                    page = int(query.get("pageToken", 0))
                    following = str(page + 1) if page + 1 < len(names) else None
                    return 200, {"identifiers": [{"name": names[page]}], "next-page-token": following}
                case ["api", "v1", "main", "namespaces", space, "tables", name]:
                    table = catalog.load_table((*space.split("\x1f"), name))
                    return 200, {"metadata": json.loads(table.metadata.model_dump_json())}
            return 404, {}

        def do_GET(self):  # noqa: N802
            try:
                status, answer = self.answer()
            except (NoSuchTableError, NoSuchNamespaceError):
                status, answer = 404, {}
            body = json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/api"
        finally:
            server.shutdown()
