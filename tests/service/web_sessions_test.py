"""Sessions that last between HTTP requests, their kept results, and looks at a query that run nothing else."""

import csv
import io
import json
import unittest
from pathlib import Path

import openpyxl

from tests.support.programs import ENDLESS, PATIENCE_SECONDS, TENON, wait_until
from tests.support.service import rows
from tests.support.web import RequestTest


class SessionRequestTest(RequestTest):
    def begin(self, options="", **login):
        return "/v1/sessions/" + self.answer(f"/v1/sessions{options}", "", 201, **login)["session"]

    def result(self, session, sql, options=""):
        """Its address."""
        return f"{session}/results/{self.answer(f'{session}/results{options}', sql)['result']['id']}"

    def file(self, result, form):
        response = self.send(f"{result}/file?format={form}").getresponse()
        self.assertEqual(response.headers["Content-Disposition"], f'attachment; filename="result.{form}"')
        return response.read()


class SessionTest(SessionRequestTest):
    def test_a_transaction_settings_and_temporary_tables_hold(self):
        self.serve_web()
        session = self.begin()
        for sql in ("CREATE TABLE t (i int)", "CREATE TEMP TABLE mine AS SELECT 1 AS i", "SET TimeZone = 9", "BEGIN"):
            self.answer(f"{session}/query", sql)
        self.assertEqual(self.answer(f"{session}/results", "INSERT INTO t TABLE mine")["transaction"], "open")
        self.assertEqual(self.state(f"{session}/results", "SELECT 1 / 0", 400), "22012")
        self.assertEqual(self.answer(session)["transaction"], "failed")
        self.answer(f"{session}/query", "ROLLBACK")
        answer = self.answer(f"{session}/query", "SELECT count(*) AS n, timestamptz '2024-01-01 00:00Z' AS at FROM t")
        self.assertEqual(answer["rows"], [{"n": 0, "at": "2024-01-01 09:00:00+09"}])

    def test_every_kind_of_end_rolls_back_and_frees_the_locks(self):
        self.serve_web()
        other = self.connect()
        other.execute("CREATE TABLE t AS SELECT 0 AS i")
        terminate = "SELECT pg_terminate_backend(session) FROM tenon.sessions WHERE application = 'web'"
        for options, end in (
            ("", lambda session: self.answer(session, None, 204, method="DELETE")),
            ("?idle=2", lambda _: None),
            ("", lambda _: other.execute(terminate)),
        ):
            session = self.begin(options)
            self.answer(f"{session}/query", "BEGIN; UPDATE t SET i = 100")
            end(session)
            other.execute("UPDATE t SET i = i + 1")
            self.assertEqual(self.state(f"{session}/query", "COMMIT", 404), "08003")
        self.assertEqual(rows(other, "TABLE t"), [(3,)])

    def test_a_session_is_its_users_alone_and_counts_toward_the_limits(self):
        self.serve_web("--max-connections", "3", "--stop-timeout", "3600")
        session = self.begin()
        result = self.result(session, "TABLE emp")
        for path, body in (
            (session, None),
            (result, None),
            (f"{result}/file", None),
            (f"{session}/query", "TABLE emp"),
        ):
            self.assertEqual(self.state(path, body, 404, user="ada"), "08003")
            self.answer(path, body, 401, user=None)
            self.answer(path, body, 403, headers={"Sec-Fetch-Site": "cross-site"})
        self.begin(user="ada")
        self.assertEqual(self.state("/v1/sessions", "", 503, user="ada"), "53300")
        self.assertEqual(self.state("/v1/sessions?idle=99999", "", 400), "22023")
        self.service.terminate()
        self.assertEqual(self.service.wait(PATIENCE_SECONDS), 0)

    def test_one_user_has_at_most_twenty(self):
        self.serve_web()
        sessions = [self.begin() for _ in range(20)]
        self.assertEqual(self.state("/v1/sessions", "", 503), "53300")
        self.answer(sessions[0], None, 204, method="DELETE")
        self.begin()

    def test_a_running_statement_shows_progress_refuses_another_and_is_cancelled(self):
        self.serve_web()
        session = self.begin()
        running = self.send(f"{session}/results", f"SELECT 1; {ENDLESS}; DROP VIEW staff")
        wait_until(lambda: (self.answer(session)["progress"] or {}).get("rows_read"), "it reads")
        self.assertEqual(self.state(f"{session}/results", "SELECT 1", 409), "55006")
        self.answer(f"{session}/cancel", "", 204)
        self.assertEqual(json.load(running.getresponse())["error"]["sqlstate"], "57014")
        self.assertEqual(self.answer(session)["result"]["ended_statements"], 1)
        self.assertEqual(self.answer(f"{session}/query", "TABLE staff")["row_count"], 3)

    def test_progress_does_not_count_the_rows_that_a_view_hides(self):
        self.serve_web()
        session = self.begin(user="ada")
        self.send(f"{session}/results", "SELECT count(*) FROM staff, generate_series(1, 1e15::bigint)", user="ada")
        watcher = self.connect()
        wait_until(
            lambda: rows(watcher, "SELECT 1 FROM tenon.queries WHERE user_name = 'ada' AND rows_read > 0"), "it reads"
        )
        self.assertEqual(self.answer(session, user="ada")["progress"]["rows_read"], 0)


class ResultTest(SessionRequestTest):
    def test_a_result_larger_than_memory_is_read_anywhere(self):
        self.serve_web("--set", "memory_limit=32MB")
        session = self.begin()
        result = self.result(
            session, "SELECT i, repeat('é', 100) || i, ARRAY[i], NULL, i > 1 FROM generate_series(1, 300000) i"
        )
        for offset in (299_998, 0, 2047, 150_000):
            wanted = [
                [str(i), "é" * 100 + str(i), f"{{{i}}}", None, str(i > 1).lower()] for i in (offset + 1, offset + 2)
            ]
            self.assertEqual(self.answer(f"{result}?offset={offset}&limit=2")["rows"], wanted)
        self.assertEqual(self.answer(f"{result}?offset=299999&column=1&width=5")["rows"], [["éé…"]])
        self.assertEqual(self.answer(f"{result}?offset=300000")["rows"], [])
        self.assertEqual(self.state(f"{result}?column=5", None, 400), "22023")
        self.assertEqual(self.file(result, "csv").count(b"\n"), 300_001)
        self.assertEqual(self.answer(self.result(session, "SELECT FROM emp"))["rows"], [[]] * 4)
        self.answer(result, None, 404)

    def test_a_part_of_a_result_is_shown_but_is_no_download(self):
        self.serve_web()
        session = self.begin()
        self.answer(f"{session}/results", "SELECT 1 / (3000000 - i) FROM generate_series(1, 3000000) i", 400)
        failed = self.answer(session)["result"]
        self.assertEqual((failed["state"], failed["row_count"] > 0), ("failed", True))
        self.assertEqual(self.state(f"{session}/results/1/file", None, 409), "55000")
        cut = self.answer(f"{session}/results?limit=3000", "SELECT generate_series(1, 1000000000000)")["result"]
        self.assertEqual((cut["state"], cut["row_count"]), ("cut", 3000))
        self.assertEqual(self.state(f"{session}/results/2/file", None, 409), "55000")
        too_long = self.result(session, "SELECT generate_series(1, 1048576)")
        self.assertEqual(self.state(f"{too_long}/file?format=xlsx", None, 400), "54000")

    def test_downloads_keep_types_and_hold_no_formula(self):
        self.serve_web()
        session = self.begin()
        texts = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "-5", "a=b"]
        listed = ", ".join(f"('{text}')" for text in texts)
        self.answer(f"{session}/query", "CREATE TYPE mood AS ENUM ('=2')")
        result = self.result(session, f"SELECT t AS \"=t\", -1 AS n, '=2'::mood AS m FROM (VALUES {listed}) v (t)")
        lines = list(csv.reader(io.StringIO(self.file(result, "csv").decode())))
        guarded = ["'" + text for text in texts[:5]] + texts[5:]
        self.assertEqual(lines, [["'=t", "n", "m"]] + [[text, "-1", "'=2"] for text in guarded])
        sheet = openpyxl.load_workbook(io.BytesIO(self.file(result, "xlsx"))).active
        self.assertEqual([(cell.value, cell.data_type) for cell in sheet["A"]], [(t, "s") for t in ["=t", *texts]])
        self.assertEqual((sheet["B2"].value, sheet["C2"].data_type), (-1, "s"))
        Path("got.parquet").write_bytes(self.file(self.result(session, "TABLE kinds"), "parquet"))
        got, kinds = (
            self.run_program(TENON, "team.tenon", "--format=csv", "-c", f"SELECT * FROM {table}")[0]
            for table in ("'got.parquet'", "kinds")
        )
        self.assertEqual(got, kinds)


class InspectionTest(RequestTest):
    def test_only_the_chosen_query_is_looked_at(self):
        self.serve_web()
        script = "SELECT * FROM staff; DROP VIEW staff; DELETE FROM emp; TABLE dept -- note"
        for kind, at, chosen in (
            ("plan", 0, "SELECT * FROM staff"),
            ("plan", 30, "SELECT * FROM staff"),
            ("plan", 45, "DELETE FROM emp"),
            ("measure", 45, "SELECT * FROM staff"),
            ("preview", 99, "TABLE dept -- note"),
            ("profile", 99, "TABLE dept -- note"),
        ):
            place = self.answer(f"/v1/query?as={kind}&at={at}", script)["statement"]
            self.assertIn(
                script[place["offset"] :][: place["length"]].strip(), (chosen, chosen.removesuffix(" -- note"))
            )
        for sql in ("WITH d AS (DELETE FROM emp RETURNING *) TABLE d", "SELECT 1 INTO t", "UPDATE emp SET name = ''"):
            self.assertEqual(self.state("/v1/query?as=measure", sql, 400), "42809")
        self.assertEqual(self.answer("/v1/views/staff")["row_count"], 3)
        ordered = self.answer("/v1/query?as=descending&number=2", "SELECT name, deptno FROM emp WHERE empno < 4;")
        self.assertEqual([row["name"] for row in ordered["rows"]], ["Cé", "Ada", "Bo"])

    def test_an_error_is_placed_in_the_text_that_was_sent(self):
        self.serve_web()
        for sql, fault in (
            ("SELECT 1; SELECT nope; -- x", "nope"),
            ("SELECT 1) SELECT (2", ") S"),
            ("SELEC 1", "SELEC"),
        ):
            for kind in ("plan", "profile"):
                self.assertEqual(self.answer(f"/v1/query?as={kind}", sql, 400)["error"]["offset"], sql.index(fault))
        twice = self.answer("/v1/query?as=profile", "SELECT * FROM emp JOIN dept ON true; -- note")
        self.assertEqual(twice["row_count"], 5)


if __name__ == "__main__":
    unittest.main()
