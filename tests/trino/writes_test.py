"""INSERT and CREATE TABLE on the cluster."""

import json
import urllib.request

from tests.support.statements import EVERY_TYPE
from tests.trino.shop import JOIN, TRINO, ShopTest

THERE = "WITH (server = lake, schema_name = 'default')"


class WritesTest(ShopTest):
    def rows_given_to_tenon(self):
        """By all the queries that the cluster remembers."""

        def get(path):
            request = urllib.request.Request(self.trino.url + path, headers={"X-Trino-User": "test"})
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
                return json.load(answer)

        return {
            query: get(f"/v1/query/{query}")["queryStats"]["outputPositions"]
            for query, _ in self.queries_like("copied")
        }

    def test_rows_that_the_cluster_computes_stay_there(self):
        query = (
            "SELECT o.id, city AS copied, amount * 0.333 AS third FROM orders o JOIN customers c ON c.id = o.customer"
        )
        staged_before = self.queries_like("tenon_rows_")
        self.rows(TRINO, f"CREATE TABLE copied {THERE} AS {query}", f"INSERT INTO copied {query}")
        self.rows("INSERT INTO copied SELECT * FROM copied")
        # Each INSERT gives its count, and no other statement gave a row.
        self.assertEqual([count for count in self.rows_given_to_tenon().values() if count], [1, 1, 1])
        self.assertEqual(self.queries_like("tenon_rows_"), staged_before)
        totals = "SELECT count(*) * {0}, sum(third) * {0}, max(copied) FROM ({1}) t"
        self.assertEqual(self.rows(totals.format(1, "TABLE copied")), self.rows(totals.format(4, query)))

    def test_local_rows_of_every_type_are_stored_whole(self):
        self.rows(f"CREATE TABLE stored {THERE} AS {EVERY_TYPE}")
        self.assertEqual(self.rows("SELECT * FROM stored ORDER BY i"), self.rows(EVERY_TYPE + " ORDER BY i"))
        self.assertEqual(self.trino.rows("SHOW TABLES FROM memory.default LIKE 'tenon_rows%'"), [])

    def test_arrays_and_rows_are_stored_as_themselves(self):
        query = """SELECT * FROM (VALUES
            (1, ARRAY['a"''b', NULL, 'null'], ARRAY[1.50, NULL]::numeric(5,2)[], ARRAY[ROW(1, '\\x00ff'::bytea)]),
            (2, '{}', '{}', ARRAY[ROW(NULL::int, NULL::bytea), NULL]),
            (3, NULL, NULL, NULL)) v (n, words, prices, pairs)"""
        self.rows(f"CREATE TABLE nested {THERE} AS {query}")
        self.assertEqual(self.rows("TABLE nested ORDER BY n"), self.rows(query))
        types = [row[1] for row in self.trino.rows("DESCRIBE memory.default.nested")]
        self.assertEqual(types[1:], ["array(varchar)", "array(decimal(5,2))", "array(row(f1 integer, f2 varbinary))"])
        self.rows("INSERT INTO nested SELECT * FROM nested")
        self.assertEqual(self.rows("TABLE nested ORDER BY n")[::2], self.rows(query))
        self.assertIn("0A000", self.error("INSERT INTO nested (words) VALUES ('{{a},{b}}')"))
        self.trino.rows("CREATE TABLE memory.default.moments (m array(timestamp(3)), d date)")
        self.rows("CREATE FOREIGN TABLE moments () SERVER lake OPTIONS (schema_name 'default')")
        self.assertIn("would not store", self.error("""INSERT INTO moments VALUES ('{"2024-01-01 00:00:00.0001"}')"""))
        self.assertIn("22008", self.error("INSERT INTO moments (d) VALUES ('infinity')"))

    def test_what_was_read_is_written_back_as_it_was(self):
        self.trino.rows(
            """CREATE TABLE memory.default.kinds AS SELECT JSON '{"a":[1]}' j, IPADDRESS '10.0.0.1' ip,
            TIME '01:02:03.4+01:00' clock, ARRAY[ARRAY[1, 2], ARRAY[3]] ragged, ARRAY[CAST('a' AS char(2))] codes,
            MAP(ARRAY['b', 'a'], ARRAY[1.50, NULL]) prices, ARRAY[TIMESTAMP '2024-10-27 01:30:00 UTC'] instants"""
        )
        self.rows("CREATE FOREIGN TABLE kinds () SERVER lake OPTIONS (schema_name 'default')")
        self.rows("INSERT INTO kinds SELECT * FROM kinds")
        first, second = self.trino.rows("SELECT * FROM memory.default.kinds")
        self.assertEqual(second, first)
        for column, value in (
            ("ragged", "[[1.5]]"),
            ("prices", '{"a": 1.005}'),
            ("clock", "01:02:03.45+01"),
            ("j", "0.12345678901234567891"),
        ):
            self.assertIn("would not store", self.error(f"INSERT INTO kinds ({column}) VALUES ('{value}')"))

    def test_a_plain_numeric_keeps_its_digits_or_is_refused(self):
        self.rows(f"CREATE TABLE thirds {THERE} AS SELECT 1.0 / 3 AS third")
        self.assertEqual(self.rows("TABLE thirds"), self.rows("SELECT 1.0 / 3"))
        self.assertIn("would not store", self.error(f"CREATE TABLE tiny {THERE} AS SELECT 1.0 / 30000 AS n"))
        self.assertIn("0A000", self.error(f"CREATE TABLE addresses {THERE} AS SELECT ARRAY['::1'::inet]"))

    def test_a_load_that_fails_leaves_nothing(self):
        self.rows(f"CREATE TABLE kept (n int, t text) {THERE}", "INSERT INTO kept (n) VALUES (1)")
        late_fault = "SELECT 1 / (30000 - n), repeat('x', 50) FROM generate_series(1, 30000) n"
        self.assertIn("22012", self.error(f"INSERT INTO kept {late_fault}"))
        self.assertIn("22012", self.error(TRINO, f"CREATE TABLE lost {THERE} AS SELECT 1 / (id - 9) AS n FROM orders"))
        self.assertEqual(self.rows("TABLE kept"), ["1,"])
        tables = {name for (name,) in self.trino.rows("SHOW TABLES FROM memory.default")}
        self.assertEqual({name for name in tables if name.startswith(("lost", "tenon_rows"))}, set())

    def test_what_trino_cannot_promise_is_refused(self):
        self.assertIn("0A000", self.error(f"CREATE TABLE keyed (n int PRIMARY KEY) {THERE}"))
        self.rows(f"CREATE TABLE totals {THERE} AS {JOIN}")
        self.assertIn("0A000", self.error("INSERT INTO totals (city) VALUES ('x') ON CONFLICT DO NOTHING"))

    def test_a_value_that_its_column_would_round_or_cut_is_refused(self):
        self.trino.rows("CREATE TABLE memory.default.narrow (s timestamp(3), v varchar(3), d decimal(5,1), r real)")
        columns = "s timestamp, v text, d numeric(5,2), r float8"
        self.rows(f"CREATE FOREIGN TABLE narrow ({columns}) SERVER lake OPTIONS (schema_name 'default')")
        for column, value in (("s", "'2024-01-01 10:00:00.1234'"), ("v", "'abc '"), ("d", "1.25"), ("r", "0.1")):
            self.assertIn("would not store", self.error(f"INSERT INTO narrow ({column}) VALUES ({value})"))
        self.rows("INSERT INTO narrow VALUES ('2024-01-01 10:00:00.123', 'ab ', 1.2, 0.5), (NULL, NULL, NULL, NULL)")
        self.assertEqual(self.rows("TABLE narrow ORDER BY s"), ["2024-01-01 10:00:00.123,ab ,1.20,0.5", ",,,"])
