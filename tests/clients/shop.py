"""The same tables in `tenon serve` and in PostgreSQL. In Tenon, some are stored, some in another database, and one in a file."""

from pathlib import Path

import psycopg

from tests.support.postgres import temporary_postgres
from tests.support.programs import TENON
from tests.support.service import (
    ADMINISTRATOR,
    CATALOG,
    COMPANY,
    KINDS_COLUMNS,
    KINDS_CSV,
    STAFF_VIEW,
    ServiceTest,
    rows,
)

SHOP = """
CREATE SCHEMA sales;
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE TYPE place AS (street text, number integer);
CREATE SEQUENCE tickets START 100 INCREMENT 5;
CREATE TABLE customers (
  id serial PRIMARY KEY, name varchar(40) NOT NULL UNIQUE, mood mood DEFAULT 'fine', home place, tags text[],
  joined date DEFAULT CURRENT_DATE, notes jsonb);
CREATE TABLE sales.orders (
  id bigint GENERATED ALWAYS AS IDENTITY, line smallint NOT NULL DEFAULT 1,
  customer integer REFERENCES customers ON DELETE CASCADE, amount numeric(9,2) CHECK (amount > 0),
  twice numeric GENERATED ALWAYS AS (amount * 2) STORED, placed timestamp(3), "Odd ""name" text COLLATE "de-x-icu",
  PRIMARY KEY (id, line));
CREATE INDEX orders_by_time ON sales.orders (placed, customer);
CREATE UNIQUE INDEX one_name ON customers (lower(name)) WHERE id > 1;
INSERT INTO customers (name, mood, home, tags, joined, notes) VALUES
  ('Ada', 'glad', ('High St', 1), '{new,"a b"}', '2024-01-31', '{"vip": true}'),
  ('Bo', NULL, NULL, '{}', NULL, NULL),
  (E'Cé\\t"x"', 'sad', (NULL, 2), NULL, '2024-02-29', '[1, null]');
INSERT INTO sales.orders (customer, amount, placed) VALUES
  (1, 10.50, '2024-01-31 23:59:59.5'), (1, 4, '2024-02-01'), (3, 99.99, '2024-04-15 12:00'), (NULL, NULL, NULL);
CREATE VIEW totals (who, total) AS
  WITH customers AS (SELECT id, name FROM customers WHERE mood IS DISTINCT FROM 'fine'::mood)
  SELECT name, sum(amount)::numeric(12,2) FROM customers c JOIN sales.orders o ON o.customer = c.id GROUP BY name;
CREATE VIEW sales.dated AS SELECT placed, amount, name FROM sales.orders o LEFT JOIN customers c ON c.id = customer;
CREATE MATERIALIZED VIEW best AS SELECT who, total FROM totals WHERE total > 20;
CREATE ROLE clerk;
GRANT USAGE ON SCHEMA sales TO clerk;
GRANT SELECT, INSERT, UPDATE (amount) ON sales.orders TO clerk;
ALTER TABLE sales.orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sales.orders FOR SELECT TO clerk USING (customer IN (SELECT id FROM customers));
COMMENT ON SCHEMA sales IS 'What was sold';
COMMENT ON TABLE customers IS 'Who buys';
COMMENT ON COLUMN customers.name IS 'As they''d sign';
COMMENT ON VIEW totals IS 'By customer';
COMMENT ON COLUMN totals.total IS 'In euros';
COMMENT ON TABLE emp IS 'Who sells';
COMMENT ON COLUMN emp.deptno IS 'Where';
COMMENT ON CONSTRAINT customers_name_key ON customers IS 'No twins';
"""


class ShopTest(ServiceTest):
    """Both have the user boss and the database tenon."""

    maxDiff = None

    @classmethod
    def setUpClass(cls) -> None:
        cls.postgres = cls.enterClassContext(temporary_postgres())
        with psycopg.connect(cls.postgres.libpq(), autocommit=True) as server:
            server.execute(ADMINISTRATOR + COMPANY)

    def setUp(self) -> None:
        super().setUp()
        sqlite = "sqlite OPTIONS (path 'company.db');\nIMPORT FOREIGN SCHEMA main"
        source = f"postgres OPTIONS ({self.postgres.options()}); IMPORT FOREIGN SCHEMA public"
        Path("kinds.csv").write_text(KINDS_CSV, "utf-8")
        self.run_program(TENON, "team.tenon", "-c", CATALOG.replace(sqlite, source) + ADMINISTRATOR + SHOP)
        self.serve()
        self.tenon = self.connect()
        self.oracle = self.new_database("tenon")
        self.oracle.execute("DROP ROLE IF EXISTS clerk")
        self.oracle.execute(f"{COMPANY} {STAFF_VIEW}; CREATE TABLE kinds ({KINDS_COLUMNS})")
        with self.oracle.cursor().copy("COPY kinds FROM STDIN CSV HEADER") as copy:
            copy.write(KINDS_CSV.encode())
        self.oracle.execute(SHOP)

    def new_database(self, name: str) -> psycopg.Connection:
        def run(statement: str) -> None:
            with psycopg.connect(self.postgres.libpq(), autocommit=True) as server:
                server.execute(statement)

        run(f"CREATE DATABASE {name}")
        self.addCleanup(run, f"DROP DATABASE {name} WITH (FORCE)")
        return self.enterContext(psycopg.connect(self.url(self.postgres.port, name), autocommit=True))

    def url(self, port: int, database: str = "tenon") -> str:
        return f"postgresql://boss:boss-secret@127.0.0.1:{port}/{database}"

    def assert_same_rows(self, statement: str, parameters: object = None, may_be_empty: bool = False) -> None:
        with self.subTest(statement):
            expected = rows(self.oracle, statement, parameters)
            self.assertTrue(expected or may_be_empty)
            self.assertEqual(list(map(repr, rows(self.tenon, statement, parameters))), list(map(repr, expected)))
