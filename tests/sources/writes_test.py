"""A target stores a value as it is, in the row that was meant, or refuses it."""

import unittest
from pathlib import Path

from tests.sources.servers import SERVERS, ServersTest
from tests.support.programs import TENON

CHANGED = "would not store"
OTHER_KEY = "(?s)23505.*another key|another key.*23505"


class WritesTest(ServersTest):
    def check_columns(self, servers, create, cases):
        """Each case is a column's type, a value that it keeps with its printed form, and values it would change."""
        create(";".join(f"CREATE TABLE t{number} (v {case[0]})" for number, case in enumerate(cases)))
        self.import_all()
        for server in servers:
            for number, (kind, kept, printed, *changed) in enumerate(cases):
                with self.subTest(server=server, type=kind):
                    create(f"DELETE FROM t{number}")
                    for value in changed:
                        self.assertIn(CHANGED, self.error(f"INSERT INTO {server}.t{number} VALUES ({value})"))
                    rows = self.rows(f"INSERT INTO {server}.t{number} VALUES ({kept})", f"TABLE {server}.t{number}")
                    self.assertEqual(rows, [printed])

    def test_postgres_is_given_no_value_that_it_would_change(self):
        self.pg.execute("CREATE DOMAIN short AS varchar(3); CREATE DOMAIN shorter AS short")
        cases = (
            ("timestamp(0)", "'2024-01-01 10:00:01'", "2024-01-01 10:00:01", "'2024-01-01 10:00:01.5'"),
            ("time(3)", "'10:00:00.123'", "10:00:00.123", "'10:00:00.1234'"),
            ("shorter", "'é b'", "é b", "'abc '"),
            ("name", "'n'", "n", "repeat('n', 64)"),
            ("numeric(3,-2)", "1200", "1200", "1250"),
            ("numeric(50,1)", "'1.50'", "1.5", "'1.55'"),
        )
        self.check_columns(["pg"], self.on_postgres, cases)
        self.assertIn(CHANGED, self.error("INSERT INTO opg.t0 VALUES ('2024-01-01 10:00:01.5')"))

    def test_mysql_is_given_no_value_that_it_would_change(self):
        cases = (
            ("datetime", "'2024-01-01 10:00:01'", "2024-01-01 10:00:01", "'2024-01-01 10:00:01.5'"),
            ("date", "'0044-03-15'", "0044-03-15", "'0044-03-15 BC'", "'10000-01-01'"),
            ("time", "'10:00:01'", "10:00:01", "'10:00:00.5'"),
            ("varchar(3)", "'ab '", "ab ", "'abc '"),
            ("char(3)", "' a'", " a", "'a '"),
            ("binary(2)", "'ab'", "\\x6162", "'a'"),
            ("double(7,2)", "1.25", "1.25", "1.255"),
            ("decimal(50,1)", "'1.5'", "1.5", "'1.55'"),
            ("enum('a','b''c','2')", "'b''c'", "b'c", "'A'", "'1'"),
            ("set('a','b')", "'a,b'", '"a,b"', "'b,a'", "'a,a'"),
            ("year", "1999", "1999", "99"),
        )
        self.check_columns(["my", "omy"], self.on_mysql, cases)

    def test_sqlite_is_given_no_value_that_its_affinity_would_change(self):
        cases = (
            ("STRING", "'0x7'", "0x7", "'007'", "' 7'", "'1e3'", "'1.50'"),
            ("NUMERIC(30,2)", "123456789012345000", "123456789012345000.00", "12345678901234567.89"),
            ("DOUBLE", "0.1", "0.1", "'NaN'"),
            ("DATE", "'9999-12-31'", "9999-12-31", "'10000-01-01'"),
        )
        self.check_columns(["lite"], self.on_sqlite, cases)
        self.assertIn(CHANGED, self.error("INSERT INTO olite.t0 VALUES ('007')"))

    def test_a_declared_type_does_not_hide_that_the_source_is_narrower(self):
        for run in (self.on_postgres, self.on_mysql):
            run("CREATE TABLE t (n numeric(5,1), f float4, d date)")
        for server in ("pg", "my", "opg", "omy"):
            self.rows(f"CREATE FOREIGN TABLE {server}.t (n numeric(5,2), f float8, d timestamp) SERVER {server}")
            for column, value in (("n", "1.25"), ("f", "1 / 3::float8"), ("d", "'2024-01-01 10:00'")):
                self.assertIn(CHANGED, self.error(f"INSERT INTO {server}.t ({column}) VALUES ({value})"))

    def test_a_type_that_tenon_guessed_rounds_nothing(self):
        self.pg.execute("CREATE TABLE t (v numeric)")
        self.on_sqlite("CREATE TABLE t (v NUMERIC, w); INSERT INTO t VALUES (1, 1)")
        self.import_all()
        small, large = "0.00000000000000000123", "1" + "0" * 30
        self.rows(f"INSERT INTO pg.t VALUES ({small}), ({large})", "INSERT INTO opg.t SELECT 0.123456789")
        self.assertEqual(self.on_postgres("SELECT v::text FROM t"), [(small,), (large,), ("0.123456789",)])
        self.rows("INSERT INTO lite.t VALUES (1.5, 2.5)")
        self.assertEqual(self.on_sqlite("SELECT * FROM t"), [(1, 1), (1.5, 2.5)])

    def test_a_lenient_mysql_is_made_strict(self):
        self.on_mysql("CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n tinyint, s varchar(3) CHARSET latin1)")
        self.on_mysql("SET GLOBAL sql_mode = ''")
        self.addCleanup(self.on_mysql, "SET GLOBAL sql_mode = DEFAULT")
        self.import_all()
        for server in ("my", "omy"):
            self.on_mysql("DELETE FROM t")
            for row in ("1, 300, ''", "1, 1, 'abcd'", "1, 1, '日'", "NULL, 1, ''"):
                self.error(f"INSERT INTO {server}.t VALUES ({row})")
            self.assertEqual(self.rows(f"INSERT INTO {server}.t VALUES (0, 1, 'é')", "TABLE my.t"), ["0,1,é"])

    def test_an_instant_is_one_value_in_every_zone(self):
        moment = "TIMESTAMPTZ '2024-01-01 09:00+09'"
        self.on_postgres("ALTER ROLE postgres SET TimeZone = 'America/Denver'")
        self.on_mysql("SET GLOBAL time_zone = '-07:00'")
        self.addCleanup(self.on_postgres, "ALTER ROLE postgres RESET TimeZone")
        self.addCleanup(self.on_mysql, "SET GLOBAL time_zone = DEFAULT")
        for server in SERVERS:
            table = f"{server}.e_{server}"
            self.rows("SET TimeZone = 'Asia/Tokyo'", f"CREATE TABLE {table} AS SELECT {moment} AS z")
            self.rows("SET TimeZone = 'Asia/Kolkata'", f"INSERT INTO {table} VALUES ({moment})")
            self.assertEqual(self.rows("SET TimeZone = UTC", f"TABLE {table}"), ["2024-01-01 00:00:00+00"] * 2, server)
        self.assertEqual(self.on_postgres("SELECT DISTINCT extract(epoch FROM z) FROM e_opg"), [(1704067200,)])
        self.assertEqual(self.on_mysql("SELECT DISTINCT unix_timestamp(z) FROM e_omy"), [(1704067200,)])
        self.assertIn("0A000", self.error(f"CREATE TABLE olite.e AS SELECT {moment} AS z"))

    def test_an_upsert_touches_no_row_with_another_key(self):
        self.on_mysql("CREATE TABLE t (k varchar(30) COLLATE utf8mb4_general_ci, n int, UNIQUE (k(8)))")
        self.on_sqlite("CREATE TABLE t (k TEXT COLLATE NOCASE UNIQUE, n INT)")
        self.import_all()
        for server, others in (("my", ("https://b", "HTTPS://A", "https://a ")), ("lite", ("HTTPS://A",))):
            upsert = f"INSERT INTO {server}.t VALUES ('{{}}', {{}}) ON CONFLICT (k) DO {{}}"
            update = "UPDATE SET n = excluded.n"
            self.rows(*(upsert.format("https://a", *rest) for rest in ((1, update), (2, update), (3, "NOTHING"))))
            for key in others:
                for action in (update, "NOTHING"):
                    self.assertRegex(self.error(upsert.format(key, 9, action)), OTHER_KEY)
            self.assertEqual(self.rows(f"TABLE {server}.t"), ["https://a,2"])

    def test_a_new_tables_text_key_tells_all_texts_apart(self):
        for server in SERVERS:
            table = f"{server}.k_{server}"
            self.rows(f"CREATE TABLE {table} (k text, b bytea, n int, PRIMARY KEY (k, b, n))")
            self.rows(f"INSERT INTO {table} VALUES ('a', 'b', 1), ('a ', 'b', 1), ('A', 'b', 1)")
            self.assertEqual(self.rows(f"SELECT k FROM {table} ORDER BY k"), ["A", "a", "a "], server)

    def test_a_padded_text_is_one_value_however_it_is_written(self):
        for server in SERVERS:
            table = f"{server}.c_{server}"
            self.rows(f"CREATE TABLE {table} AS SELECT 'a'::char(3) AS c", f"INSERT INTO {table} SELECT 'a'::char(3)")
            self.assertEqual(self.rows(f"SELECT count(*), count(DISTINCT c) FROM {table}"), ["2,1"], server)

    def test_a_sqlite_upsert_means_what_it_does_in_tenon(self):
        self.on_sqlite("""
            CREATE TABLE e (id INT, t DATETIME, seen DATETIME, n INT, d NUMERIC(30,2), PRIMARY KEY (id, t));
            INSERT INTO e VALUES (1, '2020-01-01T10:00:00', '2020-01-02T00:00', 9223372036854775807, 0.1)""")
        self.import_all()
        upsert = "INSERT INTO lite.e VALUES ({}, '2020-01-01 10:00', '2020-01-02 01:00', 1, 0.2) ON CONFLICT {}"
        update = "(id, t) DO UPDATE SET "
        self.rows(upsert.format(1, update + "d = e.d + excluded.d WHERE excluded.seen > e.seen"))
        self.rows(upsert.format(1, "DO NOTHING"), upsert.format(2, "DO NOTHING"))
        for assignment in ("n = e.n + excluded.n", "d = e.d + 12345678901234567"):
            self.assertIn("22003", self.error(upsert.format(1, update + assignment)))
        wanted = [(1, "2020-01-01T10:00:00", 2**63 - 1, 0.3), (2, "2020-01-01 10:00:00", 1, 0.2)]
        self.assertEqual(self.on_sqlite("SELECT id, t, n, d FROM e"), wanted)

    def test_sqlite_enforces_its_keys(self):
        self.on_sqlite("CREATE TABLE p (id INTEGER PRIMARY KEY); CREATE TABLE c (p INT REFERENCES p)")
        self.import_all()
        for server in ("lite", "olite"):
            self.assertIn("FOREIGN KEY", self.error(f"INSERT INTO {server}.c VALUES (5)"))
            self.assertIn("in place of NULL", self.error(f"INSERT INTO {server}.p VALUES (NULL)"))

    def test_an_insert_into_postgres_follows_the_rules_of_insert(self):
        self.pg.execute("""
            CREATE ROLE writer LOGIN; CREATE TABLE base (n int); CREATE VIEW simple AS TABLE base;
            CREATE TABLE ruled (n int); CREATE RULE r AS ON INSERT TO ruled DO INSTEAD INSERT INTO base VALUES (-NEW.n);
            CREATE TABLE guarded (n int); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
            CREATE POLICY p ON guarded USING (n > 0);
            CREATE TABLE counted (id int GENERATED ALWAYS AS IDENTITY, n int);
            GRANT INSERT ON ALL TABLES IN SCHEMA public TO writer""")
        self.import_all()
        self.rows("ALTER SERVER pg OPTIONS (SET user 'writer')")
        self.rows(*(f"INSERT INTO pg.{table} (n) VALUES (2)" for table in ("simple", "ruled", "guarded", "counted")))
        self.assertIn("row-level security", self.error("INSERT INTO pg.guarded VALUES (0)"))
        self.assertIn("428C9", self.error("INSERT INTO pg.counted VALUES (7, 7)"))
        tables = [self.on_postgres(f"TABLE {table}") for table in ("base", "ruled", "guarded", "counted")]
        self.assertEqual(tables, [[(2,), (-2,)], [], [(2,)], [(1, 2)]])

    def test_a_table_that_cannot_roll_back_gets_no_row_twice(self):
        self.on_mysql("CREATE TABLE t (n int, s varchar(9) NOT NULL) ENGINE=MyISAM")
        # The text in its last rows makes the statement start again with another type.
        values = [str(n) if n < 300_000 else "x" for n in range(300_001)]
        values[150_001], values[-1] = values[-1], values[150_001]
        Path("late.csv").write_text("n,s\n" + "".join(f"{n},{s}\n" for n, s in enumerate(values)))
        for server in ("my", "omy"):
            self.rows(f"CREATE FOREIGN TABLE {server}.t () SERVER {server} OPTIONS (on_error 'reject')")
            self.on_mysql("TRUNCATE t")
            self.rows(f"INSERT INTO {server}.t SELECT n, CASE WHEN n <> 7 THEN 'ok' END FROM generate_series(1, 8) n")
            self.assertEqual([row[0] for row in self.on_mysql("SELECT n FROM t ORDER BY n")], [1, 2, 3, 4, 5, 6, 8])
        self.on_mysql("TRUNCATE t")
        self.rows("CREATE FOREIGN TABLE t () SERVER my")
        self.error("INSERT INTO t SELECT 1 / (n - 300000), s FROM 'late.csv'")
        self.rows("INSERT INTO t SELECT * FROM 'late.csv'")
        self.assertEqual(self.on_mysql("SELECT count(*), count(DISTINCT n) FROM t"), [(300_001, 300_001)])

    def test_a_workflow_does_not_write_again_to_a_table_that_cannot_roll_back(self):
        self.on_mysql("CREATE TABLE t (n int, s varchar(1)) ENGINE=MyISAM")
        self.import_all()
        Path("load.sql").write_text("\\step load\nINSERT INTO my.t VALUES (1, 'a'), (2, 'bb');\n")
        run = (TENON, "run", "--catalog", "shop.tenon", "load.sql")
        self.assertIn("cannot roll back", "".join(self.run_program(*run, status=1)))
        self.on_mysql("ALTER TABLE t MODIFY s varchar(2)")
        self.assertIn("an earlier try", "".join(self.run_program(*run, "--resume", status=1)))
        self.on_mysql("TRUNCATE t; DELETE FROM tenon_loads")
        self.run_program(*run, "--resume")
        self.assertEqual(self.on_mysql("SELECT * FROM t"), [(1, "a"), (2, "bb")])

    def test_an_odbc_target_cannot_be_a_catalog(self):
        self.run_program(TENON, "other.tenon", "-c", "CREATE SCHEMA s")
        Path("link").symlink_to("shop.tenon")
        for path in ("link", "other.tenon"):
            self.rows(f"ALTER SERVER olite OPTIONS (SET connection 'Driver=SQLite3;Database={path}')")
            before = Path(path).read_bytes()
            self.assertIn("55006", self.error("CREATE TABLE olite.t AS SELECT 1 AS n"))
            self.assertEqual(Path(path).read_bytes(), before)


if __name__ == "__main__":
    unittest.main()
