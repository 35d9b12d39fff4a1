"""Views and declared tables on files whose columns are added, dropped, renamed and reordered at random.

Each value tells the file and the column that it was written to. After a change, a column must give the values that it
gave before. It may fail instead only if the change took some column away.
"""

import os
import subprocess
import unittest
from random import Random

from tests.support.programs import PATIENCE_SECONDS, TENON, ScratchTest

ROUNDS = int(os.environ.get("TENON_ROUNDS", "40"))
FORMATS = ("csv", "csv", "tsv", "jsonl", "parquet", "xlsx")
NAMES = ("id", "price", "qty", "tax", "cost", "weight")

# Each has the columns x and y. {a} and {b} are files whose first columns are id, price and qty.
VIEWS = (
    "(k, x, y) AS SELECT * FROM {a}",
    "(k, x) AS SELECT *, 1 AS y FROM {a}",
    "AS SELECT x, y FROM {a} t (k, x, y)",
    "AS SELECT x, y FROM (SELECT * FROM {a}) t (k, x, y)",
    "AS WITH t (k, x, y) AS (TABLE plain) SELECT x, y FROM t",
    "AS SELECT x, y FROM plain t (k, x, y)",
    "AS SELECT x, y FROM ({a} a CROSS JOIN {b} b) t (k, x, p, y)",
    "AS SELECT price AS x, qty AS y FROM (SELECT * FROM {a} UNION ALL SELECT * FROM {b}) t",
    "AS SELECT price AS x, qty AS y FROM (SELECT * FROM {a} ORDER BY 2 LIMIT 1) t",
    "AS SELECT price AS x, price_1 AS y FROM joined",
    "AS SELECT price AS x, (SELECT qty FROM {b} ORDER BY 1 LIMIT 1) AS y FROM {a}",
    "AS SELECT x, (SELECT cost FROM {b} LIMIT 1) AS y FROM (SELECT price AS x, qty AS cost FROM {a}) t",
    "AS SELECT price AS x, cost AS y FROM {a}, (SELECT 3 AS cost) t",
    "AS SELECT tax AS x, y FROM (SELECT price % 2 AS tax, count(*) AS y FROM {a} GROUP BY tax) t",
    "AS SELECT price AS x, y FROM {a} NATURAL JOIN (SELECT 5 AS y, 1101 AS price, 0 AS tax) t",
)
DECLARED = ("(id int, price int, qty int)", "(id int, x int, y int)", "(k int, x int, y int)", "(price int)")


class ChangingFilesTest(ScratchTest):
    def ask(self, catalog: str, sql: str) -> list[str] | None:
        """The rows in order, or nothing for an error about a column."""
        command = [TENON, catalog, "--format", "csv", "--no-header", "-c", sql]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        if done.returncode == 0:
            return sorted(done.stdout.splitlines())
        self.assertIn("ERROR 42703", done.stderr, sql)
        return None

    def write(self, path: str, number: int, columns: list[str]) -> None:
        # No two columns put the rows in the same order.
        row = "(i + {0}) % 7"
        values = (f"{number * 1000 + NAMES.index(c) * 100} + {row.format(NAMES.index(c))} AS {c}" for c in columns)
        self.run_program(TENON, "-c", f"COPY (SELECT {', '.join(values)} FROM generate_series(0, 6) i) TO '{path}'")

    @staticmethod
    def changed(random: Random, columns: list[str]) -> list[str]:
        kept = [name for name in columns if random.random() > 0.1]
        added = [name for name in NAMES if name not in columns and random.random() < 0.35]
        return random.sample(kept + added, len(kept + added)) or ["weight"]

    def test_a_column_keeps_its_values_or_fails(self) -> None:
        for seed in range(ROUNDS):
            random = Random(seed)
            catalog, first = f"{seed}.tenon", list(NAMES[:3])
            a, b = (f"{name}{seed}.{random.choice(FORMATS)}" for name in "ab")
            self.write(a, 1, first)
            self.write(b, 2, first)
            views = [view.format(a=f"'{a}'", b=f"'{b}'") for view in random.sample(VIEWS, 4)]
            setup = [f"CREATE VIEW plain AS SELECT * FROM '{a}'", f"CREATE VIEW joined AS SELECT * FROM '{a}', '{b}'"]
            setup += [f"CREATE VIEW v{number} {view}" for number, view in enumerate(views)]
            queries = [f"SELECT x, y FROM v{number}" for number in range(len(views))]
            # JSON has no header: a key that no record has is NULL.
            if not a.endswith("jsonl"):
                declared = random.choice(DECLARED[::3] if a.endswith("parquet") else DECLARED)
                setup.append(f"CREATE FOREIGN TABLE declared {declared} SERVER files OPTIONS (path '{a}')")
                queries.append("TABLE declared")
            self.ask(catalog, ";".join(setup))
            before = [self.ask(catalog, query) for query in queries]
            self.assertTrue(all(before), setup)

            now = [self.changed(random, first) for _ in range(2)]
            self.write(a, 1, now[0])
            self.write(b, 2, now[1])
            has_lost = any(name not in columns for columns in now for name in first)
            for query, definition, rows in zip(queries, setup[2:], before, strict=True):
                with self.subTest(seed=seed, definition=definition, columns=now):
                    self.assertIn(self.ask(catalog, query), (rows, None) if has_lost else (rows,))


if __name__ == "__main__":
    unittest.main()
