"""Writes random tables as people would, and expects the clean table back, or a refusal that names an option.

Usage: dressed_files_test.py    TENON_TABLES and TENON_SEED say how many tables, and which.
"""

import csv
import datetime
import gzip
import io
import os
import random
import re
import subprocess
import unittest
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from tests.support.files import write_workbook
from tests.support.programs import TENON, ScratchTest

TABLES = int(os.environ.get("TENON_TABLES", "400"))
FIRST_SEED = int(os.environ.get("TENON_SEED", "0"))
WORDS = [
    "nut",
    "bolt",
    "Müller",
    "O'Neil",
    "a, b",
    "x; y",
    'say "hi"',
    "North East",
    "Total Wine",
    "two\nlines",
    "#7 pin",
]
NAMED_REFUSAL = re.compile(r'(?s)file "t\.[a-z.]+", (line|row) \d+.*HINT:.*option [a-z_]+')
DATE_FORMATS = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y/%m/%d"]


@dataclass
class Column:
    name: str
    kind: str
    values: list


def make_columns(rng):
    def value(kind):
        if kind == "text":
            return rng.choice(WORDS)
        if kind == "date":
            return datetime.date(1990, 1, 1) + datetime.timedelta(days=rng.randrange(15_000))
        size = rng.randrange(-(10 ** rng.randrange(1, 4)), 10 ** rng.randrange(2, 8))
        return Decimal(size) / (1 if kind == "count" else 100)

    rows = rng.choice([3, 4, 8, 30, 200])
    kinds = [
        "text",
        rng.choice(["count", "money"]),
        *rng.choices(["text", "count", "money", "share", "date"], k=rng.randrange(4)),
    ]
    columns = [Column(f"{kind} {'abcde'[i]}", kind, [value(kind) for _ in range(rows)]) for i, kind in enumerate(kinds)]
    for column in columns[2:]:
        column.values[1:] = [None if rng.random() < 0.1 else each for each in column.values[1:]]
    return columns


class Dresser:
    def __init__(self, rng, columns):
        self.rng = rng
        # Without a decimal comma anywhere, 1.234 is also how a clean file spells another number.
        self.has_decimal_comma = any(column.kind == "money" for column in columns) and rng.random() < 0.4
        self.thousands = rng.choice(["", "", "." if self.has_decimal_comma else ",", " ", "'", "\N{NO-BREAK SPACE}"])
        self.date_format = rng.choice(DATE_FORMATS)
        self.nothing = rng.choice(["", "", "-", "NA", "n/a"])

    def spelling_of(self, kind):
        if kind == "text":
            return lambda value: value or ""
        if kind == "date":
            return lambda value: value.strftime(self.date_format) if value else self.nothing
        unit = {"count": ["{}"], "money": ["{}", "${}", "{} €", "CHF {}"], "share": ["{}%", "{} %"]}[kind]
        unit = self.rng.choice(unit)
        minus = self.rng.choice(["-{}", "-{}", "({})", "{}-"] if kind == "money" else ["-{}"])

        def spell(value):
            if value is None:
                return self.nothing
            digits = f"{abs(value * (100 if kind == 'share' else 1)):,.{2 if kind == 'money' else 0}f}"
            text = unit.format(digits.translate({44: self.thousands, 46: "," if self.has_decimal_comma else "."}))
            return minus.format(text) if value < 0 else text

        return spell

    def lines(self, columns):
        spellings = [self.spelling_of(column.kind) for column in columns]
        header = [column.name for column in columns]
        rows = [
            list(row) for row in zip(*(map(s, c.values) for s, c in zip(spellings, columns, strict=True)), strict=True)
        ]
        if self.rng.random() < 0.2:
            rows.insert(self.rng.randrange(1, len(rows)), header)
        if self.rng.random() < 0.2:
            rows.insert(self.rng.randrange(1, len(rows)), [])
        if self.rng.random() < 0.3:
            sums = [
                spell(sum(filter(None, column.values), Decimal())) if column.kind in ("count", "money") else ""
                for spell, column in zip(spellings, columns, strict=True)
            ]
            rows.append([self.rng.choice(["Total", "Grand total", "TOTAL:"]), *sums[1:]])
        below = self.rng.choice([[], [], [[], ["Source: the office of statistics"]], [["* Prices include tax"]]])
        above = self.rng.choice([[], [], [["Sales report"], []], [["Shop:", "North"], ["From:", "2024-01-01"], []]])
        return [*above, header, *rows, *below]

    def save(self, columns):
        lines = self.lines(columns)
        name = self.rng.choice(["t.csv", "t.csv", "t.csv", "t.csv.gz", "t.xlsx"])
        if name == "t.xlsx":
            write_workbook(name, [[cell or None for cell in line] for line in lines])
            return name
        text = io.StringIO()
        padding = len(columns) if self.rng.random() < 0.5 else 0
        trailing = [""] if self.rng.random() < 0.15 else []
        csv.writer(
            text,
            delimiter=self.rng.choice(",,;\t|"),
            lineterminator=self.rng.choice(["\n", "\r\n"]),
            quoting=self.rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        ).writerows(line + [""] * (padding - len(line)) + (trailing if line else []) for line in lines)
        content = text.getvalue().encode(self.rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
        Path(name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return name


def is_same(shown, value):
    if isinstance(value, Decimal):
        return re.fullmatch(r"-?[\d.]+", shown) and Decimal(shown) == value
    return shown == str(value or "")


class DressedFilesTest(ScratchTest):
    def test_a_dressed_table_reads_as_the_clean_one(self):
        refused = 0
        for seed in range(FIRST_SEED, FIRST_SEED + TABLES):
            rng = random.Random(seed)
            columns = make_columns(rng)
            name = Dresser(rng, columns).save(columns)
            done = subprocess.run(
                [TENON, "--format=csv", "-c", f"SELECT * FROM '{name}'"], capture_output=True, text=True
            )
            with self.subTest(seed=seed):
                if done.returncode != 0:
                    self.assertRegex(done.stderr, NAMED_REFUSAL)
                    refused += 1
                    continue
                header, *rows = csv.reader(io.StringIO(done.stdout))
                self.assertEqual(header, [column.name for column in columns])
                self.assertEqual(len(rows), len(columns[0].values))
                for shown, column in zip(zip(*rows, strict=True), columns, strict=True):
                    self.assertTrue(all(map(is_same, shown, column.values)), (shown[:9], column.values[:9]))
        self.assertLess(refused, TABLES / 10)


if __name__ == "__main__":
    unittest.main()
