"""Each of Trino's types, and each of PostgreSQL's and MariaDB's on its way through the cluster."""

from tests.trino.cluster import ClusterTest

# In Trino's SQL; then the type and the text in Tenon.
VALUES = (
    ("true", "boolean", "t"),
    ("TINYINT '-128'", "smallint", "-128"),
    ("SMALLINT '32767'", "smallint", "32767"),
    ("INTEGER '-2147483648'", "integer", "-2147483648"),
    ("BIGINT '9223372036854775807'", "bigint", "9223372036854775807"),
    ("REAL '0.1'", "real", "0.1"),
    ("1.7976931348623157e308", "double precision", "1.7976931348623157e+308"),
    ("nan()", "double precision", "NaN"),
    ("-infinity()", "double precision", "-Infinity"),
    ("DECIMAL '-9999999999999999999999999999.0123456789'", "numeric", "-9999999999999999999999999999.0123456789"),
    ("DECIMAL '0.00000000000000000010'", "numeric", "0.00000000000000000010"),
    ("VARCHAR 'Cé 😀 \\ '''", "text", "Cé 😀 \\ '"),
    ("CAST('ab' AS varchar(5))", "character varying", "ab"),
    ("CAST('é' AS char(3))", "character", "é  "),
    ("X'00ff41'", "bytea", "\\x00ff41"),
    ("DATE '2024-02-29'", "date", "2024-02-29"),
    ("DATE '-0043-03-15'", "date", "0044-03-15 BC"),
    ("DATE '1582-10-10'", "date", "1582-10-10"),
    ("TIME '13:14:15.123456'", "time without time zone", "13:14:15.123456"),
    ("TIMESTAMP '1969-12-31 23:59:59.999999'", "timestamp without time zone", "1969-12-31 23:59:59.999999"),
    ("TIMESTAMP '2024-01-01 00:00:00.123456789'", "timestamp without time zone", "2024-01-01 00:00:00.123457"),
    # That hour comes twice in Berlin.
    (
        "at_timezone(TIMESTAMP '2024-10-27 00:30:00 UTC', 'Europe/Berlin')",
        "timestamp with time zone",
        "2024-10-27 00:30:00+00",
    ),
    (
        "at_timezone(TIMESTAMP '2024-10-27 01:30:00 UTC', 'Europe/Berlin')",
        "timestamp with time zone",
        "2024-10-27 01:30:00+00",
    ),
    ("INTERVAL '-1-2' YEAR TO MONTH", "interval", "-1 years -2 mons"),
    ("INTERVAL '-3 04:05:06.789' DAY TO SECOND", "interval", "-3 days -04:05:06.789"),
    ("UUID 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    ("IPADDRESS '::1'", "inet", "::1"),
    ("TIME '01:02:03.4+05:45'", "time with time zone", "01:02:03.4+05:45"),
    ("JSON '{\"a\":[1,null]}'", "json", '{"a":[1,null]}'),
    ("ARRAY[1, NULL]", "integer[]", "{1,NULL}"),
    ("ARRAY[CAST('a' AS char(2))]", "character[]", '{"a "}'),
    (
        "ARRAY[TIMESTAMP '2024-01-01 00:00:00.123456789']",
        "timestamp without time zone[]",
        '{"2024-01-01 00:00:00.123457"}',
    ),
    (
        "ARRAY[at_timezone(TIMESTAMP '2024-10-27 01:30:00 UTC', 'Europe/Berlin'), NULL]",
        "timestamp with time zone[]",
        '{"2024-10-27 01:30:00+00",NULL}',
    ),
    (
        "ROW(INTERVAL '1' DAY, ARRAY[ROW(TIMESTAMP '2024-01-01 10:00 Asia/Tokyo'), NULL])",
        "record",
        '("1 day","{""(\\\\""2024-01-01 01:00:00+00\\\\"")"",NULL}")',
    ),
    ("ARRAY[ARRAY[1, 2], ARRAY[3], NULL]", "jsonb", "[[1, 2], [3], null]"),
    ("MAP(ARRAY['k'], ARRAY[CAST(ROW(1.50) AS row(price decimal(5,2)))])", "jsonb", '{"k": {"price": 1.50}}'),
    ("MAP(ARRAY[DATE '2024-02-29'], ARRAY[1])", "jsonb", '{"2024-02-29": 1}'),
)

POSTGRES = r"""
CREATE TABLE pg_kinds (id int, b boolean, s smallint, l bigint, n numeric(9,2), w numeric(38,10), free numeric, r real,
  d float8, t text COLLATE "und-x-icu", v varchar(5), c char(3), y bytea, dt date, tm time, ts timestamp,
  tz timestamptz, iv interval, u uuid, j jsonb);
INSERT INTO pg_kinds VALUES
  (1, true, 7, 7000000000, 12.5, 1e-10, 1.5, 0.1, 0.1, 'Cé 😀 ''\', 'five5', 'é', '\x00ff41', '2024-02-29',
   '13:14:15.123456', '2024-03-31 02:30:15.123456', '2024-10-27 02:30+02', '1 year 2 mons 3 days 04:05:06',
   'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": 1}'),
  (2, false, -32768, -9223372036854775808, -9999999.99, 9999999999999999999999999999.9999999999, -3, 'NaN', '-Infinity',
   '', ' ', '', '', '0044-03-15 BC', '24:00', '0044-03-15 12:00 BC', '1582-10-10 12:00+00', '-1 day',
   '00000000-0000-0000-0000-000000000001', 'null'),
  (3, true, 0, 0, 0, 0, 0, '-0', '-0', 'a ', 'a ', 'abc', '\x20', '1582-10-10', '00:00', '1582-10-10 12:00',
   '0044-03-15 12:00+00 BC', '0', NULL, '[]'),
  (4, true, 0, 0, 0, 0, 0, 1e-45, 5e-324, 'A', 'A', 'A', NULL, '12345-06-07', NULL, '12345-06-07 08:09:10',
   '12345-06-07 08:09:10+00', NULL, NULL, NULL);
INSERT INTO pg_kinds (id) VALUES (5)
"""
MARIADB = (
    "SET sql_mode = '', time_zone = '+02:00'",
    """CREATE TABLE my_kinds (id int, b boolean, bits bit(9), tiny tinyint unsigned, big bigint unsigned, yr year,
      n decimal(9,2), wide decimal(50,5), f float, d double, t text CHARSET latin1, v varchar(5), c char(3),
      e enum('z', 'a'), y varbinary(9), dt date, tm time(6), ts datetime(6), tz timestamp(6) NULL, j json)""",
    r"""INSERT INTO my_kinds VALUES
      (1, 1, 257, 255, 18446744073709551615, 2024, 12.5, 1e40, 0.1, 0.1, 'Cé €''\\', '😀 ', 'é', 'a', x'00ff41',
       '2024-02-29', '-838:59:59.5', '2024-03-31 02:30:15.123456', '2024-10-27 02:30:00.000001', '{"a": 1}'),
      (2, 0, 0, 0, 0, 0, -9999999.99, 0, 16777216, 1e-300, '', '', '', 'z', '', '0000-00-00', '00:00',
       '0000-00-00', '0000-00-00', '[]'),
      (3, 0, 0, 0, 0, 0, 0, 0, -3.4e38, 1.7976931348623157e308, 'A', 'A', 'A', 'z', '', '1582-10-10', '24:00',
       '2024-05-00 01:02:03', '2038-01-01', 'null')""",
    "INSERT INTO my_kinds (id) VALUES (4)",
)


class TypesTest(ClusterTest):
    def test_trinos_values_arrive_exactly(self):
        columns = ", ".join(f"IF(n = 1, {sql}) AS c{i}" for i, (sql, _, _) in enumerate(VALUES))
        query = f"SELECT n, {columns} FROM (VALUES 1, 2) t (n)".replace("'", "''")
        self.rows(f"CREATE FOREIGN TABLE t () SERVER lake OPTIONS (query '{query}')")
        shown = ", ".join(f"pg_typeof(c{i})::text, concat(c{i}), c{i} IS NULL" for i in range(len(VALUES)))
        for pushdown in ("on", "off"):
            values, nulls = self.odbc(f"pushdown={pushdown}").execute(f"SELECT {shown} FROM t ORDER BY n").fetchall()
            self.assertEqual(list(zip(values[::3], values[1::3], strict=True)), [value[1:] for value in VALUES])
            self.assertEqual(set(nulls[2::3]), {True})

    def check_passage(self, table, server, count):
        self.rows(f"CREATE FOREIGN TABLE {table} () SERVER {server}")
        query = f"SELECT * FROM {table} ORDER BY id"
        self.assertEqual(self.plan("SET engine = 'trino'", query)["offloaded"], [table])
        for zone in ("UTC", "Asia/Kathmandu"):
            local, remote = (
                self.rows(f"SET TimeZone = '{zone}'", f"SET engine = '{e}'", query) for e in ("local", "trino")
            )
            self.assertEqual(len(local), count)
            self.assertEqual(remote, local)

    def test_postgresqls_values_pass_through_the_cluster_unchanged(self):
        self.on_postgres(POSTGRES)
        self.check_passage("pg_kinds", "pg", 5)

    def test_mariadbs_values_pass_through_the_cluster_unchanged(self):
        self.on_mariadb(*MARIADB)
        self.check_passage("my_kinds", "my", 4)
