"""HTTP as RFC 9110 and RFC 9112 require it, byte by byte."""

import email.utils
import http.client
import json
import socket
import time
import unittest

from tests.support.programs import ENDLESS, PATIENCE_SECONDS, wait_until
from tests.support.service import rows
from tests.support.web import RequestTest

HOST = "Host: localhost\r\n"
HEALTH = f"GET /health HTTP/1.1\r\n{HOST}\r\n"
POST = f"POST /v1/query HTTP/1.1\r\n{HOST}Content-Type: application/sql\r\n"


def post(sql, headers=""):
    return f"{POST}{headers}Content-Length: {len(sql)}\r\n\r\n{sql}"


class Link:
    """Responses read by Python's own parser, one after another from one connection."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.stream = self.socket.makefile("rb")

    def send(self, text):
        self.socket.sendall(text.encode())
        return self

    def makefile(self, _mode):
        return self

    def __getattr__(self, name):
        return getattr(self.stream, name)

    def close(self):
        """A response calls this when its body ends."""

    def leave(self):
        self.stream.close()
        self.socket.close()

    def response(self, method="GET"):
        response = http.client.HTTPResponse(self, method=method)
        response.begin()
        response.body = response.read()
        return response


class HttpTest(RequestTest):
    def link(self, text):
        link = Link(self.web_port)
        self.addCleanup(link.leave)
        return link.send(text)

    def test_one_connection_carries_requests_in_turn_and_in_a_pipeline(self):
        self.serve_web(catalog="")
        chunked = f"{POST}Transfer-Encoding: chunked\r\n\r\n7;x=y\r\nSELECT \r\n1\r\n7\r\n0\r\nTrailer: x\r\n\r\n"
        large = f"HEAD /v1/views/many HTTP/1.1\r\n{HOST}\r\n"
        link = self.link(
            post("CREATE VIEW many AS SELECT * FROM 'numbers.csv'") + "\r\n" + post("SELECT 1 / 0") + chunked + large
        )
        self.assertEqual([link.response().status, link.response().status], [200, 400])
        self.assertEqual(json.loads(link.response().body)["rows"], [{"?column?": 7}])
        self.assertEqual(link.response("HEAD").status, 200)
        self.assertTrue(json.loads(link.send(large.replace("HEAD", "GET")).response().body)["rows"])
        # Each request still has a session of its own.
        link.send(post("SET TimeZone = 'Asia/Tokyo'")).response()
        self.assertIn(b"UTC", link.send(post("SHOW TimeZone")).response().body)
        last = link.send(post("SELECT 1", "Connection: TE, Close\r\n") + HEALTH).response()
        self.assertEqual((last.headers["Connection"], link.read()), ("close", b""))
        self.assertLess(abs(email.utils.parsedate_to_datetime(last.headers["Date"]).timestamp() - time.time()), 600)

    def test_idle_connections_take_no_seat_and_do_not_delay_a_stop(self):
        self.serve_web("--max-connections", "1", "--stop-timeout", "3600", catalog="")
        links = [self.link("") for _ in range(5)]
        self.assertEqual([link.send(post("SELECT 1")).response().status for link in links], [200] * 5)
        self.service.terminate()
        self.assertEqual(self.service.wait(PATIENCE_SECONDS), 0)

    def test_a_body_that_is_not_read_cannot_pass_for_a_request(self):
        self.serve_web(catalog="")
        hidden = post("DROP VIEW staff")
        for head, status in (
            (f"GET /health HTTP/1.1\r\n{HOST}Content-Length: {len(hidden)}\r\n\r\n", 200),
            (f"POST /nowhere HTTP/1.1\r\n{HOST}Content-Length: {len(hidden)}\r\n\r\n", 404),
            (f"{POST}Transfer-Encoding: gzip\r\n\r\n", 400),
            (f"{POST}Transfer-Encoding:\r\n\r\n", 400),
            (f"{POST}Transfer-Encoding: chunked, gzip\r\n\r\n", 400),
            (f"{POST}Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", 501),
            (f"{POST}Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
            (f"{POST}Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\n0\r\n\r\n", 400),
            (f"{POST}Content-Length: 0\r\nContent-Length: 1\r\n\r\n", 400),
            (f"{POST}Content-Length: +0\r\n\r\n", 400),
            (f"{POST}Content-Length : 0\r\n\r\n", 400),
            (f"{POST}Transfer-Encoding: chunked\r\n\r\nz\r\n\r\n", 400),
            ("GET /health HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
        ):
            link = self.link(head + hidden)
            self.assertEqual((link.response().status, link.read()), (status, b""), head)
        self.assertEqual(self.answer("/v1/views/staff")["row_count"], 3)

    def test_each_form_of_request_has_its_status(self):
        self.serve_web(catalog="")
        for head, status in (
            ("GET /health HTTP/1.1\r\n", 400),
            (f"GET /health HTTP/1.1\r\n{HOST}{HOST}", 400),
            ("GET /health HTTP/1.1\r\nHost: a b\r\n", 400),
            ("GET /health HTTP/1.1\r\nHost: [::1]:80\r\n", 200),
            ("GET /health HTTP/1.0\r\n", 200),
            (f"GET /health HTTP/1.7\r\n{HOST}", 200),
            (f"GET /health HTTP/2.0\r\n{HOST}", 505),
            (f"\r\nGET /%68ealth HTTP/1.1\r\n{HOST}", 200),
            ("GET HTTP://localhost/v1/views?limit=1 HTTP/1.1\r\nHost: other\r\n", 200),
            (f"GET http://other/v1/views HTTP/1.1\r\n{HOST}", 403),
            (f"GET health HTTP/1.1\r\n{HOST}", 400),
            (f"GET /{'x' * 40_000} HTTP/1.1\r\n{HOST}", 414),
            (f"BREW /health HTTP/1.1\r\n{HOST}", 501),
            (f"get /health HTTP/1.1\r\n{HOST}", 501),
            (f"OPTIONS * HTTP/1.1\r\n{HOST}", 204),
            (f"{POST}Expect: magic\r\n", 417),
            (f"{POST}Content-Encoding: gzip\r\n", 415),
            (f'{POST}If-Match: "a"\r\n', 412),
            (f"GET /v1/views HTTP/1.1\r\n{HOST}If-Match: *\r\n", 200),
            (f"GET /v1/views HTTP/1.1\r\n{HOST}If-None-Match: *\r\n", 304),
        ):
            self.assertEqual(self.link(head + "\r\n").response().status, status, head[:80])
        refused = self.link(f"PUT /v1/views HTTP/1.1\r\n{HOST}\r\n").response()
        self.assertEqual((refused.status, refused.headers["Allow"]), (405, "GET, HEAD, OPTIONS"))

    def test_head_has_the_headers_of_get(self):
        self.serve_web(catalog="")
        link = self.link("")
        for path in ("/", "/health", "/v1/views/staff", "/v1/views/none"):
            head, get = (link.send(f"{way} {path} HTTP/1.1\r\n{HOST}\r\n").response(way) for way in ("HEAD", "GET"))
            self.assertEqual((head.status, int(head.headers["Content-Length"])), (get.status, len(get.body)))

    def test_the_format_follows_the_weights_of_accept(self):
        self.serve_web(catalog="")
        for accept, kind in {
            "text/csv;q=0, */*": "json",
            "text/csv;q=0.4, application/json;q=0.5": "json",
            "application/json;q=0.4, TEXT/CSV": "csv",
            "text/*": "csv",
            "text/csv, */*": "csv",
            "text/html, */*;q=0.8": "json",
        }.items():
            headers = self.link(post("SELECT 1", f"Accept: {accept}\r\n")).response().headers
            self.assertEqual((headers.get_content_subtype(), headers["Vary"]), (kind, "Accept"), accept)

    def test_continue_comes_before_the_body_and_a_slow_head_is_told_so(self):
        self.serve_web("--login-timeout", "1", catalog="")
        link = self.link(f"{POST}Expect: 100-Continue\r\nContent-Length: 8\r\n\r\n")
        self.assertEqual(link.readline() + link.readline(), b"HTTP/1.1 100 Continue\r\n\r\n")
        self.assertEqual(link.send("SELECT 1").response().status, 200)
        self.assertEqual(link.send("GET /hea").response().status, 408)

    def test_a_client_that_closes_its_sending_half_gets_its_answers(self):
        self.serve_web(catalog="")
        holder = self.connect()
        holder.execute("CREATE TABLE t AS SELECT 1 AS i")
        holder.execute("BEGIN; UPDATE t SET i = 2")
        link = self.link(HEALTH + post("UPDATE t SET i = i + 1 RETURNING i"))
        link.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(link.response().status, 200)
        # The service sends the first byte ahead, to learn whether the client is still there.
        self.assertEqual(link.peek(1)[:1], b"H")
        holder.execute("COMMIT")
        self.assertEqual(json.loads(link.response().body)["rows"], [{"i": 3}])

    def test_a_client_that_leaves_between_two_chunks_ends_its_query(self):
        self.serve_web(catalog="")
        watcher = self.connect()
        link = self.link(post(f"SELECT length(''), repeat('x', 100000) UNION ALL SELECT *, '' FROM ({ENDLESS}) e"))
        while b"xxx" not in link.readline():
            pass
        running = "SELECT 1 FROM tenon.queries WHERE sql LIKE 'SELECT length%'"
        self.assertTrue(rows(watcher, running))
        link.leave()
        wait_until(lambda: not rows(watcher, running), "it has stopped")


if __name__ == "__main__":
    unittest.main()
