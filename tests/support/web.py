"""A real `tenon serve` with its web service."""

import base64
import http.client
import json
import re
import socket
from contextlib import closing
from decimal import Decimal

from tests.support.programs import PATIENCE_SECONDS, wait_until
from tests.support.service import ADMINISTRATOR, ServiceTest

USERS = ADMINISTRATOR + "CREATE USER ada PASSWORD 'ada-secret'; GRANT SELECT ON staff TO ada;"


class WebTest(ServiceTest):
    def serve_web(self, *flags, catalog=USERS):
        self.make_catalog(catalog)
        self.serve("--http-port", "0", *flags)
        announced = re.compile(r"web service is at .*:(\d+)/\n")
        wait_until(lambda: announced.search(self.log.read_text()), "the web service has started")
        self.web_port = int(announced.search(self.log.read_text())[1])


class RequestTest(WebTest):
    def send(self, path, body=None, user="boss", headers=None, tls=None, method=None):
        kind, options = (http.client.HTTPSConnection, {"context": tls}) if tls else (http.client.HTTPConnection, {})
        connection = self.enterContext(closing(kind("localhost", self.web_port, timeout=PATIENCE_SECONDS, **options)))
        own = {"Content-Type": "application/json" if isinstance(body, dict) else "application/sql"}
        if user:
            own["Authorization"] = "Basic " + base64.b64encode(f"{user}:{user}-secret".encode()).decode()
        text = json.dumps(body) if isinstance(body, dict) else body
        connection.request(
            method or ("GET" if body is None else "POST"), path, text and text.encode(), own | (headers or {})
        )
        return connection

    def answer(self, path, body=None, status=200, **options):
        response = self.send(path, body, **options).getresponse()
        text = response.read().decode()
        self.assertEqual(response.status, status, text)
        return json.loads(text, parse_float=Decimal) if "json" in response.headers.get("Content-Type", "") else text

    def state(self, path, body, status, **options):
        return self.answer(path, body, status, **options)["error"]["sqlstate"]

    def raw(self, request):
        with socket.create_connection(("127.0.0.1", self.web_port), PATIENCE_SECONDS) as connection:
            connection.sendall(request)
            return connection.makefile("rb").read()
