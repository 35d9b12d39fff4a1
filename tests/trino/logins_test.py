"""Passwords and tokens, over TLS."""

import os
from unittest import mock

from tests.trino.cluster import PASSWORD, ClusterTest, token_for


class LoginsTest(ClusterTest):
    def who(self, *options, url=None):
        options = ", ".join([f"url '{url or self.cluster.secure_url}', catalog 'tpch'", *options])
        return (
            "DROP SERVER IF EXISTS secure CASCADE",
            f"CREATE SERVER secure FOREIGN DATA WRAPPER trino OPTIONS ({options})",
            "CREATE FOREIGN TABLE who () SERVER secure OPTIONS (query 'SELECT current_user AS name')",
            "TABLE who",
        )

    def setUp(self):
        super().setUp()
        self.root = f"sslrootcert '{self.cluster.certificates}/cert.pem'"

    def test_a_password_or_a_token_names_the_user(self):
        self.enterContext(mock.patch.dict(os.environ, SECRET=PASSWORD, TOKEN=token_for("bo")))
        cases = {
            f"user 'ada', password '{PASSWORD}'": "ada",
            "user 'ada', password_env 'SECRET'": "ada",
            f"token '{token_for('cy')}'": "cy",
            "token_env 'TOKEN'": "bo",
        }
        for options, name in cases.items():
            self.assertEqual(self.rows(*self.who(self.root, options)), [name])

    def test_a_wrong_one_is_refused_and_not_shown(self):
        forged = token_for("ada", b"x" * 64)
        for options in ("user 'ada', password 'hunter2'", f"token '{forged}'", "user 'ada'"):
            message = self.error(*self.who(self.root, options))
            self.assertRegex(message, r'28000.*server "secure"')
            self.assertNotRegex(message, f"hunter2|{forged}")

    def test_the_certificate_must_be_trusted(self):
        self.assertIn("certificate", self.error(*self.who(f"user 'ada', password '{PASSWORD}'")))
