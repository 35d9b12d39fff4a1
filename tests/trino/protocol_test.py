"""The client protocol, against a stand-in that gives the answers which a healthy cluster never does."""

import json
import signal
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.postgres import free_port
from tests.support.programs import wait_until
from tests.support.statements import StatementTest

COLUMNS = [{"name": "n", "type": "bigint"}]
QUERY = "SELECT n FROM t"


def page(*numbers, **members):
    return {"columns": COLUMNS, "data": [[number] for number in numbers], **members}


class Coordinator(BaseHTTPRequestHandler):
    """Gives the query the answers of `script` in turn. Each is a page, a status, raw bytes, or None to hang up."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 429:
            self.send_header("Retry-After", str(self.server.retry_after))
        self.end_headers()
        self.wfile.write(body)

    def play(self):
        server = self.server
        server.requests.append((self.command, self.path))
        answer = server.script.pop(0) if server.script else {}
        if answer is None:
            self.close_connection = True
        elif isinstance(answer, int):
            self.reply(answer)
        elif isinstance(answer, bytes):
            self.reply(200, answer)
        else:
            server.pages += 1
            more = {"nextUri": f"{server.url}/page/{server.pages}"} if server.script or server.is_endless else {}
            self.reply(200, json.dumps({"id": "q", **more, **answer}).encode())

    def do_POST(self):
        sql = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.headers = self.headers
        if sql.endswith("LIMIT 0"):
            denial = {"error": {"errorName": "PERMISSION_DENIED", "message": "Access Denied"}}
            shape = {"columns": self.server.columns} if self.server.columns else denial
            self.reply(200, json.dumps({"id": "q", **shape}).encode())
        elif sql == "SELECT version()":
            version = {"columns": [{"name": "v", "type": "varchar"}], "data": [["480-e.1"]]}
            self.reply(200, json.dumps({"id": "q", **version}).encode())
        else:
            self.play()

    def do_GET(self):
        self.play()

    def do_DELETE(self):
        self.server.cancelled.append(self.path)
        self.reply(204)


class ProtocolTest(StatementTest):
    def setUp(self):
        super().setUp()
        self.trino = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), Coordinator))
        self.trino.handle_error = lambda *_: None  # a cancelled client hangs up
        self.trino.columns = COLUMNS
        self.trino.url = f"http://127.0.0.1:{self.trino.server_port}"
        threading.Thread(target=self.trino.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.trino.shutdown)
        options = f"url '{self.trino.url}/', catalog 'c', schema 's', user 'ada', retry_timeout '2'"
        self.rows(
            f"CREATE SERVER lake FOREIGN DATA WRAPPER trino OPTIONS ({options})",
            "CREATE FOREIGN TABLE t () SERVER lake",
        )

    def answer(self, *script, is_endless=False, retry_after=0):
        vars(self.trino).update(
            script=list(script), is_endless=is_endless, retry_after=retry_after, pages=0, requests=[], cancelled=[]
        )

    def test_arrays_and_rows_arrive_as_themselves(self):
        types = ('array(row(n decimal(3, 1), "a ""b"", c" array(date), varchar(2)))', "array(array(bigint))")
        self.trino.columns = columns = [{"name": name, "type": kind} for name, kind in zip("ab", types, strict=True)]
        self.answer({"columns": columns, "data": [[[None, ["1.5", ["2024-02-29", None], "x"]], [[1], []]]]})
        found = self.records('SELECT a[2].n + 1 AS n, a[2]."a ""b"", c" AS days, a[2].f3, a[1] IS NULL AS z, b FROM t')
        self.assertEqual(found, [{"n": 2.5, "days": ["2024-02-29", None], "f3": "x", "z": True, "b": [[1], []]}])
        self.answer({"columns": columns, "data": [[[["1.5"]], None]]})
        self.assertIn("08P01", self.error("TABLE t"))

    def test_pages_without_rows_do_not_end_the_result(self):
        self.answer({}, {}, page(), page(1, 2), page(), {"columns": COLUMNS}, page(2**63 - 1), {"columns": COLUMNS})
        self.assertEqual(self.rows(QUERY), ["1", "2", str(2**63 - 1)])
        self.assertEqual(
            self.trino.requests, [("POST", "/v1/statement"), *(("GET", f"/page/{n}") for n in range(1, 8))]
        )
        self.assertEqual(self.trino.cancelled, [])
        self.assertEqual([self.trino.headers[f"X-Trino-{name}"] for name in ("User", "Catalog")], ["ada", "c"])

    def test_the_same_request_is_made_again_where_the_status_asks_for_it(self):
        for status in (429, 502, 503, 504):
            with self.subTest(status):
                self.answer(status, page(1), status, status, page(2))
                self.assertEqual(self.rows(QUERY), ["1", "2"])
                self.assertEqual(self.trino.requests, [("POST", "/v1/statement")] * 2 + [("GET", "/page/1")] * 3)

    def test_a_page_is_asked_for_again_after_a_dropped_connection(self):
        self.answer(page(1), None, None, None, page(2))
        self.assertEqual(self.rows(QUERY), ["1", "2"])
        self.assertEqual(set(self.trino.requests[1:]), {("GET", "/page/1")})

    def test_a_number_is_read_whole_and_not_compared_by_trino(self):
        self.trino.columns = columns = [{"name": "n", "type": "number"}]
        self.answer(page("9", "1E+50", "NaN", columns=columns))
        self.assertEqual(self.rows(f"{QUERY} WHERE n <> '9'"), [str(10**50), "NaN"])
        self.assertIn("NUMBER", self.trino.headers["X-Trino-Client-Capabilities"].split(","))

    def test_a_right_to_some_columns_is_enough_to_read_them(self):
        self.trino.columns = None
        names = [{"name": name, "type": "varchar"} for name in ("Column", "Type", "Extra", "Comment")]
        self.answer({"columns": names, "data": [["n", "bigint", "", ""]], "nextUri": None}, page(1))
        self.assertEqual(self.rows(QUERY), ["1"])

    def test_retries_end(self):
        self.answer(page(1), *[503] * 100)
        self.assertRegex(self.error(QUERY), r'(?s)server "lake": .*HTTP 503.*retry_timeout')
        self.answer(429, page(1), retry_after=3600)
        self.assertIn("HTTP 429", self.error(QUERY))
        self.assertEqual(len(self.trino.requests), 1)

    def test_no_fault_passes_for_the_end_of_the_rows(self):
        failure = {"error": {"errorName": "REMOTE_HOST_GONE", "message": "worker 7 is gone"}}
        faults = {
            "worker 7 is gone": [failure],
            "HTTP 500": [500],
            "HTTP 410": [410],
            "lost the connection to the Trino cluster at http://127.0.0.1": [None] * 100,
            "not a page": [b'{"id": "q", "data": [[2], '],
            "not a page of": [b"{}"],
            "a row of 2 values": [{"data": [[2, 3]]}],
            'value "x" is no bigint': [page("x")],
            "as varchar, where bigint": [{"columns": [{"name": "n", "type": "varchar"}]}],
            "not at an HTTP address": [page(2, nextUri="ftp://127.0.0.1/next")],
        }
        for words, script in faults.items():
            with self.subTest(words):
                self.answer(page(1), *script)
                self.assertRegex(self.error(QUERY), f'server "lake": .*{words}')

    def test_an_interrupted_query_is_deleted(self):
        self.answer(is_endless=True)
        shell = self.start(*self.command(QUERY))
        wait_until(lambda: self.trino.pages > 2, "the query runs")
        shell.send_signal(signal.SIGINT)
        self.assertIn("57014", shell.communicate()[1])
        self.assertRegex(" ".join(self.trino.cancelled), r"^/page/\d+$")

    def test_a_query_is_deleted_when_its_time_is_up(self):
        self.answer(is_endless=True)
        self.assertIn("57014", self.error("SET statement_timeout = '2s'", QUERY))
        self.assertEqual(len(self.trino.cancelled), 1)

    def test_a_cluster_that_is_down_is_named(self):
        url = f"http://127.0.0.1:{free_port()}"
        message = self.error(f"ALTER SERVER lake OPTIONS (SET url '{url}')", QUERY)
        self.assertIn(f'server "lake": could not reach the Trino cluster at {url}', message)


if __name__ == "__main__":
    unittest.main()
