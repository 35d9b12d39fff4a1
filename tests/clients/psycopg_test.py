"""psycopg's cursors, COPY and pipelines, and the protocol's finer points, beside PostgreSQL."""

import random
import socket
import struct
import unittest
from collections.abc import Callable

import psycopg

from tests.clients.shop import ShopTest
from tests.support.service import rows


def outcome(action: Callable[[], object]) -> object:
    try:
        return action()
    except psycopg.Error as error:
        return error.sqlstate


class PsycopgTest(ShopTest):
    def assert_same(self, job: Callable[[psycopg.Connection], object]) -> None:
        self.assertEqual(job(self.tenon), job(self.oracle))

    def test_named_cursors(self) -> None:
        def job(connection: psycopg.Connection) -> list[object]:
            seen: list[object] = []
            for binary in (False, True):
                with connection.transaction(), connection.cursor("a b", binary=binary, scrollable=True) as cursor:
                    cursor.execute("SELECT i, 'n' || i AS name FROM generate_series(1, %s::int) i", [5000])
                    seen += [[column.name for column in cursor.description], cursor.fetchone(), cursor.fetchmany(3)]
                    cursor.scroll(2500)
                    cursor.scroll(-3)
                    seen += [
                        cursor.fetchone(),
                        rows(connection, "SELECT name, is_scrollable FROM pg_cursors WHERE name <> ''"),
                    ]
                    cursor.scroll(4990, "absolute")
                    seen.append(list(cursor))
            with connection.cursor("held", withhold=True) as cursor:
                seen.append(cursor.execute("SELECT name FROM emp ORDER BY 1").fetchall())
            with connection.transaction():
                connection.execute("DECLARE theirs CURSOR FOR SELECT id FROM customers ORDER BY 1")
                with connection.cursor("theirs") as cursor:
                    seen.append(cursor.fetchall())
            return seen

        self.assert_same(job)

    def test_random_moves_of_a_cursor(self) -> None:
        def job(connection: psycopg.Connection) -> list[object]:
            chance = random.Random(1)
            seen: list[object] = []
            for size, kind in ((0, "SCROLL"), (3, "SCROLL"), (5000, "SCROLL"), (3, "NO SCROLL"), (5000, "NO SCROLL")):
                for _ in range(12):
                    connection.execute(f"BEGIN; DECLARE c {kind} CURSOR FOR SELECT generate_series(1, {size})")
                    for _ in range(12):
                        count = chance.choice((0, 1, 2, size // 2, size, size + 1)) * chance.choice((1, 1, 1, -1))
                        counted = f"{chance.choice(('FORWARD', 'BACKWARD', 'ABSOLUTE', 'RELATIVE'))} {count}"
                        named = chance.choice(("NEXT", "PRIOR", "FIRST", "LAST", "ALL", "BACKWARD ALL"))
                        step = chance.choice((counted, counted, named))
                        if kind == "NO SCROLL":
                            step = f"{chance.choice(('FORWARD', 'RELATIVE'))} {abs(count) + 1}"
                        statement = f"{chance.choice(('FETCH', 'MOVE'))} {step} FROM c"
                        done = connection.execute(statement, prepare=False)
                        seen.append((size, statement, done.statusmessage, done.description and hash(tuple(done))))
                    seen.append(kind == "SCROLL" or outcome(lambda: connection.execute("FETCH PRIOR FROM c")))
                    connection.execute("ROLLBACK")
            return seen

        self.assert_same(job)

    def test_copy_both_ways(self) -> None:
        def job(connection: psycopg.Connection) -> list[object]:
            seen: list[object] = []
            cursor = connection.cursor()
            connection.execute("CREATE TABLE again AS SELECT * FROM kinds LIMIT 0")
            for form in ("text", "csv", "binary"):
                for condition in ("true", "false"):
                    with cursor.copy(
                        f"COPY (SELECT * FROM kinds WHERE {condition} ORDER BY id) TO STDOUT (FORMAT {form})"
                    ) as copy:
                        messages = [bytes(message) for message in copy]
                    with cursor.copy(f"COPY again FROM STDIN (FORMAT {form})") as copy:
                        copy.write(b"".join(messages))
                    seen += [messages, cursor.rowcount]
            with cursor.copy("COPY again (id, t) FROM STDIN") as copy:
                copy.write_row((4, "a\tb\\"))
            with self.assertRaises(psycopg.errors.QueryCanceled), cursor.copy("COPY again (id) FROM STDIN") as copy:
                copy.write_row((5,))
                raise ZeroDivisionError
            return [*seen, rows(connection, "SELECT again::text FROM again ORDER BY id")]

        self.assert_same(job)

    def test_binary_numbers_of_every_size_and_scale(self) -> None:
        chance = random.Random(1)
        numbers = [
            0,
            10**16 - 1,
            10**16,
            *(chance.randrange(10**size) * 10 ** chance.randrange(9) for size in range(20) for _ in range(9)),
        ]
        listed = ", ".join(f"({sign}{number})" for number in numbers for sign in "+-")
        scaled = ", ".join(f"(n::text || 'e-{scale}')::numeric(38, {scale})" for scale in (0, 1, 2, 3, 4, 5, 9, 30))

        def job(connection: psycopg.Connection) -> list[bytes]:
            with connection.cursor().copy(
                f"COPY (SELECT {scaled} FROM (VALUES {listed}) v (n)) TO STDOUT BINARY"
            ) as copy:
                return [bytes(row) for row in copy]

        self.assert_same(job)

    def test_pipelines(self) -> None:
        def job(connection: psycopg.Connection) -> list[object]:
            connection.execute("CREATE TABLE log (n integer PRIMARY KEY)")
            with connection.pipeline():
                connection.cursor().executemany("INSERT INTO log VALUES (%s)", [[n] for n in range(300)])
                cursors = [connection.execute("SELECT count(*) FROM log WHERE n < %s", [n]) for n in (5, 50)]
            seen: list[object] = [cursor.fetchall() for cursor in cursors]

            def fail_in_the_middle() -> None:
                with connection.pipeline():
                    for n in (1000, 7, 1001):
                        connection.execute("INSERT INTO log VALUES (%s)", [n])

            return [*seen, outcome(fail_in_the_middle), rows(connection, "SELECT count(*) FROM log")]

        self.assert_same(job)

    def test_a_column_names_its_table(self) -> None:
        def job(connection: psycopg.Connection) -> list[object]:
            result = connection.execute(
                "SELECT e.name AS who, 1, dname, total, relname FROM emp e JOIN dept USING (deptno), totals, pg_class LIMIT 1"
            ).pgresult
            lookup = (
                "SELECT attrelid::regclass::text, attname::text FROM pg_attribute WHERE attrelid = %s AND attnum = %s"
            )
            return [rows(connection, lookup, [result.ftable(i), result.ftablecol(i)]) for i in range(result.nfields)]

        self.assertEqual(job(self.tenon)[0], [("emp", "name")])
        self.assert_same(job)

    def test_set_config_and_reported_settings(self) -> None:
        def job(connection: psycopg.Connection) -> list[object]:
            seen: list[object] = []
            for statement in (
                "SELECT current_setting('app.user', true)",
                "SELECT current_setting('app.user')",
                "SELECT set_config('App.User', 'ada', false), current_setting('app.user')",
                "SELECT set_config('app.user', 'bo', true)",
                "BEGIN",
                "SELECT set_config('TimeZone', 'Asia/Tokyo', true), set_config('app.user', 'di', false)",
                "SHOW TimeZone",
                "ROLLBACK",
                "SHOW app.user",
                "SELECT set_config('application_name', name, false) FROM emp WHERE empno = 2",
                "SELECT set_config('application_name', name, false) FROM emp WHERE false",
                "SELECT set_config('TimeZone', 'Nowhere/Land', false)",
                "SELECT set_config('no_such', '1', false)",
                "RESET app.user",
                "SHOW app.user",
                "LOCK emp IN ACCESS SHARE MODE",
                "SET default_transaction_read_only = on",
            ):
                done = outcome(lambda statement=statement: connection.execute(statement))
                names = ("TimeZone", "application_name", "default_transaction_read_only", "in_hot_standby")
                told = [connection.info.parameter_status(name) for name in names]
                seen.append((statement, done if isinstance(done, str) else done.description and list(done), told))
            return seen

        self.assert_same(job)
        self.assertEqual(self.failure(self.tenon, "BEGIN; LOCK emp")[0], "0A000")

    def test_a_cursor_is_a_portal(self) -> None:
        def message(kind: bytes, body: bytes = b"") -> bytes:
            return kind + struct.pack("!i", len(body) + 4) + body

        def job(connection: psycopg.Connection) -> bytes:
            connection.execute("BEGIN; DECLARE c CURSOR FOR SELECT generate_series(1, 3)")
            with socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as link:
                link.settimeout(60)
                execute = message(b"E", b"c\0" + struct.pack("!i", 2))
                close = message(b"C", b"Pc\0")
                link.sendall(message(b"D", b"Pc\0") + execute + execute + close + execute + message(b"S"))
                stream, kinds = link.makefile("rb"), b""
                while not kinds.endswith(b"Z"):
                    kind, size = struct.unpack("!ci", stream.read(5))
                    stream.read(size - 4)
                    kinds += kind
            return kinds

        self.assert_same(job)


if __name__ == "__main__":
    unittest.main()
