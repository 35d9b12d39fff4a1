"""One cluster of three nodes for all the tests, with the PostgreSQL and the MariaDB that it reaches."""

import atexit
import base64
import hashlib
import hmac
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psycopg2
import pyodbc

from tests.odbc_driver.secure_service import make_certificates
from tests.support.mariadb import MariaDb, temporary_mariadb
from tests.support.postgres import Postgres, free_port, temporary_postgres
from tests.support.programs import DRIVER, TENON
from tests.support.statements import StatementTest
from tests.support.trino import Trino, temporary_trino

PASSWORD = "s3cret-of-ada"
SIGNING_KEY = b"k" * 64
DECIMAL_TPCH = "connector.name=tpch\ntpch.column-naming=STANDARD\ntpch.double-type-mapping=DECIMAL\n"


@dataclass(frozen=True)
class Cluster:
    trino: Trino
    postgres: Postgres
    mariadb: MariaDb
    sources: list[str]  # the statements that create the servers pg and my
    secure_url: str
    certificates: Path


def token_for(user: str, key: bytes = SIGNING_KEY) -> str:
    def encoded(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    signed = b".".join(encoded(json.dumps(part).encode()) for part in ({"alg": "HS256"}, {"sub": user}))
    return (signed + b"." + encoded(hmac.digest(key, signed, "sha256"))).decode()


def security_options(folder: Path, port: int) -> list[str]:
    """HTTPS on that port takes ada's password or a token. Plain HTTP asks for neither."""
    make_certificates(folder)
    salt = os.urandom(16)
    hashed = hashlib.pbkdf2_hmac("sha1", PASSWORD.encode(), salt, 1000, 32)
    files = {
        "both.pem": (folder / "key.pem").read_text() + (folder / "cert.pem").read_text(),
        "passwords": f"ada:1000:{salt.hex()}:{hashed.hex()}\n",
        "login.properties": f"password-authenticator.name=file\nfile.password-file={folder}/passwords\n",
        "signing.key": base64.b64encode(SIGNING_KEY).decode(),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    settings = (
        "http-server.https.enabled=true",
        f"http-server.https.port={port}",
        f"http-server.https.keystore.path={folder}/both.pem",
        "http-server.authentication.type=PASSWORD,JWT",
        "http-server.authentication.allow-insecure-over-http=true",
        f"http-server.authentication.jwt.key-file={folder}/signing.key",
        f"password-authenticator.config-files={folder}/login.properties",
    )
    shared = f"--set=internal-communication.shared-secret={os.urandom(32).hex()}"
    return [shared, *(f"--set-coordinator={setting}" for setting in settings)]


@contextmanager
def temporary_cluster() -> Iterator[Cluster]:
    with ExitStack() as stack:
        postgres = stack.enter_context(temporary_postgres())
        mariadb = stack.enter_context(temporary_mariadb())
        os.environ["SHOP_PASSWORD"] = "of the shop"
        with mariadb.connect() as connection:
            connection.query("CREATE DATABASE shop")
            connection.query("GRANT ALL ON shop.* TO bi@localhost IDENTIFIED BY 'of the shop'")
        with closing(psycopg2.connect(postgres.libpq())) as connection, connection:
            connection.cursor().execute('CREATE USER "Zoë" SUPERUSER')
        logins = (
            f"pg FOREIGN DATA WRAPPER postgres OPTIONS (port '{postgres.port}', user 'Zoë', dbname 'postgres', "
            "trino_catalog 'pg'",
            f"my FOREIGN DATA WRAPPER mysql OPTIONS (port '{mariadb.port}', user 'bi', dbname 'shop', "
            "password_env 'SHOP_PASSWORD', trino_catalog 'my'",
        )
        sources = [f"CREATE SERVER {login}, host '127.0.0.1')" for login in logins]
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        options = ("--short-queries", *security_options(folder, port))
        trino = stack.enter_context(temporary_trino(TENON, sources, *options, decimals=DECIMAL_TPCH))
        yield Cluster(trino, postgres, mariadb, sources, f"https://localhost:{port}", folder)


@cache
def shared_cluster() -> Cluster:
    stack = ExitStack()
    cluster = stack.enter_context(temporary_cluster())
    atexit.register(stack.close)  # last, so that it runs before Python removes the servers' folders
    return cluster


class ClusterTest(StatementTest):
    """Its catalog has the servers pg and my, and lake for the cluster's catalog memory."""

    @classmethod
    def setUpClass(cls):
        cls.cluster = shared_cluster()
        cls.trino = cls.cluster.trino

    def setUp(self):
        super().setUp()
        self.rows(*self.cluster.sources, self.trino.server("lake", "memory"))

    @classmethod
    def on_postgres(cls, *statements):
        with closing(psycopg2.connect(cls.cluster.postgres.libpq(), client_encoding="UTF8")) as connection, connection:
            for statement in statements:
                connection.cursor().execute(statement)

    @classmethod
    def on_mariadb(cls, *statements):
        with cls.cluster.mariadb.connect("shop") as connection:
            for statement in statements:
                connection.query(statement)

    def odbc(self, *settings):
        pyodbc.pooling = False
        keys = [f"Driver={DRIVER}", f"Catalog={self.folder}/shop.tenon", *settings]
        return self.enterContext(closing(pyodbc.connect(";".join(keys), autocommit=True)))

    def plan(self, *statements):
        """Of the last statement."""
        (row,) = self.records(*statements[:-1], f"EXPLAIN (FORMAT JSON) {statements[-1]}")
        return json.loads(*row.values())

    def assert_sent_whole(self, plan):
        self.assertEqual((plan["operator"], plan.get("local_because")), ("RemoteQuery", None))
        self.assertIn("reason", plan)

    def queries_like(self, text):
        """The id and state of each that the cluster was sent by Tenon, the oldest first."""
        return self.trino.rows(
            "SELECT query_id, state FROM system.runtime.queries "
            f"WHERE source = 'tenon' AND strpos(query, '{text}') > 0 ORDER BY created"
        )
