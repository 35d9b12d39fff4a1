"""A service in front of the servers, and a schema of PostgreSQL that shows what each statement should do."""

from collections import Counter
from pathlib import Path
from typing import Any

import psycopg

from tests.sources.servers import SERVERS, ServersTest
from tests.support.programs import PATIENCE_SECONDS
from tests.support.service import ADMINISTRATOR, ServiceTest

TARGETS = (*SERVERS, "olite")
# What some drivers say of any broken constraint.
VAGUE_STATES = {"my": "23000", "omy": "23000", "olite": "HY000"}
TABLES = {
    "t": "id integer PRIMARY KEY, n integer DEFAULT 7, s varchar(200)",
    "src": "id integer, n integer, s varchar(200)",
    "pair": "a integer NOT NULL, b varchar(20) NOT NULL, u integer UNIQUE, v integer, PRIMARY KEY (a, b)",
}
ROWS = {
    "t": "(1, 10, 'one'), (2, 20, NULL), (3, NULL, 'three'), (4, 40, '')",
    "src": "(2, 2, 'two'), (3, NULL, NULL), (5, 5, 'five'), (6, NULL, 'six')",
    "pair": "(1, 'x', 1, 0), (1, 'y', 2, 0), (2, 'x', NULL, 0)",
}


def outcome(connection: psycopg.Connection, statement: str) -> tuple[Any, Any]:
    """The command's tag and its rows in any order, or the SQLSTATE and the error's text."""
    try:
        cursor = connection.execute(statement)
    except psycopg.Error as error:
        if error.sqlstate is None:
            raise
        return error.sqlstate, str(error)
    return cursor.statusmessage, Counter(cursor.fetchall() if cursor.description else ())


class ModelledTest(ServersTest, ServiceTest):
    def setUp(self) -> None:
        super().setUp()
        self.model = self.enterContext(psycopg.connect(self.postgres.libpq(), autocommit=True))
        self.model.execute("DROP SCHEMA IF EXISTS model CASCADE; CREATE SCHEMA model; SET search_path = model")
        for run in (self.on_postgres, self.on_mysql, self.on_sqlite, self.model.execute):
            run(";".join(f"CREATE TABLE {name} ({columns})" for name, columns in TABLES.items()))
        self.import_all()
        self.rows(ADMINISTRATOR)
        Path("shop.tenon").rename("team.tenon")
        self.serve()

    def on(self, target: str, script: str) -> list[tuple[Any, ...]]:
        """Runs it on the target's server, without Tenon."""
        servers = {"pg": self.on_postgres, "my": self.on_mysql, "lite": self.on_sqlite}
        return servers[target.removeprefix("o")](script)

    def session_on(self, target: str) -> psycopg.Connection:
        connection = self.connect()
        connection.execute(f"SET search_path = {target}; SET statement_timeout = '{PATIENCE_SECONDS}s'")
        return connection

    def begin_with(self, target: str) -> None:
        """A new session, with the first rows in the target's tables and in the model's."""
        if hasattr(self, "tenon"):
            self.tenon.close()
        self.target, self.tenon = target, self.session_on(target)
        self.model.execute("ROLLBACK")
        self.model.execute("DISCARD TEMP")
        script = ";".join(f"DELETE FROM {name}; INSERT INTO {name} VALUES {rows}" for name, rows in ROWS.items())
        self.on(target, script)
        self.model.execute(script)

    def agree(self, *statements: str) -> None:
        """Each has the model's outcome, and leaves the model's tables whenever no transaction is open."""
        for statement in statements:
            wanted, found = outcome(self.model, statement), outcome(self.tenon, statement)
            if isinstance(wanted[1], str) or isinstance(found[1], str):
                states = {wanted[0]}
                if wanted[0].startswith("23") and self.target in VAGUE_STATES:
                    states.add(VAGUE_STATES[self.target])
                self.assertIn(found[0], states, f"{statement}: {found[1]}, not {wanted[1]}")
            else:
                self.assertEqual(found[0], wanted[0], statement)
                self.assert_same_rows(found[1], wanted[1], statement)
            self.assertEqual(self.tenon.info.transaction_status, self.model.info.transaction_status, statement)
            if self.model.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
                self.assert_same_tables(statement)

    def assert_same_tables(self, after: str) -> None:
        for name in TABLES:
            query = f"SELECT * FROM {name}"
            self.assert_same_rows(self.on(self.target, query), self.model.execute(query), f"{name} after {after}")

    def assert_same_rows(self, found: Any, wanted: Any, what: str) -> None:
        found, wanted = Counter(found), Counter(wanted)
        self.assertEqual((list(found - wanted)[:5], list(wanted - found)[:5]), ([], []), f"extra, missing: {what}")

    def check(self, *scripts: str | tuple[str, ...], targets: tuple[str, ...] = TARGETS) -> None:
        """Each script is one statement or several, and starts from the first rows."""
        for target in targets:
            for script in scripts:
                with self.subTest(target=target, script=script):
                    self.begin_with(target)
                    self.agree(*((script,) if isinstance(script, str) else script))
