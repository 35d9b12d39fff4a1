"""A catalog of each released version is raised by its first stored table and policy, and loses nothing."""

import shutil
import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

from tests.support.statements import StatementTest

HERE = Path(__file__).resolve().parent
# With the catalogs of the shared data, where the checkout has those beside it.
RELEASED = [*HERE.glob("format*.tenon"), *HERE.parents[2].glob("shared/data/released/*/*.tenon")]


def stored_in(catalog):
    with closing(sqlite3.connect(catalog)) as database:
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        rows = {name: sorted(database.execute(f"SELECT * FROM {name}"), key=repr) for name in names}
        return database.execute("PRAGMA user_version").fetchone()[0], rows


class MigrationTest(StatementTest):
    def check_raised(self):
        version, before = stored_in("shop.tenon")
        self.rows("BEGIN", "CREATE TABLE kept (n int)", "ROLLBACK")
        self.assertEqual(stored_in("shop.tenon"), (version, before))
        self.rows("CREATE TABLE kept AS SELECT generate_series(1, 100000) AS n")
        newest, after = stored_in("shop.tenon")
        self.assertEqual((newest, {name: after[name] for name in before}), (5, before))
        self.assertEqual(self.rows("SELECT sum(n) FROM kept"), ["5000050000"])
        self.rows("CREATE POLICY small ON kept USING (n < 3)", "ALTER TABLE kept ENABLE ROW LEVEL SECURITY")
        newest, secured = stored_in("shop.tenon")
        self.assertEqual((newest, {name: secured[name] for name in before}), (7, before))
        self.rows("CREATE ROLE reader", "GRANT SELECT (n) ON kept TO reader", "GRANT USAGE ON SCHEMA public TO reader")
        self.assertEqual(self.rows("SET ROLE reader", "SELECT sum(n) FROM kept"), ["3"])
        shutil.rmtree("shop.tenon.tables")
        return version

    def test_each_version(self):
        versions = set()
        for catalog in RELEASED:
            for statements in ((), ("CREATE ROLE newcomer",), ("CREATE TYPE mood AS ENUM ('fine')",)):
                with self.subTest(catalog=catalog, statements=statements):
                    shutil.copyfile(catalog, "shop.tenon")
                    self.rows(*statements)
                    versions.add(self.check_raised())
        self.assertEqual(versions, {1, 2, 3, 4})


if __name__ == "__main__":
    unittest.main()
