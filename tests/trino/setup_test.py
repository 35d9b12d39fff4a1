"""A server's options, ALTER SERVER, and `tenon trino catalogs`."""

import unittest
from pathlib import Path

from tests.support.programs import TENON
from tests.support.statements import StatementTest

WRITE = (TENON, "trino", "catalogs", "shop.tenon", "etc")


def server(name, wrapper, options):
    return f"CREATE SERVER {name} FOREIGN DATA WRAPPER {wrapper} OPTIONS ({options})"


class SetupTest(StatementTest):
    def properties(self, name):
        return Path("etc", f"{name}.properties").read_text("ascii").splitlines()[1:]

    def test_bad_options_are_refused_and_show_no_secret(self):
        cases = {
            "catalog 'c'": "url",
            "url 'http://h'": "catalog",
            "url 'h:8080', catalog 'c'": "not like https://host:port",
            "url 'https://ada:hunter2@h', catalog 'c'": "not like https://host:port",
            "url 'http://h', catalog 'c', user 'ada', password 'hunter2'": "only over TLS",
            "url 'http://h', catalog 'c', token 'hunter2'": "only over TLS",
            "url 'https://h', catalog 'c', token 'hunter2', password 'hunter2'": "either a password or a token",
            "url 'https://h', catalog 'c', token hunter2": "syntax error",
            "url 'http://h', catalog 'c', user E'a\\nX-Trino-Role: admin'": "on one line",
        }
        for options, words in cases.items():
            with self.subTest(options):
                message = self.error(server("lake", "trino", options))
                self.assertIn(words, message)
                self.assertNotIn("hunter2", message)
        self.assertIn("lower-case letters", self.error(server("hr", "postgres", "trino_catalog '../x'")))

    def test_a_server_is_altered_whole_or_not_at_all(self):
        shown = "SELECT srvoptions FROM pg_foreign_server WHERE srvname = 'hr'"
        self.rows(server("hr", "postgres", "host 'a', port '1'"), "CREATE FOREIGN TABLE t () SERVER hr")
        self.rows("ALTER SERVER HR OPTIONS (SET host 'b', DROP port, ADD user 'bi', trino_catalog 'hr')")
        faults = {
            "ADD host 'c'": "42710",
            "SET port '1'": "42704",
            "DROP dbname": "42704",
            "ADD hots 'c'": "HV00D",
            "ADD port 'x'": "22023",
        }
        for change, state in faults.items():
            self.assertIn(state, self.error(f"ALTER SERVER hr OPTIONS (DROP user, {change})"))
        self.assertIn("0A000", self.error("ALTER SERVER hr VERSION '2'"))
        self.assertEqual(self.rows(shown), ['"{host=b,trino_catalog=hr,user=bi}"'])
        self.assertIn("2BP01", self.error("DROP SERVER hr"))

    def test_an_altered_path_is_followed(self):
        Path("new").mkdir()
        Path("new/dept.csv").write_text("deptno\n30\n")
        self.rows(
            server("here", "files", "path '.'"), "CREATE FOREIGN TABLE d () SERVER here OPTIONS (path 'dept.csv')"
        )
        query = "SELECT max(deptno) FROM d"
        self.assertEqual(self.rows(query, "ALTER SERVER here OPTIONS (SET path 'new')", query), ["20", "30"])

    def test_catalog_files_hold_references_in_place_of_secrets(self):
        self.rows(
            server(
                "hr", "postgres", "host 'db', dbname 'a b&c', user 'Zoë\\😀', password 'hunter2', trino_catalog 'h-r'"
            ),
            server("shop", "mysql", "host '::1', port '3307', user 'bi', password_env 'SHOP', trino_catalog 'shop'"),
            "ALTER SERVER shop OPTIONS (sslmode 'verify-full')",
            server("other", "postgres", "host 'db'"),
        )
        for _ in range(2):
            self.assertIn("Set TENON_H_R_PASSWORD to the password", self.run_program(*WRITE)[1])
        self.assertEqual(sorted(path.stem for path in Path("etc").iterdir()), ["h-r", "shop"])
        wanted = [
            "connector.name=postgresql",
            "connection-url=jdbc:postgresql://db:5432/a%20b%26c?sslmode=prefer",
            r"connection-user=Zo\u00eb\u005c\ud83d\ude00",
            "connection-password=${ENV:TENON_H_R_PASSWORD}",
        ]
        self.assertEqual(self.properties("h-r"), wanted)
        wanted = [
            "connector.name=mysql",
            "connection-url=jdbc:mysql://[::1]:3307?sslMode=VERIFY_IDENTITY",
            "connection-user=bi",
            "connection-password=${ENV:SHOP}",
        ]
        self.assertEqual(self.properties("shop"), wanted)

    def test_no_catalog_file_is_written_if_one_cannot_be(self):
        self.assertIn("does not exist", self.run_program(*WRITE, status=1)[1])
        self.rows(server("a", "postgres", "host 'db', user 'bi'"))
        self.assertIn("no server has the option trino_catalog", self.run_program(*WRITE, status=1)[1])
        self.rows("ALTER SERVER a OPTIONS (trino_catalog 'a')")
        Path("etc").mkdir()
        Path("etc/own.properties").write_text("connector.name=hive\n")
        cases = {
            "socket '/run/my', user 'bi', trino_catalog 'b'": 'server "b": Trino needs the option host',
            "host 'db', user '${ENV:HOME}', trino_catalog 'b'": "0A000",
            "host 'db', user 'bi', trino_catalog 'a'": "share the trino_catalog",
            "host 'db', user 'bi', trino_catalog 'own'": "Tenon did not write it",
        }
        for options, words in cases.items():
            self.rows("DROP SERVER IF EXISTS b", server("b", "mysql", options))
            self.assertIn(words, self.run_program(*WRITE, status=1)[1])
        self.assertEqual([path.read_text() for path in Path("etc").iterdir()], ["connector.name=hive\n"])


if __name__ == "__main__":
    unittest.main()
