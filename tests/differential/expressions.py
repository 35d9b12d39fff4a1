"""Random expressions that no value can make fail, in any order of evaluation that SQL allows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Protocol

from tables import FAMILY, NUMBERS, TIMES, TYPE_OF, literal

KINDS = ("integer",) * 5 + ("numeric", "numeric", "double", "text", "text", "date", "timestamp")
COMPARISONS = ("=", "=", "<>", "<", "<=", ">", ">=")
# All but the last have stood for several offsets.
ABBREVIATIONS = ("MSK", "MSK", "VET", "SGT", "YEKT", "CLT", "CET")


@dataclass(frozen=True)
class Term:
    sql: str
    kind: str
    is_column: bool = True  # only a column may be named from within a subquery
    is_stored: bool = False  # a table's own column


@dataclass(frozen=True)
class Scope:
    local: Sequence[Term] = ()
    outer: Sequence[Term] = ()
    allows_subqueries: bool = True

    def seen_from_within(self) -> list[Term]:
        return [term for term in (*self.local, *self.local, *self.outer) if term.is_column]

    def plain(self) -> "Scope":
        return replace(self, allows_subqueries=False)


class Subqueries(Protocol):
    def has_room(self) -> bool: ...
    def subquery(self, kinds: Sequence[str], outer: Sequence[Term]) -> str: ...
    def scalar_subquery(self, kind: str, outer: Sequence[Term]) -> str: ...
    def dividing_subquery(self, divisor: Term, outer: Sequence[Term]) -> str: ...


class Expressions:
    def __init__(self, random: Random, subqueries: Subqueries) -> None:
        self.random = random
        self.pick = random.choice
        self.subqueries = subqueries

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def kin(self, kind: str) -> str:
        """A kind that can be compared with this one."""
        return kind if self.chance(0.6) else self.pick(FAMILY[kind])

    def narrower(self, kind: str) -> str:
        """A kind that gives way to this one."""
        return self.pick(FAMILY[kind][: FAMILY[kind].index(kind) + 1])

    def wants_subquery(self, scope: Scope, probability: float) -> bool:
        return scope.allows_subqueries and self.chance(probability) and self.subqueries.has_room()

    def leaf(self, kind: str, scope: Scope) -> str:
        terms = scope.outer if scope.outer and self.chance(0.15) else scope.local
        if self.chance(0.92):
            if exact := [term for term in terms if term.kind == kind]:
                return self.pick(exact).sql
            if related := [term for term in terms if term.kind in FAMILY[kind]]:
                return f"CAST({self.pick(related).sql} AS {TYPE_OF[kind]})"
        return f"CAST(NULL AS {TYPE_OF[kind]})" if self.chance(0.1) else literal(self.random, kind)

    def value(self, kind: str, scope: Scope, depth: int = 2) -> str:
        if self.wants_subquery(scope, 0.05):
            return f"({self.subqueries.scalar_subquery(kind, scope.seen_from_within())})"
        if kind == "integer" and self.wants_subquery(scope, 0.02) and (guarded := self.guarded_subquery(scope)):
            return guarded
        if kind == "boolean" and depth > 0:
            return f"({self.condition(scope, depth - 1)})"
        if depth == 0 or self.chance(0.7):
            return self.leaf(kind, scope)
        first = self.value(kind, scope, depth - 1)
        if self.chance(0.5):
            return self.operation(kind, first, scope, depth - 1)
        second = self.value(self.narrower(kind), scope, depth - 1)
        match self.random.randrange(6):
            case 0:
                return f"CASE WHEN {self.condition(scope, depth - 1)} THEN {first} ELSE {second} END"
            case 1:
                return f"CASE {self.leaf('integer', scope)} WHEN 1 THEN {second} WHEN 2 THEN {first} END"
            case 2:
                return f"NULLIF({first}, {second})"
            case 3:
                return f"{self.pick(('GREATEST', 'LEAST'))}({first}, {second})"
        return f"COALESCE({first}, {second})"

    def guarded_subquery(self, scope: Scope) -> str | None:
        """A subquery that would divide by zero or overflow for the rows that are kept from it."""
        if not (columns := [term for term in scope.local if term.kind == "integer" and term.is_stored]):
            return None
        divisor = self.pick(columns)
        subquery = self.subqueries.dividing_subquery(divisor, scope.seen_from_within())
        return self.pick(
            (
                f"CASE WHEN {divisor.sql} <> 0 THEN {subquery} END",
                f"CASE {divisor.sql} WHEN 0 THEN 0 ELSE {subquery} END",
                f"COALESCE(CASE WHEN {divisor.sql} = 0 THEN 1 END, {subquery})",
            )
        )

    def operation(self, kind: str, first: str, scope: Scope, depth: int) -> str:
        if kind == "text":
            joined = f"({first} || {self.leaf(kind, scope)})"
            return self.pick((joined, f"lower({first})", f"substr({first}, 1, 1)"))
        if kind == "date":
            return f"({first} + {self.random.randint(1, 2)})"
        if kind == "timestamp" and self.chance(0.3):
            earlier = f"({first} - interval '{self.pick((12, 12, 19, 44))} years')"
            zones = self.random.sample(("UTC", self.pick(ABBREVIATIONS)), 2)
            return f"({earlier} AT TIME ZONE '{zones[0]}' AT TIME ZONE '{zones[1]}')"
        if kind == "timestamp":
            return f"({first} {self.pick('+-')} interval '{self.pick(('1 day', '750 minutes', '1 month'))}')"
        second = self.value(self.narrower(kind), scope, depth)
        forms = [f"({first} + {second})", f"({second} - {first})", f"({first} * 2)", f"(- {first})", f"abs({first})"]
        if kind == "integer":
            forms += [f"({first} % 3)", f"({first} / NULLIF({second}, 0))", f"({first} % 5 * ({second} % 4))"]
        return self.pick(forms)

    def condition(self, scope: Scope, depth: int = 2) -> str:
        if self.wants_subquery(scope, 0.25):
            return self.subquery_condition(scope)
        if depth > 0 and self.chance(0.3):
            first = self.condition(scope, depth - 1)
            if self.chance(0.2):
                return self.pick((f"NOT ({first})", f"({first}) IS NOT TRUE", f"({first}) IS NOT FALSE"))
            second = self.condition(scope, depth - 1)
            if self.chance(0.1):
                return f"({first} AND {second} OR {first} AND {self.condition(scope, 0)})"
            return f"({first} {self.pick(('AND', 'OR', 'OR'))} {second})"
        kind = self.pick(scope.local).kind if scope.local else "integer"
        left, negation = self.value(kind, scope, min(depth, 1)), self.pick(("", "NOT "))
        match self.random.randrange(12):
            case 0 | 1:
                return f"{left} IS {self.pick(('', 'NOT ', 'NOT '))}NULL"
            case 2:
                return f"{left} IS {negation}DISTINCT FROM {self.operand(kind, scope)}"
            case 3:
                return f"{left} {negation}BETWEEN {self.operand(kind, scope)} AND {self.operand(kind, scope)}"
            case 4:
                items = (self.operand(kind, scope) for _ in range(self.random.randint(1, 4)))
                return f"{left} {negation}IN ({', '.join(items)})"
            case 5:
                right = f"({self.operand(kind, scope)}, {self.operand('integer', scope)})"
                return f"({left}, {self.leaf('integer', scope)}) {self.pick(COMPARISONS)} {right}"
            case 6 if kind == "text":
                return f"{left} {negation}LIKE '{self.pick(('a%', '_', '%b%'))}'"
        return f"{left} {self.pick(COMPARISONS)} {self.operand(kind, scope)}"

    def operand(self, kind: str, scope: Scope) -> str:
        return literal(self.random, self.kin(kind)) if self.chance(0.5) else self.value(self.kin(kind), scope, 1)

    def subquery_condition(self, scope: Scope) -> str:
        outer, negation = scope.seen_from_within(), self.pick(("", "NOT "))
        kinds = [self.pick(KINDS) for _ in range(2 if self.chance(0.15) else 1)]
        inner_kinds = [self.kin(kind) for kind in kinds]
        left = f"({', '.join(self.value(kind, scope, 1) for kind in kinds)})"
        match self.random.randrange(7):
            case 0 | 1:
                return f"{negation}EXISTS ({self.subqueries.subquery(inner_kinds, outer)})"
            case 2 if len(kinds) == 1:
                return f"{left} {self.pick(COMPARISONS)} ({self.subqueries.scalar_subquery(inner_kinds[0], outer)})"
            case 3 | 4:
                quantifier = f"{self.pick(COMPARISONS)} {self.pick(('ANY', 'ALL'))}"
                return f"{left} {quantifier} ({self.subqueries.subquery(inner_kinds, outer)})"
        return f"{left} {negation}IN ({self.subqueries.subquery(inner_kinds, outer)})"

    def pair(self, left: Sequence[Term], right: Sequence[Term], hashable: bool = False) -> tuple[Term, Term] | None:
        """A term of each side, of kinds that can be compared. PostgreSQL cannot hash a date with a timestamp."""
        for _ in range(10):
            a = self.pick(left)
            kinds = (a.kind,) if hashable and a.kind in TIMES else FAMILY[a.kind]
            if matches := [term for term in right if term.kind in kinds]:
                return a, self.pick(matches)
        return None

    def link(self, left: Sequence[Term], right: Sequence[Term]) -> str:
        """A condition between two sides: mostly an equality, else a range."""
        if not (pair := self.pair(left, right)):
            return "true"
        a, b = pair if self.chance(0.5) else pair[::-1]
        match self.random.randrange(15):
            case 0 | 1:
                return f"{a.sql} {self.pick(COMPARISONS[2:])} {b.sql}"
            case 2:
                return f"{a.sql} IS NOT DISTINCT FROM {b.sql}"
            case 3 if b.kind in NUMBERS:
                return f"{a.sql} BETWEEN {b.sql} - 1 AND {b.sql} + {self.random.randint(0, 2)}"
            case 4:
                upper = self.leaf(pair[1].kind, Scope(right))
                return f"{pair[0].sql} >= {pair[1].sql} AND {pair[0].sql} {self.pick(('<', '<='))} {upper}"
            case 5:
                return f"{self.value(pair[0].kind, Scope(left).plain())} = {pair[1].sql}"
            case 6:
                return f"({a.sql} = {b.sql} OR {self.link(left, right)})"
            case 7:
                bounds = [(self.pick(COMPARISONS[3:]), pair[1].sql)]
                if self.chance(0.5):
                    bounds.append((self.pick(COMPARISONS[3:]), self.leaf(pair[1].kind, Scope(right))))
                return " AND ".join(
                    f"({self.pick((bound, bound, pair[0].sql))} IS NULL OR {pair[0].sql} {operator} {bound})"
                    for operator, bound in bounds
                )
        return f"{a.sql} = {b.sql}"

    def direction(self) -> str:
        return self.pick(("", "", " DESC")) + self.pick(("", "", "", " NULLS FIRST", " NULLS LAST"))

    def aggregate(self, kind: str, scope: Scope, is_window: bool = False) -> str:
        """A call with this kind of result; a window's has {over} where its OVER clause goes.

        A call that named only outer columns would belong to the outer query, so each names a local one or none.
        """
        local = Scope(scope.local, allows_subqueries=scope.allows_subqueries and self.chance(0.3))
        distinct = "DISTINCT " if not is_window and self.chance(0.25) else ""
        columns = replace(local, local=[term for term in scope.local if term.is_column])
        suffix = f" FILTER (WHERE {self.condition(columns, 1)})" if self.chance(0.2) else ""
        suffix += "{over}" if is_window else ""
        if kind == "integer" and self.chance(0.6):
            counted = "*" if self.chance(0.5) else distinct + self.value(self.pick(KINDS), local, 1)
            return f"count({counted}){suffix}"
        argument = self.value(kind, local, 1)
        if kind == "boolean":
            return f"{self.pick(('bool_and', 'bool_or'))}({argument}){suffix}"
        if kind == "text" and not is_window and self.chance(0.2):
            column = self.leaf(kind, local)
            return f"string_agg({distinct}{column}::text, ',' ORDER BY {column}::text){suffix}"
        if kind in NUMBERS and self.chance(0.6):
            own = [term for term in scope.local if term.kind == kind and term.is_column]
            if own and scope.outer and self.chance(0.2):
                argument = f"{self.pick(own).sql} + {self.leaf(kind, Scope(scope.outer))}"
            if kind != "integer" and self.chance(0.3):
                # In quarters again, so that sums of doubles stay exact.
                return f"(floor(avg({distinct}{argument}){suffix} * 4) * 0.25)"
            total = f"sum({distinct}{argument}){suffix}"
            return f"CAST({total} AS bigint)" if kind == "integer" else total
        return f"{self.pick(('min', 'max'))}({argument}){suffix}"

    def outer_aggregate(self, columns: Sequence[Term]) -> Term:
        """A subquery whose aggregate belongs to the query that has `columns`."""
        column, other = self.pick(columns), self.pick(columns)
        if column.kind == "boolean" or self.chance(0.4):
            call = f"count(*) FILTER (WHERE EXISTS (SELECT WHERE {other.sql} IS NOT NULL))"
            return Term(f"(SELECT {call})", "integer", is_column=False)
        argument = self.pick((column.sql, f"(SELECT {column.sql})"))
        return Term(f"(SELECT {self.pick(('min', 'max'))}({argument}))", column.kind, is_column=False)

    def window(self, kind: str, scope: Scope, identity: Sequence[str] | None) -> str:
        """`identity` tells all rows apart. Without one, only calls that treat peers alike are determined."""
        scope = Scope(scope.local).plain()
        keys = [self.pick(scope.local) for _ in range(self.pick((0, 1, 1, 2)))]
        order = [key.sql + self.direction() for key in keys]
        is_total = bool(identity) and self.chance(0.5)
        if is_total:
            order += identity
        partition = [self.pick(scope.local).sql for _ in range(self.pick((0, 1, 1, 2)))]
        clauses = [f"PARTITION BY {', '.join(partition)}"] * bool(partition)
        clauses += [f"ORDER BY {', '.join(order)}"] * bool(order)
        if order and self.chance(0.6):
            has_distance = not is_total and len(keys) == 1 and keys[0].kind in NUMBERS + TIMES
            clauses.append(self.frame(is_total, keys[0].kind if has_distance else None))
        over = f" OVER ({' '.join(clauses)})"
        if kind == "integer" and self.chance(0.4):
            return self.pick(("rank()", "dense_rank()", *(("row_number()", "ntile(3)") * 2 * is_total))) + over
        if is_total and self.chance(0.5):
            value = f"CAST({self.leaf(kind, scope)} AS {TYPE_OF[kind]})"
            default = f"CAST({self.leaf(kind, scope)} AS {TYPE_OF[kind]})"
            calls = (
                "lag({})",
                "lead({}, 2)",
                "lag({}, 1, {})",
                "first_value({})",
                "last_value({})",
                "nth_value({}, 2)",
            )
            return self.pick(calls).format(value, default) + over
        return self.aggregate(kind, scope, is_window=True).replace("{over}", over)

    def frame(self, is_total: bool, distance_kind: str | None) -> str:
        unit = self.pick(("ROWS", "ROWS", "GROUPS", "RANGE") if is_total else ("GROUPS", "RANGE"))
        offsets = ["0", "1", "2"]
        if unit == "RANGE" and distance_kind not in NUMBERS:
            offsets = ["interval '1 day'", "interval '12 hours'"] if distance_kind else []
        bounds = ["UNBOUNDED PRECEDING", "{} PRECEDING", "CURRENT ROW", "{} FOLLOWING", "UNBOUNDED FOLLOWING"]
        bounds = bounds if offsets else bounds[::2]
        first = self.random.randrange(len(bounds) - 1)
        last = self.random.randrange(max(first, 1), len(bounds))
        start, end = (bounds[index].format(self.pick(offsets or [""])) for index in (first, last))
        exclusion = self.pick(("",) * 6 + (" EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"))
        return f"{unit} BETWEEN {start} AND {end}{exclusion}"
