"""Small random tables with NULLs, duplicates and keys of mixed types.

Every number is a small multiple of 1/4, so that sums of doubles are exact in any order and nothing overflows.
"""

from dataclasses import dataclass
from random import Random

# A kind is a set of types that behave alike. Within a family, the later kind wins when two meet.
NUMBERS = ("integer", "numeric", "double")
TIMES = ("date", "timestamp")
FAMILY = {kind: family for family in (NUMBERS, TIMES, ("text",), ("boolean",)) for kind in family}
TYPE_OF = {kind: kind for kind in FAMILY} | {"numeric": "numeric(20,2)", "double": "double precision"}
KIND_OF = {
    "smallint": "integer",
    "bigint": "integer",
    "numeric(6,2)": "numeric",
    "numeric(4,0)": "numeric",
    "varchar(40)": "text",
    "timestamptz": "timestamptz",
} | {name: kind for kind, name in TYPE_OF.items()}

# The long ones lie outside a vector's own storage, and share a prefix.
WORDS = ("", "a", "A", "ab", "b", "b ", "é", "e", "a longer text, the first", "a longer text, the second")
SIZES = (0, 1, 3, 5, 6, 8, 10, 14, 40)


@dataclass(frozen=True)
class Table:
    name: str
    types: dict[str, str]  # by column; id is unique and never NULL
    rows: list[str]

    def statements(self) -> list[str]:
        columns = ", ".join(f"{name} {type_name}" for name, type_name in self.types.items())
        inserts = [f"INSERT INTO {self.name} VALUES {', '.join(self.rows)}"] if self.rows else []
        return [f"CREATE TEMP TABLE {self.name} ({columns})", *inserts]


def literal(random: Random, kind: str) -> str:
    whole = random.randint(-1, 5)
    fraction = whole + random.choice((0, 0, 0, 0.25, 0.5))
    day = f"2024-{random.choice(('02-28', '02-29', '03-01', '03-02', '12-31'))}"
    match kind:
        case "integer":
            return f"({whole})" if whole < 0 else str(whole)
        case "numeric":
            return f"({fraction:.2f})" if fraction < 0 else f"{fraction:.2f}"
        case "double":
            return f"float8 '{fraction}'"
        case "text":
            return f"'{random.choice(WORDS)}'"
        case "date":
            return f"date '{day}'"
        case "timestamp":
            return f"timestamp '{day} {random.choice(('00:00', '00:00', '12:30'))}'"
    return random.choice(("true", "false"))


def make_table(random: Random, name: str, size: int, has_time: bool = True) -> Table:
    types = {
        "id": "integer",
        "k": random.choice(("smallint", "integer", "bigint", "numeric(6,2)", "numeric(4,0)", "double precision")),
        "i": "integer",
        "j": random.choice(("smallint", "bigint")),
        "n": random.choice(("numeric(6,2)", "numeric(20,2)")),
        "f": "double precision",
        "s": random.choice(("text", "text", "varchar(40)")),
    }
    if has_time:
        types["d"] = random.choice(TIMES)
    columns = [(KIND_OF[type_], random.choice((0, 0.1, 0.2, 0.4))) for type_ in list(types.values())[1:]]
    values: list[str] = []
    for _ in range(size):
        fresh = ", ".join("NULL" if random.random() < nulls else literal(random, kind) for kind, nulls in columns)
        values.append(random.choice(values) if values and random.random() < 0.15 else fresh)
    ids = random.sample(range(size), size)
    return Table(name, types, [f"({id_}, {rest})" for id_, rest in zip(ids, values, strict=True)])


def make_tables(random: Random) -> list[Table]:
    return [make_table(random, f"t{number}", size) for number, size in enumerate(SIZES)]
