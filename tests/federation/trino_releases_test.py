"""Trino changed its decimal arithmetic in release 477. The cluster of the tests is older, so a stand-in gives a table's
columns and a release, and the tests read what would be sent."""

import json
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.support.statements import StatementTest

COLUMNS = {"wide": "decimal(38,10)", "price": "decimal(12,4)", "cents": "decimal(38,2)", "n": "integer"}
# What loses decimals under both rules, under the new ones, and under neither.
NEVER_SENT = ("wide * wide", "price / price", "n / cents", "price / n")
CHANGED = (*NEVER_SENT, "wide * price")
UNCHANGED = ("price * price", "cents * price", "wide + price", "wide - n", "price * 0.001")


class Coordinator(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        sql = self.rfile.read(int(self.headers["Content-Length"])).decode()
        answer = {"columns": [{"name": name, "type": kind} for name, kind in COLUMNS.items()]}
        if "version()" in sql:
            answer = {"columns": [{"name": "v", "type": "varchar"}], "data": [[self.server.release]]}
        elif not sql.endswith("LIMIT 0"):
            answer = {"error": {"message": "no statistics", "errorName": "NOT_SUPPORTED", "errorType": "USER_ERROR"}}
        body = json.dumps({"id": "q", **answer}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class ReleasesTest(StatementTest):
    def test_decimal_arithmetic_is_sent_only_where_the_release_keeps_its_digits(self):
        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Coordinator))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        options = f"url 'http://127.0.0.1:{server.server_port}', catalog 'c', schema 's'"
        server.release = "476"
        self.rows(f"CREATE SERVER l FOREIGN DATA WRAPPER trino OPTIONS ({options}); CREATE FOREIGN TABLE t () SERVER l")
        for server.release, local in (
            ("476", NEVER_SENT),
            ("477", CHANGED),
            ("480-e.1", CHANGED),
            ("testing", CHANGED),
        ):
            plans = {sql: self.rows(f"EXPLAIN SELECT {sql} FROM t") for sql in CHANGED + UNCHANGED}
            self.assertEqual(tuple(sql for sql, plan in plans.items() if "RemoteQuery" not in plan[0]), local)


if __name__ == "__main__":
    unittest.main()
