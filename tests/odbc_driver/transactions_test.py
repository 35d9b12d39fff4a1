"""ODBC's manual commit, under pyodbc."""

import sqlite3
import unittest
from contextlib import closing

import pyodbc

from tests.support.programs import DRIVER
from tests.support.service import ADMINISTRATOR, ServiceTest, rows

SQL_TC_ALL = 2
pyodbc.pooling = False


class EmbeddedTest(ServiceTest):
    def keys(self) -> str:
        return "catalog=team.tenon"

    def setUp(self) -> None:
        super().setUp()
        self.make_catalog(ADMINISTRATOR + "CREATE TABLE t (n integer PRIMARY KEY)")
        self.serve()
        self.other = self.connect()
        self.odbc = self.enterContext(closing(pyodbc.connect(f"Driver={DRIVER};{self.keys()}")))

    def committed(self) -> list[int]:
        return [n for (n,) in rows(self.other, "TABLE t ORDER BY n")]

    def count(self) -> int:
        return self.odbc.execute("SELECT count(*) FROM t").fetchval()

    def assert_fails(self, state: str, action: object, *arguments: object) -> None:
        with self.assertRaises(pyodbc.Error) as caught:
            action(*arguments)
        self.assertEqual(caught.exception.args[0], state, caught.exception)

    def test_what_the_driver_says_that_it_can_do(self) -> None:
        committed, repeatable = pyodbc.SQL_TXN_READ_COMMITTED, pyodbc.SQL_TXN_REPEATABLE_READ
        self.assertEqual(self.odbc.getinfo(pyodbc.SQL_TXN_CAPABLE), SQL_TC_ALL)
        self.assertEqual(self.odbc.getinfo(pyodbc.SQL_DEFAULT_TXN_ISOLATION), committed)
        self.assertEqual(self.odbc.getinfo(pyodbc.SQL_TXN_ISOLATION_OPTION), committed | repeatable)

    def test_rollback_undoes_and_commit_keeps(self) -> None:
        for end, wanted in ((self.odbc.rollback, []), (self.odbc.commit, [1, 2])):
            self.odbc.execute("CREATE TABLE made (n integer)")
            self.odbc.cursor().executemany("INSERT INTO t VALUES (?)", [(1,), (2,)])
            self.assertEqual((self.count(), self.committed()), (2, []))
            end()
            self.assertEqual(self.committed(), wanted)

    def test_a_servers_table_is_rolled_back_too(self) -> None:
        for end, left in ((self.odbc.rollback, 4), (self.odbc.commit, 2)):
            self.assertEqual(self.odbc.execute("DELETE FROM emp WHERE deptno = ?", 20).rowcount, 2)
            end()
            with closing(sqlite3.connect("company.db")) as database:
                self.assertEqual(database.execute("SELECT count(*) FROM emp").fetchall(), [(left,)])

    def test_an_error_before_any_change_needs_no_rollback(self) -> None:
        self.assertEqual(self.count(), 0)
        self.assert_fails("22012", self.odbc.execute, "SELECT 1 / 0")
        self.odbc.execute("INSERT INTO t VALUES (1)")
        self.odbc.commit()
        self.assertEqual(self.committed(), [1])

    def test_an_error_after_a_change_loses_the_transaction_and_says_so(self) -> None:
        for end in (self.odbc.rollback, lambda: self.assert_fails("25S03", self.odbc.commit)):
            self.odbc.execute("INSERT INTO t VALUES (1)")
            self.assert_fails("22012", self.odbc.execute, "SELECT 1 / 0")
            self.assert_fails("25P02", self.count)
            end()
            self.assertEqual((self.count(), self.committed()), (0, []))

    def test_a_savepoint_keeps_what_came_before_an_error(self) -> None:
        self.odbc.execute("INSERT INTO t VALUES (1)")
        self.odbc.execute("SAVEPOINT a")
        self.assert_fails("22012", self.odbc.execute, "INSERT INTO t VALUES (2), (1 / 0)")
        self.odbc.execute("ROLLBACK TO a")
        self.odbc.commit()
        self.assertEqual(self.committed(), [1])

    def test_only_repeatable_read_holds_a_snapshot(self) -> None:
        self.assertEqual(self.count(), 0)
        self.other.execute("INSERT INTO t VALUES (1)")
        self.assertEqual(self.count(), 1)
        self.odbc.commit()
        self.odbc.set_attr(pyodbc.SQL_ATTR_TXN_ISOLATION, pyodbc.SQL_TXN_REPEATABLE_READ)
        for count in (1, 2):
            self.assertEqual(self.count(), count)
            self.other.execute(f"INSERT INTO t VALUES ({count + 1})")
            self.assertEqual(self.count(), count)
            self.odbc.rollback()

    def test_turning_autocommit_on_commits(self) -> None:
        self.odbc.execute("INSERT INTO t VALUES (1)")
        self.odbc.autocommit = True
        self.assertEqual(self.committed(), [1])
        self.odbc.execute("INSERT INTO t VALUES (2)")
        self.assertEqual(self.committed(), [1, 2])


class RemoteTest(EmbeddedTest):
    def keys(self) -> str:
        return f"server=127.0.0.1;port={self.port};uid=boss;pwd=boss-secret"


if __name__ == "__main__":
    unittest.main()
