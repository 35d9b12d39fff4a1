"""IMPORT FOREIGN SCHEMA run again, its comments, ALTER FOREIGN TABLE, and tenon.lineage."""

import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

import psycopg

from tests.support.mariadb import temporary_mariadb
from tests.support.postgres import temporary_postgres
from tests.support.programs import TENON
from tests.support.service import COMPANY
from tests.support.statements import StatementTest


class SourceTest(StatementTest):
    def comments(self):
        dump = self.run_program(TENON, "dump", "shop.tenon")[0]
        return [line.removeprefix("COMMENT ON ") for line in dump.splitlines() if line.startswith("COMMENT")]

    def import_company(self):
        with closing(sqlite3.connect("company.db")) as database:
            database.executescript(COMPANY)
        self.rows(
            "CREATE SERVER company FOREIGN DATA WRAPPER sqlite OPTIONS (path 'company.db')",
            "IMPORT FOREIGN SCHEMA main FROM SERVER company INTO public",
        )


class ImportTest(SourceTest):
    def test_from_postgres_again(self):
        server = self.enterContext(temporary_postgres())
        source = self.enterContext(psycopg.connect(server.libpq(), autocommit=True))
        source.execute("""CREATE TABLE a (x int, y int, z int); CREATE TABLE b (); COMMENT ON TABLE a IS 'It''s é';
            COMMENT ON COLUMN a.x IS 'one'; COMMENT ON COLUMN a.y IS 'two'; COMMENT ON COLUMN a.z IS 'three'""")
        again = "IMPORT FOREIGN SCHEMA public FROM SERVER dw INTO public"
        self.rows(f"CREATE SERVER dw FOREIGN DATA WRAPPER postgres OPTIONS ({server.options()})", again)
        self.rows("CREATE ROLE ada", "GRANT SELECT ON a TO ada", "COMMENT ON COLUMN a.y IS 'mine'")
        source.execute("""DROP TABLE b; CREATE TABLE c AS SELECT 1 AS n; COMMENT ON COLUMN a.x IS 'first';
            COMMENT ON COLUMN a.y IS 'second'; COMMENT ON COLUMN a.z IS NULL""")
        self.assertIn('"b" is kept', self.run_program(*self.command(again))[1])
        self.assertEqual(self.rows("TABLE c", "SET ROLE ada", "SELECT count(*) FROM a"), ["1", "0"])
        wanted = [
            "FOREIGN TABLE public.a IS 'It''s é';",
            "COLUMN public.a.x IS 'first';",
            "COLUMN public.a.y IS 'mine';",
        ]
        self.assertEqual(self.comments(), wanted)
        self.rows(again)
        self.assertEqual(self.comments(), wanted)
        self.assertIn("42P07", self.error("DROP FOREIGN TABLE c", "CREATE VIEW c AS SELECT 1", again))

    def test_from_mariadb(self):
        server = self.enterContext(temporary_mariadb())
        with server.connect() as source, source.cursor() as cursor:
            cursor.execute("CREATE DATABASE shop")
            cursor.execute("CREATE TABLE shop.a (x int COMMENT 'one', y int) COMMENT 'parts'")
            cursor.execute("CREATE VIEW shop.v AS SELECT y FROM shop.a")
        self.rows(
            f"CREATE SERVER m FOREIGN DATA WRAPPER mysql OPTIONS ({server.options('shop')})",
            "IMPORT FOREIGN SCHEMA shop FROM SERVER m INTO public",
        )
        self.assertEqual(self.comments(), ["FOREIGN TABLE public.a IS 'parts';", "COLUMN public.a.x IS 'one';"])

    def test_comments_follow_their_objects_and_go_with_them(self):
        self.rows("CREATE TABLE t (a int PRIMARY KEY, b int)", "COMMENT ON TABLE t IS 't'", "CREATE SCHEMA s")
        self.rows("COMMENT ON COLUMN t.a IS 'a'", "COMMENT ON COLUMN t.b IS 'b'", "COMMENT ON INDEX t_pkey IS 'i'")
        self.rows("ALTER TABLE t RENAME a TO c", "ALTER TABLE t DROP b, ADD b int", "ALTER INDEX t_pkey RENAME TO k")
        self.rows("ALTER TABLE t SET SCHEMA s", "CREATE TABLE t (a int)", "BEGIN", "COMMENT ON TABLE t IS 'x'", "ABORT")
        self.assertEqual(self.comments(), ["TABLE s.t IS 't';", "COLUMN s.t.c IS 'a';", "INDEX s.k IS 'i';"])
        self.rows("DROP TABLE s.t", "CREATE TABLE s.t (c int)")
        self.assertEqual(self.comments(), [])


class ForeignTableTest(SourceTest):
    def test_the_options_and_columns_of_a_file(self):
        Path("other.csv").write_text("deptno;name;pay\n30;Di;5\n")
        self.rows(
            "CREATE FOREIGN TABLE f () SERVER files OPTIONS (path 'emp.csv')", "CREATE VIEW v AS SELECT name FROM f"
        )
        self.rows("ALTER FOREIGN TABLE f OPTIONS (SET path 'other.csv', ADD delimiter ';')")
        self.rows("ALTER FOREIGN TABLE f ALTER pay TYPE numeric(4,1), DROP deptno", "ALTER TABLE f RENAME name TO who")
        self.assertEqual(self.records("SELECT * FROM f, v"), [{"who": "Di", "pay": 5.0, "name": "Di"}])
        self.assertEqual(self.rows("ALTER FOREIGN TABLE f ADD deptno text", "TABLE f"), ["Di,5.0,30"])
        for statement, state in (
            ("DROP who", "2BP01"),
            ("ALTER who TYPE int", "0A000"),
            ("ADD who text", "42701"),
            ("DROP nothing", "42703"),
            ("OPTIONS (ADD path 'x')", "42710"),
            ("OPTIONS (DROP skip)", "42704"),
            ("OPTIONS (ADD colour 'red')", "HV00D"),
            ("ADD CHECK (pay > 0)", "0A000"),
        ):
            self.assertIn(state, self.error(f"ALTER FOREIGN TABLE f {statement}"), statement)

    def test_a_renamed_table_reads_what_it_did(self):
        self.import_company()
        self.rows("CREATE VIEW v AS SELECT count(*) FROM emp", "ALTER FOREIGN TABLE emp RENAME TO staff")
        self.assertEqual(self.rows("ALTER SERVER company RENAME TO firm", "TABLE v"), ["4"])
        self.assertIn("0A000", self.error("ALTER FOREIGN TABLE staff RENAME name TO who"))


class LineageTest(SourceTest):
    def sources(self, view, *before):
        query = f"SELECT view_column, server, source_table, source_column FROM tenon.lineage WHERE view_name = '{view}'"
        return sorted(self.rows(*before, query))

    def test_through_views_to_sources(self):
        self.import_company()
        self.rows(
            "CREATE TABLE pay (empno int, amount int)",
            """CREATE VIEW a AS SELECT name || dname AS label, 1 AS one, d.deptno,
                 (SELECT sum(amount) FROM pay WHERE pay.empno = e.empno) AS paid
               FROM emp e JOIN 'dept.csv' d ON e.deptno = d.deptno""",
            "CREATE MATERIALIZED VIEW m AS SELECT max(label) AS label, paid FROM a GROUP BY ROLLUP (paid)",
            """CREATE VIEW b AS WITH RECURSIVE r (n, k) AS (SELECT paid, 0::bigint FROM m UNION ALL SELECT n, n FROM r
                 WHERE false) SELECT k FROM r UNION SELECT rank() OVER (ORDER BY dname) FROM dept""",
        )
        self.assertEqual(
            self.sources("a"),
            [
                "deptno,files,dept.csv,deptno",
                "label,company,emp,name",
                "label,files,dept.csv,dname",
                "one,,,",
                "paid,,pay,amount",
            ],
        )
        self.assertEqual(self.sources("b"), ["k,,pay,amount", "k,company,dept,dname"])
        self.rows("CREATE ROLE ada", "GRANT SELECT ON a TO ada", "CREATE VIEW c AS SELECT label FROM a")
        self.assertEqual(self.sources("a", "SET ROLE ada"), [])
        self.assertEqual(self.sources("c", "ALTER VIEW c OWNER TO ada", "SET ROLE ada"), ["label,,a,label"])
        Path("dept.csv").unlink()
        self.assertIn('"a" is left out', self.run_program(*self.command("TABLE tenon.lineage"))[1])


if __name__ == "__main__":
    unittest.main()
