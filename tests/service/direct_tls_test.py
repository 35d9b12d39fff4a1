"""Connections that open with TLS, as libpq's sslnegotiation=direct does."""

import socket
import ssl
import struct
import unittest

from tests.odbc_driver.secure_service import make_certificates
from tests.support.programs import PATIENCE_SECONDS
from tests.support.web import WebTest

STARTUP = struct.pack("!ii", 19, 3 << 16) + b"user\0boss\0\0"
SSL_REQUEST = struct.pack("!ii", 8, 80877103)


class DirectTlsTest(WebTest):
    def serve_securely(self):
        make_certificates(self.folder)
        self.serve_web("--tls-cert", "cert.pem", "--tls-key", "key.pem", catalog="")

    def shake_hands(self, port, protocols, asks_first=False):
        context = ssl.create_default_context(cafile="ca.pem")
        if protocols:
            context.set_alpn_protocols(protocols)
        plain = self.enterContext(socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS))
        if asks_first:
            plain.sendall(SSL_REQUEST)
            self.assertEqual(plain.recv(1), b"S")
        return self.enterContext(context.wrap_socket(plain, server_hostname="localhost", suppress_ragged_eofs=False))

    def test_a_session_runs_whichever_way_it_has_begun(self):
        self.serve_securely()
        sql = b"SELECT 'is ' || encrypted FROM tenon.sessions WHERE session = pg_backend_pid()\0"
        for protocols, asks_first in ((["h2", "postgresql"], False), (["postgresql"], True), ([], True)):
            link = self.shake_hands(self.port, protocols, asks_first)
            self.assertEqual(link.selected_alpn_protocol(), "postgresql" if protocols else None)
            link.sendall(STARTUP + b"Q" + struct.pack("!i", len(sql) + 4) + sql)
            heard = b""
            while b"SELECT 1" not in heard:
                heard += link.recv(4096)
            self.assertIn(b"is true", heard)

    def test_a_client_that_means_another_protocol_is_refused(self):
        self.serve_securely()
        self.assertIn(b"08P01", self.shake_hands(self.port, []).recv(4096))
        for port, protocol in ((self.port, "http/1.1"), (self.web_port, "postgresql")):
            self.assertRaisesRegex(
                ssl.SSLError, "(?i)application.protocol|unknown error", self.shake_hands, port, [protocol]
            )

    def test_https_names_its_protocol_and_marks_its_end(self):
        self.serve_securely()
        link = self.shake_hands(self.web_port, ["h2", "http/1.1"])
        self.assertEqual(link.selected_alpn_protocol(), "http/1.1")
        link.sendall(b"GET /health HTTP/1.0\r\n\r\n")
        self.assertTrue(link.makefile("rb").read().endswith(b'{"status":"ok"}\n'))


if __name__ == "__main__":
    unittest.main()
