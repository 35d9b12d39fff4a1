"""A shell and a service that each run many statements, in a folder that can be put back as it was."""

import os
import re
import select
import shutil
import socket
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from tests.mutation.confinement import confine, could_reach_a_server
from tests.support.programs import BUILD, PATIENCE_SECONDS, TENON

MOST_ROWS = 200
MOST_KEPT_BYTES = 1 << 16
SANITIZER_REPORT = re.compile(r"^SUMMARY: .*|^.*runtime error: .*", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    sql: str
    parameters: tuple[str | None, ...] = ()
    types: tuple[int, ...] = ()
    wants_binary: bool = False


@dataclass(frozen=True)
class Limits:
    timeout_ms: int = 50
    hang_seconds: float = 10
    memory_limit_mb: int = 256
    most_resident_mb: int | None = None


class FaultError(Exception):
    """A crash, a hang, XX000, or too much memory. Its text is the same for each statement with the same cause."""

    def __init__(self, symptom, report=""):
        super().__init__(symptom)
        self.report = report


class FrontEnd:
    def __init__(self, folder, given, limits):
        self.folder = folder
        self.work = folder / "work"
        self.given = given
        self.limits = limits
        self.process = None
        self.work.mkdir(parents=True)
        (folder / "tmp").mkdir()

    def launch(self, *arguments, **streams):
        self.process = subprocess.Popen(
            [
                TENON,
                *arguments,
                "--set=threads=2",
                "--set=max_cache_disk=256MB",
                f"--set=memory_limit={self.limits.memory_limit_mb}MB",
            ],
            cwd=self.work,
            env={name: value for name, value in os.environ.items() if name.endswith(("SAN_OPTIONS", "PATH"))}
            | {"TMPDIR": str(self.folder / "tmp"), "HOME": str(self.folder)},
            preexec_fn=lambda: confine(self.folder, BUILD),
            bufsize=0,
            **streams,
        )

    def reset(self, set_up):
        """A session as new, on the given files and catalog."""
        self.leave_session()
        for path in self.work.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for path in self.given.iterdir():
            shutil.copy(path, self.work)
        self.enter_session()
        # A suite's later INSERT can fail here, for want of a DELETE that came before it.
        for sql in set_up:
            self.tell(sql)
        self.pin_limits()

    def pin_limits(self):
        """Call it after a statement that may have changed them."""
        self.tell(
            f"SET statement_timeout = 0; SET threads = 2; SET memory_limit = '{self.limits.memory_limit_mb}MB'; "
            f"SET tracing = normal; SET statement_timeout = {self.limits.timeout_ms}"
        )

    def run(self, case):
        """The SQLSTATE, or an empty one for success."""
        if could_reach_a_server(case.sql):
            return "skipped"
        state, message = self.exchange(case, self.limits.timeout_ms / 1000 + self.limits.hang_seconds)
        if self.limits.most_resident_mb and (peak := self.resident_peak_mb()) > self.limits.most_resident_mb:
            self.kill()
            raise FaultError(f"a resident peak over {self.limits.most_resident_mb} MB", f"{peak} MB")
        if state == "XX000":
            raise FaultError(f"XX000: {message}")
        return state

    def resident_peak_mb(self):
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())
        return int(found[1]) // 1024 if found else 0

    def receive(self, descriptor, deadline):
        """Empty once the other end has closed."""
        left = deadline - time.monotonic()
        if left <= 0 or not select.select([descriptor], [], [], left)[0]:
            self.kill()
            raise FaultError("a hang")
        try:
            return os.read(descriptor, MOST_KEPT_BYTES)
        except ConnectionError:
            return b""

    def crash(self, output):
        status = self.process.wait()
        self.kill()
        found = SANITIZER_REPORT.search(output)
        symptom = re.sub(r"0x\w+|(?<= )-?\d+\b", "N", found[0]) if found else f"a crash, with status {status}"
        start = re.search(r"^(=+\d+=+ERROR|.*runtime error: )", output, re.MULTILINE)
        return FaultError(symptom, output[start.start() :][:3000] if start else output[-500:])

    def kill(self):
        if self.process:
            with self.process:
                self.process.kill()
        self.process = None


class Shell(FrontEnd):
    name = "the shell"
    END = b"=== the statement has ended ===\n"

    def leave_session(self):
        pass

    def enter_session(self):
        if not self.process:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            self.launch("shop.tenon", "-v", "ON_ERROR_STOP=off", **pipes)
        self.tell("SET statement_timeout = 0; COMMIT; DISCARD ALL")

    def send(self, text, seconds):
        deadline = time.monotonic() + seconds
        output = b""
        try:
            self.process.stdin.write(text.encode() + b"\n\\echo " + self.END)
        except BrokenPipeError:
            output = b"The shell had already ended.\n"
        while not output.endswith(self.END):
            more = self.receive(self.process.stdout.fileno(), deadline)
            if not more:
                raise self.crash(output.decode(errors="replace"))
            output = output[-MOST_KEPT_BYTES:] + more
        return output

    def tell(self, script):
        self.send(script + ";", PATIENCE_SECONDS)

    def exchange(self, case, seconds):
        # In a file of its own, an open bracket or comment cannot swallow what follows.
        script = self.folder / "statement.sql"
        script.unlink(missing_ok=True)
        script.write_text(case.sql)
        layout = ("table", "csv", "json", "markdown")[len(case.sql) % 4]
        output = self.send(f"\\format {layout}\n\\i ../{script.name}", seconds)
        found = re.search(rb"statement\.sql:\d+: ERROR (\w{5}): (.*)", output)
        return (found[1].decode(), found[2].decode(errors="replace")) if found else ("", "")

    def stop(self):
        """The sanitizers report leaks as the program ends."""
        if self.process:
            output = self.process.communicate(timeout=PATIENCE_SECONDS)[0].decode(errors="replace")
            if self.process.returncode not in (0, 1) or SANITIZER_REPORT.search(output):
                raise self.crash(output)
        self.process = None


def message(kind, body=b""):
    return kind + struct.pack("!i", len(body) + 4) + body


class Service(FrontEnd):
    name = "a service"
    connection = None

    def leave_session(self):
        if self.connection:
            self.connection.close()
        self.connection = None

    def enter_session(self):
        if not self.process:
            self.start()
        try:
            self.connection = socket.create_connection(("127.0.0.1", self.port))
        except ConnectionError:
            raise self.crash(self.log()) from None
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        errors = self.converse(message(b"", struct.pack("!i", 3 << 16) + b"user\0tenon\0\0"), 1, PATIENCE_SECONDS)
        if errors:
            raise FaultError(f"a refused login: {errors}")

    def start(self):
        with (self.folder / "service.log").open("w") as log:
            self.launch("serve", "shop.tenon", "--port=0", stdin=subprocess.DEVNULL, stderr=log)
        while not (found := re.search(r"listening on .*:(\d+)\n", self.log())):
            if self.process.poll() is not None:
                raise self.crash(self.log())
            time.sleep(0.005)
        self.port = int(found[1])

    def log(self):
        return (self.folder / "service.log").read_text(errors="replace")

    def converse(self, request, answers, seconds):
        """Reads up to that many ReadyForQuery messages, and gives each error's SQLSTATE and message."""
        deadline = time.monotonic() + seconds
        errors, unread = [], b""
        try:
            self.connection.sendall(request)
        except ConnectionError:
            return self.lost(errors)
        while answers:
            more = self.receive(self.connection.fileno(), deadline)
            if not more:
                return self.lost(errors)
            unread, at = unread + more, 0
            while len(unread) >= at + 5 and len(unread) >= (
                end := at + 1 + struct.unpack_from("!i", unread, at + 1)[0]
            ):
                if unread[at] == ord("E"):
                    fields = {
                        field[:1]: field[1:].decode(errors="replace") for field in unread[at + 5 : end].split(b"\0")
                    }
                    errors.append((fields[b"C"], fields[b"M"]))
                answers -= unread[at] == ord("Z")
                at = end
            unread = unread[at:]
        return errors

    def lost(self, errors):
        """A statement can end its own session."""
        try:
            self.process.wait(1)
        except subprocess.TimeoutExpired:
            return [*errors, ("ended", "")]
        raise self.crash(self.log())

    def tell(self, script):
        self.converse(message(b"Q", script.encode() + b"\0"), 1, PATIENCE_SECONDS)

    def exchange(self, case, seconds):
        types = struct.pack(f"!h{len(case.types)}i", len(case.types), *case.types)
        values = b"".join(
            struct.pack("!i", -1) if value is None else struct.pack("!i", len(value.encode())) + value.encode()
            for value in case.parameters
        )
        binding = (
            b"\0\0" + struct.pack("!hh", 0, len(case.parameters)) + values + struct.pack("!hh", 1, case.wants_binary)
        )
        # The first Sync lets the statement run even if it cannot be described.
        request = (
            *(message(b"P", b"\0" + case.sql.encode() + b"\0" + types), message(b"D", b"S\0"), message(b"S")),
            *(message(b"B", binding), message(b"D", b"P\0"), message(b"E", b"\0" + struct.pack("!i", MOST_ROWS))),
            *(message(b"C", b"P\0"), message(b"S")),
        )
        errors = self.converse(b"".join(request), 2, seconds)
        return min(errors, key=lambda error: (error[0] != "XX000", error[0] != "ended"), default=("", ""))

    def stop(self):
        """The sanitizers report leaks as the program ends."""
        self.leave_session()
        if self.process:
            self.process.terminate()
            if self.process.wait(PATIENCE_SECONDS) != 0:
                raise self.crash(self.log())
        self.process = None
