"""Random queries whose answer is determined: whatever cuts or numbers rows does so by a total order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from expressions import KINDS, Expressions, Scope, Term
from tables import FAMILY, KIND_OF, NUMBERS, Table, literal

# A bound on the product of the sizes of a query's tables, and so on its work.
MOST_COMBINATIONS = 20_000
JOINS = ("JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")


@dataclass(frozen=True)
class Query:
    sql: str
    is_ordered: bool


@dataclass(frozen=True)
class Relation:
    sql: str
    columns: list[Term]
    identity: list[str] | None = None  # columns that together tell all rows apart
    is_join: bool = False


@dataclass(frozen=True)
class Cte:
    name: str
    kinds: list[str]
    size: int


class QueryMaker:
    """Makes one query."""

    def __init__(self, random: Random, tables: Sequence[Table]) -> None:
        self.random = random
        self.pick = random.choice
        self.tables = tables
        self.expressions = Expressions(random, self)
        self.chance = self.expressions.chance
        self.relations_left = self.pick((1, 2, 2, 3, 3, 4, 4, 5, 6, 7))
        self.combinations = 1
        self.names = 0
        self.ctes: list[Cte] = []

    def has_room(self) -> bool:
        return self.relations_left > 0

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def kinds(self, least: int, most: int) -> list[str]:
        count = self.random.randint(least, most)
        return ["boolean" if self.chance(0.06) else self.pick(KINDS) for _ in range(count)]

    def query(self) -> Query:
        kinds = self.kinds(1, 4)
        if self.chance(0.04):
            return Query(self.quotients(), is_ordered=False)
        if self.chance(0.03):
            return Query(self.equal_keys(), is_ordered=False)
        if self.chance(0.005):
            return Query(self.many_subqueries(), is_ordered=False)
        if self.chance(0.02):
            return Query(self.distinct_on_with_series(kinds), is_ordered=False)
        if self.chance(0.3):
            return Query(self.subquery(kinds, (), must_order=True), is_ordered=True)
        return Query(self.subquery(kinds, ()), is_ordered=False)

    def quotients(self) -> str:
        kinds = [self.pick(KINDS), self.pick(NUMBERS), self.pick(NUMBERS)]
        return f"SELECT c1, avg(c2), sum(c2) / NULLIF(sum(c3), 0) FROM ({self.subquery(kinds, ())}) q GROUP BY c1"

    def equal_keys(self) -> str:
        """Grouping sets whose keys are constants, or one column twice. PostgreSQL 15 is sure of them only on top."""
        table = self.table()
        columns = [term.sql for term in self.random.sample(table.columns, 2)]
        keys = [self.pick((*columns, columns[0], literal(self.random, self.pick(KINDS)))) for _ in range(3)]
        form = self.pick(
            ("ROLLUP ({}, {}, {})", "CUBE ({}, {}, {})", "{}, ROLLUP ({}, {})", "GROUPING SETS ({}, {}, {})")
        )
        sets = form.format(*self.random.sample(("c1", "c2", "c3"), 3))
        if self.chance(0.5):
            return f"SELECT {self.items(keys)}, count(*) FROM {table.sql} GROUP BY {sets}"
        rows = f"SELECT {self.items(keys)} FROM {table.sql} OFFSET 0"
        return f"SELECT c1, c2, c3, GROUPING(c1, c2), count(*) FROM ({rows}) q GROUP BY {sets}"

    def many_subqueries(self) -> str:
        """So many that Tenon plans them in blocks."""
        table, values = self.table(), []
        scope, combinations = Scope(table.columns), self.combinations
        for _ in range(self.random.randint(35, 50)):
            self.relations_left, self.combinations = 1, combinations
            match self.random.randrange(4):
                case 0:
                    values.append(f"({self.expressions.subquery_condition(scope)})")
                case 1:
                    values.append(self.expressions.guarded_subquery(scope) or "1")
                case _:
                    values.append(f"({self.scalar_subquery(self.pick(KINDS), table.columns)})")
        return f"SELECT {self.items(values)} FROM {table.sql}"

    def distinct_on_with_series(self, kinds: Sequence[str]) -> str:
        names = ", ".join(f"c{position}" for position in range(1, len(kinds) + 1))
        order = self.order_by(len(kinds) + self.pick((0, 0, 1)), [1])
        series = f"generate_series(1, {self.random.randint(1, 3)})"
        return f"SELECT DISTINCT ON (1) {names}, {series} FROM ({self.subquery(kinds, ())}) q{order}"

    def dividing_subquery(self, divisor: Term, outer: Sequence[Term]) -> str:
        table = self.table()
        own = self.pick([term for term in table.columns if term.kind == "integer"]).sql
        if self.chance(0.5):
            return self.failing_subquery(table, divisor)
        links = [self.expressions.link(table.columns, outer)] if self.chance(0.5) else []
        quotient = f"12 / {divisor.sql}"
        rows = f"FROM {table.sql}{self.where(links)}"
        matches = f"FROM {table.sql}{self.where([*links, f'{own} < {quotient}'])}"
        return self.pick(
            (
                f"(SELECT max({own} + {quotient}) {rows})",
                f"(SELECT count(*) / {divisor.sql} {rows})",
                f"(SELECT {own} / {divisor.sql} {rows} ORDER BY 1 LIMIT 1)",
                f"(SELECT count(*) {matches})",
                f"CAST(EXISTS (SELECT {matches}) AS integer)",
                f"CAST({quotient} IN (SELECT {own} {rows}) AS integer)",
            )
        )

    def failing_subquery(self, table: Relation, divisor: Term) -> str:
        """One whose own rows make it fail: those that match a divisor of 0, or any."""
        own, other = table.columns[2].sql, self.table()
        is_zero = f"CAST({own} = 0 AS integer)"
        rows, key = f"{table.sql} WHERE {own} = {divisor.sql}", other.columns[2].sql
        matching = (
            f"(SELECT max(2147483647 + {is_zero}) % 7 FROM {rows})",
            f"(SELECT CAST(sum({is_zero} * float8 '1e308') AS integer) FROM {rows})",
            f"(SELECT count(*) FROM {other.sql} JOIN {table.sql} ON {key} = 12 / {own} WHERE {own} = {divisor.sql})",
            f"(SELECT max(x) FROM (SELECT 12 / {own} AS x FROM {rows} ORDER BY {table.identity[0]} LIMIT 2) q)",
        )
        any_row = (
            f"(SELECT count(*) FROM {other.sql} JOIN {table.sql} ON {key} = 12 / ({own} - {own}))",
            f"(SELECT max({own} + 2147483647) FROM {table.sql})",
            f"(SELECT count(*) FROM {table.sql} WHERE 12 / ({own} - {own}) = {divisor.sql})",
            f"(WITH w AS MATERIALIZED (SELECT 1 / ({own} - {own}) AS x FROM {table.sql}) SELECT max(x) FROM w)",
            f"(WITH w AS (SELECT {own} + 2147483647 AS x FROM {table.sql}) SELECT count(*) FROM w NATURAL JOIN w v)",
        )
        return self.pick((self.pick(matching), f"CASE WHEN {divisor.sql} > 100 THEN {self.pick(any_row)} ELSE 1 END"))

    def subquery(self, kinds: Sequence[str], outer: Sequence[Term], must_order: bool = False) -> str:
        """Its columns are c1, c2 and so on."""
        known = len(self.ctes)
        prefix = self.with_clause(outer) if self.relations_left > 1 and self.chance(0.1) else ""
        if self.relations_left > 1 and self.chance(0.14):
            sql = self.set_operation(kinds, outer)
        elif self.chance(0.05):
            keys = self.random.sample(range(1, len(kinds) + 1), self.random.randint(1, len(kinds)))
            quantifier = f"DISTINCT ON ({', '.join(map(str, keys))}) "
            sql, must_order = self.select(kinds, outer, quantifier) + self.order_by(len(kinds), keys), None
        else:
            sql = self.select(kinds, outer, "DISTINCT " if self.chance(0.1) else "")
        if must_order or (must_order is not None and self.chance(0.08)):
            sql += self.order_by(len(kinds)) + (self.limit() if not must_order or self.chance(0.4) else "")
        del self.ctes[known:]
        return prefix + sql

    def scalar_subquery(self, kind: str, outer: Sequence[Term]) -> str:
        form = self.random.randrange(6)
        if form == 0:
            return self.select([kind], outer) + self.order_by(1) + " LIMIT 1"
        if form == 1:
            return self.latest_row([kind], outer)
        if form == 2:
            table = self.table()
            key = self.expressions.leaf("integer", Scope(outer))
            value = self.expressions.value(kind, Scope(table.columns, outer))
            return f"SELECT {value} FROM {table.sql} WHERE {table.identity[0]} = {key}"
        source, scope = self.source(outer)
        having = f" HAVING count(*) {self.pick(('>', '<>', '<'))} {self.pick('012')}" if self.chance(0.15) else ""
        return f"SELECT {self.expressions.aggregate(kind, scope)}{source.sql}{having}"

    def latest_row(self, kinds: Sequence[str], outer: Sequence[Term]) -> str:
        """An as-of lookup. Rows that tie on the time give the same values, or id parts them."""
        table = self.table()
        pair = self.expressions.pair(table.columns, outer) if outer else None
        time = pair[0] if pair else self.pick(table.columns)
        backwards = self.chance(0.7)
        conditions = [f"{time.sql} {'<' if backwards else '>'}{self.pick(('', '='))} {pair[1].sql}"] if pair else []
        if outer and self.chance(0.7) and (key := self.expressions.pair(table.columns, outer)):
            conditions.append(f"{key[0].sql} = {key[1].sql}")
        if self.chance(0.25):
            conditions.append(self.expressions.condition(Scope(table.columns, outer), 1))
        order = time.sql + (" DESC" if backwards != self.chance(0.1) else "")
        if time.sql in table.identity:
            visible = table.columns
        elif self.chance(0.5):
            visible = [time]
        else:
            visible, order = table.columns, f"{order}, {table.identity[0]}"
        items = self.items([self.expressions.value(kind, Scope(visible).plain(), 1) for kind in kinds])
        return f"SELECT {items} FROM {table.sql}{self.where(conditions)} ORDER BY {order} LIMIT 1"

    def order_by(self, width: int, first: Sequence[int] = ()) -> str:
        rest = [position for position in self.random.sample(range(1, width + 1), width) if position not in first]
        return " ORDER BY " + ", ".join(f"{position}{self.expressions.direction()}" for position in (*first, *rest))

    def limit(self) -> str:
        count, offset = self.pick((0, 1, 1, 2, 3, 5, 10)), self.random.randint(1, 3)
        with_ties = f" FETCH FIRST {count} ROWS WITH TIES"
        return self.pick((f" LIMIT {count}", f" LIMIT {count} OFFSET {offset}", f" OFFSET {offset}", with_ties))

    def with_clause(self, outer: Sequence[Term]) -> str:
        name, before = self.name("w"), self.combinations
        if self.chance(0.2):
            return self.recursive_clause(name)
        kinds = ["integer", *self.kinds(1, 3)]
        self.relations_left -= 1
        body = self.subquery(kinds, outer)
        self.relations_left += 1
        self.ctes.append(Cte(name, kinds, self.combinations // before))
        self.combinations = before
        return f"WITH {name} AS {self.pick(('', '', 'MATERIALIZED ', 'NOT MATERIALIZED '))}({body}) "

    def recursive_clause(self, name: str) -> str:
        start, step = self.pick(self.tables[1:5]), self.pick(self.tables[2:6])
        # Either the depth is bounded, or UNION ends the cycles.
        union, depth = self.pick((("UNION ALL", "c2 + 1"), ("UNION", "c2 + 1"), ("UNION", "c2")))
        self.ctes.append(Cte(name, ["integer", "integer"], 20))
        return (
            f"WITH RECURSIVE {name} (c1, c2) AS (SELECT i, 0 FROM {start.name} {union} SELECT e.i, {depth} "
            f"FROM {name} {self.pick(JOINS[:3])} {step.name} e ON c1 = e.{self.pick(('id', 'j', 'k'))} WHERE c2 < 3) "
        )

    def set_operation(self, kinds: Sequence[str], outer: Sequence[Term]) -> str:
        sides = [kinds, [self.expressions.narrower(kind) for kind in kinds]]
        self.random.shuffle(sides)
        self.relations_left -= 1
        left = self.subquery(sides[0], outer)
        self.relations_left += 1
        operator = self.pick(("UNION", "UNION", "INTERSECT", "EXCEPT")) + self.pick(("", " ALL"))
        return f"({left}) {operator} ({self.subquery(sides[1], outer)})"

    @staticmethod
    def items(values: Sequence[str]) -> str:
        return ", ".join(f"{value} AS c{position}" for position, value in enumerate(values, 1))

    @staticmethod
    def where(conditions: Sequence[str]) -> str:
        return f" WHERE {' AND '.join(conditions)}" if conditions else ""

    def select(self, kinds: Sequence[str], outer: Sequence[Term], quantifier: str = "") -> str:
        source, scope = self.source(outer)
        tail, identity = source.sql, source.identity
        if self.chance(0.25):
            # PostgreSQL 15 takes a key that WHERE pins for a constant, though a grouping set may make it NULL.
            grouping, scope, identity = self.grouping(kinds, scope, has_sets="DISTINCT ON" not in quantifier)
            tail += grouping
        has_windows = self.chance(0.13)
        values = [
            self.expressions.window(kind, scope, identity)
            if has_windows and self.chance(0.6)
            else self.expressions.value(kind, scope)
            for kind in kinds
        ]
        return f"SELECT {quantifier}{self.items(values)}{tail}"

    def grouping(self, kinds: Sequence[str], scope: Scope, has_sets: bool) -> tuple[str, Scope, list[str] | None]:
        """GROUP BY and HAVING, what can be named after them, and what tells the groups apart."""
        terms = [Term(self.expressions.aggregate(kind, scope), kind, is_column=False) for kind in (*kinds, "integer")]
        # PostgreSQL 15 confuses grouping sets' keys that turn out to be one expression, so they are stored columns.
        stored = [term for term in scope.local if term.is_stored]
        if stored and self.chance(0.15):
            terms.append(self.expressions.outer_aggregate(stored))
        if stored and self.chance(0.25) and has_sets:
            keys = self.random.sample(stored, self.random.randint(1, 3))
            names = [key.sql for key in keys]
            listed = ", ".join(names)
            sets = ", ".join(f"({', '.join(n for n in names if self.chance(0.5))})" for _ in range(2))
            forms = (f"ROLLUP ({listed})", f"CUBE ({listed})", f"GROUPING SETS (({listed}), {sets})")
            clause, identity = " GROUP BY " + self.pick((*forms, f"{names[0]}, ROLLUP ({listed})")), None
            call = f"GROUPING({listed})"
            terms.append(Term(self.pick((call, call, f"(SELECT {call})")), "integer", is_column=False))
        else:
            keys = [self.grouping_key(scope) for _ in range(self.pick((0, 1, 1, 1, 2, 3)))]
            identity = [key.sql for key in keys]
            clause = f" GROUP BY {', '.join(identity)}" if keys else " GROUP BY ()"
            if not keys and self.chance(0.8):
                clause = " HAVING count(*) >= 0"  # the select list may turn out to have no aggregate
        grouped = replace(scope, local=[*keys, *terms])
        if self.chance(0.3):
            clause += f" {'AND' if 'HAVING' in clause else 'HAVING'} {self.expressions.condition(grouped, 1)}"
        return clause, grouped, identity

    def grouping_key(self, scope: Scope) -> Term:
        term = self.pick(scope.local)
        if self.chance(0.85):
            return term
        return Term(f"COALESCE({term.sql}, {literal(self.random, term.kind)})", term.kind, is_column=False)

    def source(self, outer: Sequence[Term]) -> tuple[Relation, Scope]:
        """FROM and WHERE."""
        relation = self.joined(outer)
        conditions = []
        while self.has_room() and self.chance(0.15):
            other = self.primary(outer, relation.columns)
            if self.chance(0.9):
                conditions.append(self.expressions.link(relation.columns, other.columns))
            relation = self.combine(relation, other, f"{relation.sql}, {other.sql}")
        scope = Scope(relation.columns, outer)
        for probability in (0.7, 0.15) if outer else ():
            if self.chance(probability):
                conditions.append(self.expressions.link(relation.columns, outer))
        if self.expressions.wants_subquery(scope, 0.3):
            conditions.append(self.expressions.subquery_condition(scope))
        if self.chance(0.35):
            conditions.append(self.expressions.condition(scope))
        return replace(relation, sql=f" FROM {relation.sql}{self.where(conditions)}"), scope

    @staticmethod
    def combine(left: Relation, right: Relation, sql: str) -> Relation:
        identity = left.identity + right.identity if left.identity and right.identity else None
        return Relation(sql, left.columns + right.columns, identity, is_join=True)

    def joined(self, outer: Sequence[Term]) -> Relation:
        left = self.primary(outer)
        while self.has_room() and self.chance(0.5):
            left = self.join(left, outer)
        return left

    def join(self, left: Relation, outer: Sequence[Term]) -> Relation:
        join = self.pick(JOINS)
        if self.chance(0.15):
            right = self.joined(outer)
        else:
            right = self.primary(outer, () if join in ("RIGHT JOIN", "FULL JOIN") else left.columns)
        right_sql = f"({right.sql})" if right.is_join else right.sql
        is_lateral = right.sql.startswith("LATERAL")
        pair = self.expressions.pair(left.columns, right.columns, hashable=True)
        if self.chance(0.04) or not pair:
            return self.combine(left, right, f"{left.sql} CROSS JOIN {right_sql}")
        if join == "FULL JOIN":
            conditions = [f"{pair[0].sql} = {pair[1].sql}"]
        else:
            conditions = [] if is_lateral and self.chance(0.7) else [self.expressions.link(left.columns, right.columns)]
        if self.chance(0.15):
            conditions.append(self.expressions.link(left.columns, right.columns))
        if self.chance(0.3):
            seen = self.pick((left.columns, right.columns, left.columns + right.columns))
            # Tenon refuses a subquery that reads both sides in the ON of a FULL JOIN.
            is_refused = join == "FULL JOIN" and seen not in (left.columns, right.columns)
            conditions.append(self.expressions.condition(Scope(seen, outer, self.chance(0.4) and not is_refused), 1))
        return self.combine(left, right, f"{left.sql} {join} {right_sql} ON {' AND '.join(conditions) or 'true'}")

    def primary(self, outer: Sequence[Term], beside: Sequence[Term] = ()) -> Relation:
        """One item of FROM, which may name the columns `beside` it by LATERAL."""
        if self.ctes and self.chance(0.6):
            cte = self.pick(self.ctes)
            if self.combinations * cte.size <= MOST_COMBINATIONS:
                self.relations_left -= 1
                self.combinations *= cte.size
                return self.derived(cte.name, cte.kinds)
        if not self.has_room() or self.chance(0.62):
            return self.table()
        kinds = [self.pick(NUMBERS), *self.kinds(0, 3)]
        if beside and self.chance(0.5):
            make = self.latest_row if self.chance(0.4) else self.subquery
            return self.derived(f"LATERAL ({make(kinds, [*beside, *beside, *outer])})", kinds)
        if self.chance(0.12):
            return self.values(kinds, outer)
        if self.relations_left > 1 and self.chance(0.2):
            return self.join_by_name()
        return self.derived(f"({self.subquery(kinds, outer)})", kinds)

    def derived(self, sql: str, kinds: Sequence[str], names_columns: bool = False) -> Relation:
        alias = self.name("q")
        names = [f"c{position}" for position in range(1, len(kinds) + 1)]
        columns = [Term(f"{alias}.{name}", kind) for name, kind in zip(names, kinds, strict=True)]
        return Relation(f"{sql} {alias}" + (f" ({', '.join(names)})" if names_columns else ""), columns)

    def values(self, kinds: Sequence[str], outer: Sequence[Term]) -> Relation:
        count = self.random.randint(1, 3)
        self.relations_left -= 1
        self.combinations *= count
        rows = (", ".join(self.expressions.leaf(kind, Scope((), outer)) for kind in kinds) for _ in range(count))
        return self.derived(f"(VALUES ({'), ('.join(rows)}))", kinds, names_columns=True)

    def join_by_name(self) -> Relation:
        """USING or NATURAL, in a subquery of its own so that the merged columns' names are not ambiguous."""
        left, right = self.table(), self.table()
        kinds = {}
        for name in self.random.sample(("k", "i", "j", "s", "n"), self.pick((1, 1, 2))):
            sides = [term.kind for term in left.columns + right.columns if term.sql.endswith(f".{name}")]
            kinds[name] = max(sides, key=FAMILY[sides[0]].index)
        names, join = ", ".join(kinds), self.pick(JOINS)
        if self.chance(0.3):
            others = [self.pick(left.columns)]
            source = f"{left.sql} NATURAL {join} (SELECT {names} FROM {right.sql}) {self.name('q')}"
        else:
            others = [self.pick(left.columns), self.pick(right.columns)]
            source = f"{left.sql} {join} {right.sql} USING ({names})"
        items = self.items([*kinds, *(term.sql for term in others)])
        return self.derived(f"(SELECT {items} FROM {source})", [*kinds.values(), *(term.kind for term in others)])

    def table(self) -> Relation:
        fitting = [table for table in self.tables[2:] if self.combinations * len(table.rows) <= MOST_COMBINATIONS]
        table = self.pick(fitting if fitting and self.chance(0.95) else self.tables[:2])
        self.relations_left -= 1
        self.combinations *= max(len(table.rows), 1)
        return self.aliased(table)

    def aliased(self, table: Table) -> Relation:
        alias = self.name("a")
        columns = [Term(f"{alias}.{name}", KIND_OF[type_], is_stored=True) for name, type_ in table.types.items()]
        return Relation(f"{table.name} {alias}", columns, [f"{alias}.id"])
