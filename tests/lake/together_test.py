"""One query over Parquet in S3, an Iceberg table, a REST API and PostgreSQL, within 64 MB."""

import json
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyodbc

from tests.lake.store import StoreTest
from tests.support.minio import PROGRAM
from tests.support.postgres import temporary_postgres
from tests.support.programs import DRIVER, IS_SANITIZED, TENON

ORDERS = 3_000_000
CUSTOMERS = 300_000
WRITE_CUSTOMERS = f"""
import os, sys, pyarrow
from pyiceberg.catalog.sql import SqlCatalog
store = {{"s3.endpoint": sys.argv[2], "s3.region": os.environ["AWS_REGION"]}}
catalog = SqlCatalog("main", uri="sqlite:///catalog.db", warehouse=sys.argv[1], **store)
catalog.create_namespace("crm")
rows = pyarrow.table({{"customer": range({CUSTOMERS}), "country": [n % 50 for n in range({CUSTOMERS})]}})
table = catalog.create_table("crm.customers", rows.schema, location=sys.argv[1])
table.append(rows)
table.delete("country = 7")
"""
QUERY = """SELECT region, count(*), sum(amount * rate)::bigint, count(DISTINCT note)
    FROM orders JOIN customers USING (customer) JOIN rates USING (country) JOIN pg.regions USING (country)
    GROUP BY region ORDER BY region"""


class Rates(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        page = int(self.path.partition("page=")[2] or 0)
        records = [{"country": n, "rate": n + 1} for n in range(page * 10, page * 10 + 10)]
        body = json.dumps({"data": records, "paging": {"next": f"rates?page={page + 1}" if page < 4 else None}})
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


class TogetherTest(StoreTest):
    def test_the_shell_and_odbc_give_the_same_rows(self):
        postgres = self.enterContext(temporary_postgres())
        regions = "CREATE TABLE regions AS SELECT n AS country, n % 3 AS region FROM generate_series(0, 49) AS n"
        self.run_program(*postgres.psql(), "-c", regions)
        api = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Rates))
        threading.Thread(target=api.serve_forever).start()
        self.addCleanup(api.shutdown)
        python = PROGRAM.parents[2] / "iceberg/bin/python"
        self.run_program(python, "-c", WRITE_CUSTOMERS, f"{self.root}/customers", self.minio.endpoint)
        self.sql(
            f"""COPY (SELECT i % {CUSTOMERS} AS customer, i % 100 AS amount, md5(i::text) AS note
                  FROM generate_series(1, {ORDERS}) AS i) TO '{self.root}/orders.parquet';
            CREATE VIEW orders AS SELECT * FROM '{self.root}/orders.parquet';
            CREATE VIEW customers AS SELECT * FROM '{self.root}/customers';
            CREATE SERVER api FOREIGN DATA WRAPPER rest OPTIONS (url 'http://127.0.0.1:{api.server_port}/');
            CREATE FOREIGN TABLE rates () SERVER api OPTIONS (path 'rates', records 'data', next 'paging.next');
            CREATE SERVER erp FOREIGN DATA WRAPPER postgres OPTIONS ({postgres.options()});
            CREATE SCHEMA pg; IMPORT FOREIGN SCHEMA public FROM SERVER erp INTO pg""",
            "all.tenon",
        )
        expected = []
        for region in range(3):
            kept = [n for n in range(100) if n % 50 % 3 == region and n % 50 != 7]
            count = len(kept) * ORDERS // 100
            expected.append((region, count, sum(n * (n % 50 + 1) for n in kept) * ORDERS // 100, count))

        flags = ("--format=csv", "--no-header", "--set=memory_limit=64MB")
        rows = self.run_program("time", "--format=%M", "--output=peak", TENON, "all.tenon", *flags, "-c", QUERY)[0]
        self.assertEqual([tuple(map(int, line.split(","))) for line in rows.split()], expected)
        self.assertTrue(IS_SANITIZED or int(Path("peak").read_text()) < (64 + 32) * 1024, Path("peak").read_text())
        connection = pyodbc.connect(f"Driver={DRIVER};Catalog=all.tenon;memory_limit=64MB", autocommit=True)
        self.addCleanup(connection.close)
        self.assertEqual(connection.execute("SHOW memory_limit").fetchval(), "64MB")
        self.assertEqual([tuple(row) for row in connection.execute(QUERY)], expected)


if __name__ == "__main__":
    unittest.main()
