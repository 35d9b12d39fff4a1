"""Queries whose keys are of the types that do not compare by their bytes, such as 1.0 and 1.00.

Which of two equal values stands for their group is not determined, so a group is shown by the ids of its rows.
"""

from dataclasses import dataclass
from random import Random

from expressions import COMPARISONS
from queries import JOINS, Query
from tables import Table

SIZES = (2, 7, 12, 45)
NUMERICS = ("0", "0.00", "1", "1.0", "1.00", "-1.5", "1e-18", "1e18", "999999999999999999", "1e40", "NaN", "-Infinity")


@dataclass(frozen=True)
class Kind:
    type_name: str  # {} stands for what makes a declared name unique
    values: tuple[str, ...]
    same_type: tuple[str, ...] = ()  # expressions on @ that give the type again
    others: tuple[str, ...] = ()
    has_extremes: bool = True


KINDS = {
    "plain": Kind(
        "numeric", NUMERICS, ("(@ + 1)", "(@ * 1.0)", "round(@)", "(@ / 3)", "coalesce(@, 1.000)"), ("scale(@)",)
    ),
    "list": Kind(
        "integer[]",
        ("{}", "{1}", "{1,NULL}", "{1,2}", "[0:1]={1,2}", "{{1,2}}", "{{1},{2}}", "{2}", "{-1,5,7,9}"),
        ("@[1:1]", "@[:2]"),
        ("@[1]", "cardinality(@)", "array_dims(@)", "1 = ANY (@)", "@ @> '{1}'"),
    ),
    "sums": Kind("numeric[]", ("{1.0}", "{1.00}", "{1,NULL}", "{NaN}", "{}", "{1e30,2}"), ("(@ || 1.0)",), ("@[1]",)),
    "doc": Kind(
        "jsonb",
        (
            "null",
            "1",
            "1.0",
            '"a"',
            "true",
            "[]",
            "[1]",
            "[1.00]",
            "{}",
            '{"a": 1}',
            '{"a": 1.0, "b": [2]}',
            '{"bb": {}}',
        ),
        ("(@ -> 'a')", "(@ -> 0)", "jsonb_build_array(@)"),
        ("@ ->> 'a'", "jsonb_typeof(@)", "@ @> '1'", "jsonb_exists(@, 'a')"),
        has_extremes=False,
    ),
    "pair": Kind("pair_{}", ("(1,a)", "(1.0,a)", "(1,)", "(,)", "(2,)", '(1,"a b")'), (), ("(@).n", "(@).s"), False),
    "tier": Kind("tier_{}", ("silver", "gold", "platinum, the highest")),
    "host": Kind(
        "inet", ("10.0.0.1", "10.0.0.1/32", "10.0.0.1/8", "9.0.0.0/8", "::1"), ("set_masklen(@, 8)",), ("host(@)",)
    ),
    "cash": Kind("money", ("0", "1.5", "-2", "$1,000.00"), ("(@ * 2)",), ("@::numeric",)),
    "clock": Kind(
        "timetz", ("10:00+00", "12:00+02", "23:30-05", "00:00+00"), ("(@ + interval '2 hours')",), ("@::time",)
    ),
    "due": Kind(
        "date", ("infinity", "-infinity", "2024-02-29", "2024-03-01"), ("(@ + 1)",), ("isfinite(@)", "@::timestamp")
    ),
    "word": Kind(
        "text COLLATE loose_{}", ("a", "A", "ä", "b", "", "a longer text", "A LONGER TEXT"), ("upper(@)", "(@ || 'b')")
    ),
}


def declarations(tag: str) -> list[str]:
    return [
        f"CREATE TYPE pair_{tag} AS (n numeric, s text)",
        f"CREATE TYPE tier_{tag} AS ENUM ('silver', 'gold', 'platinum, the highest')",
        f"CREATE COLLATION loose_{tag} (provider = icu, locale = 'und-u-ks-level1', deterministic = false)",
    ]


def make_keyed_tables(random: Random, tag: str) -> list[Table]:
    types = {"id": "integer"} | {name: kind.type_name.format(tag) for name, kind in KINDS.items()}

    def row(number: int) -> str:
        cells = ("NULL" if random.random() < 0.15 else f"'{random.choice(kind.values)}'" for kind in KINDS.values())
        return f"({number}, {', '.join(cells)})"

    return [Table(f"k{size}", types, [row(number) for number in range(size)]) for size in SIZES]


class KeyedMaker:
    """Makes one query."""

    def __init__(self, random: Random) -> None:
        self.pick = random.choice
        self.columns = random.sample(list(KINDS), random.choice((1, 1, 2)))
        self.first = self.columns[0]

    def key(self, alias: str, column: str) -> str:
        return self.pick(("@", "@", self.pick(KINDS[column].same_type or ("@",)))).replace("@", f"{alias}.{column}", 1)

    def keys(self, alias: str) -> str:
        return ", ".join(self.key(alias, column) for column in self.columns)

    def order(self, alias: str) -> str:
        return ", ".join(self.key(alias, column) + self.pick(("", " DESC", " NULLS FIRST")) for column in self.columns)

    def shown(self, alias: str) -> str:
        kind = KINDS[self.first]
        form = self.pick(("@", *kind.same_type, *kind.others)).replace("@", f"{alias}.{self.first}", 1)
        return f'({form})::text COLLATE "C"'

    def table(self, alias: str) -> str:
        return f"k{self.pick(SIZES)} {alias}"

    def where(self, alias: str) -> str:
        key, values = self.key(alias, self.first), KINDS[self.first].values
        # PostgreSQL does not read a literal as the row beside it.
        typed = f"COALESCE('{{}}', {key})" if self.first == "pair" else "'{}'"
        tests = (
            f"{key} {self.pick(COMPARISONS)} {typed.format(self.pick(values))}",
            f"{key} IN ({typed.format(values[1])}, {typed.format(self.pick(values))})",
        )
        return self.pick(("", "", f" WHERE {self.pick(tests)}"))

    def link(self, operators: tuple[str, ...] = ("=", "=", "=", "<", ">=", "IS NOT DISTINCT FROM")) -> str:
        return " AND ".join(
            f"{self.key('a', name)} {self.pick(operators)} {self.key('b', name)}" for name in self.columns
        )

    def query(self) -> Query:
        rows, other = f"{self.table('a')}{self.where('a')}", self.table("b")
        if self.pick((True, False, False, False, False)):
            return Query(f"SELECT id, {self.shown('a')} FROM {rows} ORDER BY {self.order('a')}, id", is_ordered=True)
        join, key, negation = self.pick(JOINS), self.key("a", self.first), self.pick(("", "NOT "))
        link = self.link(("=",)) if join == "FULL JOIN" else self.link()
        extreme = f"{self.pick(('min', 'max'))}({self.key('b', self.first)})"
        operation = self.pick(("UNION", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"))
        forms = [
            f"SELECT a.id, b.id, {self.shown('b')} FROM {self.table('a')} {join} {other} ON {link}",
            f"SELECT a.id, b.id FROM {self.table('a')} {join} {other} ON {link}{self.where('a')}",
            f"SELECT sum(id), count(*), count(DISTINCT {key}) FROM {rows} GROUP BY {self.keys('a')}",
            f"SELECT sum(id), count(*) FROM {rows} GROUP BY ROLLUP ({', '.join(self.columns)})",
            f"SELECT id, rank() OVER (ORDER BY {self.order('a')}), sum(id) OVER (PARTITION BY {key}) FROM {rows}",
            (
                f"SELECT count(*) FROM (SELECT {self.keys('a')} FROM {rows} "
                f"{operation} SELECT {self.keys('b')} FROM {other}) s"
            ),
            f"SELECT id, {key} {negation}IN (SELECT {self.key('b', self.first)} FROM {other}) FROM {rows}",
            f"SELECT id, (SELECT min({self.shown('a')} || b.id) FROM {other} WHERE {link}) FROM {rows}",
            f"SELECT id, {negation}EXISTS (SELECT FROM {other} WHERE {link}) FROM {rows}",
            f"SELECT DISTINCT ON ({self.first}) id FROM {rows} ORDER BY {self.first}, id",
        ]
        if KINDS[self.first].has_extremes:
            forms.append(f"SELECT id, {key} {self.pick(COMPARISONS)} (SELECT {extreme} FROM {other}) FROM {rows}")
        return Query(self.pick(forms), is_ordered=False)
