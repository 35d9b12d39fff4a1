"""A store that throttles, drops connections, stalls or changes an object gives the right rows or an error."""

import random
import time
import unittest
from pathlib import Path

from tests.lake.store import ANSWER, ROWS, TOTALS, StoreTest


class FaultsTest(StoreTest):
    def spoil(self, faults, seed):
        """No request is spoilt more than twice, so that each gets through within its attempts."""
        chance = random.Random(seed)
        spoilt = []

        def fault(request):
            key = (request.method, request.target, request.headers.get("range"))
            if spoilt.count(key) == 2 or chance.random() > 0.4:
                return None
            spoilt.append(key)
            return chance.choice(faults)

        self.proxy.fault = fault
        return spoilt

    def test_passing_faults_change_no_row(self):
        self.sql(f"COPY ({ROWS}) TO '{self.root}/parts' (format parquet, partition_by 'day')")
        for seed, name in enumerate(("t.parquet", "t.csv", "t.csv.gz", "parts")):
            with self.subTest(name):
                if name != "parts":
                    self.spoil(["drop", "error"], seed)
                    self.sql(f"COPY ({ROWS}) TO '{self.root}/{name}'")
                spoilt = self.spoil(["drop", "error", "cut"], seed)
                self.assertEqual(self.sql(TOTALS.format(f"'{self.root}/{name}'")), ANSWER)
                self.assertTrue(spoilt)

    def test_retry_after_is_obeyed(self):
        self.put("emp.csv", Path("emp.csv"))
        times = []
        self.proxy.fault = lambda _: times.append(time.monotonic()) or ("throttle" if len(times) == 1 else None)
        self.assertEqual(self.sql(f"SELECT count(*) FROM '{self.root}/emp.csv'"), "3")
        self.assertGreaterEqual(times[1] - times[0], 1)

    def test_lasting_faults_are_errors_that_name_the_file(self):
        self.sql(f"COPY ({ROWS}) TO '{self.root}/t.parquet'")
        for fault, expected in (("error", "HTTP 500"), ("cut", "lost the connection")):
            with self.subTest(fault):
                self.proxy.fault = lambda seen, fault=fault: fault if covers(seen, 9_000_000) else None
                self.assertRegex(self.error(TOTALS.format(f"'{self.root}/t.parquet'")), f"t.parquet.*({expected})")

    def test_an_object_that_changes_is_never_mixed(self):
        for name in ("t.csv", "t.parquet"):
            with self.subTest(name):
                self.sql(f"COPY ({ROWS}) TO '{name}'")
                self.put(name, Path(name))
                changed = bytearray(Path(name).read_bytes())
                changed[-20] ^= 1
                self.proxy.fault = lambda seen, name=name, changed=changed: (
                    self.put(name, bytes(changed)) if covers(seen, 9_000_000) else None
                )
                self.assertRegex(self.error(TOTALS.format(f"'{self.root}/{name}'")), f"55000.*{name}.* changed")

    def test_a_stalled_read_ends_with_its_statement(self):
        self.sql(f"COPY ({ROWS}) TO '{self.root}/t.parquet'")
        query = TOTALS.format(f"'{self.root}/t.parquet'")
        for stalls in (lambda _: True, lambda seen: covers(seen, 9_000_000)):
            self.proxy.fault = lambda seen, stalls=stalls: "stall" if stalls(seen) else None
            self.proxy.requests.clear()
            self.assertIn("57014", self.error(query, "--set=statement_timeout=2s"))
            self.assertEqual(sum(map(stalls, self.proxy.requests)), 1)

    def test_a_failed_upload_is_aborted_and_keeps_the_old_object(self):
        self.put("t.csv", b"n\n1\n")
        failing = "SELECT md5(i::text), 1 / (i - 900000) FROM generate_series(1, 1000000) AS i"
        self.assertIn("22012", self.error(f"COPY ({failing}) TO '{self.root}/t.csv'"))
        self.proxy.fault = lambda seen: "error" if "partNumber=2" in seen.target else None
        self.assertIn("HTTP 500", self.error(f"COPY ({ROWS}) TO '{self.root}/t.csv'"))
        self.assertEqual([seen.method for seen in self.proxy.requests].count("DELETE"), 2)
        self.assertNotIn(b"<Upload>", self.minio.curl(f"lake/?prefix={self.prefix}%2Ft.csv&uploads="))
        self.assertEqual(self.sql(f"SELECT * FROM '{self.root}/t.csv'"), "1")

    def test_an_upload_whose_last_answer_is_lost_is_in_doubt(self):
        lost = []
        self.proxy.fault = lambda seen: (
            lost.append(1) or "lose" if seen.method == "POST" and "uploadId" in seen.target and not lost else None
        )
        self.assertIn("08007", self.error(f"COPY ({ROWS}) TO '{self.root}/t.csv'"))

    def test_failed_partitions_are_removed(self):
        failing = "SELECT CASE WHEN i = 3 THEN 'z' ELSE i::text END AS k, CASE WHEN i < 3 THEN 'a' ELSE '' END AS j, i"
        copy = f"COPY ({failing} FROM generate_series(1, 3) AS i) TO '{self.root}' (partition_by 'k, j')"
        self.assertIn("empty text", self.error(copy))
        self.assertEqual([seen.method for seen in self.proxy.requests].count("PUT"), 1)
        self.assertEqual(self.keys(), 0)


def covers(request, offset):
    first, _, last = request.headers.get("range", "").removeprefix("bytes=").partition("-")
    return bool(first) and int(first) <= offset <= int(last)


if __name__ == "__main__":
    unittest.main()
