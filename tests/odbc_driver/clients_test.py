"""The driver under real clients: pyodbc and isql, through unixODBC."""

import os
import shutil
import signal
import socket
import sqlite3
import struct
import sys
import threading
import unittest
from contextlib import closing
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyodbc

from tests.support.programs import DRIVER, ENDLESS, HUGE, JOIN, TENON, ScratchTest, wait_until

JOINED = [("Ada", "Sales"), ("Bo", None), ("Cé", "R&D")]
pyodbc.pooling = False


class ClientTest(ScratchTest):
    def connect(self, keys: str = "", driver: Path = DRIVER) -> pyodbc.Connection:
        connection = pyodbc.connect(f"Driver={driver};{keys}")
        self.addCleanup(lambda: connection.closed or connection.close())
        return connection

    def rows(self, source: pyodbc.Connection, sql: str, *parameters: object) -> list[tuple[object, ...]]:
        return [tuple(row) for row in source.execute(sql, *parameters)]

    def failure(self, state: str, *words: str) -> object:
        return self.assertRaisesRegex(pyodbc.Error, "(?s)" + ".*".join((state, *words)))

    def sockets(self) -> list[Path]:
        return list(self.temporary.glob("tenon-socket-*/.s.*"))


class StatementTest(ClientTest):
    def test_a_join_with_a_parameter(self) -> None:
        connection = self.connect()
        self.assertEqual(self.rows(connection, JOIN), JOINED)
        for name, found in [("Cé", [(20,)]), ("x' OR '1' = '1", []), (None, [])]:
            self.assertEqual(self.rows(connection, "SELECT deptno FROM 'emp.csv' WHERE name = ?", name), found)

    def test_every_type_goes_and_comes_back(self) -> None:
        stamp = datetime(2024, 2, 29, 13, 14, 15, 123456)
        values = (True, 7, -(2**62), 0.1 + 0.2, Decimal("-12.345"), "é😀" * 9000, "", b"\0\xff" * 9000, None)
        values += (date(1899, 12, 30), time(23, 59, 58), stamp)
        (row,) = self.rows(self.connect(), "SELECT " + ", ".join("?" * len(values)), *values)
        self.assertEqual([(type(value), value) for value in row], [(type(value), value) for value in values])

    def test_text_fits_its_context_and_other_markers_keep_their_type(self) -> None:
        sql = "SELECT DATE '2024-02-29' > ?, 3 * ?"
        self.assertEqual(self.rows(self.connect(), sql, "2024-01-01", 0.5), [(True, 1.5)])

    def test_a_timestamp_with_time_zone_follows_the_session(self) -> None:
        connection, sql = self.connect("timezone=Asia/Tokyo"), "SELECT CAST('2024-01-01 00:00+00' AS timestamptz)"
        self.assertEqual(self.rows(connection, sql), [(datetime(2024, 1, 1, 9),)])
        connection.execute("SET timezone = 'UTC'")
        self.assertEqual(self.rows(connection, sql), [(datetime(2024, 1, 1),)])

    def test_an_error_has_its_state_hint_and_position(self) -> None:
        connection = self.connect()
        with self.failure("42703", "nme", "HINT", "name", "POSITION: 16"):
            connection.execute("SELECT 'é', ?, nme FROM 'emp.csv'", 1)
        self.assertEqual(self.rows(connection, JOIN), JOINED)

    def test_every_statement_of_a_batch_runs_unasked(self) -> None:
        connection = self.connect()
        cursor = connection.execute("SELECT i FROM 'numbers.csv'; CREATE VIEW v AS SELECT 5 AS i; SELECT ?", ";")
        self.assertEqual(self.rows(connection, "SELECT * FROM v"), [(5,)])
        self.assertEqual(len(cursor.fetchall()), 20_000)
        self.assertEqual((cursor.nextset(), cursor.description, cursor.rowcount), (True, None, 0))
        self.assertEqual((cursor.nextset(), cursor.fetchval(), cursor.nextset()), (True, ";", False))

    def test_a_huge_result_streams_and_can_be_dropped(self) -> None:
        connection = self.connect("memory_limit=64MB")
        cursor = connection.execute(HUGE)
        self.assertEqual(len(cursor.fetchmany(300_000)), 300_000)
        self.assertEqual(self.rows(connection, JOIN), JOINED)
        self.assertEqual(len(cursor.fetchmany(300_000)), 300_000)
        self.assertEqual(cursor.execute("SELECT 1").fetchval(), 1)

    def test_cancel_from_another_thread(self) -> None:
        cursor, ended = self.connect().cursor(), threading.Event()

        def cancel() -> None:
            while not ended.wait(0.3):
                cursor.cancel()

        canceller = threading.Thread(target=cancel)
        canceller.start()
        try:
            with self.failure("HY008"):
                cursor.execute(ENDLESS)
        finally:
            ended.set()
            canceller.join()
        self.assertEqual(cursor.execute("SELECT 1").fetchval(), 1)

    def test_rollback_undoes_a_definition(self) -> None:
        connection = self.connect()
        connection.execute("CREATE VIEW a AS SELECT 1 AS i")
        connection.commit()
        connection.execute("SELECT * FROM a")
        connection.rollback()
        connection.execute("CREATE VIEW b AS SELECT 2 AS i")
        connection.rollback()
        with self.failure("42(P01|S02)"):
            connection.execute("SELECT * FROM b")
        self.assertEqual(self.rows(connection, "SELECT * FROM a"), [(1,)])
        connection.execute("DROP VIEW a")
        connection.close()
        self.assertEqual(self.sockets(), [])


class CatalogTest(ClientTest):
    def setUp(self) -> None:
        super().setUp()
        self.connection = self.connect("TextSize=500")
        self.cursor = self.connection.execute(
            "CREATE SCHEMA hr;"
            "CREATE FOREIGN TABLE hr.a_c (name varchar(20), deptno numeric(12,3)) SERVER files"
            " OPTIONS (path 'emp.csv');"
            "CREATE VIEW hr.abc AS SELECT 'x' || name AS note, TIMESTAMP '2024-02-29' AS at FROM hr.a_c"
        )

    def test_tables(self) -> None:
        def names(**arguments: str) -> list[str]:
            return [row.table_name for row in self.cursor.tables(**arguments)]

        listed = [tuple(row) for row in self.cursor.tables(schema="hr")]
        self.assertEqual(listed, [("tenon", "hr", "a_c", "TABLE", None), ("tenon", "hr", "abc", "VIEW", None)])
        self.assertEqual(names(table="a_c"), ["a_c", "abc"])
        self.assertEqual(names(table="a\\_c"), ["a_c"])
        self.assertEqual(names(schema="hr", tableType="'SYNONYM', 'VIEW'"), ["abc"])
        self.assertEqual(names(catalog="elsewhere"), [])
        self.assertIn("hr", [row.table_schem for row in self.cursor.tables(catalog="", schema="%", table="")])
        self.assertEqual(self.rows(self.connection, 'SELECT count(*) FROM "tenon"."hr"."abc"'), [(3,)])

    def test_columns(self) -> None:
        self.assertEqual(
            [(*row[3:7], row.decimal_digits, row.ordinal_position) for row in self.cursor.columns(schema="hr")],
            [
                ("name", pyodbc.SQL_WVARCHAR, "varchar", 20, None, 1),
                ("deptno", pyodbc.SQL_NUMERIC, "numeric", 12, 3, 2),
                ("note", pyodbc.SQL_WVARCHAR, "text", 500, None, 1),
                ("at", pyodbc.SQL_TYPE_TIMESTAMP, "timestamp", 26, 6, 2),
            ],
        )

    def test_every_listed_type_can_be_cast_to(self) -> None:
        names = {row.type_name for row in self.cursor.getTypeInfo(0)}
        self.assertEqual(len(names), 17)
        for name in names:
            self.assertEqual(self.rows(self.connection, f"SELECT CAST(NULL AS {name})"), [(None,)])

    def test_info(self) -> None:
        self.assertEqual(self.connection.getinfo(pyodbc.SQL_DBMS_NAME), "Tenon")
        self.assertRegex(self.connection.getinfo(pyodbc.SQL_DRIVER_VER), r"^\d\d\.\d\d\.\d{4}$")
        self.assertEqual(*map(self.connection.getinfo, (pyodbc.SQL_DBMS_VER, pyodbc.SQL_DRIVER_VER)))
        self.assertEqual(self.connection.getinfo(pyodbc.SQL_DRIVER_ODBC_VER), "03.80")

    def test_a_sources_keys(self) -> None:
        with closing(sqlite3.connect("shop.db")) as source:
            source.executescript(
                "CREATE TABLE item (maker integer, code integer, PRIMARY KEY (code, maker));"
                "CREATE TABLE shop (id integer PRIMARY KEY);"
                "CREATE TABLE sale (shop integer REFERENCES shop ON DELETE CASCADE, m integer, c integer,"
                " FOREIGN KEY (m, c) REFERENCES item (maker, code) ON UPDATE SET NULL)"
            )
        self.cursor.execute(
            "CREATE SERVER s FOREIGN DATA WRAPPER sqlite OPTIONS (path 'shop.db');"
            "IMPORT FOREIGN SCHEMA main FROM SERVER s INTO hr"
        )

        def keys(**arguments: str) -> list[tuple[object, ...]]:
            return [(*row[1:4], *row[6:11], row.pk_name) for row in self.cursor.foreignKeys(**arguments)]

        cascade, set_null, no_action = 0, 2, 3
        to_item = [
            ("hr", "item", "code", "sale", "c", 1, set_null, no_action, "item_pkey"),
            ("hr", "item", "maker", "sale", "m", 2, set_null, no_action, "item_pkey"),
        ]
        to_shop = [("hr", "shop", "id", "sale", "shop", 1, no_action, cascade, "shop_pkey")]
        self.assertEqual(keys(foreignTable="sale"), to_item + to_shop)
        self.assertEqual(keys(table="item", schema="hr", catalog="tenon"), to_item)
        self.assertEqual(keys(table="shop", foreignTable="sale"), to_shop)
        self.assertEqual(keys(table="sale") + keys(foreignTable="s_le") + keys(table="item", schema="public"), [])
        self.assertEqual([row[3:5] for row in self.cursor.primaryKeys("item")], [("code", 1), ("maker", 2)])


class EngineTest(ClientTest):
    def test_connections_share_an_engine_by_catalog_and_process_settings(self) -> None:
        first, second = self.connect("Catalog=a.tenon"), self.connect(f"Catalog={self.folder}/a.tenon;pushdown=off")
        self.assertEqual(len(self.sockets()), 1)
        self.assertEqual([self.rows(c, "SHOW pushdown") for c in (first, second)], [[("on",)], [("off",)]])
        third = self.connect("Catalog=a.tenon;memory_limit=64MB")
        self.assertEqual((len(self.sockets()), self.rows(third, "SHOW memory_limit")), (2, [("64MB",)]))
        for connection in (first, second, third):
            connection.close()
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_each_connection_has_its_own_working_directory(self) -> None:
        first = self.connect()
        os.chdir(self.temporary)
        Path("emp.csv").write_text("name\nZed\n")
        names = [self.rows(c, "SELECT max(name) FROM 'emp.csv'") for c in (first, self.connect())]
        self.assertEqual(names, [[("Cé",)], [("Zed",)]])

    def test_a_failure_to_connect_says_why(self) -> None:
        with self.failure("08001", "nowhere"):
            self.connect("Catalog=nowhere/a.tenon")
        with self.failure("22023", "join_algorithm"):
            self.connect("join_algorithm=magic")
        Path("lib").mkdir()
        with self.failure("08001", f"{self.folder}/bin/tenon"):
            self.connect(driver=Path(shutil.copy(DRIVER, self.folder / "lib")))
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_dead_engine_is_an_error_and_the_next_connection_starts_another(self) -> None:
        cursor = self.connect().execute(HUGE)
        with socket.socket(socket.AF_UNIX) as probe:
            probe.connect(str(self.sockets()[0]))
            engine, _, _ = struct.unpack("3i", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        os.kill(engine, signal.SIGKILL)
        with self.failure("08S01"):
            cursor.fetchall()
        self.assertEqual(self.rows(self.connect(), JOIN), JOINED)

    def test_the_engine_ends_with_a_killed_host(self) -> None:
        script = f"import pyodbc; c = pyodbc.connect('Driver={DRIVER}'); print(flush=True); c.execute({ENDLESS!r})"
        host = self.start(sys.executable, "-c", script)
        host.stdout.readline()
        self.assertEqual(len(self.sockets()), 1)
        host.kill()
        wait_until(lambda: not any(self.temporary.iterdir()), "the engine has cleaned up")

    def test_a_forked_child_leaves_its_parents_connection_alone(self) -> None:
        connection = self.connect()
        cursor = connection.execute("SELECT i FROM 'numbers.csv' ORDER BY i")
        cursor.fetchmany(3000)
        if (child := os.fork()) == 0:
            status = 1
            try:
                with self.failure("08S01", "fork"):
                    connection.execute("SELECT 1")
                connection.close()
                own = self.connect()
                self.assertEqual(self.rows(own, JOIN), JOINED)
                own.close()
                status = 0
            finally:
                os._exit(status)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        self.assertEqual([row.i for row in cursor], list(range(3001, 20_001)))

    def test_the_library_exports_only_entry_points(self) -> None:
        names = self.run_program("nm", "--dynamic", "--defined-only", "--just-symbols", DRIVER)[0].split()
        self.assertIn("SQLExecDirectW", names)
        self.assertEqual([name for name in names if not name.startswith("SQL")], [])


class IsqlTest(ClientTest):
    def test_isql_and_iusql_run_a_join_by_data_source_name(self) -> None:
        self.run_program(TENON, "hr.tenon", "-c", f"CREATE VIEW staff AS {JOIN}")
        Path("odbc.ini").write_text(f"[hr]\nDriver = {DRIVER}\nDescription = Staff\nCatalog = hr.tenon\nthreads = 3\n")
        for program in ("isql", "iusql"):
            command = ("env", f"ODBCINI={self.folder}/odbc.ini", program, "hr", "-b", "-d,")
            output = self.run_program(*command, given="SELECT * FROM staff WHERE name < 'C' ORDER BY 1\nSHOW threads\n")
            self.assertEqual(output[0].split(), ["Ada,Sales", "Bo,", "3"], program)


if __name__ == "__main__":
    unittest.main()
