"""Cache files across processes: kills, leftovers, persistent Lookups and the log."""

import json
import random
import re
import time
import unittest
from pathlib import Path

from tests.support.programs import TENON, ScratchTest, wait_until

ROWS = 40_000
SPILLS = (
    "SELECT count(*), sum(r * total) FROM (SELECT total, rank() OVER (ORDER BY total) AS r FROM "
    "(SELECT k, sum(x.n + y.n) AS total FROM 'a.csv' x JOIN 'a.csv' y USING (k) GROUP BY k))"
)
LOOKUP = "SELECT /*+ LOOKUP(a, persistent='kept'{}) */ sum(a.n), max(pad) FROM 'numbers.csv' JOIN 'a.csv' a ON k = i"
# It stops, with its files open, when nobody reads its rows.
HOLDS_FILES = "SELECT * FROM 'a.csv', generate_series(1, 10) ORDER BY pad"


class ProcessesTest(ScratchTest):
    def setUp(self):
        super().setUp()
        Path("a.csv").write_text("k,n,pad\n" + "".join(f"{n % (ROWS // 2)},{n},row {n}\n" for n in range(ROWS)))
        Path("cache").mkdir()

    def command(self, sql, *settings):
        flags = (f"--set={setting}" for setting in ("data_cache_size=200kB", "threads=2", *settings))
        return [TENON, "shop.tenon", "--format=csv", "--no-header", *flags, "-c", sql]

    def query(self, sql, *settings):
        return self.run_program(*self.command(sql, *settings))[0]

    def test_a_kill_at_any_moment_leaves_nothing_after_the_next_start(self):
        moments = random.Random(1)
        for settings, folder in ((["cache_directory=cache"], Path("cache")), ([], self.temporary)):
            start = time.monotonic()
            answer = self.query(SPILLS, *settings)
            seconds = time.monotonic() - start
            left_files = 0
            for kills in range(300):
                if kills >= 12 and left_files >= 3:
                    break
                process = self.start(*self.command(SPILLS, *settings))
                time.sleep(moments.uniform(0, seconds))
                process.kill()
                self.assertTrue(answer.startswith(process.communicate()[0]))
                left_files += any(folder.rglob("*.dat"))
                self.query("SELECT 1", *settings)
                self.assertEqual(list(folder.rglob("*")), [])
            self.assertGreaterEqual(left_files, 3)

    def test_a_kill_during_a_refresh_leaves_a_whole_persistent_lookup(self):
        moments = random.Random(2)
        start = time.monotonic()
        answer = self.query(LOOKUP.format(""))
        seconds = time.monotonic() - start
        for _ in range(15):
            process = self.start(*self.command(LOOKUP.format(", refresh=on")))
            time.sleep(moments.uniform(0, seconds))
            process.kill()
            process.wait()
            output, log = self.run_program(*self.command(LOOKUP.format("")))
            self.assertEqual((output, log), (answer, ""))
            self.assertEqual(sorted(file.suffix for file in Path("shop.tenon.lookups").iterdir()), [".dat", ".idx"])
            self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_start_leaves_the_files_of_a_live_process_and_of_other_programs(self):
        holder = self.start(*self.command(HOLDS_FILES, "cache_directory=cache", "memory_limit=4MB"))
        holder.stdout.readline()
        strangers = {Path("cache", name) for name in ("notes.dat", "tenon-1-notes.dat", "kept.1-0.dat")}
        for file in strangers:
            file.write_text("somebody's work")
        _, log = self.run_program(*self.command("SELECT 1", "cache_directory=cache", "tracing=verbose"))
        self.assertEqual(log, "")
        self.assertGreater(set(Path("cache").iterdir()), strangers)
        holder.kill()
        wait_until(lambda: holder.poll() is not None, "the process has ended")
        _, log = self.run_program(*self.command("SELECT 1", "cache_directory=cache", "tracing=verbose"))
        self.assertIn("removed cache file", log)
        self.assertEqual(set(Path("cache").iterdir()), strangers)

    def test_a_later_process_reads_no_row_of_a_persistent_lookups_source(self):
        def rows_read():
            text = self.query("EXPLAIN (ANALYZE, FORMAT JSON) " + LOOKUP.format(""))
            node = json.loads(text.strip()[1:-1].replace('""', '"'))
            while node["children"]:
                node = node["children"][-1]
            return node["table"], node["rows"]

        self.assertEqual(rows_read(), ("a.csv", ROWS))
        self.assertEqual(rows_read(), ("a.csv", 0))

    def test_the_verbose_log_names_each_cache_file_and_its_operator(self):
        _, log = self.run_program(*self.command(SPILLS, "cache_directory=cache", "tracing=verbose"))
        lines = re.findall(r'LOG:  ([A-Za-z]+)(\d+) of query \d+ uses cache file ".*/cache/.*-\1\2-\d+\.(\w+)"', log)
        self.assertEqual(len(lines), log.count("\n"))
        self.assertLessEqual({"Joiner", "Aggregator", "Sorter"}, {line[0] for line in lines})
        self.assertEqual({line[2] for line in lines}, {"idx", "dat"})
        self.assertEqual(self.run_program(*self.command(SPILLS, "cache_directory=cache"))[1], "")


if __name__ == "__main__":
    unittest.main()
