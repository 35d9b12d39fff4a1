"""A test that has MinIO, and a proxy before it through which Tenon goes."""

import os
from pathlib import Path
from unittest.mock import patch
from urllib.parse import quote

from tests.support.minio import temporary_minio
from tests.support.programs import TENON, ScratchTest
from tests.support.proxy import running_proxy

ROWS = "SELECT i, md5(i::text) AS hash, i % 7 AS day FROM generate_series(1, 400000) AS i"
TOTALS = "SELECT count(*), sum(i), count(DISTINCT hash), sum(day) FROM {}"
ANSWER = "400000,80000200000,400000,1200003"


class StoreTest(ScratchTest):
    @classmethod
    def setUpClass(cls):
        cls.minio = cls.enterClassContext(temporary_minio())

    def setUp(self):
        super().setUp()
        self.proxy = self.enterContext(running_proxy(self.minio.port))
        variables = self.minio.environment() | {"AWS_ENDPOINT_URL": self.proxy.endpoint, "HOME": str(self.folder)}
        self.enterContext(patch.dict(os.environ, variables))
        for name in ("AWS_SESSION_TOKEN", "AWS_PROFILE", "AWS_ENDPOINT_URL_S3", "AWS_SHARED_CREDENTIALS_FILE"):
            os.environ.pop(name, None)
        self.prefix = self.id().rpartition(".")[2]
        self.root = f"s3://lake/{self.prefix}"

    def sql(self, script, *flags):
        return self.run_program(TENON, "--format=csv", "--no-header", *flags, "-f", "-", given=script)[0].strip()

    def error(self, script, *flags):
        return self.run_program(TENON, *flags, "-f", "-", given=script, status=1)[1]

    def put(self, name, content):
        path = self.folder / "upload"
        path.write_bytes(content.read_bytes() if isinstance(content, Path) else content)
        self.minio.curl(f"lake/{self.prefix}/{quote(name)}", "--upload-file", str(path))

    def keys(self):
        return self.minio.curl(f"lake/?list-type=2&prefix={self.prefix}%2F").decode().count("<Key>")
