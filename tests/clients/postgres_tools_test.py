"""pg_dump, postgres_fdw and psql's \\copy against `tenon serve`."""

import re
import unittest
from pathlib import Path

from tests.clients.shop import ShopTest
from tests.support.postgres import PROGRAMS
from tests.support.service import rows

TABLES = ("customers", "sales.orders", "totals", "best", "emp", "staff", "kinds")


class PostgresToolsTest(ShopTest):
    def dump(self, url: str, *flags: str) -> str:
        text, errors = self.run_program(PROGRAMS / "pg_dump", *flags, url)
        self.assertEqual(errors, "")
        return text

    def psql(self, url: str, script: str) -> str:
        return self.run_program(PROGRAMS / "psql", "-Xq", "-vON_ERROR_STOP=1", url, given=script)[0]

    def normal_dump(self, database: str) -> list[str]:
        """Without the owners, and the view whose columns are named apart from its text."""
        text = re.sub(
            r"(?m)^(--|\\(un)?restrict).*",
            "",
            self.dump(self.url(self.postgres.port, database), "--no-owner", "--no-acl"),
        )
        statements = (statement.strip() for statement in text.split(";\n"))
        return [each for each in statements if not each.startswith("CREATE VIEW public.totals")]

    def test_a_dump_restores_in_postgres(self) -> None:
        restored = self.new_database("restored")
        self.psql(self.url(self.postgres.port, "restored"), self.dump(self.url(self.port)))
        self.assertEqual(self.normal_dump("restored"), self.normal_dump("tenon"))
        granted = "SELECT column_name, privilege_type FROM information_schema.column_privileges WHERE grantee = 'clerk'"
        self.assertEqual(sorted(rows(restored, granted)), sorted(rows(self.oracle, granted)))
        for table in TABLES:
            everything = f"SELECT t::text FROM {table} t ORDER BY 1"
            self.assertEqual(rows(restored, everything), rows(self.oracle, everything), table)

    def test_other_forms_of_dump(self) -> None:
        for flags in (("--data-only", "--column-inserts", "-tcustomers"), ("--data-only", "-nsales"), ("-a", "-tk*")):
            ours, theirs = (self.dump(self.url(port), *flags) for port in (self.port, self.postgres.port))
            self.assertEqual(*(re.sub(r"(?m)^(--|\\(un)?restrict).*", "", text) for text in (ours, theirs)))
        self.dump(self.url(self.port), "--format=custom", "--file=shop.dump")
        self.assertIn("TABLE DATA sales orders", self.run_program(PROGRAMS / "pg_restore", "--list", "shop.dump")[0])

    def test_postgres_fdw(self) -> None:
        reader = self.new_database("reader")
        reader.execute(
            "CREATE EXTENSION postgres_fdw; CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');"
            "CREATE TYPE place AS (street text, number integer)"
        )
        for name, port in (("ours", self.port), ("theirs", self.postgres.port)):
            reader.execute(
                f"""CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw
                      OPTIONS (host '127.0.0.1', port '{port}', dbname 'tenon', fetch_size '2', batch_size '3');
                    CREATE USER MAPPING FOR boss SERVER {name} OPTIONS (user 'boss', password 'boss-secret');
                    CREATE SCHEMA {name};
                    IMPORT FOREIGN SCHEMA public FROM SERVER {name} INTO {name};
                    IMPORT FOREIGN SCHEMA sales FROM SERVER {name} INTO {name}"""
            )
        for statement in (
            "SELECT table_name, column_name, udt_name, is_nullable, collation_name, generation_expression"
            " FROM information_schema.columns WHERE table_schema = current_schema ORDER BY 1, ordinal_position",
            *(f"SELECT t::text FROM {table.removeprefix('sales.')} t ORDER BY 1" for table in TABLES),
            "SELECT dname, count(*), max(name) FROM emp LEFT JOIN dept USING (deptno) GROUP BY 1 ORDER BY 1 LIMIT 5",
            "SELECT i, (SELECT name FROM emp WHERE empno = i) FROM generate_series(1, 5) i",
            "SELECT i, EXISTS (SELECT FROM emp WHERE random() < 2 AND empno + i > 6 OFFSET 0)"
            " FROM generate_series(1, 4) i",
            "INSERT INTO customers (id, name) SELECT i, 'n' || i FROM generate_series(10, 16) i",
            "INSERT INTO customers (id, name) VALUES (10, 'again'), (20, 'new') ON CONFLICT DO NOTHING RETURNING id",
            "UPDATE customers SET name = name || '!' WHERE id IN (10, 11) RETURNING id, name",
            "DELETE FROM customers WHERE id > 12",
            "BEGIN; DELETE FROM customers WHERE id = 12; SAVEPOINT s; DELETE FROM customers; ROLLBACK TO s; COMMIT",
            "ANALYZE customers, emp",
            "SELECT id, name FROM customers ORDER BY 1",
        ):
            results = []
            for schema in ("ours", "theirs"):
                reader.execute(f"SET search_path = {schema}")
                done = reader.execute(statement, prepare=False)
                results.append((done.statusmessage, done.description and done.fetchall()))
            self.assertEqual(*results, statement)

    def test_listings_in_psql(self) -> None:
        for command in ("d+ totals", "d tickets", "d place", "dd", "dO", "dD", "df", "ddp", "d+ emp"):
            ours, theirs = (
                self.psql(self.url(port), f"\\{command}").partition("View definition")[0]
                for port in (self.port, self.postgres.port)
            )
            self.assertEqual(ours, theirs)

    def test_copy_in_psql(self) -> None:
        script = (
            "CREATE TABLE again AS SELECT * FROM kinds LIMIT 0;\n"
            "\\copy again FROM 'kinds.csv' CSV HEADER\n"
            "\\copy (SELECT * FROM again ORDER BY id) TO 'out.csv' CSV HEADER\n"
        )
        written = []
        for port in (self.port, self.postgres.port):
            self.psql(self.url(port), script)
            written.append(Path("out.csv").read_text("utf-8"))
        self.assertIn("Cé 😀", written[0])
        self.assertEqual(*written)


if __name__ == "__main__":
    unittest.main()
