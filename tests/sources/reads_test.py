"""What is read from a database is what it holds, whatever its catalog suggests and whoever writes meanwhile."""

import sqlite3
import subprocess
import threading
import unittest
from contextlib import closing

from tests.sources.servers import NEW_SERVERS, ServersTest
from tests.support.programs import wait_until

ROWS = 300_000
# Tenon computes this itself, so that every row travels.
TOTALS = "SET threads = 3; SELECT count(*), sum(n) FROM {} WHERE random() < 2"


class ReadsTest(ServersTest):
    def test_a_constraint_is_trusted_only_where_it_holds_for_every_row(self):
        self.pg.execute("""
            CREATE TABLE parent (id int PRIMARY KEY, v int NOT NULL); INSERT INTO parent VALUES (1, 10);
            CREATE TABLE child (id int NOT NULL, v int NOT NULL) INHERITS (parent); INSERT INTO child VALUES (1, 5);
            CREATE TABLE whole (id int, v int NOT NULL) PARTITION BY LIST (id);
            CREATE TABLE near PARTITION OF whole FOR VALUES IN (1); INSERT INTO whole VALUES (1, 10);
            CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
            CREATE FOREIGN TABLE far PARTITION OF whole DEFAULT SERVER files OPTIONS (program 'echo 2,', format 'csv');
            CREATE TABLE late AS TABLE whole; CREATE TABLE heir (id int, v int); CREATE TABLE lone (id int, v int)""")
        if NEW_SERVERS:
            self.pg.execute("""
                ALTER TABLE late ADD NOT NULL v NOT VALID;
                ALTER TABLE lone ADD NOT NULL v NO INHERIT; ALTER TABLE heir INHERIT lone""")
        else:
            self.pg.execute("""
                ALTER TABLE lone ALTER v SET NOT NULL; ALTER TABLE heir ALTER v SET NOT NULL, INHERIT lone;
                ALTER TABLE heir ALTER v DROP NOT NULL""")
        self.pg.execute("INSERT INTO heir TABLE whole")
        self.import_all()
        for table in ("whole", "late", "lone"):
            self.assertEqual(self.rows(f"SELECT * FROM pg.{table} ORDER BY v DESC NULLS LAST"), ["1,10", "2,"], table)
        for server in ("pg", "opg"):
            self.assertIn("42803", self.error(f"SELECT id, v FROM {server}.parent GROUP BY id"))

    def test_a_subquery_tells_apart_texts_that_the_server_finds_alike(self):
        self.on_mysql("""
            CREATE TABLE a (s varchar(9)); INSERT INTO a VALUES ('e'), ('E'), ('é'), ('e '), ('e');
            CREATE TABLE b (s varchar(9)); INSERT INTO b VALUES ('E'), ('x')""")
        self.import_all()
        for server in ("my", "omy"):
            for test, wanted in (("EXISTS", "1"), ("NOT EXISTS", "4")):
                query = f"SELECT count(*) FROM {server}.a WHERE {test} (SELECT FROM {server}.b WHERE a.s = b.s)"
                self.assertEqual(self.rows(query), [wanted], query)

    def test_infinite_and_early_times_are_never_read_as_others(self):
        self.pg.execute("""
            CREATE TABLE t AS SELECT '0044-03-15 BC'::date d, '0044-03-15 10:00:00.5 BC'::timestamp s,
                                     '12000-01-01 00:00+00'::timestamptz z, '10:00+02'::timetz c;
            CREATE TABLE endless AS SELECT 'infinity'::date d, '-infinity'::timestamp s, 'infinity'::timestamptz z""")
        if NEW_SERVERS:
            self.pg.execute("CREATE TABLE span AS SELECT 'infinity'::interval i")
        self.import_all()
        for server in ("pg", "opg"):
            wanted = "0044-03-15 BC,0044-03-15 10:00:00.5 BC,12000-01-01 00:00:00+00,10:00:00+02"
            self.assertEqual(self.rows("SET TimeZone = UTC", f"TABLE {server}.t"), [wanted])
            self.assertEqual(self.rows(f"TABLE {server}.endless"), ["infinity,-infinity,infinity"])
            declared = f"CREATE FOREIGN TABLE {server}.e (d text) SERVER {server} OPTIONS (table_name 'endless')"
            self.assertEqual(self.rows(declared, f"TABLE {server}.e"), ["infinity"])
        if NEW_SERVERS:
            self.assertIn("infinity", self.error("TABLE pg.span"))

    def test_a_right_to_some_columns_is_enough_to_read_them(self):
        table = "CREATE TABLE emp (id int PRIMARY KEY, pay int, name varchar(9)); INSERT INTO emp VALUES (1, 9, 'x')"
        self.on_postgres(f"{table}; CREATE ROLE bi LOGIN; GRANT SELECT (id, name) ON emp TO bi")
        self.on_mysql(f"{table}; CREATE USER bi@'127.0.0.1'; GRANT SELECT (id, name) ON emp TO bi@'127.0.0.1'")
        self.import_all()
        self.rows(
            "ALTER SERVER pg OPTIONS (SET user 'bi'); ALTER SERVER my OPTIONS (SET user 'bi')",
            f"ALTER SERVER opg OPTIONS (SET connection '{self.postgres.odbc().replace('UID=postgres', 'UID=bi')}')",
            f"ALTER SERVER omy OPTIONS (SET connection '{self.mysql.odbc('shop').replace('root', 'bi')}')",
        )
        for server in ("pg", "my", "opg", "omy"):
            rows = self.rows(f"SELECT id, name FROM {server}.emp", f"SELECT count(*) FROM {server}.emp")
            self.assertEqual(rows, ["1,x", "1"], server)
            self.error(f"SELECT pay FROM {server}.emp")

    def test_a_scan_that_waits_for_a_reload_sees_its_rows(self):
        self.pg.execute(f"CREATE TABLE t AS SELECT n FROM generate_series(1, {ROWS}) n; ANALYZE t")
        self.pg.execute("CREATE VIEW gate AS SELECT 1 AS n FROM pg_advisory_xact_lock_shared(1)")
        self.import_all()
        self.rows(f"CREATE SERVER other FOREIGN DATA WRAPPER postgres OPTIONS ({self.postgres.options()})")
        self.rows("CREATE FOREIGN TABLE gate () SERVER other")
        loader = self.new_postgres_session()

        def wait_for_lock(kind):
            wait_until(
                lambda: self.on_postgres(f"SELECT 1 FROM pg_locks WHERE NOT granted AND locktype = '{kind}'"), kind
            )

        # The gate holds the statement between describing the table and reading it.
        query = "SELECT /*+ MASTER(gate) */ count(*) FROM gate JOIN pg.t ON gate.n + t.n > random()"
        for threads in (1, 3):
            loader.execute("SELECT pg_advisory_lock(1)")
            reader = self.start(*self.command(f"SET threads = {threads}", query))
            wait_for_lock("advisory")
            loader.execute(
                f"BEGIN; TRUNCATE t; INSERT INTO t SELECT generate_series(1, {ROWS}); SELECT pg_advisory_unlock(1)"
            )
            wait_for_lock("relation")
            loader.execute("COMMIT")
            self.assertEqual(reader.communicate()[0], f"{ROWS}\n")

    def test_a_value_that_is_too_long_for_the_memory_is_refused_before_it_arrives(self):
        self.pg.execute("CREATE VIEW t AS SELECT n, repeat('x', n * 1000000) AS v FROM unnest(ARRAY[3, 200]) n")
        self.on_mysql("CREATE VIEW t AS SELECT n, repeat('x', n * 1000000) AS v FROM (SELECT 3 n UNION SELECT 200) u")
        self.import_all()
        for server in ("pg", "my", "opg", "omy"):
            query = f"SET memory_limit = '64MB'; SELECT length(v || random()::int) FROM {server}.t WHERE n = "
            self.assertEqual(self.rows(query + "3"), ["3000001"], server)
            message = self.run_program("time", "--format=%M", *self.command(query + "200"), status=1)[1]
            self.assertIn("53200", message)
            # MariaDB's driver holds a whole result before Tenon sees any of it.
            if server != "omy":
                self.assertLess(int(message.split()[-1]), (64 + 32) * 1024, server)


class ParallelTest(ServersTest):
    """The table's values always add up to 0, though each commit changes rows at both ends of it."""

    TABLE = f"""
        CREATE TABLE d (i int); INSERT INTO d VALUES {", ".join(f"({i})" for i in range(100))};
        CREATE TABLE t (id integer PRIMARY KEY, n int);
        INSERT INTO t SELECT (a.i * 10000 + b.i * 100 + c.i) * 7 - 500, 0
            FROM d a, d b, d c WHERE a.i < {ROWS // 10000}"""
    TRANSFER = f"UPDATE t SET n = n + CASE WHEN id < 0 THEN 1 ELSE -1 END WHERE id IN (-500, {(ROWS - 1) * 7 - 500})"

    def check_totals(self, table, write):
        stop = threading.Event()

        def keep_writing():
            while not stop.wait(0.001):
                write(self.TRANSFER)

        writer = threading.Thread(target=keep_writing)
        writer.start()
        try:
            self.assertEqual(self.rows(*[TOTALS.format(table)] * 5), [f"{ROWS},0"] * 5)
        finally:
            stop.set()
            writer.join()

    def mysql_parts(self, server):
        """How many statements with a range of keys one scan sends."""
        self.on_mysql("SET GLOBAL log_output = 'TABLE'; TRUNCATE mysql.general_log; SET GLOBAL general_log = 1")
        self.assertEqual(self.rows(TOTALS.format(f"{server}.t")), [f"{ROWS},0"])
        self.on_mysql("SET GLOBAL general_log = 0")
        return self.on_mysql("SELECT count(*) FROM mysql.general_log WHERE argument LIKE '%.`id` >= %'")[0][0]

    def test_mysql_is_read_in_ranges_of_one_snapshot(self):
        self.on_mysql(f"{self.TABLE}; ANALYZE TABLE t")
        self.import_all()
        for server in ("my", "omy"):
            # On a busy machine the lock may end before a second connection joins.
            self.assertTrue(any(self.mysql_parts(server) > 1 for _ in range(10)), server)
            self.check_totals(f"{server}.t", self.on_mysql)
        with self.mysql.connect("shop") as writer:
            writer.begin()
            writer.query("UPDATE t SET n = 5 WHERE id = -500")
            self.assertEqual(self.mysql_parts("my"), 0)
        self.on_mysql("CREATE USER reader@'127.0.0.1'; GRANT SELECT ON shop.* TO reader@'127.0.0.1'")
        self.rows("ALTER SERVER my OPTIONS (SET user 'reader')")
        self.assertEqual(self.mysql_parts("my"), 0)
        self.on_mysql("ALTER TABLE t ENGINE=MyISAM")
        self.assertEqual(self.mysql_parts("omy"), 0)

    def test_postgres_is_read_in_ranges_of_one_snapshot(self):
        self.pg.execute(f"{self.TABLE}; ANALYZE t; ALTER ROLE postgres SET log_statement = 'all'")
        self.addCleanup(self.on_postgres, "ALTER ROLE postgres RESET log_statement")
        self.import_all()
        for server, condition in (("pg", "ctid >= "), ("opg", '"id" >= ')):
            self.check_totals(f"{server}.t", self.on_postgres)
            self.assertIn(condition, (self.postgres.folder / "log").read_text())

    def test_sqlite_is_read_in_ranges_of_one_snapshot(self):
        self.on_sqlite(self.TABLE)
        self.import_all()
        wanted = [str(row[0]) for row in self.on_sqlite("SELECT id FROM t WHERE n = 0 AND id % 1000 = 3")]
        self.assertEqual(self.rows("SET threads = 3", "SELECT id FROM lite.t WHERE n = 0 AND id % 1000 = 3"), wanted)
        # A reader that is not read from stays at its scan, with a connection for each worker and one that
        # watches for commits.
        reader = self.start(*self.command("SET threads = 3", "SELECT *, repeat('x', 99) FROM lite.t"))
        reader.stdout.readline()
        files = subprocess.run(["ls", "-l", f"/proc/{reader.pid}/fd"], capture_output=True, text=True).stdout
        self.assertEqual(files.count("shop.db"), 4)
        reader.kill()
        for mode in ("DELETE", "WAL"):
            with closing(sqlite3.connect("shop.db", 60, isolation_level=None, check_same_thread=False)) as writer:
                writer.executescript(f"PRAGMA journal_mode = {mode}; PRAGMA synchronous = OFF")
                self.check_totals("lite.t", writer.execute)


if __name__ == "__main__":
    unittest.main()
