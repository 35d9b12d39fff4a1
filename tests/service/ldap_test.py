"""Logins by LDAP, on a real slapd."""

import base64
import http.client
import json
import unittest
from contextlib import closing

import psycopg
import pyodbc

from tests.odbc_driver.secure_service import make_certificates
from tests.support.ldap import PEOPLE, entries, group_dn, slapd
from tests.support.postgres import free_port
from tests.support.programs import DRIVER, IS_SANITIZED, PATIENCE_SECONDS, TENON
from tests.support.service import ADMINISTRATOR, rows
from tests.support.web import WebTest

USERS = ["ada", "bo", "cy", "di", "boss", "eve,uid=ada"]
GROUPS = {"analysts": ["ada", "boss", "di"], "unix": ["bo"]}
CATALOG = f"""{ADMINISTRATOR} CREATE ROLE analysts; CREATE ROLE loaders; CREATE ROLE di NOLOGIN;
GRANT SELECT ON staff TO analysts; GRANT SELECT ON dept TO loaders"""
PATTERN = f"uid={{user}},{PEOPLE}"


class LdapTest(WebTest):
    def directory(self, groups=GROUPS, **options):
        return slapd(self.folder / f"ldap{len(list(self.folder.glob('ldap*')))}", entries(USERS, groups), **options)

    def serve_with(self, url, *flags):
        mapped = ("--ldap-group", f"analysts={group_dn('analysts')}", "--ldap-group", f"loaders={group_dn('unix')}")
        self.serve_web("--ldap-url", url, "--ldap-user-dn", PATTERN, *mapped, *flags, catalog=CATALOG)

    def by_http(self, user, password, statement="SELECT current_user"):
        login = base64.b64encode(f"{user}:{password}".encode()).decode()
        with closing(http.client.HTTPConnection("127.0.0.1", self.web_port, timeout=PATIENCE_SECONDS)) as web:
            web.request(
                "POST", "/v1/query", statement, {"Authorization": f"Basic {login}", "Content-Type": "application/sql"}
            )
            response = web.getresponse()
            return response.status, json.loads(response.read()).get("rows")

    def by_odbc(self, user, password):
        keys = f"Driver={DRIVER};Server=127.0.0.1;Port={self.port};UID={user};PWD={password}"
        return self.enterContext(closing(pyodbc.connect(keys, autocommit=True)))

    def test_groups_give_roles_by_every_protocol(self):
        self.serve_with(f"ldap://127.0.0.1:{self.enterContext(self.directory())}")
        ada = self.connect("ada")
        self.assertEqual(rows(ada, "SELECT current_user, count(*) FROM staff"), [("ada", 3)])
        self.assertEqual(self.failure(ada, "TABLE dept")[0], "42501")
        self.assertEqual(self.failure(ada, "ALTER ROLE ada PASSWORD 'mine'")[0], "42501")
        if not IS_SANITIZED:  # such a driver cannot be loaded into Python
            self.assertEqual(self.by_odbc("bo", "bo-secret").execute("SELECT count(*) FROM dept").fetchval(), 2)
            self.assertRaises(pyodbc.Error, self.by_odbc, "bo", "wrong")
        self.assertEqual(self.by_http("ada", "ada-secret", "SELECT count(*) FROM staff"), (200, [{"count": 3}]))
        self.assertEqual(self.by_http("bo", "bo-secret", "TABLE staff")[0], 403)
        self.assertEqual(self.by_http("bo", "wrong")[0], 401)
        self.assertRaisesRegex(psycopg.OperationalError, "authentication failed", self.connect, "ada", password="x")
        log = self.log.read_text()
        self.assertRegex(log, r'accepted a login from 127.0.0.1 as "ada" by PostgreSQL')
        self.assertRegex(log, r'accepted a login from 127.0.0.1 as "bo" by HTTP')
        self.assertRegex(log, r'refused a login from 127.0.0.1 as "bo" \(28P01\)')
        self.assertNotIn("secret", log)
        self.assertNotIn("ada", self.run_program(TENON, "dump", "team.tenon")[0])

    def test_who_is_refused(self):
        self.serve_with(f"ldap://127.0.0.1:{self.enterContext(self.directory())}")
        self.connect().execute("CREATE USER \"eve,uid=ada\"; ALTER USER boss PASSWORD 'local'")
        for user, password in (
            ("ada", ""),
            ("ada", "ada-secret\0x"),
            ("ADA", "ada-secret"),
            ("ada ", "ada-secret"),
            ("a\\64a", "ada-secret"),
            ("eve,uid=ada", "eve,uid=ada-secret"),
            ("*", "ada-secret"),
            ("cy", "cy-secret"),  # in no group
            ("di", "di-secret"),  # NOLOGIN
            ("boss", "boss-secret"),  # who has a password in the catalog
            ("typed-secret", "x"),
        ):
            self.assertEqual(self.by_http(user, password)[0], 401, user)
        self.assertNotIn("secret", self.log.read_text())
        self.connect(password="local").execute("CREATE USER cy")
        self.assertEqual(self.by_http("cy", "cy-secret"), (200, [{"current_user": "cy"}]))

    def test_a_user_who_leaves_a_group_and_a_directory_that_is_down(self):
        port = free_port()
        self.serve_with(f"ldap://127.0.0.1:{port}")
        self.assertRaisesRegex(psycopg.OperationalError, "cannot check the password", self.connect, "ada")
        self.assertEqual(self.by_http("ada", "ada-secret")[0], 503)
        self.assertEqual(rows(self.connect(), "SELECT 1"), [(1,)])
        with self.directory(port=port):
            ada = self.connect("ada")
            ada.execute("TABLE staff")
        with self.directory({"analysts": ["bo"]}, port=port):
            self.assertRaisesRegex(psycopg.OperationalError, "authentication failed", self.connect, "ada")
        self.assertEqual(self.failure(ada, "TABLE staff")[0], "42501")

    def test_the_directory_proves_itself_by_tls(self):
        make_certificates(self.folder)
        # For an address, since OpenLDAP takes "localhost" to mean the machine's own name.
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=directory -CA ca.pem -CAkey ca.key"
        names = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        self.run_program(*f"{request} {names} -out cert.pem -keyout key.pem".split())
        tls = f"TLSCertificateFile {self.folder}/cert.pem\nTLSCertificateKeyFile {self.folder}/key.pem"
        tls += "\nsecurity simple_bind=1"
        for scheme, flags, status in (
            ("ldap", ("--ldap-ca", "ca.pem"), 200),
            ("ldaps", ("--ldap-ca", "ca.pem"), 200),
            ("ldaps", ("--ldap-ca", "stranger.pem"), 503),
        ):
            with self.subTest(scheme=scheme, flags=flags), self.directory(scheme=scheme, settings=tls) as port:
                for file in (*self.folder.glob("team.tenon*"), *self.folder.glob("company.db")):
                    file.unlink()
                self.serve_with(f"{scheme}://127.0.0.1:{port}", *flags)
                self.assertEqual(self.by_http("ada", "ada-secret")[0], status, self.log.read_text())

    def test_bad_options(self):
        self.make_catalog()
        good = ("--ldap-url", "ldap://127.0.0.1:1", "--ldap-user-dn", PATTERN)
        for flags, told in (
            (("--ldap-url", "http://127.0.0.1", "--ldap-user-dn", PATTERN), "must be ldap://"),
            (("--ldap-url", "ldap://127.0.0.1:1", "--ldap-user-dn", PEOPLE), "must have {user}"),
            ((*good, "--ldap-ca", "missing.pem"), "does not exist"),
            ((*good, "--host", "0.0.0.0"), "without TLS"),
        ):
            self.assertIn(told, self.run_program(TENON, "serve", "team.tenon", "--port", "0", *flags, status=1)[1])


if __name__ == "__main__":
    unittest.main()
