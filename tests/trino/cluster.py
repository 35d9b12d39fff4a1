"""One cluster of three nodes for all the tests, with the PostgreSQL and the MariaDB that it reaches."""

import base64
import hashlib
import hmac
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg2

from tests.odbc_driver.secure_service import make_certificates
from tests.support.mariadb import MariaDb, temporary_mariadb
from tests.support.postgres import Postgres, free_port, temporary_postgres
from tests.support.programs import TENON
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
