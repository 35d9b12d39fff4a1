"""A PostgreSQL and a MariaDB that have the same tables, as the schemas pg and my."""

import json

import psycopg2

from tests.support.mariadb import temporary_mariadb
from tests.support.postgres import temporary_postgres
from tests.support.programs import TENON
from tests.support.statements import StatementTest

# 20,000 orders, one every half hour from the start of 2024.
ORDERS = {
    "pg": """
        CREATE TABLE orders (id int PRIMARY KEY, shop int, customer varchar(9) COLLATE "und-x-icu", paid numeric(9,2),
          weight float8, day date, placed timestamp, sent timestamptz);
        INSERT INTO orders SELECT i, nullif(i % 20, 7), CASE WHEN i % 2 = 0 THEN 'c' ELSE 'C' END || i % 300,
          nullif(i % 997, 5) / 4.0, i % 8, t, t, t AT TIME ZONE 'UTC'
          FROM generate_series(1, 20000) i, LATERAL (SELECT TIMESTAMP '2024-01-01' + i * INTERVAL '30 min') s (t);
        CREATE INDEX ON orders (placed);
        CREATE TABLE shops AS SELECT i AS shop, 'r' || i % 3 AS region FROM generate_series(0, 17) i;
        ANALYZE""",
    "my": """
        CREATE TABLE orders (id int PRIMARY KEY, shop int, customer varchar(9), paid decimal(9,2), weight double,
          day date, placed datetime(6), sent timestamp(6) NULL, KEY (placed));
        INSERT INTO orders SELECT seq, nullif(seq % 20, 7), concat(IF(seq % 2 = 0, 'c', 'C'), seq % 300),
          nullif(seq % 997, 5) / 4.0, seq % 8, date(t), t, t
          FROM (SELECT seq, TIMESTAMP '2024-01-01 00:00:00' + INTERVAL seq * 30 MINUTE AS t FROM seq_1_to_20000) s;
        CREATE TABLE shops (shop int PRIMARY KEY, region varchar(9));
        INSERT INTO shops SELECT seq, concat('r', seq % 3) FROM seq_0_to_17;
        ANALYZE TABLE orders, shops""",
}


def flatten(node):
    return [node, *(each for child in node["children"] for each in flatten(child))]


class FederationTest(StatementTest):
    scripts = ORDERS

    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(temporary_postgres())
        cls.mariadb = cls.enterClassContext(temporary_mariadb())
        connection = psycopg2.connect(cls.postgres.libpq())
        cls.addClassCleanup(connection.close)
        connection.autocommit = True
        cls.pg = connection.cursor()
        cls.pg.execute(cls.scripts["pg"])
        cls.my = cls.enterClassContext(cls.mariadb.connect()).cursor()
        for sql in ("CREATE DATABASE shop", "USE shop", "SET time_zone = '+00:00'", *cls.scripts["my"].split(";\n")):
            cls.my.execute(sql)

    def setUp(self):
        super().setUp()
        self.rows(
            f"CREATE SERVER pg FOREIGN DATA WRAPPER postgres OPTIONS ({self.postgres.options()})",
            f"CREATE SERVER my FOREIGN DATA WRAPPER mysql OPTIONS ({self.mariadb.options('shop')})",
            "CREATE SCHEMA pg; IMPORT FOREIGN SCHEMA public FROM SERVER pg INTO pg",
            "CREATE SCHEMA my; IMPORT FOREIGN SCHEMA shop FROM SERVER my INTO my",
        )

    def answer(self, query, *settings):
        """The rows with their numbers as text, which shows a decimal's scale."""
        options = (f"--set={setting}" for setting in settings)
        text = self.run_program(TENON, "shop.tenon", "--format=json", *options, "-c", query)[0]
        return json.loads(text, parse_float=str, parse_int=str)

    def plan(self, query, *settings):
        """The operators of a query that has run, from the root down."""
        [row] = self.answer(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}", *settings)
        return flatten(json.loads(row["QUERY PLAN"]))

    def check(self, query, most_rows, *settings):
        """The query gives what it does without pushdown, and reads at most so many rows of the table `orders`."""
        answers = [self.answer(query, f"pushdown={switch}", *settings) for switch in ("on", "off")]
        if "ORDER BY" not in query.rpartition(")")[2]:
            answers = [sorted(rows, key=str) for rows in answers]
        self.assertEqual(*answers)
        plan = self.plan(query, *settings)
        scans = [node for node in plan if "orders" in node.get("sql", node.get("table", ""))]
        self.assertTrue(scans)
        self.assertLessEqual(sum(node["rows_read"] for node in scans), most_rows, plan)
        return plan

    def check_on_both(self, cases, *settings):
        for schema in ("pg", "my"):
            for query, most_rows in cases.items():
                with self.subTest(query, schema=schema):
                    self.check(query, most_rows, f"search_path={schema}", *settings)
