"""The web service, through Python's HTTP client and curl."""

import base64
import csv
import http.client
import io
import json
import ssl
import unittest
from decimal import Decimal
from urllib.parse import quote

from tests.odbc_driver.secure_service import make_certificates
from tests.support.programs import ENDLESS, NUMBERS, TENON, wait_until
from tests.support.service import rows
from tests.support.web import RequestTest

FAILS_LATE = "SELECT i, repeat('x', 50), 1 / (150000 - i) FROM generate_series(1, 200000) i"


class QueryTest(RequestTest):
    def test_a_query_with_parameters_as_json_and_csv(self):
        self.serve_web()
        sql = "SET timezone = 'Asia/Tokyo'; "
        sql += "SELECT w, tz, t, $3::numeric(30,2) AS id, id FROM kinds WHERE id = $1 AND t <> $2"
        body = f'{{"sql": "{sql}", "parameters": [1, "\' OR 1=1", 12345678901234567890123.45]}}'
        answer = self.answer("/v1/query", body, headers={"Content-Type": "application/json; charset=utf-8"})
        self.assertEqual(answer["columns"][0], {"name": "w", "type": "numeric(38,10)"})
        wanted = {"w": Decimal("1e-10"), "tz": "2024-02-29 20:14:15+09", "t": "Cé 😀", "id_1": 1}
        self.assertEqual(answer["rows"], [wanted | {"id": Decimal("12345678901234567890123.45")}])
        local = self.run_program(TENON, "team.tenon", "--format=csv", "-c", "TABLE kinds")[0]
        self.assertEqual(self.answer("/v1/query", "TABLE kinds", headers={"Accept": "text/csv"}), local)
        many = self.answer("/v1/query?numbers=text", "SELECT * FROM 'numbers.csv'")
        self.assertEqual((many["row_count"], many["rows"][-1], many["more"]), (NUMBERS, {"i": str(NUMBERS)}, False))
        self.assertTrue(self.answer("/v1/query?limit=3", "SELECT generate_series(1, 1000000000000)")["more"])
        made = self.answer("/v1/query", "DROP VIEW IF EXISTS none")
        self.assertEqual((made["command"], len(made["notices"])), ("DROP VIEW", 1))

    def test_a_view_is_filtered_and_paged(self):
        self.serve_web()
        self.answer("/v1/query", 'CREATE VIEW "a b" AS SELECT i % 7 AS "limit", i FROM \'numbers.csv\' WHERE i <= 100')

        def names(options):
            return [row["name"] for row in self.answer(f"/v1/views/public.emp?order=-name&{options}")["rows"]]

        self.assertEqual(names("deptno=20&empno.lt=4"), ["Cé"])
        self.assertEqual(names("name=Ada&name=C%C3%A9&columns=name"), ["Cé", "Ada"])
        self.assertEqual(names("deptno.null=true"), ["Bo"])
        self.assertEqual(names("NAME.ilike=%25d%25"), ["Di", "Ada"])
        self.assertEqual(names("name=" + quote("x' OR 'a' = 'a")), [])
        seen, address = [], "/v1/views/a%20b?limit=9&order=limit&limit.ne=3"
        while address:
            page = self.answer(address)
            seen += [(row["limit"], row["i"]) for row in page["rows"]]
            address = page.get("next")
        self.assertEqual(seen, sorted((i % 7, i) for i in range(1, 101) if i % 7 != 3))
        for address, status, state in (
            ("emp?nme=1", 400, "42703"),
            ("emp?order=1;DROP", 400, "42703"),
            ("emp?deptno=x", 400, "22P02"),
            ("emp?limit=-1", 400, "22023"),
            ("emp?name=%ff", 400, "22021"),
            ("emp%22%20--", 404, "42P01"),
            ("emp.csv", 404, "42P01"),
        ):
            self.assertEqual(self.state("/v1/views/" + address, None, status), state)

    def test_a_late_failure_cannot_pass_for_a_whole_result(self):
        self.serve_web()
        self.assertEqual(self.state("/v1/query", "SELECT 1 / (3 - i) FROM generate_series(1, 5) i", 400), "22012")
        readers = {"json": json.loads, "csv": lambda text: list(csv.reader(io.StringIO(text), strict=True))}
        for form, read in readers.items():
            response = self.send(f"/v1/query?format={form}", FAILS_LATE).getresponse()
            with self.assertRaises(http.client.IncompleteRead) as caught:
                response.read()
            self.assertIn(b"22012", caught.exception.partial[-200:])
            self.assertRaises((ValueError, csv.Error), read, caught.exception.partial.decode())
        curl = [
            "curl",
            "-s",
            "--noproxy",
            "*",
            "-u",
            "boss:boss-secret",
            "-H",
            "Content-Type: application/sql",
            "-d",
            FAILS_LATE,
        ]
        address = f"http://127.0.0.1:{self.web_port}/v1/query"
        self.run_program(*curl, address, status=18)
        self.assertIn("HTTP/1.0", self.run_program(*curl, "--http1.0", address)[0])

    def test_a_client_that_leaves_ends_its_query(self):
        self.serve_web()
        watcher = self.connect()
        running = "SELECT 1 FROM tenon.queries WHERE sql LIKE 'SELECT count%'"
        connection = self.send("/v1/query", ENDLESS)
        wait_until(lambda: rows(watcher, running), "the query runs")
        connection.close()
        wait_until(lambda: not rows(watcher, running), "it has stopped")

    def test_bad_requests_are_refused_with_their_cause(self):
        self.serve_web("--max-message-size", "2kB", "--max-connections", "1")
        self.assertEqual(self.answer("/v1/query", "SELECT 1; SELECT nope", 400)["error"]["offset"], 17)
        for body in ({"sql": "SELECT 1", "other": 1}, {"sql": 1}, {"sql": "SELECT $1", "parameters": [[1]]}, {}):
            self.assertEqual(self.state("/v1/query", body, 400), "42601")
        self.answer("/v1/query", "[" * 2000, 400, headers={"Content-Type": "application/json"})
        self.answer("/v1/query", "SELECT 1" + " " * 200_000, 413)
        self.answer("/v1/query", None, 405)
        self.answer("/v1/query?frmat=csv", "SELECT 1", 400)
        self.answer("/../etc/passwd", None, 404)
        self.answer("/health", None, 431, headers={"X": "x" * 40_000})
        self.assertIn(b" 400 ", self.raw(b"\x00\x01 hello\r\n\r\n"))
        self.connect()
        self.assertEqual(self.state("/v1/query", "SELECT 1", 503), "53300")
        self.assertEqual(self.answer("/health", user=None), {"status": "ok"})

    def test_the_description_and_the_metrics(self):
        self.serve_web()
        for path, methods in self.answer("/openapi.json", user=None)["paths"].items():
            address = path.format(name="staff", session=self.answer("/v1/sessions", "", 201)["session"], result=1)
            if "{result}" in path:
                self.answer(address.split("/results")[0] + "/results", "SELECT 1")
            for method in [name for name in methods if name != "parameters"]:
                status = (
                    self.send(address, "SELECT 1" if method == "post" else None, method=method.upper())
                    .getresponse()
                    .status
                )
                self.assertIn(str(status), methods[method]["responses"], address)
        self.answer("/v1/query", "SELECT 1 / 0", 400)
        lines = self.answer("/metrics").splitlines()
        values = {name: float(value) for name, value in (line.split() for line in lines if not line.startswith("#"))}
        self.assertEqual(values['tenon_statements_ended_total{state="failed"}'], 1)
        self.assertEqual(values['tenon_http_responses_total{code="400"}'], 1)
        self.assertGreater(values["tenon_rows_read_total"], 0)


class AccessTest(RequestTest):
    def test_users_and_grants_hold(self):
        self.serve_web()
        self.answer("/v1/query", "CALL tenon.create_rule('c', 'r', 'emp', 'false')")
        for path in ("/", "/v1/views", "/metrics"):
            self.assertEqual(self.state(path, None, 401, user=None), "28000")
        self.assertEqual(self.state("/v1/views", None, 401, user="nobody"), "28P01")
        wrong = {"Authorization": "Basic " + base64.b64encode(b"boss:guess").decode()}
        self.assertEqual(self.state("/v1/views", None, 401, headers=wrong), "28P01")
        self.assertNotIn("guess", self.log.read_text())
        self.assertEqual([row["name"] for row in self.answer("/v1/views", user="ada")["rows"]], ["staff"])
        self.assertEqual(self.answer("/v1/query", "SELECT * FROM profile('staff')", user="ada")["rows"][0]["rows"], 3)
        self.send("/v1/query", "SELECT count(*) FROM staff, generate_series(1, 1000000000000000)", user="ada")
        counts = "SELECT expected_rows FROM tenon.queries WHERE sql LIKE 'SELECT count%'"
        wait_until(lambda: any(row["expected_rows"] for row in self.answer("/v1/query", counts)["rows"]), "it reads")
        self.assertEqual(self.answer("/v1/query", counts, user="ada")["rows"], [{"expected_rows": None}])
        for path in ("/v1/views/emp", "/v1/views/emp?nme=1", "/metrics", "/v1/views/tenon.scores"):
            self.assertEqual(self.state(path, None, 403, user="ada"), "42501")
        for sql in (
            "SELECT * FROM profile('emp')",
            "SELECT * FROM profile('emp.csv')",
            "SELECT * FROM profile_join('staff', 'emp', 'name')",
            "SELECT * FROM failing_rows('c', 'r')",
            "SELECT * FROM tenon.rules",
            "CALL tenon.run_scorecard('c')",
            "EXPLAIN (PREVIEW 2) SELECT * FROM staff",
            "EXPLAIN (FORMAT HTML) SELECT * FROM profile('staff')",
            "EXPLAIN (FILE 'x.html') SELECT 1",
        ):
            self.assertEqual(self.state("/v1/query", sql, 403, user="ada"), "42501", sql)

    def test_another_site_cannot_use_it(self):
        self.serve_web(catalog="")
        own = {"Origin": f"http://localhost:{self.web_port}", "Sec-Fetch-Site": "same-origin"}
        self.answer("/v1/query", "SELECT 1", user=None, headers=own)
        for headers, status in (
            ({"Origin": "http://localhost:1"}, 403),
            ({"Origin": "null"}, 403),
            ({"Sec-Fetch-Site": "same-site"}, 403),
            ({"Host": "127.0.0.1.example.com", "Origin": "http://127.0.0.1.example.com"}, 403),
            ({"Content-Type": "text/plain"}, 415),
        ):
            self.answer("/v1/query", "DROP VIEW staff", status, user=None, headers=headers)
        self.assertEqual(self.answer("/v1/views/staff")["row_count"], 3)

    def test_tls(self):
        make_certificates(self.folder)
        self.serve_web("--tls-cert", "cert.pem", "--tls-key", "key.pem")
        trust = ssl.create_default_context(cafile="ca.pem")
        self.assertEqual(self.answer("/v1/query", "SELECT * FROM 'numbers.csv'", tls=trust)["row_count"], NUMBERS)
        self.assertRaises((OSError, http.client.HTTPException), self.answer, "/health")
        flags = ["--host", "0.0.0.0", "--port", "0", "--http-port", "0"]
        self.assertIn("without TLS", self.run_program(TENON, "serve", "team.tenon", *flags, status=1)[1])


if __name__ == "__main__":
    unittest.main()
