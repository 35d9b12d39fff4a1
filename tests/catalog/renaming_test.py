"""ALTER … RENAME, SET SCHEMA and CASCADE, beside a real PostgreSQL."""

import unittest

import psycopg

from tests.support.postgres import temporary_postgres
from tests.support.service import ServiceTest, rows

SHOP = """
CREATE SCHEMA shop; CREATE SCHEMA attic; CREATE ROLE ada;
GRANT USAGE ON SCHEMA shop, attic TO ada;
CREATE TYPE shop.mood AS ENUM ('sad', 'glad');
CREATE SEQUENCE shop.tickets;
CREATE TABLE shop.teams (id serial PRIMARY KEY, name text UNIQUE, mood shop.mood);
CREATE TABLE shop.people (
  id int GENERATED ALWAYS AS IDENTITY, team int REFERENCES shop.teams, name text CHECK (name <> ''),
  ticket bigint DEFAULT nextval('shop.tickets'));
CREATE INDEX by_name ON shop.people (name);
INSERT INTO shop.teams (name) VALUES ('red'), ('blue');
INSERT INTO shop.people (team, name) VALUES (1, 'ada'), (2, 'bo'), (1, 'cy');
CREATE VIEW roster AS SELECT shop.people.name, t.name AS team FROM shop.people JOIN shop.teams t ON team = t.id;
CREATE VIEW everyone AS SELECT * FROM roster;
CREATE MATERIALIZED VIEW sizes AS SELECT team, count(*) AS n FROM roster GROUP BY team;
CREATE VIEW largest AS SELECT max(n) AS most FROM sizes;
CREATE VIEW next_ticket AS SELECT nextval('shop.tickets') AS n;
GRANT SELECT (team, name) ON shop.people TO ada; GRANT SELECT ON shop.teams TO ada;
ALTER TABLE shop.people ENABLE ROW LEVEL SECURITY;
CREATE POLICY reds ON shop.people TO ada
  USING (EXISTS (SELECT FROM shop.teams WHERE teams.id = team AND name = 'red'));
"""
VIEWS = "TABLE roster; TABLE everyone; REFRESH MATERIALIZED VIEW sizes; TABLE sizes; TABLE largest; TABLE next_ticket;"


class RenamingTest(ServiceTest):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(temporary_postgres())

    def setUp(self):
        super().setUp()
        self.make_catalog()
        self.serve()
        self.tenon = self.connect()
        self.postgres = self.enterContext(psycopg.connect(self.server.libpq(), autocommit=True))
        self.addCleanup(self.empty_postgres)
        self.compare(SHOP, may_fail=False)

    def empty_postgres(self):
        self.postgres.execute("ROLLBACK; RESET ROLE")
        for (schema,) in rows(self.postgres, "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information)'"):
            self.postgres.execute(f'DROP SCHEMA "{schema}" CASCADE')
        self.postgres.execute("CREATE SCHEMA public; DROP ROLE IF EXISTS ada, eve")

    def compare(self, script, may_fail=False):
        def outcome(connection, statement):
            try:
                cursor = connection.execute(statement)
            except psycopg.Error as error:
                self.assertTrue(may_fail, f"{statement}: {error}")
                return error.sqlstate
            names = [column.name for column in cursor.description or []]
            return names, sorted(cursor.fetchall(), key=repr) if names else cursor.statusmessage

        for statement in filter(str.strip, script.split(";")):
            self.assertEqual(outcome(self.tenon, statement), outcome(self.postgres, statement), statement)

    def test_views_keys_defaults_grants_and_policies_follow_a_relation(self):
        self.compare(f"""
            ALTER TABLE shop.people RENAME TO folk; ALTER TABLE shop.teams RENAME TO "The Teams";
            ALTER SEQUENCE shop.tickets RENAME TO stubs; ALTER SEQUENCE shop.teams_id_seq RENAME TO team_ids; {VIEWS}
            ALTER TABLE shop.folk SET SCHEMA attic; ALTER TABLE shop."The Teams" SET SCHEMA attic;
            ALTER SEQUENCE shop.stubs SET SCHEMA attic; ALTER TABLE attic.folk SET SCHEMA attic; {VIEWS}
            INSERT INTO attic."The Teams" (name) VALUES ('green') RETURNING id; SELECT nextval('attic.team_ids');
            INSERT INTO attic.folk (team, name) VALUES (3, 'di') RETURNING *;
            ALTER VIEW roster RENAME TO crew; ALTER MATERIALIZED VIEW sizes SET SCHEMA attic;
            TABLE everyone; TABLE largest; SET ROLE ada; SELECT name FROM attic.folk; RESET ROLE""")
        self.compare("INSERT INTO attic.folk (team, name) VALUES (9, 'x'); TABLE shop.people", may_fail=True)

    def test_they_follow_a_column(self):
        self.compare(f"""
            ALTER TABLE shop.people RENAME team TO side; ALTER TABLE shop.teams RENAME name TO colour;
            ALTER TABLE shop.teams RENAME id TO name; {VIEWS}
            ALTER VIEW roster RENAME COLUMN team TO colour; {VIEWS}
            ALTER VIEW roster RENAME COLUMN name TO team; ALTER MATERIALIZED VIEW sizes RENAME n TO size; {VIEWS}
            SET ROLE ada; SELECT side, name FROM shop.people; RESET ROLE""")

    def test_they_follow_a_schema_and_a_role(self):
        self.compare(f"""
            ALTER SCHEMA shop RENAME TO store; ALTER ROLE ada RENAME TO eve; {VIEWS}
            INSERT INTO store.teams (name, mood) VALUES ('green', 'glad') RETURNING id, mood::store.mood::text;
            INSERT INTO store.people (team, name) VALUES (3, 'di') RETURNING *;
            SET ROLE eve; SELECT name FROM store.people; RESET ROLE;
            ALTER INDEX store.by_name RENAME TO named; DROP INDEX store.named;
            ALTER TABLE store.people RENAME CONSTRAINT people_name_check TO named;
            ALTER TABLE store.people DROP CONSTRAINT named; CREATE SCHEMA shop""")

    def test_mistakes(self):
        self.compare(
            """ALTER TABLE shop.people RENAME TO teams; ALTER TABLE nope RENAME TO x;
            ALTER TABLE IF EXISTS nope RENAME TO x; ALTER VIEW shop.people RENAME TO x;
            ALTER TABLE shop.people RENAME name TO team; ALTER VIEW roster RENAME nope TO x;
            ALTER VIEW roster RENAME name TO team; ALTER INDEX shop.by_name RENAME TO teams;
            ALTER INDEX IF EXISTS nope RENAME TO x; ALTER SCHEMA shop RENAME TO attic; ALTER SCHEMA nope RENAME TO x;
            ALTER ROLE nope RENAME TO x; ALTER ROLE ada RENAME TO pg_x; ALTER TABLE shop.people SET SCHEMA nope;
            ALTER SEQUENCE shop.teams_id_seq SET SCHEMA attic; ALTER POLICY nope ON shop.people RENAME TO x;
            COMMENT ON TABLE roster IS 'x'; COMMENT ON COLUMN roster.nope IS 'x'; COMMENT ON SCHEMA nope IS 'x';
            COMMENT ON CONSTRAINT nope ON shop.people IS 'x'; DROP ROLE ada;
            DROP VIEW roster CASCADE; ALTER TABLE shop.teams DROP COLUMN name;
            ALTER TABLE shop.people ALTER team TYPE bigint;
            SET ROLE ada; ALTER TABLE shop.people RENAME TO x; ALTER SCHEMA shop RENAME TO x;
            COMMENT ON TABLE shop.people IS 'x'; ALTER INDEX shop.by_name RENAME TO x""",
            may_fail=True,
        )

    def test_the_swap_of_dbt(self):
        self.compare("""
            BEGIN; CREATE VIEW roster__tmp AS SELECT name FROM shop.people; ALTER TABLE roster RENAME TO roster__backup;
            ALTER TABLE roster__tmp RENAME TO roster; TABLE everyone; DROP VIEW roster__backup CASCADE; COMMIT;
            BEGIN; CREATE TABLE shop.t AS SELECT 7 AS id; ALTER TABLE shop.teams RENAME TO old;
            ALTER TABLE shop.t RENAME TO teams; DROP TABLE shop.old CASCADE; COMMIT; TABLE shop.teams; TABLE roster""")
        self.compare("TABLE everyone; SET ROLE ada; TABLE shop.teams; SELECT name FROM shop.people", may_fail=True)

    def test_cascade_names_what_it_drops(self):
        def told(connection, statement):
            lines = []
            connection.add_notice_handler(lambda n: lines.extend((n.message_detail or n.message_primary).splitlines()))
            with connection.transaction(force_rollback=True):
                connection.execute(statement)
            return sorted(lines)

        for statement in (
            "DROP TABLE shop.teams CASCADE",
            "DROP SEQUENCE shop.tickets CASCADE",
            "DROP MATERIALIZED VIEW sizes CASCADE",
            "DROP SCHEMA shop CASCADE",
            "ALTER TABLE shop.teams DROP COLUMN id CASCADE",
            "DROP VIEW everyone CASCADE",
        ):
            self.assertEqual(told(self.tenon, statement), told(self.postgres, statement), statement)


if __name__ == "__main__":
    unittest.main()
