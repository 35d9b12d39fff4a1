"""Two services on one catalog, behind HAProxy as the manual configures it."""

import http.client
import re
import ssl
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg

from tests.odbc_driver.secure_service import make_certificates
from tests.support.postgres import free_port
from tests.support.programs import ENDLESS, PATIENCE_SECONDS, wait_until
from tests.support.service import ServiceTest, rows

PAGE = Path(__file__).resolve().parents[2] / "docs/scale-out.md"
HOSTS = {"one": "127.0.0.2", "two": "127.0.0.3"}
# A setting tells them apart.
WHICH = "SELECT CASE current_setting('offload_rows') WHEN '1' THEN 'one' WHEN '2' THEN 'two' END"


class BalancerTest(ServiceTest):
    def setUp(self):
        super().setUp()
        make_certificates(self.folder)
        self.make_catalog()
        ports = set()
        while len(ports) < 3:
            ports.add(free_port())
        http_port, front_port, self.web_port = ports
        config = re.search(r"```haproxy\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
        self.services = {}
        for number, (name, host) in enumerate(HOSTS.items(), 1):
            flags = (f"--host={host}", f"--http-port={http_port}", "--tls-cert=cert.pem", "--tls-key=key.pem")
            self.services[name] = self.serve(*flags, f"--set=offload_rows={number}", "--stop-timeout=1000")
            config = config.replace(f"10.0.0.{number}:5480", f"{host}:{self.port}").replace(f"10.0.0.{number}", host)
        self.port = front_port
        config = re.sub(r"\b8080\b", str(http_port), config).replace("bind :5480", f"bind 127.0.0.1:{front_port}")
        Path("haproxy.cfg").write_text(config.replace("bind :443", f"bind 127.0.0.1:{self.web_port}"))
        self.balancer = self.start("/usr/sbin/haproxy", "-db", "-f", "haproxy.cfg")
        wait_until(self.service_for, "the balancer listens")

    def session(self):
        return self.connect(host="localhost", hostaddr="127.0.0.1", sslmode="verify-full", sslrootcert="ca.pem")

    def service_for(self, client="127.0.0.1"):
        """The one that answers this address over HTTPS, if any does."""
        self.assertIsNone(self.balancer.poll())
        options = {"source_address": (client, 0), "context": ssl.create_default_context(cafile="ca.pem")}
        headers = {"Authorization": "Basic Ym9zczpib3NzLXNlY3JldA==", "Content-Type": "application/sql"}
        try:
            with closing(http.client.HTTPSConnection("localhost", self.web_port, **options)) as web:
                web.request("POST", "/v1/query?format=csv", WHICH, headers)
                answer = web.getresponse()
                return answer.read().decode().split()[-1] if answer.status == 200 else None
        except OSError:
            return None

    def test_clients_are_spread_and_each_keeps_its_service(self):
        first, again = ([self.service_for(f"127.0.1.{n}") for n in range(1, 21)] for _ in range(2))
        self.assertEqual(set(first), set(HOSTS))
        self.assertEqual(first, again)

    def test_a_cancel_reaches_the_service_that_runs_the_query(self):
        running, watcher = self.session(), self.session()
        pool = ThreadPoolExecutor(1)
        self.addCleanup(pool.shutdown, wait=False)
        outcome = pool.submit(self.failure, running, ENDLESS)
        wait_until(lambda: rows(watcher, "SELECT FROM tenon.queries WHERE sql = %s", [ENDLESS]), "it runs")
        running.cancel()
        self.assertEqual(outcome.result(PATIENCE_SECONDS)[0], "57014")

    def test_the_other_takes_over_with_the_same_catalog(self):
        first = self.session()
        first.execute("CREATE VIEW answer AS SELECT 42")
        ((stopping,),) = rows(first, WHICH)
        (other,) = HOSTS.keys() - {stopping}
        self.services[stopping].terminate()
        self.assertEqual(self.services[stopping].wait(PATIENCE_SECONDS), 0)
        self.assertRaises(psycopg.OperationalError, first.execute, WHICH)
        self.assertTrue(any(f"Server sql/{stopping} is DOWN" in line for line in self.balancer.stderr))
        self.assertEqual(rows(self.session(), f"{WHICH}, * FROM answer"), [(other, 42)])
        wait_until(lambda: self.service_for() == other, "the web service is the other's too")


if __name__ == "__main__":
    unittest.main()
