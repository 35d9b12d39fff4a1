"""A real MinIO in a temporary folder, on the loopback interface."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.postgres import free_port

PROGRAM = Path(__file__).resolve().parents[2] / "build" / "lake" / "bin" / "minio"
BUCKET = "lake"


@dataclass(frozen=True)
class Minio:
    port: int
    access_key: str = "tenon-access"
    secret_key: str = "tenon-secret-7f3a"
    region: str = "us-east-1"

    @property
    def endpoint(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def environment(self) -> dict[str, str]:
        """For Tenon and every other client."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_REGION": self.region,
            "AWS_ALLOW_HTTP": "true",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def curl(self, path: str, *options: str) -> bytes:
        """The body of a signed request. The path and its query are in their canonical form."""
        login = ["--aws-sigv4", f"aws:amz:{self.region}:s3", "--user", f"{self.access_key}:{self.secret_key}"]
        unsigned = ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        command = ["/usr/bin/curl", "--silent", "--fail", *login, *unsigned, *options, f"{self.endpoint}/{path}"]
        return subprocess.run(command, capture_output=True, check=True).stdout


@contextmanager
def temporary_minio(folder: Path | None = None) -> Iterator[Minio]:
    """It has the bucket `lake`. With a folder, that is where its objects are kept."""
    if not PROGRAM.exists():
        raise RuntimeError(f"MinIO is not in {PROGRAM.parent}: run scripts/test lake")
    server = Minio(free_port())
    settings = {
        "MINIO_ROOT_USER": server.access_key,
        "MINIO_ROOT_PASSWORD": server.secret_key,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    with tempfile.TemporaryDirectory(prefix="tenon-minio-", dir="/tmp") as scratch:
        data = folder or Path(scratch) / "data"
        (data / BUCKET).mkdir(parents=True, exist_ok=True)
        command = [str(PROGRAM), "server", "--quiet", "--address", f"127.0.0.1:{server.port}", str(data)]
        log = Path(scratch) / "log"
        with log.open("w") as output:
            environment = os.environ | settings | {"HOME": scratch}
            process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + 120
            while not is_ready(server):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"MinIO did not start: {log.read_text()}")
                time.sleep(0.05)
            yield server
        finally:
            process.kill()
            process.wait()


def is_ready(server: Minio) -> bool:
    try:
        server.curl(f"{BUCKET}/?list-type=2&max-keys=1")
    except subprocess.CalledProcessError:
        return False
    return True
