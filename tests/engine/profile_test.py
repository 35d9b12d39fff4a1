"""profile() and profile_join(), against what Python counts in the same rows."""

import bisect
import csv
import random
import unittest
from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

from tests.support.service import KINDS_COLUMNS, KINDS_CSV
from tests.support.statements import StatementTest


def write_table(name, columns):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])


class ProfileTest(StatementTest):
    def profile(self, source, *before):
        return {row["column_name"]: row for row in self.records(*before, f"SELECT * FROM profile('{source}')")}

    def test_counts_ranges_and_histograms_are_exact(self):
        pick = random.Random(1)
        size = 150_000
        # A range that drifts makes the bins widen, and differently in each worker.
        columns = {
            "whole": [pick.randrange(-n // 100 - 1, n // 70 + 1) for n in range(size)],
            "huge": [2**62 + pick.randrange(30) for _ in range(size)],
            "cents": [Decimal(pick.randrange(-57, 60)) / 100 if n % 9 else None for n in range(size)],
            "day": [date(1969, 1, 1) + timedelta(pick.randrange(900)) for _ in range(size)],
            "moment": [datetime(2024, 1, 1) + timedelta(minutes=pick.randrange(2000)) for _ in range(size)],
        }
        write_table("t.csv", columns)
        readers = {"day": date.fromisoformat, "moment": datetime.fromisoformat}
        for name, row in self.profile("t.csv", "SET threads = 3").items():
            read = readers.get(name, Decimal)
            values = sorted(value for value in columns[name] if value is not None)
            tally = Counter(values)
            self.assertEqual((row["rows"], row["nulls"]), (size, size - len(values)))
            self.assertEqual((row["distinct_count"], row["exact"]), (len(tally), True))
            self.assertEqual((read(row["min"]), read(row["max"])), (values[0], values[-1]))
            self.assertEqual(row["top_counts"], [count for _, count in tally.most_common(5)])
            self.assertEqual(row["top_counts"], [tally[read(value)] for value in row["top_values"]])
            starts = [bisect.bisect_left(values, read(bound)) for bound in row["histogram_from"]]
            self.assertIn(len(starts), range(4, 13), name)
            sizes = [end - start for start, end in zip(starts, [*starts[1:], len(values)], strict=True)]
            self.assertEqual((starts[0], row["histogram_counts"]), (0, sizes), name)

    def test_many_values_are_estimated_in_little_memory(self):
        rows = "SELECT CASE WHEN n % 50 = 0 THEN 'often' ELSE 'v' || n END AS t FROM generate_series(1, 1000000) n"
        row = self.profile("many", "SET memory_limit = '8MB'", f"CREATE VIEW many AS {rows}")["t"]
        self.assertFalse(row["exact"])
        self.assertAlmostEqual(row["distinct_count"] / 980_001, 1, delta=0.03)
        self.assertEqual(row["top_values"], ["often"])
        self.assertIn(row["top_counts"][0], range(19_000, 20_001))

    def test_patterns_and_lengths_of_texts(self):
        write_table("t.csv", {"code": ["AB-12", "CD-34", "Éa 1", 'x,"\\', "y" * 300]})
        row = self.profile("t.csv")["code"]
        self.assertEqual(row["patterns"], ["AA-99", "Aa 9", 'a,"\\', "a" * 24 + "…"])
        self.assertEqual(row["pattern_counts"], [2, 1, 1, 1])
        self.assertEqual(row["histogram_counts"], [4, 0, 0, 0, 0, 0, 1])
        self.assertEqual(row["top_values"][3], "y" * 100 + "…")

    def test_every_type_and_its_edges(self):
        Path("kinds.csv").write_text(KINDS_CSV, "utf-8")
        self.rows(f"CREATE FOREIGN TABLE kinds ({KINDS_COLUMNS}) SERVER files OPTIONS (path 'kinds.csv')")
        found = self.profile("public.KINDS")
        self.assertEqual(list(found), KINDS_CSV.splitlines()[0].split(","))
        for name, row in list(found.items())[1:]:
            self.assertEqual((row["nulls"], row["distinct_count"]), (1, 2), name)
            if name not in ("b", "y", "iv", "u"):
                self.assertEqual(sum(row["histogram_counts"]), 2, name)
        self.assertEqual((found["n"]["type"], found["n"]["min"]), ("numeric(9,2)", "-9999999.99"))
        odd = "WITH t (x) AS (VALUES ('NaN'::float8), ('-Infinity'), (1e308), (-1e308), (0)) SELECT * FROM profile('t')"
        (row,) = self.records(odd)
        self.assertEqual((row["min"], row["max"], sum(row["histogram_counts"])), ("-Infinity", "NaN", 3))
        (row,) = self.records("WITH t AS (SELECT 1 AS x WHERE false) SELECT * FROM profile('t')")
        self.assertEqual((row["rows"], row["distinct_count"], row["min"], row["histogram"]), (0, 0, None, None))

    def test_the_argument_stays_a_name(self):
        self.assertIn("42P01", self.error("SELECT * FROM profile('emp; SELECT 1 --')"))
        self.assertIn("42703", self.error("SELECT * FROM profile_join('emp.csv', 'dept.csv', '1 + 1')"))
        self.assertIn("Write profile('table')", self.error("SELECT * FROM profile()"))


class JoinProfileTest(StatementTest):
    def test_every_figure_is_what_counting_gives(self):
        pick = random.Random(2)

        def keys(count):
            forms = ["k{}", "K{}", " k{}", "0k{}", "0K {}", None]
            chosen = pick.choices(forms, [10, 1, 1, 1, 1, 1], k=count)
            return [(form and form.format(pick.randrange(300)), pick.randrange(2)) for form in chosen]

        left, right = keys(700), keys(400)
        write_table("l.csv", {"a": [key for key, _ in left], "n": [n for _, n in left]})
        write_table("r.csv", {"b, c": [key for key, _ in right], "n": [n for _, n in right]})
        call = """SELECT * FROM profile_join('l.csv', 'r.csv', 'a = "b, c", n')"""
        changes = {
            "by_case": str.lower,
            "by_spaces": lambda key: key.replace(" ", ""),
            "by_zeros": lambda key: key.lstrip("0"),
            "near_misses": lambda key: key.replace(" ", "").lower().lstrip("0"),
        }
        for row, (own, other) in zip(self.records(call), ((left, right), (right, left)), strict=True):
            ours, theirs = (Counter(key for key in side if key[0]) for side in (own, other))
            orphans = [key for key in ours.elements() if key not in theirs]
            matched = ours.total() - len(orphans)
            wanted = {
                "side": "left" if own is left else "right",
                "key_type": "text, bigint",
                "rows": len(own),
                "matched_rows": matched,
                "match_rate": round(matched / len(own), 6),
                "orphan_rows": len(orphans),
                "an_orphan": min(f"{key}, {n}" for key, n in orphans),
                "null_keys": len(own) - ours.total(),
                "distinct_keys": len(ours),
                "duplicate_keys": sum(count > 1 for count in ours.values()),
                "most_repeats": max(ours.values()),
                "join_rows": sum(count * theirs[key] for key, count in ours.items()),
            }
            for name, change in changes.items():
                changed = {(change(key), n) for key, n in theirs}
                wanted[name] = sum((change(key), n) in changed for key, n in orphans)
            self.assertEqual(row, wanted)
        self.assertEqual(self.records("SET data_cache_size = '1kB'", call), self.records(call))
        join = """SELECT count(*) FROM 'l.csv' l JOIN 'r.csv' r ON a = "b, c" AND l.n = r.n"""
        blind = "SET case_sensitive_joins = off"
        self.assertEqual(self.records(blind, call)[0]["join_rows"], int(self.rows(blind, join)[0]))

    def test_a_number_against_text_with_leading_zeros(self):
        write_table("codes.csv", {"deptno": ["010", "20", "030"]})
        left, right = self.records("SELECT * FROM profile_join('emp.csv', 'codes.csv', 'deptno')")
        self.assertEqual((left["key_type"], right["key_type"]), ("bigint", "text"))
        self.assertEqual(
            (left["matched_rows"], left["null_keys"], left["by_zeros"], right["orphan_rows"]), (1, 1, 1, 2)
        )


if __name__ == "__main__":
    unittest.main()
