"""A catalog that a release stored goes on giving its rows, and its columns are pinned when they are first read.

format3.tenon was made by the last release that pinned nothing, in a folder with FILES, from:

    CREATE FOREIGN TABLE prices (id int, price int, qty int) SERVER files OPTIONS (path 'prices.csv');
    CREATE FOREIGN TABLE renamed (a int, b int, c int) SERVER files OPTIONS (path 'prices.csv');
    CREATE FOREIGN TABLE parts (id int, price int) SERVER files OPTIONS (path 'part*.csv');
    CREATE FOREIGN TABLE piped (id int, price int, qty int) SERVER files OPTIONS (path '/dev/stdin', format 'csv');
    CREATE VIEW listed (a, b) AS SELECT * FROM 'left.csv';
    CREATE VIEW united AS SELECT * FROM 'left.csv' UNION ALL SELECT * FROM 'right.csv';
    CREATE VIEW above AS SELECT b FROM listed;
    CREATE USER ada;
    GRANT SELECT ON above TO ada;
    CALL tenon.create_rule('c', 'r', 'prices', 'price > 0');
"""

import shutil
import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

from tests.support.statements import StatementTest

CATALOG = Path("shop.tenon")
FILES = {
    "prices.csv": 'id,"Unit price",qty\n1,10,20\n',
    "part1.csv": "id,Preis\n1,5\n",
    "part2.csv": "id,Prix\n2,6\n",
    "left.csv": "k,v\n1,2\n",
    "right.csv": "x,y\n3,4\n",
}
REORDERED = {"prices.csv": 'qty,id,"Unit price"\n20,1,10\n', "left.csv": "v,k\n2,1\n"}
ROWS = {
    "prices": ["1,10,20"],
    "renamed": ["1,10,20"],
    "parts": ["1,5", "2,6"],
    "above": ["2"],
    "listed": ["1,2"],
    "united": ["1,2", "3,4"],
}


def write(files):
    for name, text in files.items():
        Path(name).write_text(text)


class ReleasedCatalogTest(StatementTest):
    def setUp(self):
        super().setUp()
        shutil.copy(Path(__file__).with_name("format3.tenon"), CATALOG)
        write(FILES)

    def assert_rows_are_kept(self):
        self.assertEqual({name: sorted(self.rows(f"TABLE {name}")) for name in ROWS}, ROWS)

    def test_rows_stay_when_files_change_after_the_first_reading(self):
        self.assert_rows_are_kept()
        write(REORDERED)
        self.assert_rows_are_kept()
        write({"prices.csv": "id,discount,qty\n1,99,20\n", "left.csv": "k,other\n1,99\n"})
        self.assertIn('"Unit price"', self.error("TABLE prices"))
        self.assertIn('"v" does not exist', self.error("TABLE above"))

    def test_a_stream_has_its_columns_by_position(self):
        self.assertEqual(self.rows("TABLE piped", given=FILES["prices.csv"]), ["1,10,20"])

    def test_a_file_that_is_missing_at_first_is_pinned_later(self):
        Path("prices.csv").unlink()
        self.assertIn("prices.csv", self.error("TABLE prices"))
        for files in (FILES, REORDERED):
            write(files)
            self.assertEqual(self.rows("TABLE prices"), ROWS["prices"])

    def test_pinning_keeps_grants_and_is_stored_once(self):
        self.assert_rows_are_kept()
        stored = CATALOG.read_bytes()
        self.assert_rows_are_kept()
        self.assertEqual(CATALOG.read_bytes(), stored)
        with closing(sqlite3.connect(CATALOG)) as catalog:
            self.assertIn(("above", "ada"), catalog.execute("SELECT relation, grantee FROM grants").fetchall())

    def test_a_catalog_that_cannot_be_written_is_read_and_pinned_for_the_process(self):
        with closing(sqlite3.connect(CATALOG)) as catalog:
            # No mode of the file would stop root.
            catalog.execute("CREATE TRIGGER t BEFORE DELETE ON relations BEGIN SELECT raise(ABORT, 'read-only'); END")
        stored = CATALOG.read_bytes()
        reorder = "COPY (SELECT 2 AS v, 1 AS k) TO 'left.csv'"
        self.assertEqual([row for row in self.rows("TABLE listed", reorder, "TABLE listed") if "," in row], ["1,2"] * 2)
        self.assertEqual(self.rows("TABLE prices"), ROWS["prices"])
        self.assertEqual(CATALOG.read_bytes(), stored)


if __name__ == "__main__":
    unittest.main()
