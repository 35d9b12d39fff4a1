"""Writes awkward values of every type to each target. Each reads back the same, or its statement fails.

TENON_SEED sets the seed, and TENON_ROUNDS how many values of each type are drawn beside the fixed ones.
"""

import os
import random
import re
import struct
import subprocess
import unittest
from collections.abc import Callable

from tests.sources.servers import SERVERS, ServersTest
from tests.support.programs import PATIENCE_SECONDS, TENON

RANDOM = random.Random(int(os.environ.get("TENON_SEED", "1")))
ROUNDS = int(os.environ.get("TENON_ROUNDS", "4"))
PIECES = (*" '\"\\\t\n\r%_?;,é日😀\x1a\ufeff", "\\N", "NULL", "007", "1e3", "--", "{d ")


def digits(most: int) -> str:
    return "".join(RANDOM.choices("0123456789", k=RANDOM.randint(1, most)))


def text(most: int) -> str:
    return "".join(RANDOM.choices(PIECES, k=RANDOM.randint(1, most)))[:most]


def day() -> str:
    return (
        f"{RANDOM.choice((1, 69, 1582, 1969, 2024, 2039, 9999)):04}-{RANDOM.randint(1, 12):02}-{RANDOM.randint(1, 28)}"
    )


def clock() -> str:
    return f"{RANDOM.randrange(24)}:{RANDOM.randrange(60)}:{RANDOM.randrange(60)}.{digits(6)}"


def any_float(form: str) -> str:
    return repr(struct.unpack(form, RANDOM.randbytes(struct.calcsize(form)))[0])


FLOATS = ("NaN", "Infinity", "-Infinity", "0.1", "16777217")
MOMENTS = ("1970-01-01 00:00", "0044-03-15 12:00 BC", "10000-01-01 00:00", "9999-12-31 23:59:59.999999")
# For each type: a way to draw a value, an ordinary value that every target must take, and awkward ones.
TYPES: dict[str, tuple[Callable[[], str], tuple[str, ...]]] = {
    "boolean": (lambda: "false", ("true",)),
    "smallint": (lambda: digits(4), ("1", "-32768", "32767")),
    "integer": (lambda: digits(9), ("1", "0", "-2147483648")),
    "bigint": (lambda: digits(18), ("1", str(2**53 + 1), str(-(2**63)), str(2**63 - 1))),
    "numeric(38,0)": (lambda: digits(38), ("1", "9" * 38, str(2**63), "123456789012345000")),
    "numeric(20,4)": (lambda: f"-{digits(16)}.{digits(4)}", ("1.5", "-0.0001")),
    "numeric(38,35)": (lambda: f"0.{digits(35)}", ("1.5", "1e-35")),
    "real": (lambda: any_float("f"), ("1.5", "3.4028235e38", "1e-45", *FLOATS)),
    "float8": (lambda: any_float("d"), ("1.5", "1.7976931348623157e308", "5e-324", "0.30000000000000004", *FLOATS)),
    "text": (lambda: text(12), ("a", "", " ", "a ", "007", "0000-00-00", "é" * 5000)),
    "varchar(4)": (lambda: text(4), ("a", "", "abc ", "😀😀😀😀")),
    "char(4)": (lambda: text(4), ("a", "", " a")),
    "bytea": (lambda: "\\x" + RANDOM.randbytes(RANDOM.randint(1, 600)).hex(), ("a", "", "\\x00", "\\x5c27ff00")),
    "date": (day, ("2024-02-29", "0044-03-15 BC", "10000-01-01", "1582-10-10")),
    "time": (clock, ("10:00", "00:00", "24:00", "23:59:59.999999")),
    "timestamp": (lambda: f"{day()} {clock()}", ("2024-03-31 02:30", *MOMENTS)),
    "timestamptz": (lambda: f"{day()} {clock()}+05:30", ("2024-10-27 02:30+01", *MOMENTS)),
    "interval": (lambda: f"{digits(2)} mons -{digits(3)} days {clock()}", ("1 hour", "-0.000001 s", "-1 day 1 s")),
    "uuid": (lambda: RANDOM.randbytes(16).hex(), ("a" * 32, "0" * 32, "1e" + "1" * 30)),
}
# The driver has no type for these.
UNSUPPORTED = {("olite", kind) for kind in TYPES if kind.startswith(("timestamptz", "numeric"))}


def literal(value: str, kind: str) -> str:
    return "'{}'::{}".format(value.replace("'", "''"), kind)


class RoundTripTest(ServersTest):
    def outcomes(self, statements: list[str]) -> list[str]:
        """What each statement prints, errors too. One session runs them all, in a zone that is not the servers'."""
        script = "\\set ON_ERROR_STOP off\nSET TimeZone = 'Europe/Berlin';"
        script += "".join(f"{sql};\nSELECT '<end>';\n" for sql in statements)
        command = [str(TENON), "shop.tenon", "--format=csv", "--no-header"]
        done = subprocess.run(
            command, input=script.encode(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=PATIENCE_SECONDS
        )
        return done.stdout.decode().split("<end>\n")[:-1]

    def check_type(self, server: str, table: str, kind: str, values: list[str]) -> None:
        """The first value makes the table."""
        statements = []
        for number, value in enumerate(values):
            row = f"SELECT {number} AS n, {value} AS v"
            # A target may keep a value in another type, such as text.
            same = f"CAST(v::text AS {kind}) = {value} OR v::text = ({value})::text"
            statements += [
                f"INSERT INTO {table} {row}" if number else f"CREATE TABLE {table} AS {row}",
                f"SELECT {same}, left(v::text, 50) FROM {table} WHERE n = {number}",
            ]
        outcomes = self.outcomes(statements)
        for number, (value, written, read) in enumerate(zip(values, outcomes[::2], outcomes[1::2], strict=True)):
            with self.subTest(server=server, value=value[:80]):
                if (server, kind) in UNSUPPORTED:
                    self.assertIn("ERROR" if number else "0A000", written)
                elif "ERROR" in written and number > 0:
                    self.assertNotIn("XX000", written)
                    self.assertEqual(read, "")
                else:
                    self.assertTrue(re.match("t,", read), written + read)

    def test_every_value_is_kept_or_refused(self) -> None:
        for number, (kind, (draw, fixed)) in enumerate(TYPES.items()):
            values = [literal(value, kind) for value in (*fixed, *(draw() for _ in range(ROUNDS)))]
            for server in (*SERVERS, "olite"):
                self.check_type(server, f"{server}.{server}{number}", kind, values)


if __name__ == "__main__":
    unittest.main()
