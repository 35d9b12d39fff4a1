"""Random roles, grants and policies in Tenon and in a real PostgreSQL.

Tenon may never allow what PostgreSQL refuses, and where both allow a statement it has the same effect. TENON_ROUNDS
sets how many seeds are tried.
"""

import base64
import http.client
import json
import os
import random
import unittest
from collections import Counter
from contextlib import ExitStack, closing

import psycopg
import pyodbc

from tests.support.postgres import temporary_postgres
from tests.support.programs import DRIVER, PATIENCE_SECONDS
from tests.support.service import ADMINISTRATOR
from tests.support.web import WebTest

ROUNDS = int(os.environ.get("TENON_ROUNDS", "6"))
USERS = ("ada", "bo", "cy")
GROUPS = ("staff", "leads")
ROLES = USERS + GROUPS
TABLES = ("t", "u")
COLUMNS = ("id", "who", "n")
DEFINITION = "(id int PRIMARY KEY, who text, n int)"
ROWS = "VALUES (1, 'ada', 0), (2, 'bo', 1), (3, 'cy', 2), (4, 'staff', 3), (5, NULL, 4), (6, 'ada', NULL)"
CONDITIONS = (
    "true",
    "who = current_user",
    "n > 0",
    "n <> 0",
    "id % 2 = 0",
    "n < 4 OR who = current_user",
    "who IS DISTINCT FROM 'bo'",
    "id IN (SELECT n FROM s.{other})",
    "EXISTS (SELECT FROM s.{other} o WHERE o.id = {own}.n AND o.who <> current_user)",
    "n < (SELECT count(*) FROM s.v)",
)
READS = (
    "SELECT * FROM {r}",
    "SELECT {c} FROM {r}",
    "SELECT count(*) FROM {r}",
    "SELECT x::text FROM {r} x",
    "SELECT {c} FROM {r} WHERE {d} IS NOT NULL ORDER BY {d}",
    "SELECT 1 FROM {r} WHERE false AND {c} IS NULL",
    "SELECT {c} FROM (SELECT * FROM {r}) x",
    "SELECT count(*) FROM {r} a JOIN {q} b USING ({c})",
    "SELECT count(*) FROM {r} a NATURAL JOIN {q} b",
    "SELECT a.{c}, b.{d} FROM {r} a LEFT JOIN {q} b ON a.id = b.n",
    "SELECT id FROM {r} WHERE 12 / n > 2",
    "SELECT sum(12 / n) FROM {r} WHERE id IN (SELECT id FROM {q})",
    "SELECT id FROM {r} a WHERE EXISTS (SELECT {c} FROM {q} b WHERE b.id = a.id + 1)",
    "WITH x AS (SELECT {c} FROM {r}) SELECT * FROM x UNION ALL SELECT * FROM x",
    "SELECT max({c}), min({d}) FROM {r}",
)
WRITES = (
    "INSERT INTO {r} VALUES (7, {w}, {k})",
    "INSERT INTO {r} (id, n) VALUES (7, {k}), (8, 1)",
    "INSERT INTO {r} VALUES (7, {w}, {k}) RETURNING {c}",
    "INSERT INTO {r} SELECT id + 10, who, n FROM {q}",
    "INSERT INTO {r} VALUES ({k} + 4, {w}, {k}) ON CONFLICT DO NOTHING",
    "INSERT INTO {r} VALUES ({k} + 4, {w}, {k}) ON CONFLICT (id) DO NOTHING",
    "INSERT INTO {r} VALUES ({k} + 3, {w}, {k}) ON CONFLICT (id) DO UPDATE SET n = excluded.n + 1",
    "UPDATE {r} SET n = {k}",
    "UPDATE {r} SET who = {w} WHERE id > {k}",
    "UPDATE {r} SET n = n + 1 RETURNING {c}",
    "UPDATE {r} SET n = 1 WHERE 12 / n > 3",
    "UPDATE {r} a SET n = b.id FROM {q} b WHERE a.id = b.n",
    "DELETE FROM {r}",
    "DELETE FROM {r} WHERE {c} IS NOT NULL RETURNING {d}",
    "DELETE FROM {r} WHERE EXISTS (SELECT FROM {q})",
    "MERGE INTO {r} a USING (VALUES ({k}), (9)) b (id) ON a.id = b.id "
    "WHEN MATCHED THEN UPDATE SET n = {k} WHEN NOT MATCHED THEN INSERT VALUES (b.id + 20, {w}, {k})",
    "MERGE INTO {r} a USING {q} b ON a.id = b.n WHEN MATCHED AND a.id > {k} THEN DELETE",
    "TRUNCATE {r}",
    "INSERT INTO s.numbered (n) VALUES (1)",
    "INSERT INTO s.identified (n) VALUES (1)",
    "SELECT nextval('s.numbered_id_seq') > 0",
    "CREATE TABLE s.mine AS SELECT {c} FROM {r}",
    "CREATE MATERIALIZED VIEW s.mine AS SELECT {c} FROM {r}",
    "CREATE SCHEMA mine",
    "ALTER TABLE {r} RENAME TO mine",
    "ALTER TABLE {r} OWNER TO {role}",
    "ALTER TABLE {r} DISABLE ROW LEVEL SECURITY",
    "CREATE POLICY mine ON {r} USING (true)",
    "DROP VIEW s.w",
    "SET ROLE {role}",
)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, options):
        return self.random.choice(options)

    def grant(self):
        privilege = self.pick(("SELECT", "SELECT", "INSERT", "UPDATE", "DELETE", "TRUNCATE", "ALL", "ALL"))
        if privilege in ("SELECT", "INSERT", "UPDATE") and self.random.random() < 0.5:
            privilege += f" ({', '.join(self.random.sample(COLUMNS, 2))})"
        what = f"{privilege} ON s.{self.pick((*TABLES, *TABLES, 'v', 'w'))}"
        what = self.pick((what,) * 12 + ("CREATE ON SCHEMA s", "USAGE ON SEQUENCE s.numbered_id_seq"))
        role = self.pick((*ROLES, "PUBLIC"))
        return f"GRANT {what} TO {role}" if self.random.random() < 0.85 else f"REVOKE {what} FROM {role}"

    def policy(self, number):
        own, other = self.random.sample(TABLES, 2)
        command = self.pick(("ALL", "ALL", "SELECT", "INSERT", "UPDATE", "DELETE"))
        text = f"CREATE POLICY p{number} ON s.{own} AS {self.pick(('PERMISSIVE',) * 3 + ('RESTRICTIVE',))}"
        text += f" FOR {command} TO {self.pick((*ROLES, *['PUBLIC'] * 5))}"
        if command != "INSERT" and self.random.random() < 0.95:
            text += f" USING ({self.pick(CONDITIONS)})"
        if command not in ("SELECT", "DELETE") and self.random.random() < 0.6:
            text += f" WITH CHECK ({self.pick(CONDITIONS)})"
        return text.format(own=own, other=other)

    def roles(self):
        for role in ROLES:
            flags = self.pick(("",) * 6 + ("NOINHERIT", "BYPASSRLS"))
            yield f"CREATE ROLE {role} {flags} " + (f"LOGIN PASSWORD '{role}-secret'" if role in USERS else "")
        for member, group in (*((user, group) for user in USERS for group in GROUPS), ("leads", "staff")):
            if self.random.random() < 0.4:
                yield f"GRANT {group} TO {member}"
        yield "CREATE SCHEMA s"
        yield f"GRANT USAGE ON SCHEMA s TO {self.pick(('PUBLIC',) * 4 + ('staff, ada',))}"
        yield f"ALTER DEFAULT PRIVILEGES GRANT {self.pick(('SELECT', 'ALL'))} ON TABLES TO {self.pick(ROLES)}"

    def rights(self):
        yield "CREATE VIEW s.v AS SELECT id, who, n FROM s.t WHERE id > 1"
        yield "CREATE VIEW s.w AS SELECT id, who, n FROM s.v WHERE id < 20 WITH CHECK OPTION"
        yield "CREATE TABLE s.numbered (id serial, n int)"
        yield "CREATE TABLE s.identified (id int GENERATED ALWAYS AS IDENTITY, n int)"
        yield "GRANT INSERT ON s.numbered, s.identified TO PUBLIC"
        for table in TABLES:
            for switch, chance in (("ENABLE", 0.8), ("FORCE", 0.4)):
                if self.random.random() < chance:
                    yield f"ALTER TABLE s.{table} {switch} ROW LEVEL SECURITY"
        steps = [self.grant() for _ in range(24)] + [self.policy(number) for number in range(7)]
        steps += [f"ALTER TABLE s.{self.pick((*TABLES, 'v', 'w'))} OWNER TO {self.pick(ROLES)}" for _ in range(3)]
        self.random.shuffle(steps)
        yield from steps

    def statement(self, forms):
        relations = ("s.t", "s.t", "s.u", "s.u", "s.v", "s.w")
        return self.pick(forms).format(
            r=self.pick(relations),
            q=self.pick(relations),
            c=self.pick(COLUMNS),
            d=self.pick(COLUMNS),
            k=self.random.randrange(5),
            w=self.pick(("current_user", "'bo'")),
            role=self.pick(ROLES),
        )


class RefusalError(Exception):
    pass


def as_texts(rows):
    return sorted(tuple(str(value) for value in row) for row in rows)


def by_wire(connection, statement):
    try:
        cursor = connection.execute(statement, prepare=False)
    except psycopg.Error as error:
        raise RefusalError(error.sqlstate, str(error)) from None
    return as_texts(cursor.fetchall()) if cursor.description else cursor.statusmessage


def outcome(run, *arguments):
    try:
        return run(*arguments)
    except RefusalError as refusal:
        return refusal


class RandomRightsTest(WebTest):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(temporary_postgres())

    def setUp(self):
        super().setUp()
        self.serve_web(catalog=ADMINISTRATOR)
        self.boss = self.connect()
        self.oracle = self.enterContext(psycopg.connect(self.server.libpq(), autocommit=True))
        self.counts = Counter()

    def by_odbc(self, connection, statement):
        try:
            cursor = connection.execute(statement)
            return as_texts(cursor.fetchall()) if cursor.description else None
        except pyodbc.Error as error:
            raise RefusalError(*error.args) from None

    def by_http(self, user, statement):
        headers = {
            "Authorization": "Basic " + base64.b64encode(f"{user}:{user}-secret".encode()).decode(),
            "Content-Type": "application/sql",
        }
        with closing(http.client.HTTPConnection("127.0.0.1", self.web_port, timeout=PATIENCE_SECONDS)) as web:
            web.request("POST", "/v1/query", statement, headers)
            answer = dict(json.loads(web.getresponse().read(), object_pairs_hook=list))
        if "error" in answer:
            raise RefusalError(dict(answer["error"])["sqlstate"], answer["error"])
        return as_texts([value for _, value in row] for row in answer.get("rows", []))

    def with_effect(self, connection, role, statement):
        """What it gives, and what the tables then hold."""
        connection.execute(f"BEGIN; SET LOCAL ROLE {role}")
        try:
            given = by_wire(connection, statement)
            connection.execute("RESET ROLE")
            names = ("mine",) if statement.startswith("CREATE") and "s.mine" in statement else TABLES
            return given, [by_wire(connection, f"TABLE s.{name}") for name in names if "RENAME" not in statement]
        finally:
            connection.execute("ROLLBACK")

    def judge(self, found, expected, told):
        if isinstance(expected, RefusalError):
            # PostgreSQL may divide by the zero of a row that Tenon has left out first.
            if expected.args[0] != "22012":
                self.assertIsInstance(found, RefusalError, f"PostgreSQL: {expected}\n{told}")
            self.counts["refused"] += 1
        elif isinstance(found, RefusalError):
            self.assertIn(found.args[0], ("42501", "0A000", "22012", "42P17"), f"{found}\n{told}")
            self.counts["stricter"] += 1
            if os.environ.get("TENON_SHOW_STRICTER"):
                print(told.splitlines()[0], found)
        else:
            self.assertEqual(found, expected, told)
            self.counts["allowed"] += 1

    def define(self, generator, make_table):
        script = []

        def on_both(statements):
            for statement in statements:
                try:
                    self.boss.execute(statement)
                except psycopg.errors.InsufficientPrivilege:
                    # Tenon refuses a policy that reads a view which nobody can read; PostgreSQL waits for a query.
                    self.assertRegex(statement, r"^CREATE POLICY .* FROM s\.v")
                    continue
                script.append(statement)
                self.oracle.execute(statement)

        on_both(generator.roles())
        for table in TABLES:
            self.oracle.execute(f"CREATE TABLE s.{table} {DEFINITION}; INSERT INTO s.{table} {ROWS}")
            make_table(table)
        on_both(generator.rights())
        return ";\n".join(script)

    def run_round(self, seed, make_table, opened):
        generator = Generator(seed)
        script = self.define(generator, make_table)
        for user in USERS:
            address = self.server.libpq().replace("user=postgres", f"user={user}")
            theirs = opened.enter_context(psycopg.connect(address, autocommit=True))
            ours = opened.enter_context(psycopg.connect(self.libpq(user), autocommit=True))
            keys = f"Driver={DRIVER};Server=127.0.0.1;Port={self.port};UID={user};PWD={user}-secret"
            driver = opened.enter_context(closing(pyodbc.connect(keys, autocommit=True)))
            ways = (("wire", by_wire, ours), ("ODBC", self.by_odbc, driver), ("HTTP", self.by_http, user))
            for _ in range(15):
                statement = generator.statement(READS)
                expected = outcome(by_wire, theirs, statement)
                for way, run, link in ways:
                    told = f"seed {seed}, {user} by {way}: {statement}\n{script}"
                    self.judge(outcome(run, link, statement), expected, told)
            for _ in range(30):
                statement = generator.statement(WRITES)
                told = f"seed {seed}, {user}: {statement}\n{script}"
                if statement.startswith("SET ROLE"):
                    statement += "; RESET ROLE"
                    expected = outcome(by_wire, theirs, statement)
                    self.judge(outcome(by_wire, ours, statement), expected, told)
                    continue
                expected = outcome(self.with_effect, self.oracle, user, statement)
                self.judge(outcome(self.with_effect, self.boss, user, statement), expected, told)
                if isinstance(expected, RefusalError) and expected.args[0] == "42501":
                    for _, run, link in ways:
                        self.judge(outcome(run, link, statement), expected, told)

    def run_rounds(self, first_seed, make_table):
        for seed in range(first_seed, first_seed + ROUNDS):
            with ExitStack() as opened:
                for connection in (self.oracle, self.boss):
                    roles = ", ".join(ROLES)
                    clear = f"DROP SCHEMA s CASCADE; DROP OWNED BY {roles}; DROP ROLE {roles}"
                    opened.callback(connection.execute, clear)
                self.run_round(seed, make_table, opened)
        print(self.id(), dict(self.counts))
        self.assertGreater(min(self.counts["allowed"], self.counts["refused"]), 30 * ROUNDS)
        self.assertLess(self.counts["stricter"], self.counts["allowed"] / 10)

    def test_on_stored_tables(self):
        self.run_rounds(0, lambda t: self.boss.execute(f"CREATE TABLE s.{t} {DEFINITION}; INSERT INTO s.{t} {ROWS}"))

    def test_on_foreign_tables(self):
        def make_table(name):
            self.oracle.execute(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} {DEFINITION}")
            self.oracle.execute(f"INSERT INTO {name} {ROWS}")
            self.boss.execute(f"CREATE FOREIGN TABLE s.{name} () SERVER dw OPTIONS (schema_name 'public')")
            # With tables of two servers in the schema, CREATE TABLE makes a stored one.
            self.boss.execute(f"CREATE FOREIGN TABLE s.{name}_file () SERVER files OPTIONS (path 'emp.csv')")

        self.boss.execute(f"CREATE SERVER dw FOREIGN DATA WRAPPER postgres OPTIONS ({self.server.options()})")
        self.run_rounds(1_000_000, make_table)


if __name__ == "__main__":
    unittest.main()
