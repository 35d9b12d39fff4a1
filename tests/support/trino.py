"""A real Trino cluster on the loopback interface, from scripts/trino-cluster."""

import json
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "trino-cluster"


@dataclass(frozen=True)
class Trino:
    url: str
    nodes: dict[str, int]  # their process ids

    def server(self, name: str, catalog: str) -> str:
        return f"CREATE SERVER {name} FOREIGN DATA WRAPPER trino OPTIONS (url '{self.url}', catalog '{catalog}')"

    def pages(self, sql: str) -> Iterator[dict[str, Any]]:
        """The statement's pages, without Tenon."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        page: dict[str, Any] = {"nextUri": f"{self.url}/v1/statement"}
        body: bytes | None = sql.encode()
        while "nextUri" in page:
            with opener.open(urllib.request.Request(page["nextUri"], body, {"X-Trino-User": "test"})) as answer:
                page, body = json.load(answer), None
            if "error" in page:
                raise RuntimeError(page["error"]["message"])
            yield page

    def rows(self, sql: str) -> list[list[Any]]:
        return [row for page in self.pages(sql) for row in page.get("data", ())]


@contextmanager
def temporary_trino(tenon: Path, servers: list[str], *options: str, **catalogs: str) -> Iterator[Trino]:
    """It reaches the servers that these statements create, and has a catalog for each text of properties."""
    with tempfile.TemporaryDirectory(prefix="tenon-catalogs-") as folder:
        if servers:
            subprocess.run([tenon, "sources", "-c", ";".join(servers)], cwd=folder, capture_output=True, check=True)
            subprocess.run([tenon, "trino", "catalogs", "sources"], cwd=folder, capture_output=True, check=True)
        for name, text in catalogs.items():
            Path(folder, f"{name}.properties").write_text(text)
        command = [str(SCRIPT), "--port=0", f"--catalogs={folder}", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                if not (line := process.stdout and process.stdout.readline()):
                    raise RuntimeError("Trino did not start")
                yield Trino(**json.loads(line))
            finally:
                process.terminate()
