"""tenon dump and tenon apply."""

import random
import shutil
import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

from tests.support.programs import TENON
from tests.support.service import COMPANY
from tests.support.statements import StatementTest

HERE = Path(__file__).resolve().parent
EVERY_KIND = HERE / "every_kind.sql"
NO_CHANGE = "-- nothing to change\n"


def random_definitions(chance):
    """A catalog whose objects have the names of every other that this makes, in other forms."""

    def pick(*options):
        return chance.choice(options)

    number = pick("int", "bigint", "numeric(9,2)")
    yield f"CREATE ROLE ada {pick('', 'LOGIN', 'NOINHERIT CONNECTION LIMIT 2')}; CREATE ROLE bo"
    yield pick("", "GRANT ada TO bo", "GRANT bo TO ada", "ALTER ROLE ada SET max_queries = 2")
    yield f"CREATE SCHEMA s {pick('', 'AUTHORIZATION bo')}"
    yield "CREATE TYPE mood AS ENUM ('a', 'c')"
    yield f"CREATE TABLE s.t (id {pick('int', 'serial', 'bigint GENERATED ALWAYS AS IDENTITY')} PRIMARY KEY, n {number}"
    yield f", twice numeric {pick('', 'DEFAULT 2', 'GENERATED ALWAYS AS (n * 2) STORED')}" + pick(")", ", more mood)")
    yield f"CREATE TABLE u (id int {pick('', 'REFERENCES s.t', 'NOT NULL CHECK (id > 0)', 'UNIQUE')})"
    yield pick("", "CREATE INDEX i ON s.t (n)", "CREATE UNIQUE INDEX i ON s.t (id, n)")
    yield f"CREATE FOREIGN TABLE f ({pick('', 'name text, deptno int')}) SERVER files OPTIONS (path 'emp.csv'"
    yield pick(")", ", delimiter ',')")
    yield pick("CREATE VIEW", "CREATE VIEW", "CREATE MATERIALIZED VIEW") + " v AS SELECT "
    yield pick("* FROM s.t", "id, n FROM s.t", "n, id FROM s.t, f", "id FROM u")
    yield pick("", "CREATE VIEW w AS SELECT id FROM v", "CREATE TABLE w (id int)")
    yield pick("", "GRANT SELECT ON v, f TO ada", "GRANT SELECT (id) ON v, s.t TO ada", "GRANT ALL ON s.t TO ada")
    yield pick("", "ALTER TABLE s.t OWNER TO ada", "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO bo")
    yield pick("", "CREATE POLICY p ON s.t USING (n > 0)", "CREATE POLICY p ON u USING (id IN (SELECT id FROM v))")
    yield pick("", "COMMENT ON COLUMN v.id IS 'one'", "COMMENT ON COLUMN v.id IS 'two'")


def random_script(chance):
    script = ""
    for part in filter(None, random_definitions(chance)):
        script += (";\n" if part.startswith(("CREATE", "GRANT", "ALTER", "COMMENT")) else "") + part
    return script + ";"


class AsCodeTest(StatementTest):
    def setUp(self):
        super().setUp()
        with closing(sqlite3.connect("company.db")) as database:
            database.executescript(COMPANY)
        Path("data").mkdir()
        Path("data/prices.csv").write_text("item,price\nbolt,2\n")

    def dump(self, catalog="shop.tenon"):
        return self.run_program(TENON, "dump", catalog)[0]

    def apply(self, script, *flags, catalog="shop.tenon", status=0):
        return self.run_program(TENON, "apply", catalog, "-", *flags, given=script, status=status)[status]

    def test_a_dump_of_every_kind_comes_back_the_same(self):
        self.run_program(TENON, "shop.tenon", "-f", EVERY_KIND)
        dump = self.dump()
        self.assertNotRegex(dump, "secret|SCRAM")
        for statement in ("COLLATION", "POLICY", "USER MAPPING", "create_rule", "DEFAULT PRIVILEGES", "q=1", "REFRESH"):
            self.assertIn(statement, dump)
        self.apply(dump, catalog="applied.tenon")
        self.run_program(TENON, "run.tenon", "-f", "-", given=dump)
        for catalog in ("applied.tenon", "run.tenon", "shop.tenon"):
            before = Path(catalog).read_bytes()
            self.assertEqual(self.dump(catalog), dump)
            self.assertEqual(self.apply(dump, "--drop", catalog=catalog), NO_CHANGE)
            self.assertEqual(Path(catalog).read_bytes(), before)
        self.assertEqual(self.apply(EVERY_KIND.read_text(), "--drop"), NO_CHANGE)
        query = "SELECT n, price FROM a_count, prices"
        self.assertEqual(self.run_program(TENON, "applied.tenon", "--format=csv", "-c", query)[0], "n,price\n1,2\n")
        self.apply("", "--drop")
        self.assertEqual(self.dump(), "")

    def test_a_released_catalog_is_dumped(self):
        for released in HERE.glob("format*.tenon"):
            shutil.copyfile(released, "shop.tenon")
            self.assertIn("CREATE VIEW", self.dump())
            self.assertEqual(Path("shop.tenon").read_bytes(), released.read_bytes())

    def test_any_catalog_can_be_made_into_any_other(self):
        chance = random.Random(1)
        for _ in range(25):
            script = random_script(chance)
            with self.subTest(before=self.dump() if Path("shop.tenon").exists() else "", script=script):
                Path("direct.tenon").unlink(missing_ok=True)
                self.run_program(TENON, "direct.tenon", "-f", "-", given=script)
                self.apply(script, "--drop")
                lines = [
                    sorted(self.dump(each).replace(",\n", "\n").splitlines()) for each in ("shop.tenon", "direct.tenon")
                ]
                self.assertEqual(*lines)
                self.assertTrue(self.apply(script, "--drop").endswith(NO_CHANGE))

    def test_rows_are_lost_only_with_drop(self):
        table = "CREATE TABLE t (id int, price numeric(9,2));"
        view = "CREATE MATERIALIZED VIEW m AS SELECT id FROM t;"
        self.rows(table, "INSERT INTO t VALUES (1, 2.55)", view)
        before = self.dump()
        for script in (
            "CREATE TABLE t (id int, price numeric(9,1));",
            "CREATE TABLE t (id int, price numeric(9,2) GENERATED ALWAYS AS (id) STORED);",
            "CREATE TABLE t (id bigint, price numeric(9,2));",  # for which m must be made anew
            table + "CREATE MATERIALIZED VIEW m AS SELECT price FROM t;",
            "CREATE VIEW t AS SELECT 1;",
        ):
            self.assertIn("--drop", self.apply(script, status=1))
        self.assertIn(
            "-- kept, though the file lacks it: column price of table public.t", self.apply("CREATE TABLE t (id int)")
        )
        self.assertIn("DROP TABLE public.t;", self.apply("", "--drop", "--dry-run"))
        self.assertEqual(self.dump(), before)
        self.apply("CREATE TABLE t (id int, price numeric(12,3), note text DEFAULT 'new')")
        self.assertEqual(self.rows("TABLE t", "TABLE m"), ["1,2.550,new", "1"])
        self.apply("CREATE TABLE t (price numeric(9,1))", "--drop")
        self.assertEqual(self.rows("TABLE t"), ["2.6"])

    def test_what_depends_on_a_changed_view_stays(self):
        self.rows("CREATE ROLE ada", "CREATE VIEW v AS SELECT 1 AS a, 2 AS b", "CREATE VIEW w AS SELECT b FROM v")
        self.rows("GRANT SELECT ON v, w TO ada", "COMMENT ON VIEW w IS 'mine'")
        self.apply("CREATE VIEW v AS SELECT 3 AS b")
        self.assertEqual(self.rows("SET ROLE ada", "SELECT * FROM v, w"), ["3,3"])
        self.assertIn("'mine'", self.dump())
        self.assertIn('column "b" does not exist', self.apply("CREATE VIEW v AS SELECT 3 AS c", status=1))

    def test_a_failure_changes_nothing(self):
        self.rows("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1), (1)")
        before = self.dump()
        self.assertIn("23505", self.apply("CREATE ROLE ada; CREATE TABLE t (id int PRIMARY KEY)", status=1))
        self.assertIn(":2: ERROR 42601", self.apply("CREATE ROLE ada;\nCREATE TABEL x ()", status=1))
        for script in ("COPY (SELECT 1) TO 'x.csv'", "CREATE TABLE x AS SELECT 1", "CREATE TEMP TABLE x ()"):
            self.assertIn("0A000", self.apply(script, status=1))
        self.assertEqual(self.dump(), before)
        self.apply("CREATE ROLE ada", "--dry-run", catalog="new.tenon")
        self.assertFalse(Path("new.tenon").exists() or Path("x.csv").exists())
        self.assertIn("does not exist", self.run_program(TENON, "dump", "new.tenon", status=1)[1])

    def test_secrets_are_kept_and_never_printed(self):
        def stored(query):
            with closing(sqlite3.connect("shop.tenon")) as database:
                return database.execute(query).fetchall()

        server = "CREATE SERVER dw FOREIGN DATA WRAPPER postgres OPTIONS (host '127.0.0.1'{});"
        self.assertNotRegex(
            self.apply(server.format(", password 'secret'") + "CREATE USER ada PASSWORD 'secret'"), "secret|SCRAM"
        )
        verifier = stored("SELECT verifier FROM roles")
        self.apply(server.format(", port '1'") + "CREATE USER ada SUPERUSER", "--drop")
        self.assertEqual(stored("SELECT verifier FROM roles"), verifier)
        self.assertIn(("secret",), stored("SELECT value FROM server_options"))
        self.assertNotIn(
            "secret", self.apply(server.format(", password 'new secret'") + "CREATE USER ada PASSWORD 'x'")
        )
        self.assertIn(("new secret",), stored("SELECT value FROM server_options"))
        self.assertNotEqual(stored("SELECT verifier FROM roles"), verifier)


if __name__ == "__main__":
    unittest.main()
