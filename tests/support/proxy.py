"""An HTTP proxy on the loopback interface that delays, counts or spoils what passes through it."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field


@dataclass
class Seen:
    method: str
    target: str
    headers: dict[str, str]


@dataclass
class Proxy:
    """`fault` is asked at each request, and gives nothing or one of these:

    "throttle"  503 with Retry-After, in the store's place
    "error"     500
    "drop"      the connection is closed before any answer
    "cut"       it is closed in the middle of the answer
    "lose"      it is closed after the store has done what was asked
    "stall"     no answer ever comes
    """

    upstream: int
    delay: float = 0
    fault: Callable[[Seen], str | None] = lambda _: None
    port: int = 0
    requests: list[Seen] = field(default_factory=list)
    sent_bytes: int = 0

    @property
    def endpoint(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        store = await asyncio.open_connection("127.0.0.1", self.upstream, limit=1 << 20)
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while await self.pass_one(reader, writer, *store):
                pass
        writer.close()
        store[1].close()

    async def pass_one(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        answers: asyncio.StreamReader,
        store: asyncio.StreamWriter,
    ) -> bool:
        head, first, headers = await read_head(reader)
        body = await reader.readexactly(int(headers.get("content-length", 0)))
        self.requests.append(Seen(first[0], first[1], headers))
        fault = self.fault(self.requests[-1])
        await asyncio.sleep(self.delay)
        if fault == "stall":
            await reader.read()
        if fault in ("drop", "stall"):
            return False
        if fault in ("throttle", "error"):
            status = "503 Slow Down\r\nRetry-After: 1" if fault == "throttle" else "500 Internal Server Error"
            writer.write(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n".encode())
            return True
        store.write(head + body)
        while (answer := await read_head(answers))[1][1] == "100":
            pass
        if fault == "lose":
            return False
        writer.write(answer[0])
        if "chunked" in answer[2].get("transfer-encoding", ""):
            writer.write(await answers.readuntil(b"0\r\n\r\n"))
        left = int(answer[2].get("content-length", 0)) // (2 if fault == "cut" else 1)
        left *= first[0] != "HEAD"
        while left > 0 and (piece := await answers.read(min(left, 1 << 20))):
            left -= len(piece)
            self.sent_bytes += len(piece)
            writer.write(piece)
            await writer.drain()
        return fault != "cut"


async def read_head(reader: asyncio.StreamReader) -> tuple[bytes, list[str], dict[str, str]]:
    head = await reader.readuntil(b"\r\n\r\n")
    first, *lines = head.decode().strip().split("\r\n")
    return head, first.split(), {line.partition(":")[0].lower(): line.partition(":")[2].strip() for line in lines}


@contextmanager
def running_proxy(upstream: int, delay: float = 0) -> Iterator[Proxy]:
    proxy = Proxy(upstream, delay)
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(proxy.serve, "127.0.0.1", 0, backlog=256))
    proxy.port = server.sockets[0].getsockname()[1]
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield proxy
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        for task in asyncio.all_tasks(loop):
            task.cancel()
        loop.run_until_complete(asyncio.sleep(0.01))
        loop.close()
