"""Cancelling, and a cluster that fails."""

import os
import signal
import subprocess

from tests.support.postgres import free_port
from tests.support.programs import PATIENCE_SECONDS, wait_until
from tests.trino.shop import JOIN, TRINO, ShopTest

AUTO = ("SET engine = 'auto'", "SET offload_rows = 1")


class FaultsTest(ShopTest):
    def test_a_cancelled_query_stops_on_the_cluster(self):
        table = "CREATE FOREIGN TABLE lineitem () SERVER bench OPTIONS (schema_name 'sf1000')"
        self.rows(self.trino.server("bench", "tpch"), table)
        process = self.start(*self.command("SELECT max(l_comment) FROM lineitem WHERE l_partkey <> 424242"))
        wait_until(lambda: any(state == "RUNNING" for _, state in self.queries_like("424242")), "the query runs")
        process.send_signal(signal.SIGINT)
        self.assertIn("57014", process.communicate(timeout=PATIENCE_SECONDS)[1])
        ((query, _),) = self.queries_like("424242")
        ended = f"SELECT error_code FROM system.runtime.queries WHERE query_id = '{query}'"
        wait_until(lambda: self.trino.rows(ended) == [["USER_CANCELED"]], "the cluster has stopped it")

    def test_an_error_has_trinos_message(self):
        self.rows("CREATE FOREIGN TABLE bad () SERVER lake OPTIONS (query 'SELECT no_such(1)')")
        self.assertRegex(self.error("TABLE bad"), r"42883.*server \"lake\".*Function 'no_such' not registered")

    def test_auto_runs_here_when_the_cluster_is_down_and_says_so(self):
        url = f"http://127.0.0.1:{free_port()}"
        self.rows(f"ALTER SERVER lake OPTIONS (SET url '{url}')")
        self.assertRegex(self.error(TRINO, JOIN), f'08001.*server "lake".*{url}')
        output, notices = self.run_program(*self.command(*AUTO, JOIN))
        self.assertEqual(output.splitlines(), self.rows(JOIN))
        self.assertRegex(notices, f"the query runs locally, as the cluster failed.*{url}")

    def test_auto_runs_here_when_the_cluster_lacks_the_catalog(self):
        self.rows("ALTER SERVER my OPTIONS (SET trino_catalog 'missing')")
        self.assertIn("missing", self.error(TRINO, JOIN))
        self.assertEqual(self.rows(*AUTO, JOIN), self.rows(JOIN))


class LostWorkerTest(ShopTest):
    def test_a_result_that_has_begun_ends_with_an_error(self):
        # Four billion rows, and the shell waits until its output is read.
        query = "SELECT o.id, c.id FROM orders o JOIN customers c ON c.id % 2 = o.id % 2"
        process = self.start(*self.command(*AUTO, query))
        self.assertRegex(process.stdout.readline(), r"^\d+,\d+$")
        os.kill(self.trino.nodes["worker2"], signal.SIGKILL)
        self.start("cat", stdin=process.stdout, stdout=subprocess.DEVNULL)
        self.assertEqual(process.wait(PATIENCE_SECONDS), 1)
        message = process.stderr.read()
        self.assertRegex(message, r'(?s)08006.*server "lake".*127\.0\.0\.1')
        self.assertNotIn("runs locally", message)
