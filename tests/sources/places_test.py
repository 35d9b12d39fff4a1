"""Files on web servers and in zip files, and targets with partitions."""

import gzip
import os
import threading
import unittest
import zipfile
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch
from urllib.parse import unquote

from tests.support.postgres import free_port
from tests.support.programs import TENON, ScratchTest
from tests.support.service import ADMINISTRATOR, ServiceTest


class Site(BaseHTTPRequestHandler):
    """Serves the working folder. The first part of a path says how."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body) if length is None else length}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.server.seen.append((self.path, self.headers.get("Authorization")))
        _, how, name = unquote(self.path.partition("?")[0]).split("/", 2)
        if how == "away":
            return self.answer(302, Location=f"{self.server.other}/ranged/{name}")
        if how in ("loop", "local"):
            return self.answer(302, Location=self.path if how == "loop" else f"file://{Path(name).absolute()}")
        if not Path(name).is_file():
            return self.answer(404)
        body = Path(name).read_bytes()
        first, _, last = self.headers.get("Range", "").removeprefix("bytes=").partition("-")
        if how == "short" and (last or len(self.server.seen) < 3):
            self.close_connection = True
            return self.answer(200, body[: len(body) // 2 if not last else None], len(body))
        if how == "packed" and "gzip" in self.headers.get("Accept-Encoding", ""):
            return self.answer(200, gzip.compress(body), Content_Encoding="gzip")
        if how not in ("ranged", "shifted") or not last:
            return self.answer(200, body)
        start, end = (int(first), int(last) + 1) if first else (max(len(body) - int(last), 0), len(body))
        start += how == "shifted" and bool(first)
        whole = f"bytes {start}-{end - 1}/{len(body)}"
        return self.answer(206, body[start:end], Content_Range=whole, ETag=f'"{zlib.crc32(body)}"')


class PlacesTest(ScratchTest):
    def sql(self, script, *flags):
        return self.run_program(TENON, "--format=csv", "--no-header", *flags, "-f", "-", given=script)[0].strip()

    def error(self, script):
        return self.run_program(TENON, "-f", "-", given=script, status=1)[1]


class WebTest(PlacesTest):
    def serve(self):
        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Site))
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.shutdown)
        return server

    def setUp(self):
        super().setUp()
        self.site = self.serve()
        self.url = self.site.url

    def test_any_server_gives_the_same_rows(self):
        rows = "SELECT i, md5(i::text) FROM generate_series(1, 50000) AS i"
        for name in ("my é.csv", "t.parquet", "t.csv.gz"):
            self.sql(f"COPY ({rows}) TO '{name}'")
            for how in ("ranged", "plain", "packed", "short"):
                with self.subTest(name=name, how=how):
                    self.site.seen.clear()
                    query = f"SELECT sum(i), count(DISTINCT md5) FROM '{self.url}/{how}/{name}?v=1'"
                    self.assertEqual(self.sql(query), "1250025000,50000")
        self.assertRegex(self.error(f"SELECT sum(i) FROM '{self.url}/shifted/t.parquet'"), "08P01.*other bytes")

    def test_a_zip_file_at_an_address(self):
        with zipfile.ZipFile("x.zip", "w") as archive:
            archive.write("emp.csv")
        for how in ("ranged", "plain"):
            for path in ("x.zip", "x.zip/emp.csv?v=1", "x.zip/*.csv"):
                self.assertEqual(self.sql(f"SELECT count(*) FROM '{self.url}/{how}/{path}'"), "3")

    def test_a_token_stays_with_its_site(self):
        other = self.serve()
        self.site.other = other.url
        self.enterContext(patch.dict(os.environ, TOKEN="t0ps3cret"))
        script = f"""CREATE SERVER s FOREIGN DATA WRAPPER files OPTIONS (path '{self.url}/away', token_env 'TOKEN');
            CREATE FOREIGN TABLE a () SERVER s OPTIONS (path 'emp.csv');
            CREATE FOREIGN TABLE b () SERVER s OPTIONS (path '{other.url}/plain/emp.csv');
            SELECT count(*) FROM a, b"""
        self.assertTrue(self.sql(script).endswith("9"))
        self.assertEqual({header for _, header in self.site.seen}, {"Bearer t0ps3cret"})
        self.assertEqual({header for _, header in other.seen}, {None})

    def test_a_signature_is_sent_and_never_shown(self):
        path = f"'{self.url}/ranged/emp.csv?sig=t0ps3cret'"
        shown = self.sql(f"EXPLAIN ANALYZE SELECT * FROM {path}; SELECT query FROM tenon.queries")
        shown += self.sql(f"SELECT f FROM read_csv({path}, filename => 'f')")
        for statement in (
            f"SELECT nothing FROM {path}",
            f"SELECT * FROM {path.replace('emp', 'none')}",
            f"SELEC {path}",
        ):
            shown += self.error(statement)
        shown += self.error(f"SELECT * FROM '{self.url.replace('//', '//ada:t0ps3cret@')}/ranged/emp.csv'")
        self.assertIn("emp.csv", shown)
        self.assertNotIn("t0ps3cret", shown)
        self.assertEqual({path.partition("?")[2] for path, _ in self.site.seen}, {"sig=t0ps3cret"})

    def test_mistakes_are_named(self):
        for statement, expected in {
            f"SELECT * FROM '{self.url}/plain/none.csv'": "58P01.*none.csv",
            f"SELECT * FROM '{self.url}/plain/*.csv'": "0A000.*listing",
            f"SELECT * FROM '{self.url}/loop/emp.csv'": "08P01.*more than 10 times",
            f"SELECT * FROM '{self.url}/local/emp.csv'": "08P01.*not plain HTTP",
            f"COPY (SELECT 1) TO '{self.url}/plain/x.csv'": "0A000.*writing to",
        }.items():
            with self.subTest(statement):
                self.assertRegex(self.error(statement), expected)


class RightsTest(ServiceTest):
    def test_only_an_administrator_names_an_address(self):
        self.make_catalog(ADMINISTRATOR + "CREATE USER bo PASSWORD 'bo-secret'")
        self.serve()
        url = f"http://127.0.0.1:{free_port()}/x.csv"
        for statement in (f"SELECT * FROM '{url}'", f"COPY (SELECT 1) TO '{url}'"):
            self.assertEqual(self.failure(self.connect("bo"), statement)[0], "42501")


class ZipTest(PlacesTest):
    def test_members_globs_and_folders(self):
        self.sql("COPY (SELECT 5 AS n) TO 'five.parquet'")
        with zipfile.ZipFile("Exports.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("2024/", "")
            archive.writestr("2024/month=1/a.csv", "n\n1\n")
            archive.writestr("./2024\\month=2\\é.csv.gz", gzip.compress(b"n\n2\n"))
            archive.writestr("__MACOSX/2024/._a.csv", "junk")
            archive.write("five.parquet")
        self.assertEqual(self.sql("SELECT n, month FROM 'Exports.ZIP/2024'"), "1,1\n2,2")
        self.assertEqual(self.sql("SELECT sum(n) FROM 'Exports.ZIP'"), "8")
        self.assertEqual(self.sql("SELECT n FROM 'Exports.ZIP/**/*.csv'"), "1")
        self.assertEqual(self.sql("SELECT n FROM 'Exports.ZIP/five.parquet'"), "5")
        self.assertIn('meant "five.parquet"', self.error("SELECT * FROM 'Exports.ZIP/fiv.parquet'"))

    def test_faults_are_named(self):
        with zipfile.ZipFile("x.zip", "w") as archive:
            archive.write("numbers.csv")
            archive.write("emp.csv", compress_type=zipfile.ZIP_BZIP2)
        self.assertRegex(self.error("SELECT * FROM 'x.zip/emp.csv'"), "0A000.*zip method 12")
        whole = Path("x.zip").read_bytes()
        size = whole.index(b"PK\x01\x02") + 24
        for content, expected in (
            (whole.replace(b"\n777\n", b"\n778\n"), "XX001.*numbers.csv is damaged"),
            (whole[:-30], "XX001.*not a whole zip file"),
            (whole[:size] + (100).to_bytes(4, "little") + whole[size + 4 :], "XX001.*damaged"),
            (whole[:size] + (2 << 30).to_bytes(4, "little") + whole[size + 4 :], "54000.*more than 1 GB"),
        ):
            with self.subTest(expected):
                Path("x.zip").write_bytes(content)
                self.assertRegex(self.error("SELECT sum(i) FROM 'x.zip/numbers.csv'"), expected)


class PartitionsTest(PlacesTest):
    def test_odd_values_come_back(self):
        values = "VALUES ('a/b', 1), ('NULL', 2), (NULL, 3), ('..', 4), ('é =%41', 5), ('a/b', 6), ('007', 7)"
        rows = f'SELECT * FROM ({values}) AS t("Sales region", n)'
        for kind in ("csv", "parquet", "jsonl"):
            self.sql(f"""COPY ({rows}) TO '{kind}' (format {kind}, partition_by '"Sales region"')""")
            self.assertEqual(self.sql(f"""SELECT "Sales region", n FROM '{kind}' ORDER BY n"""), self.sql(rows))
            self.assertEqual(len(list(Path(kind).glob("*/*"))), 6)

    def test_each_partition_keeps_the_order(self):
        rows = "SELECT i % 2 AS a, i % 3 AS b, i + 0 AS n FROM 'numbers.csv' ORDER BY i DESC"
        self.sql(f"COPY ({rows}) TO 'out' (partition_by 'a, B')")
        (file,) = Path("out/a=1/b=2").iterdir()
        self.assertEqual(file.read_text().split(), ["n", *map(str, range(19997, 0, -6))])
        self.assertIn("has files already", self.error(f"COPY ({rows}) TO 'out' (partition_by 'a, b')"))
        self.sql(f"COPY ({rows}) TO 'out' (partition_by 'a, b', append)")
        self.assertEqual(self.sql("SELECT count(*) FROM 'out'"), "40000")

    def test_mistakes_are_named(self):
        for target, expected in {
            "'out' (partition_by 'dept')": '42703.*"dept"',
            "'out' (partition_by 'name, deptno')": "leaves a column",
            "'out' (partition_by 'name, NAME')": "twice",
            "'emp.csv' (partition_by 'name')": "Not a directory",
            "'out' (format text, partition_by 'name')": "partition_by",
            "'out' (append)": "append",
            "STDOUT (partition_by 'name')": "partition_by",
        }.items():
            with self.subTest(target):
                self.assertRegex(self.error(f"COPY (SELECT * FROM 'emp.csv') TO {target}"), f"(?s){expected}")
        self.assertFalse(Path("out").exists())


if __name__ == "__main__":
    unittest.main()
