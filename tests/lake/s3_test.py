"""Files on S3: reading, listing, writing and keys."""

import gzip
import os
import unittest
import zipfile
from pathlib import Path

from tests.lake.store import ANSWER, ROWS, TOTALS, StoreTest
from tests.support.postgres import free_port
from tests.support.programs import TENON


class S3Test(StoreTest):
    def test_every_format_is_written_and_read(self):
        for name in ("a.parquet", "a.csv", "a.csv.gz", "a.jsonl.zst", "a.json"):
            with self.subTest(name):
                self.sql(f"COPY ({ROWS}) TO '{self.root}/{name}'")
                for limit in ("32MB", "1GB"):
                    query = TOTALS.format(f"'{self.root}/{name}'")
                    self.assertEqual(self.sql(query, f"--set=memory_limit={limit}"), ANSWER)
        self.assertIn("uploads=", " ".join(request.target for request in self.proxy.requests))
        self.sql(f"COPY (SELECT * FROM 'emp.csv') TO '{self.root}/emp.xlsx'")
        self.assertEqual(self.sql(f"SELECT * FROM '{self.root}/emp.xlsx'"), "Ada,10\nBo,\nCé,20")

    def test_copy_from_reads_an_object(self):
        self.put("rows.txt.gz", gzip.compress(b"1\ta\n2\t\\N\n"))
        script = f"CREATE TEMP TABLE t (i int, s text); COPY t FROM '{self.root}/rows.txt.gz' (format text); TABLE t"
        self.assertTrue(self.sql(script).endswith("1,a\n2,"))

    def test_globs_folders_and_odd_names(self):
        names = ["year=2023/a b+c.csv", "year=2024/é&%20.csv", "year=2024/deep/x.csv", "year=2024/_SUCCESS"]
        for number, name in enumerate(names):
            self.put(name, f"n\n{number}\n".encode())
        self.put("year=2024/empty.csv", b"")
        self.assertEqual(self.sql(f"SELECT n, year FROM '{self.root}' ORDER BY n"), "0,2023\n1,2024\n2,2024")
        self.assertEqual(self.sql(f"SELECT sum(n) FROM '{self.root}/*/*.csv'"), "1")
        self.assertEqual(self.sql(f"SELECT sum(n) FROM '{self.root}/**/?.csv'"), "2")
        self.assertEqual(self.sql(f"SELECT sum(n) FROM '{self.root}/year=2024/*'"), "3")
        named = f"SELECT f FROM read_csv('{self.root}/year=2023/', filename => 'f')"
        self.assertEqual(self.sql(named), f"{self.root}/{names[0]}")
        self.assertIn("is empty", self.error(f"SELECT * FROM '{self.root}/year=2024/empty.csv'"))

    def test_a_listing_of_several_pages(self):
        Path("part.csv").write_text("n\n1\n")
        self.minio.curl(f"lake/{self.prefix}/p[1-1100].csv", "--parallel", "--upload-file", "part.csv")
        self.assertEqual(self.sql(f"SELECT sum(n) FROM '{self.root}/*.csv'"), "1100")
        self.assertIn("continuation-token", " ".join(request.target for request in self.proxy.requests))

    def test_a_zip_file_in_a_bucket(self):
        with zipfile.ZipFile("x.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write("numbers.csv", "2024/numbers.csv")
        self.put("x.zip", Path("x.zip"))
        self.assertEqual(self.sql(f"SELECT sum(i) FROM '{self.root}/x.zip/2024/*.csv'"), "200010000")

    def test_partitions_are_written_and_skipped(self):
        copy = f"COPY ({ROWS}) TO '{self.root}' (format parquet, partition_by 'day')"
        self.sql(copy)
        self.assertEqual(self.keys(), 7)
        self.assertEqual(self.sql(TOTALS.format(f"'{self.root}'")), ANSWER)
        self.assertIn("has files already", self.error(copy))
        self.proxy.sent_bytes = 0
        self.assertEqual(self.sql(f"SELECT count(DISTINCT hash) FROM '{self.root}' WHERE day = 3"), "57143")
        self.assertLess(self.proxy.sent_bytes, 7_000_000)

    def test_a_few_keys_fetch_a_few_pages(self):
        self.sql(
            f"COPY (SELECT i, md5(i::text) AS hash FROM generate_series(1, 2000000) AS i) TO '{self.root}/t.parquet'"
        )
        self.proxy.sent_bytes = 0
        keys = "(SELECT n * 199999::bigint AS k FROM generate_series(1, 10) AS n) AS keys"
        query = f"SELECT count(*) FROM {keys} JOIN '{self.root}/t.parquet' ON i = k WHERE hash = md5(k::text)"
        self.assertEqual(self.sql(query), "10")
        self.assertLess(self.proxy.sent_bytes, 4_000_000)

    def test_a_process_sees_a_replaced_object_and_fetches_an_unchanged_footer_once(self):
        path = f"'{self.root}/t.parquet'"
        script = "".join(f"COPY (SELECT {n} AS n) TO {path}; SELECT n * 10 FROM {path};" for n in (1, 2))
        self.assertEqual([line for line in self.sql(script).split("\n") if line.isdigit()], ["10", "20"])
        self.assertEqual([request.method for request in self.proxy.requests], ["PUT", "GET", "PUT", "GET"])

    def test_a_server_has_its_own_keys(self):
        self.put("emp.csv", Path("emp.csv"))
        os.environ.update(KEY=self.minio.access_key, SECRET=self.minio.secret_key, AWS_SECRET_ACCESS_KEY="wrong-one")
        options = (
            f"path '{self.root}/', endpoint '{self.minio.endpoint}', access_key_env 'KEY', secret_key_env 'SECRET'"
        )
        self.sql(f"CREATE SERVER s FOREIGN DATA WRAPPER files OPTIONS ({options})", "c.tenon")
        self.sql("IMPORT FOREIGN SCHEMA main FROM SERVER s INTO public", "c.tenon")
        self.assertEqual(self.sql("SELECT count(*) FROM emp", "c.tenon"), "3")
        message = self.error(f"SELECT * FROM '{self.root}/emp.csv'")
        self.assertRegex(message, "42501.*SignatureDoesNotMatch")
        self.assertNotIn("wrong-one", message)

    def test_keys_come_from_the_shared_file(self):
        self.put("emp.csv", Path("emp.csv"))
        del os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"]
        query = f"SELECT count(*) FROM '{self.root}/emp.csv'"
        self.assertIn("AccessDenied", self.error(query))
        Path(".aws").mkdir()
        keys = f"aws_access_key_id = {self.minio.access_key}\r\naws_secret_access_key={self.minio.secret_key}\r\n"
        Path(".aws/credentials").write_text(f"[other]\n{keys}[default]\n# none\n")
        self.assertIn("AccessDenied", self.error(query))
        os.environ["AWS_PROFILE"] = "other"
        self.assertEqual(self.sql(query), "3")
        os.environ["AWS_PROFILE"] = "third"
        self.assertIn('no keys for the profile "third"', self.error(query))

    def test_mistakes_are_named(self):
        self.put("t/_delta_log/readme", b"x")
        self.put("t/day=1/a.csv", b"n\n1\n")
        server = "CREATE SERVER s FOREIGN DATA WRAPPER files OPTIONS"
        for statement, expected in {
            f"SELECT * FROM '{self.root}/none.csv'": "58P01.*none.csv",
            f"SELECT * FROM '{self.root}/*.none'": "58P01.*no file",
            "SELECT * FROM 's3://no-such-bucket/a.csv'": "58P01.*NoSuchBucket",
            "SELECT * FROM 's3://la*/a.csv'": "0A000.*pattern in the name of a bucket",
            "SELECT * FROM 'gs://lake/a.csv'": "0A000.*gs://",
            f"SELECT * FROM '{self.root}/t/*/*.csv'": "0A000.*Delta Lake",
            f"SELECT * FROM '{self.root}/t/day=1'": "0A000.*Delta Lake",
            f"COPY (SELECT 1) TO '{self.root}/'": "Is a directory",
            "COPY (SELECT 1) TO 's3://no-such-bucket/a.csv'": "58P01.*NoSuchBucket",
            f"{server} (path 's3://lake', access_key_env 'KEY')": "go together",
            f"{server} (path 's3://lake', endpoint 'minio:9000')": "22023.*endpoint",
            f"{server} (path '/tmp', region 'eu-west-1')": "HV00D",
        }.items():
            with self.subTest(statement):
                self.assertRegex(self.error(statement), expected)

    def test_a_store_that_is_down_is_named(self):
        os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{free_port()}"
        message = self.run_program(TENON, "-c", f"SELECT * FROM '{self.root}/a.csv'", status=1)[1]
        self.assertIn(f'08001: could not reach the store of "{self.root}/a.csv"', message)


if __name__ == "__main__":
    unittest.main()
