"""The rest wrapper against a web server: each kind of paging, filters, faults, odd data, secrets and mistakes."""

import gzip
import json
import os
import ssl
import threading
import unittest
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

from tests.support.programs import PATIENCE_SECONDS
from tests.support.service import ADMINISTRATOR, ServiceTest, rows
from tests.support.statements import StatementTest

TOKEN = "s3cr3t-t0ken"
DEALS = [
    {"id": i, "stage": ("open", "won", "lost & gone")[i % 3], "amount": i + 0.5, "day": f"2024-01-{i:02}"}
    for i in range(1, 26)
]
IDS = [str(deal["id"]) for deal in DEALS]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        self.query = dict(parse_qsl(url.query, keep_blank_values=True))
        self.server.requests.append((self.path, dict(self.headers)))
        self.server.routes.get(url.path, lambda request: request.send({}, 404))(self)

    def send(self, body, status=200, missing_bytes=0, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data[: len(data) - missing_bytes])
        self.close_connection = missing_bytes > 0

    def log_message(self, *_):
        pass


class Api(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes = {}
        self.requests = []

    def handle_error(self, *_):
        """Tenon hangs up on a page that it no longer needs."""

    def paths(self):
        return [path for path, _ in self.requests]


def linked(pages):
    """A route that gives those lists of records, each with a link to the next."""

    def route(request):
        number = int(request.query.get("p", 0))
        link = f"?p={number + 1}" if number + 1 < len(pages) else None
        request.send({"data": pages[number], "paging": {"next": link}})

    return route


def in_tens(records):
    return [records[i : i + 10] for i in range(0, len(records), 10)]


class RestTest(StatementTest):
    def setUp(self):
        super().setUp()
        self.enterContext(patch.dict(os.environ, TOKEN=TOKEN, no_proxy="*"))
        self.api = self.start_api()
        self.rows(f"CREATE SERVER crm FOREIGN DATA WRAPPER rest OPTIONS (url '{self.api.url}/api', token_env 'TOKEN')")

    def start_api(self, tls=None):
        api = self.enterContext(Api())
        if tls:
            api.socket = tls.wrap_socket(api.socket, server_side=True)
        threading.Thread(target=api.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(api.shutdown)
        return api

    def define(self, route, options="records 'data', next 'paging.next'", columns=""):
        self.api.routes["/api/deals"] = route
        self.api.requests.clear()
        self.rows(
            "DROP FOREIGN TABLE IF EXISTS deals",
            f"CREATE FOREIGN TABLE deals ({columns}) SERVER crm OPTIONS (path 'deals'{options and ', '}{options})",
        )

    def assert_all_deals(self, requests):
        self.assertEqual(self.records("TABLE deals"), DEALS)
        self.assertEqual(len(self.api.requests), requests, self.api.paths())

    def assert_error(self, statement, *parts):
        text = self.error(statement)
        for part in parts:
            self.assertIn(part, text)
        self.assertNotIn(TOKEN, text)


class PagingTest(RestTest):
    def test_a_next_link(self):
        self.define(linked(in_tens(DEALS)))
        self.assert_all_deals(3)
        self.assertEqual({headers["Authorization"] for _, headers in self.api.requests}, {f"Bearer {TOKEN}"})
        types = "SELECT DISTINCT pg_typeof(id), pg_typeof(stage), pg_typeof(amount), pg_typeof(day) FROM deals"
        self.assertEqual(self.rows(types), ["bigint,text,double precision,date"])

    def test_an_absolute_link_under_a_key_with_a_dot_and_records_that_are_detected(self):
        def route(request):
            start = int(request.query.get("$skip", 0))
            link = {"@odata.nextLink": f"{self.api.url}/api/deals?$skip={start + 10}&x=a b"} if start < 20 else {}
            request.send({"value": DEALS[start : start + 10], "tags": ["a"]} | link)

        self.define(route, "next '@odata.nextLink'")
        self.assert_all_deals(3)

    def test_a_link_header(self):
        def route(request):
            start = int(request.query.get("from", 0))
            links = '</api/deals?from=0>; title="a, <b>; rel=next"; rel="first"'
            if start < 20:
                links += f', <{self.api.url}/api/deals?from={start + 10}&a=1,2>; REL="last next"'
            request.send(DEALS[start : start + 10], Link=links)

        self.define(route, "")
        self.assert_all_deals(3)

    def test_a_cursor(self):
        cursors = {None: (0, "a+/=&é"), "a+/=&é": (10, 77), "77": (20, "")}

        def route(request):
            start, after = cursors[request.query.get("after")]
            request.send({"meta": {"cursor": after}, "result": {"items": DEALS[start : start + 10]}})

        self.define(route, "records 'result.items', cursor 'meta.cursor', cursor_parameter 'after'")
        self.assert_all_deals(3)

    def test_page_numbers_and_offsets(self):
        def route(request):
            start = int(request.query["skip"]) if "skip" in request.query else 10 * (int(request.query["page"]) - first)
            request.send({"data": DEALS[start : start + 10], "more": start < 20})

        for first, options, requests in (
            (1, "page_parameter 'page', max_pages '3'", 4),
            (0, "page_parameter 'page', first_page '0'", 4),
            (1, "page_parameter 'page', has_more 'more', max_pages '3'", 3),
            (0, "offset_parameter 'skip'", 4),
        ):
            with self.subTest(options=options, first=first):
                self.define(route, options)
                self.assert_all_deals(requests)

    def test_an_empty_page_with_a_link_is_not_the_end(self):
        self.define(linked([[], DEALS[:5], None, [], DEALS[5:], []]))
        self.assert_all_deals(6)

    def test_a_loop_is_an_error(self):
        for options, extra in (
            ("next 'next'", {"next": "deals?p=1"}),
            ("cursor 'after'", {"after": "same"}),
            ("page_parameter 'page'", {}),
            ("offset_parameter 'skip'", {}),
        ):
            with self.subTest(options=options):
                self.define(lambda request, extra=extra: request.send({"data": DEALS} | extra), options)
                self.assert_error("SELECT count(*) FROM deals", "08P01", "repeats an earlier page", '"crm"')

    def test_passing_the_limit_of_pages_is_an_error(self):
        self.define(linked(in_tens(DEALS)), "next 'paging.next', max_pages '3'")
        self.assert_all_deals(3)
        self.define(linked(in_tens(DEALS)), "next 'paging.next', max_pages '2'")
        self.assert_error("SELECT count(*) FROM deals", "54000", "more than 2 pages", "max_pages")
        self.define(lambda request: request.send([request.query]), "page_parameter 'page', max_pages '5'")
        self.assert_error("SELECT count(*) FROM deals", "54000")
        self.assertEqual(len(self.api.requests), 6)

    def test_pages_that_the_options_do_not_follow_are_an_error(self):
        for options in ("records 'data'", "next 'paging.nxet'", "cursor 'next'"):
            self.define(linked(in_tens(DEALS)), options)
            self.assert_error("TABLE deals", "22P04", 'a next page at "paging.next"')
        self.define(linked(in_tens(DEALS)), "next ''")
        self.assertEqual(self.rows("SELECT id FROM deals"), IDS[:10])
        self.define(lambda request: request.send({"data": DEALS, "more": True}), "next 'link', has_more 'more'")
        self.assert_error("TABLE deals", "08P01", "there is more")

    def test_a_limit_leaves_the_later_pages(self):
        self.define(linked([[{"id": page}] * 10 for page in range(2000)]))
        self.assertEqual(self.rows("SELECT id FROM deals LIMIT 3"), ["0"] * 3)
        self.assertEqual(self.rows("SELECT id + 1 FROM deals WHERE id > 1 LIMIT 2"), ["3"] * 2)
        self.assertLess(len(self.api.requests), 100)

    def test_a_statement_fetches_each_page_once(self):
        self.define(linked(in_tens(DEALS)))
        query = "SELECT count(*), (SELECT max(day) FROM deals) FROM deals a JOIN deals b ON a.id = b.id + 1"
        self.assertEqual(self.rows(query), ["24,2024-01-25"])
        self.assertEqual(len(self.api.requests), 3)

    def test_a_join_with_more_than_memory_holds(self):
        def route(request):
            start = 5000 * (int(request.query["page"]) - 1)
            ids = range(start, min(start + 5000, 200_000))
            request.send(b"[%s]" % b",".join(b'{"id":%d,"note":"%0500d"}' % (i, i) for i in ids))

        join = "SELECT count(*), sum(length(note)), max(right(note, 6)) FROM deals JOIN 'numbers.csv' ON id / 10 = i"
        self.define(route, "page_parameter 'page', types 'note text'")
        self.assertEqual(self.rows("SET memory_limit = '64MB'", join), ["199990,99995000,199999"])

    def test_one_page_may_be_larger_than_memory(self):
        body = b"[%s]" % b",".join(b'{"id":%d,"note":"x%0999d"}' % (i, i) for i in range(80_000))
        self.define(lambda request: request.send(body), "")
        query = "SELECT count(*), sum(length(note)) FROM deals"
        self.assertEqual(self.rows("SET memory_limit = '64MB'", query), ["80000,80000000"])


class FiltersTest(RestTest):
    COLUMNS = "id int, stage text, day date, paid boolean, at timestamptz"
    OPTIONS = "parameters 'stage, id = deal_id, day >= since, day < before, paid, \"at\" <= until'"

    def test_only_mapped_filters_are_sent_and_all_are_checked_again(self):
        for condition, query, ids in (
            ("stage = 'lost & gone' AND id < 6", "?stage=lost%20%26%20gone", [2, 5]),
            ("id IN (7)", "?deal_id=7", [7]),
            ("id IN (7, 9)", "", [7, 9]),
            ("stage <> 'won' AND id > 23", "", [24]),
            ("stage = 'won' AND stage = 'won' OR id = 2", "", [1, 2, 4, 7, 10, 13, 16, 19, 22, 25]),
            ("day > '2024-01-03' AND day < '2024-01-06'", "?since=2024-01-03&before=2024-01-06", [4, 5]),
            ("day <= '2024-01-02'", "", [1, 2]),
            ("paid = true", "?paid=true", []),
            ("at < '2024-01-01 12:00+02'", "?until=2024-01-01T10%3A00%3A00Z", []),
        ):
            with self.subTest(condition=condition):
                self.define(lambda request: request.send(DEALS), self.OPTIONS, self.COLUMNS)
                self.assertEqual(self.rows(f"SELECT id FROM deals WHERE {condition}"), [str(i) for i in ids])
                self.assertEqual(self.api.paths(), ["/api/deals" + query])

    def test_a_filter_goes_with_every_page_and_spares_the_others(self):
        archived = [{"id": 100 + i, "stage": "archived", "why": "old"} for i in range(12)]

        def route(request):
            start = 10 * (int(request.query["page"]) - 1)
            request.send((archived if request.query.get("stage") == "archived" else DEALS)[start : start + 10])

        self.define(route, "page_parameter 'page', parameters 'stage'")
        found = self.records("SELECT * FROM deals WHERE stage = 'archived'")
        self.assertEqual(found, [record | {"amount": None, "day": None} for record in archived])
        wanted = ["/api/deals?page=1", *(f"/api/deals?stage=archived&page={page}" for page in (1, 2, 3))]
        self.assertEqual(self.api.paths(), wanted)

    def test_nothing_is_sent_without_pushdown(self):
        self.define(lambda request: request.send(DEALS), self.OPTIONS, self.COLUMNS)
        self.assertEqual(self.rows("SET pushdown = off", "SELECT stage FROM deals WHERE id = 4"), ["won"])
        self.assertEqual(self.api.paths(), ["/api/deals"])


class DataTest(RestTest):
    def test_later_pages_bring_keys_and_wider_types(self):
        pages = [[{"id": 1, "n": 1, "late": None}], [{"id": 2, "n": 1.5, "late": 7}], [{"id": "007", "tags": [1]}]]
        wanted = [
            {"id": "1", "n": 1, "late": None, "tags": None},
            {"id": "2", "n": 1.5, "late": 7, "tags": None},
            {"id": "007", "n": None, "late": None, "tags": [1]},
        ]
        for query, answer in (
            ("TABLE deals", wanted),
            ("SELECT sum(n) AS n, sum(late) AS late FROM deals", [{"n": 2.5, "late": 7}]),
            ("SELECT tags FROM deals WHERE tags IS NOT NULL", [{"tags": [1]}]),
        ):
            with self.subTest(query=query):
                self.define(linked(pages))
                self.assertEqual(self.records(query), answer)
                self.assertEqual(len(self.api.requests), 3)
        self.assertEqual(self.rows("CREATE TABLE kept AS TABLE deals", "SELECT sum(n) FROM kept"), ["2.5"])
        self.assert_error("SELECT tgas FROM deals", "42703", "tags")

    def test_a_long_result_has_the_types_of_its_last_page(self):
        pages = [[{"n": page, "text": "x" * 500}] * 200 for page in range(60)]
        for last in (60, 60.5):
            self.define(linked([*pages, [{"n": last}]]))
            found = Counter(record["n"] for record in self.records("TABLE deals"))
            self.assertEqual(found, dict.fromkeys(range(60), 200) | {last: 1})
            self.assertEqual(len(self.api.requests), 61)

    def test_keys_that_differ_in_letter_case_stay_apart(self):
        self.define(linked([[{"a": 1, "A": 2}], [{"A": 3}], [{"a": 4}, {}]]))
        self.assertEqual(self.rows("TABLE deals"), ["1,2", ",3", "4,", ","])

    def test_odd_json(self):
        body = '\ufeff {"data": [\n{"s": "a\\n\\"]}\\u00e9",\n "o": {"k": [1,\n 2]}}, {"s": null}], "x": {"data": 1}}\n'
        self.define(lambda request: request.send(gzip.compress(body.encode()), Content_Encoding="gzip"), "")
        self.assertEqual(self.records("TABLE deals"), [{"s": 'a\n"]}é', "o": {"k": [1, 2]}}, {"s": None, "o": None}])

    def test_no_records_and_one_record(self):
        for body, status in (({"data": []}, 200), (b"", 204)):
            self.define(lambda request, body=body, status=status: request.send(body, status))
            self.assertEqual(self.rows("SELECT count(*), max(id) FROM deals"), ["0,"])
        self.define(lambda request: request.send({"id": 1, "next_step": "call"}), "records ''")
        self.assertEqual(self.rows("TABLE deals"), ["1,call"])
        self.define(linked([[{}], [{}, {}]]))
        self.assertEqual(self.rows("SELECT count(*) FROM deals"), ["3"])

    def test_declared_columns(self):
        columns = "ID smallint, amount numeric(6,2), absent text"
        self.define(linked([DEALS[:1], [{"id": "2"}, {"id": "many"}]]), columns=columns)
        self.assertEqual(self.rows("TABLE deals LIMIT 1"), ["1,1.50,"])
        self.assert_error("SELECT sum(id) FROM deals", "22P02", "page 2", "line 2", "many")

    def test_a_date_in_doubt_is_never_guessed(self):
        pages = [[{"day": "31/01/2024"}], [{"day": "01/02/2024"}]]
        self.define(linked(pages))
        self.assert_error("SELECT max(day) FROM deals", "date_order")
        self.define(linked(pages), "next 'paging.next', date_order 'dmy'")
        self.assertEqual(self.rows("SELECT max(day) FROM deals"), ["2024-02-01"])

    def test_a_later_page_that_is_no_page_is_an_error(self):
        for body, words in (
            (b"<html>Sign in</html>", "is not JSON"),
            (b"", "ends too soon"),
            (b'{"data": [{"id": 1}', "ends too soon"),
            (b'{"data": [{"id": "1', "ends too soon"),
            (b'{"data": []} {"data": []}', "text follows"),
            (b'{"data": [' + b"[" * 100_000, "nested"),
            (b'{"a":' * 100_000, "nested"),
            (b'{"errors": [{"id": 1}]}', 'no array of records "data"'),
            (b'{"data": [1]}', "no JSON object"),
            (b'{"data": [], "paging": {"next": {"href": "x"}}}', "neither a link nor a cursor"),
        ):
            with self.subTest(body=body[:30]):
                first = linked(in_tens(DEALS))
                self.define(
                    lambda request, body=body, first=first: request.send(body) if request.query else first(request)
                )
                self.assert_error("SELECT count(*) FROM deals", "22P04", 'page 2 of table "deals"', words)


class FaultsTest(RestTest):
    def test_a_page_that_fails_is_asked_for_again(self):
        faults = [
            lambda request: request.send({}, 429, Retry_After="1"),
            lambda request: request.send({}, 503),
            lambda request: request.send({"data": DEALS}, missing_bytes=20),
            lambda request: setattr(request, "close_connection", True),
        ]
        good = linked(in_tens(DEALS))
        self.define(lambda request: (faults.pop(0) if faults and request.query else good)(request))
        self.assert_all_deals(7)

    def test_a_lasting_fault_is_an_error_that_names_the_server(self):
        good = linked(in_tens(DEALS))
        for fault, words in (
            (lambda request: request.send({}, 429, Retry_After="3600"), "pause of 3600 seconds"),
            (lambda request: request.send({"seen": TOKEN}, 401), "28000"),
            (lambda request: request.send({}, 404), "HTTP status 404"),
            (lambda request: request.send({"data": []}, 202), "HTTP status 202"),
            (lambda request: request.send({"data": []}, missing_bytes=1), "08006"),
        ):
            with self.subTest(words=words):
                self.define(lambda request, fault=fault: (fault if request.query else good)(request))
                self.assert_error("SELECT count(*) FROM deals", 'page 2 of table "deals" of server "crm"', words)

    def test_a_try_that_passes_query_timeout_is_made_again(self):
        released = threading.Event()
        self.addCleanup(released.set)
        self.rows("ALTER SERVER crm OPTIONS (query_timeout '2')")
        self.define(lambda request: request.send(DEALS) if self.api.requests[1:] else released.wait(), "")
        self.assertEqual(self.records("TABLE deals"), DEALS)

    def test_a_statement_that_waits_for_a_page_can_be_stopped(self):
        released = threading.Event()
        self.addCleanup(released.set)
        for columns in ("", "id int"):
            self.define(lambda _: released.wait(PATIENCE_SECONDS), columns=columns)
            self.assertIn("57014", self.error("SET statement_timeout = '300ms'", "TABLE deals"))


class SecretsTest(RestTest, ServiceTest):
    def test_no_secret_goes_to_another_origin(self):
        other = self.start_api()
        other.routes["/moved"] = lambda request: request.send({"data": DEALS})
        self.define(lambda request: request.send({}, 302, Location=f"{other.url}/moved"))
        self.assert_all_deals(1)
        self.assertNotIn(TOKEN, str(other.requests))
        for link in (f"{other.url}/moved?key={TOKEN}", other.url.removeprefix("http:"), "file:///deals"):
            self.define(lambda request, link=link: request.send({"data": DEALS, "paging": {"next": link}}))
            self.assert_error("TABLE deals", "08P01", "does not lead to that server")
        self.assertEqual(other.paths(), ["/moved"])

    def test_a_token_goes_only_to_a_server_that_is_trusted(self):
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=api -addext subjectAltName=IP:127.0.0.1"
        self.run_program("openssl", *request.split(), "-keyout", "api.key", "-out", "api.crt")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain("api.crt", "api.key")
        self.api = self.start_api(tls)
        self.rows(f"ALTER SERVER crm OPTIONS (SET url 'https://127.0.0.1:{self.api.server_port}/api/')")
        self.define(linked(in_tens(DEALS)))
        self.assert_error("TABLE deals", "08001", "certificate")
        self.rows("ALTER SERVER crm OPTIONS (sslrootcert 'api.crt')")
        self.assert_all_deals(3)

    def test_a_header_of_its_own_and_a_password(self):
        self.define(linked([DEALS]))
        self.rows("ALTER SERVER crm OPTIONS (ADD token_header 'X-Api-Key')", "TABLE deals")
        self.rows("ALTER SERVER crm OPTIONS (DROP token_header, DROP token_env, user 'a', password 'b')", "TABLE deals")
        sent = [(headers.get("X-Api-Key"), headers.get("Authorization")) for _, headers in self.api.requests]
        self.assertEqual(sent, [(TOKEN, None), (None, "Basic YTpi")])

    def test_a_token_is_in_no_plan_log_or_view(self):
        self.define(linked([DEALS]))
        statements = (
            "SET tracing = verbose",
            f"ALTER SERVER crm OPTIONS (DROP token_env, ADD token '{TOKEN}')",
            "EXPLAIN ANALYZE TABLE deals",
            "SELECT srvname, srvoptions FROM pg_foreign_server",
        )
        shown = "".join(self.run_program(*self.command(*statements)))
        self.assertIn("token=***", shown)
        self.assertNotIn(TOKEN, shown)

    def test_only_an_administrator_defines_one(self):
        self.define(linked(in_tens(DEALS)))
        self.rows(ADMINISTRATOR, "CREATE USER eve PASSWORD 'eve-secret'", "GRANT SELECT ON deals TO eve")
        Path("shop.tenon").rename("team.tenon")
        self.serve()
        eve = self.connect("eve")
        self.assertEqual(rows(eve, "SELECT count(*) FROM deals"), [(25,)])
        for statement in (
            f"CREATE SERVER own FOREIGN DATA WRAPPER rest OPTIONS (url '{self.api.url}', token_env 'TOKEN')",
            "CREATE FOREIGN TABLE own () SERVER crm OPTIONS (path 'users')",
            f"ALTER SERVER crm OPTIONS (SET url '{self.api.url}')",
        ):
            self.assertEqual(self.failure(eve, statement)[0], "42501")


class MistakesTest(RestTest):
    def test_a_path_is_kept_as_it_is_written(self):
        self.api.routes["/api/v2/all%20deals"] = lambda request: request.send([request.query])
        Path("elsewhere").mkdir()
        create = "CREATE FOREIGN TABLE t () SERVER crm OPTIONS (path 'v2/all deals?q=é#1', page_parameter 'p')"
        command = self.command(create)
        command[1] = "../shop.tenon"
        self.assertEqual(self.start(*command, cwd="elsewhere").wait(), 0)
        self.assertEqual(self.rows("TABLE t LIMIT 1"), ["é#1,1"])

    def test_options_of_a_server(self):
        url = f"url '{self.api.url}'"
        for options, words in (
            ("token 'x'", 'needs the option "url"'),
            (f"url 'http://me:{TOKEN}@127.0.0.1/'", "is not like"),
            (f"url '{self.api.url}/?key={TOKEN}'", "is not like"),
            ("url 'ftp://127.0.0.1/'", "is not like"),
            ("url 'http://api.invalid/', token 'x'", "only over TLS"),
            (f"{url}, tokenenv 'X'", "token_env"),
            (f"{url}, token 'x', token_env 'X'", "either"),
            (f"{url}, token 'x', token_header 'Key: {TOKEN}'", "name of a header"),
            (f"{url}, password 'x'", 'needs the option "user"'),
            (f"{url}, query_timeout 'soon'", "whole number"),
        ):
            with self.subTest(options=options):
                self.assert_error(f"CREATE SERVER s FOREIGN DATA WRAPPER rest OPTIONS ({options})", words)

    def test_options_of_a_table(self):
        for options, words in (
            ("records 'data'", 'needs the option "path"'),
            (f"path '{self.api.url}/deals'", "whole URL"),
            ("path 'x', nxet 'a'", '"next"'),
            ("path 'x', next 'a', cursor 'b'", "only one of"),
            ("path 'x', cursor_parameter 'a'", "needs the option cursor"),
            ("path 'x', first_page '0'", "needs the option page_parameter"),
            ("path 'x', max_pages '0'", "whole number"),
            ("path 'x', parameters 'a <> b'", "a list like"),
            ("path 'x?stage=won', parameters 'stage'", "sent twice"),
        ):
            with self.subTest(options=options):
                self.assert_error(f"CREATE FOREIGN TABLE t () SERVER crm OPTIONS ({options})", words)

    def test_mistakes_that_only_reading_shows(self):
        self.define(linked([DEALS]), "parameters 'stgae'")
        self.assert_error("TABLE deals", "42703", "stage")
        self.define(linked([DEALS]), "records 'date'")
        self.assert_error("TABLE deals", "22P04", 'It has "data"')
        self.define(lambda request: request.send({"a": [], "b": DEALS}), "")
        self.assert_error("TABLE deals", "22P04", 'several arrays: "a", "b"')
        self.define(linked([[]]), "parameters 'stage'")
        self.assert_error("TABLE deals", "22P04", "Declare them")
        del os.environ["TOKEN"]
        self.assert_error("TABLE deals", "08001", "token_env")

    def test_it_is_only_read(self):
        self.define(linked([DEALS]))
        for statement in (
            "INSERT INTO deals (id) VALUES (1)",
            "DELETE FROM deals",
            "TRUNCATE deals",
            "IMPORT FOREIGN SCHEMA main FROM SERVER crm INTO public",
        ):
            self.assert_error(statement, "0A000", "REST server")


if __name__ == "__main__":
    unittest.main()
