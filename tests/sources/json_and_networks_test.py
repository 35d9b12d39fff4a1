"""JSON, networks and money arrive from sources as themselves, and are written back so."""

import json
import unittest
from pathlib import Path

from tests.sources.servers import NEW_SERVERS, ServersTest

TABLE = r"""
CREATE TABLE t (id int, j json, b jsonb, p jsonpath, i inet, c cidr, m money);
INSERT INTO t VALUES
  (1, E'{"k" : 1,\n "a": ["x"]}', '{"k": 1.50, "a": ["x"]}', '$.k ? (@ > 1)', '10.0.0.1', '10/8', 999),
  (2, '"B"', '"B"', 'strict $', '9.0.0.1/16', '::/0', -2000.5), (3, 'null', '"a"', NULL, '::1', NULL, 0);
INSERT INTO t (id) VALUES (4)"""


class JsonAndNetworksTest(ServersTest):
    def setUp(self):
        super().setUp()
        self.pg.execute(TABLE)

    def test_postgres_gives_them_and_takes_them_back(self):
        self.import_all()
        types = ", ".join(f"pg_typeof({column})" for column in "jbpicm")
        self.assertEqual(self.rows(f"SELECT {types} FROM pg.t LIMIT 1"), ["json,jsonb,jsonpath,inet,cidr,money"])
        self.rows("SET pushdown = off", "CREATE TABLE pg.u AS TABLE pg.t", "INSERT INTO pg.u TABLE pg.t")
        texts = "SELECT r::text, pg_typeof(b)::text, pg_typeof(m)::text FROM {} r ORDER BY id"
        self.assertEqual(self.on_postgres(texts.format("u")), sorted(2 * self.on_postgres(texts.format("t"))))

    def test_a_condition_runs_on_postgres_only_where_it_means_the_same(self):
        self.import_all()
        for condition, is_sent in {
            "b ->> 'k' = '1.50'": True,
            "j #>> '{a,0}' = 'x'": True,
            """b @> '{"k": 1.5}' AND b ? 'a' AND b -> 'a' -> 0 = '"x"' AND b ?| '{k}'""": True,
            "i << '10/8' OR c >>= i": True,
            "i < '10.0.0.0'": True,
            """b < '"a"'""": False,
            "b @? p": False,
            "m > '1'": False,
        }.items():
            query = f"SELECT id FROM pg.t WHERE {condition} ORDER BY id"
            wanted = [str(row[0]) for row in self.on_postgres(query.replace("pg.t", "t"))]
            for switch in ("on", "off"):
                self.assertEqual(self.rows(f"SET pushdown = {switch}", query), wanted, condition)
            plan = "\n".join(self.rows("EXPLAIN " + query))
            self.assertEqual("WHERE" in plan, is_sent, plan)

    def test_an_address_joins_the_text_of_a_file(self):
        self.import_all()
        Path("hosts.csv").write_text("i,who\n10.0.0.1,ada\n0:0::1,bo\n")
        query = "SELECT id, who FROM pg.t JOIN 'hosts.csv' USING (i) ORDER BY id"
        self.assertEqual(self.rows(query), ["1,ada", "3,bo"])

    def test_other_databases_keep_json_as_json_or_as_text(self):
        self.on_sqlite("CREATE TABLE other (a)")
        self.import_all()
        for server in ("my", "lite", "omy", "olite"):
            self.rows(f"CREATE TABLE {server}.{server} AS TABLE pg.t")
            query = f"SELECT (b::jsonb ->> 'k')::real, j::json -> 'k', i, m::money FROM {server}.{server} WHERE id = 1"
            self.assertEqual(self.rows(query), ["1.5,1,10.0.0.1,$999.00"], server)
        query = "SELECT pg_typeof(b), b -> 'a' ->> 0 FROM again WHERE id = 1"
        declared = "CREATE FOREIGN TABLE again () SERVER my OPTIONS (table_name 'my')"
        self.assertEqual(self.rows(declared, query), ["json,x"])
        long = "0.12345678901234567890123"
        insert = f"INSERT INTO again (id, b) VALUES (99, '[{long}]')"
        if NEW_SERVERS:
            self.assertIn("22000", self.error(insert))
        else:
            self.assertEqual(self.rows(insert, "SELECT b ->> 0 FROM again WHERE id = 99"), [long])

    def test_a_json_file_holds_them_unquoted(self):
        self.import_all()
        self.rows("COPY (SELECT j, b, i FROM pg.t ORDER BY id) TO 't.jsonl'", "COPY pg.t TO 't.parquet'")
        first = json.loads(Path("t.jsonl").read_text().splitlines()[0])
        self.assertEqual(first, {"j": {"k": 1, "a": ["x"]}, "b": {"k": 1.5, "a": ["x"]}, "i": "10.0.0.1"})
        query = "SELECT pg_typeof(b), json_typeof(b), b ->> 'k' FROM 't.jsonl'"
        self.assertEqual(self.rows(query), ["json,object,1.50", "json,string,", "json,string,", "json,,"])
        self.assertEqual(self.rows("SELECT b FROM read_file('t.jsonl', types => 'b text') OFFSET 1 LIMIT 1"), ["B"])
        self.assertEqual(self.rows("SELECT * FROM 't.parquet'"), self.rows("TABLE pg.t"))


if __name__ == "__main__":
    unittest.main()
