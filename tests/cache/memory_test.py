"""Large values, large statements and many threads under memory_limit: each gives its answer or 53200."""

import random
import re
import unittest
from pathlib import Path

from tests.support.programs import TENON, ScratchTest

ROWS = 120
WIDTH = 500_000


class MemoryTest(ScratchTest):
    def run_script(self, script, *settings, status=0):
        flags = (f"--set={setting}" for setting in ("memory_limit=32MB", "threads=2", *settings))
        return self.run_program(TENON, "--format=csv", "--no-header", *flags, "-f", "-", given=script, status=status)

    def answer(self, script, *settings):
        return self.run_script(script, *settings)[0].strip()

    def test_rows_of_half_a_megabyte_spill_in_every_operator(self):
        texts = random.Random(1)
        rows = (f"{i},{i % 3},x{texts.randbytes(WIDTH // 2).hex()[1:]}\n" for i in range(ROWS))
        Path("wide.csv").write_text("id,g,t\n" + "".join(rows))
        total = "SELECT sum(length(t)) FROM ({})".format
        for query, count in [
            ("SELECT DISTINCT t FROM 'wide.csv'", ROWS),
            ("SELECT max(t) AS t FROM 'wide.csv' GROUP BY id", ROWS),
            ("SELECT min(t) AS t FROM 'wide.csv' GROUP BY ROLLUP (g)", 4),
            ("SELECT string_agg(t, '' ORDER BY id) AS t FROM 'wide.csv' GROUP BY id / 2", ROWS),
            ("SELECT t FROM 'wide.csv' ORDER BY t OFFSET 1", ROWS - 1),
            ("SELECT t FROM 'wide.csv' ORDER BY upper(t) DESC LIMIT 100", 100),
            ("SELECT DISTINCT ON (id) t FROM 'wide.csv' ORDER BY id, t", ROWS),
            ("SELECT a.t || b.t AS t FROM 'wide.csv' a JOIN 'wide.csv' b USING (id)", 2 * ROWS),
            ("SELECT t FROM 'wide.csv' a JOIN 'wide.csv' b USING (t)", ROWS),
            ("SELECT greatest(a.t, b.t) AS t FROM 'wide.csv' a JOIN 'wide.csv' b ON a.id + b.id = 119", ROWS),
            ("SELECT /*+ LOOKUP(b) */ b.t FROM 'numbers.csv' JOIN 'wide.csv' b ON id = i", ROWS - 1),
            ("SELECT t FROM 'wide.csv' INTERSECT SELECT t FROM 'wide.csv'", ROWS),
            ("WITH RECURSIVE r AS (SELECT t FROM 'wide.csv' UNION SELECT t FROM r) SELECT t FROM r", ROWS),
            ("SELECT lag(t) OVER (ORDER BY id) AS t FROM 'wide.csv'", ROWS - 1),
            ("SELECT max(t) OVER () AS t FROM 'wide.csv'", ROWS),
            ("WITH w AS MATERIALIZED (SELECT t FROM 'wide.csv') SELECT t FROM w UNION ALL SELECT t FROM w", 2 * ROWS),
        ]:
            with self.subTest(query):
                self.assertEqual(self.answer(total(query)), str(count * WIDTH))
        for script in [
            "CREATE TEMP TABLE kept AS SELECT * FROM 'wide.csv';" + total("SELECT t FROM kept"),
            *(
                f"COPY (SELECT * FROM 'wide.csv') TO 'out.{kind}';" + total(f"SELECT t FROM 'out.{kind}'")
                for kind in ("parquet", "jsonl", "csv.zst")
            ),
        ]:
            with self.subTest(script):
                self.assertEqual(self.answer(script), str(ROWS * WIDTH))

    def test_an_expression_may_make_far_more_text_for_a_batch_than_fits(self):
        made = "repeat('x', 50000 + i)"
        numbers = "FROM generate_series(1, 3000) i"
        whole = 3000 * 50_000 + 3000 * 3001 // 2
        for query, expected in [
            (f"SELECT sum(length({made})) {numbers}", whole),
            (f"SELECT count(*) {numbers} WHERE length({made}) % 3 = 0", 1000),
            (f"SELECT length(max({made}) FILTER (WHERE i < 3000)) {numbers}", 52_999),
            (f"SELECT count(DISTINCT {made}) {numbers}", 3000),
            (f"SELECT i {numbers} ORDER BY {made} DESC LIMIT 1", 3000),
            (f"SELECT count(*) {numbers} JOIN generate_series(1, 2) j ON length({made} || j) > 53000", 2),
            (f"SELECT sum(length(t)) FROM (SELECT lag({made}, 0) OVER (ORDER BY i) AS t {numbers})", whole),
            ("SELECT cardinality(string_to_array(repeat('a,', 1000000), ','))", 1_000_001),
        ]:
            with self.subTest(query):
                self.assertEqual(self.answer(query), str(expected))

    def test_what_cannot_fit_is_refused(self):
        Path("long.jsonl").write_text('{"a":[' + "1," * 10_000_000 + "1]}\n")
        for statement in [
            "SELECT length(repeat('x', 100000000))",
            "SELECT length(string_agg(repeat('x', 1000), '')) FROM generate_series(1, 100000)",
            "SELECT cardinality(ARRAY(SELECT generate_series(1, 20000000)))",
            "SELECT length(a) FROM 'long.jsonl'",
            "SELECT 1 IN (" + "1," * 1_000_000 + "1)",
            "SELECT " + "(SELECT 1)," * 30_000 + "1",
        ]:
            with self.subTest(statement[:80]):
                self.assertRegex(self.run_script(statement, status=1)[1], "ERROR 53200: .* memory_limit \\(32MB\\)")

    def test_more_threads_than_the_memory_has_room_for_still_give_the_answer(self):
        self.answer("COPY (SELECT i, md5(i::text) AS s FROM generate_series(1, 1000000) i) TO 't.parquet'")
        join = "SELECT count(*) FROM 't.parquet' a JOIN 't.parquet' b USING (i) WHERE a.s = b.s"
        self.assertEqual(self.answer(join, "threads=64"), "1000000")

    def test_one_large_group_is_not_spilled_again_and_again(self):
        rows = 60_000
        keyed = f"SELECT i, repeat(md5(i::text), 2) AS s FROM generate_series(1, {rows}) i"

        def spilled(key):
            plan = self.answer(f"EXPLAIN ANALYZE SELECT max(s) FROM ({keyed}) GROUP BY {key}", "data_cache_size=1MB")
            return sum(map(int, re.findall(r" spilled_bytes=(\d+)", plan)))

        self.assertLess(spilled("CASE WHEN i % 2 = 0 THEN i END"), spilled("i"))


if __name__ == "__main__":
    unittest.main()
