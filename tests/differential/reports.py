"""Random reports on tables of events: the queries of dashboards, much of which a source can answer itself."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from expressions import Scope, Term
from queries import Query, QueryMaker, Relation
from tables import NUMBERS, Table, make_table
from times import TIME_COLUMNS, TIME_KINDS, Calendar, Times

# The last are so much larger than the first that it pays to send keys to them, and to group them below a join.
EVENT_SIZES = (0, 4, 12, 40, 150, 1200)


def make_event_table(calendar: Calendar, number: int, holds_zones: bool, holds_any_instant: bool) -> Table:
    """The flags tell whether its source has timestamptz, and has it for all years."""
    random = calendar.random
    plain = make_table(random, f"e{number}", EVENT_SIZES[number], has_time=False)
    times = {name: kind for name, kind in TIME_COLUMNS.items() if holds_zones or kind != "timestamptz"}
    nulls = random.choice((0, 0.1))

    def value(kind: str) -> str:
        return "NULL" if random.random() < nulls else calendar.value(kind, holds_any_instant or kind != "timestamptz")

    rows = [f"{row[:-1]}, {', '.join(map(value, times.values()))})" for row in plain.rows]
    return Table(plain.name, plain.types | times, rows)


def plain(columns: Sequence[Term]) -> Scope:
    return Scope([term for term in columns if term.kind not in TIME_KINDS]).plain()


class ReportMaker(QueryMaker):
    """Makes one query. `tables` are those of events, by size."""

    def __init__(self, random: Random, tables: Sequence[Table], calendar: Calendar) -> None:
        super().__init__(random, tables)
        self.calendar = calendar
        self.times = Times(calendar, self.watermark)

    def query(self) -> Query:
        forms = (self.listing, self.listing, self.summary, self.summary, self.summary, self.nested_summary)
        forms += (self.ranking, self.combination, self.join_summary, self.join_summary, self.join_summary)
        return self.pick((*forms, self.join_listing))()

    def events(self, *numbers: int) -> Relation:
        return self.aliased(self.tables[self.pick(numbers or (0, 2, 3, *(4, 4, 5, 5, 5) * 3))])

    def watermark(self) -> str:
        table = self.events(0, 1, 1, 2, 3, 4)
        time = self.times.moment(table.columns, self.pick((0, 0, 1))).sql
        if self.chance(0.3):
            return f"(SELECT {time} FROM {table.sql} WHERE {table.identity[0]} = {self.pick('0123')})"
        conditions = [self.expressions.condition(plain(table.columns), 0)] if self.chance(0.4) else []
        return f"(SELECT {self.pick(('min', 'max'))}({time}) FROM {table.sql}{self.where(conditions)})"

    def condition(self, columns: Sequence[Term]) -> str:
        if self.chance(0.25) or not any(term.kind in TIME_KINDS for term in columns):
            return self.expressions.condition(plain(columns), 1)
        if self.chance(0.1):
            return f"({self.times.condition(columns)} OR {self.condition(columns)})"
        return self.times.condition(columns)

    def filtered(self, table: Relation, *links: str, counts: Sequence[int] = (0, 1, 1, 2)) -> Relation:
        conditions = [*links, *(self.condition(table.columns) for _ in range(self.pick(counts)))]
        return replace(table, sql=table.sql + self.where(conditions))

    def key(self, columns: Sequence[Term]) -> Term:
        if self.chance(0.55) and any(term.kind in TIME_KINDS for term in columns):
            return self.times.key(columns)
        return self.pick([term for term in columns if not term.sql.endswith(".id")])

    def measure(self, columns: Sequence[Term]) -> Term:
        """An aggregate whose value is exact."""
        numbers = [term for term in columns if term.kind in NUMBERS]
        suffix = f" FILTER (WHERE {self.condition(columns)})" if self.chance(0.15) else ""
        match self.random.randrange(9):
            case 0 | 1:
                return Term(f"count(*){suffix}", "integer")
            case 2 | 3:
                return Term(
                    f"count({self.pick(('', 'DISTINCT ', 'DISTINCT '))}{self.key(columns).sql}){suffix}", "integer"
                )
            case 4 | 5 if numbers:
                summed = self.pick(numbers)
                total = f"sum({summed.sql}){suffix}"
                return Term(f"CAST({total} AS bigint)" if summed.kind == "integer" else total, summed.kind)
            case 6 if numbers:
                kind = self.pick(numbers).kind
                return Term(self.expressions.aggregate(kind, plain(columns)), kind)
        extreme = self.key(columns)
        return Term(f"{self.pick(('min', 'max'))}({extreme.sql}){suffix}", extreme.kind)

    def shown(self, term: Term) -> str:
        """Python holds only the years 1 to 9999, and ODBC gives no offset from UTC."""
        is_lost = term.kind == "timestamptz" or (term.kind in TIME_KINDS and self.calendar.has_extremes)
        return f"CAST({term.sql} AS text)" if is_lost else term.sql

    def finish(self, terms: Sequence[Term], tail: str, identity: Sequence[str], loose: Sequence[str] = ()) -> Query:
        """Orders the rows, or takes the top N, or neither. The engines round the `loose` results differently."""
        sql = f"SELECT {self.items([*map(self.shown, terms), *loose])} FROM {tail}"
        if not identity or self.chance(0.5):
            return Query(sql, is_ordered=False)
        order = self.sort_keys([self.pick(terms).sql, *identity])
        return Query(f"{sql} ORDER BY {order}{self.limit() if self.chance(0.7) else ''}", is_ordered=True)

    def sort_keys(self, keys: Sequence[str]) -> str:
        return ", ".join(key + self.expressions.direction() for key in keys)

    def listing(self) -> Query:
        table = self.filtered(self.events(), counts=(1, 1, 2))
        if table.sql.startswith(self.tables[-1].name + " ") and self.chance(0.8):
            return Query(f"SELECT count(*), sum({table.identity[0]}) FROM {table.sql}", is_ordered=False)
        return self.finish([table.columns[0], self.key(table.columns)], table.sql, table.identity)

    def grouped(self, rows: Relation, keys: Sequence[Term]) -> tuple[list[Term], str]:
        """The keys and some aggregates, and what follows FROM."""
        measures = [self.measure(rows.columns) for _ in range(self.random.randint(1, 3))]
        tail = rows.sql + (f" GROUP BY {', '.join(key.sql for key in keys)}" if keys else "")
        if self.chance(0.15):
            tail += f" HAVING count(*) {self.pick(('>', '<>', '<'))} {self.pick('125')}"
        return [*keys, *measures], tail

    def summary(self, rows: Relation | None = None, key_columns: Sequence[Term] = ()) -> Query:
        rows = rows or self.filtered(self.events())
        keys = [self.key(key_columns or rows.columns) for _ in range(self.pick((0, 1, 1, 1, 2)))]
        terms, tail = self.grouped(rows, keys)
        identity = [key.sql for key in keys]
        if keys and self.chance(0.2):
            terms.append(self.window(terms, identity))
        numbers = [term.sql for term in rows.columns if term.kind in NUMBERS]
        return self.finish(terms, tail, identity, [f"avg({self.pick(numbers)})"] if self.chance(0.25) else [])

    def window(self, terms: Sequence[Term], identity: Sequence[str]) -> Term:
        numbers = [
            term for term in terms if term.kind in NUMBERS and "extract" not in term.sql and "_part" not in term.sql
        ]
        value = self.pick(numbers).sql if numbers else "1"
        partition = f"PARTITION BY {self.pick(terms).sql} " if self.chance(0.4) else ""
        first = self.pick(terms)
        is_total = self.chance(0.6)
        over = f"{partition}ORDER BY {self.sort_keys([first.sql, *identity * is_total])}"
        if self.chance(0.4):
            calls = ("rank()", "dense_rank()", *("row_number()", f"lag({value})", f"lead({value}, 2)") * is_total)
            return Term(f"{self.pick(calls)} OVER ({over})", "numeric")
        if self.chance(0.7):
            distance = None if is_total or first.kind == "text" else first.kind
            over += " " + self.expressions.frame(is_total, distance)
        return Term(f"{self.pick(('sum', 'sum', 'count', 'min', 'max'))}({value}) OVER ({over})", "numeric")

    def subquery_of(self, terms: Sequence[Term], tail: str) -> Relation:
        return self.derived(f"(SELECT {self.items([term.sql for term in terms])} FROM {tail})", [t.kind for t in terms])

    def nested_summary(self) -> Query:
        """A summary of a summary, or of its top N."""
        rows = self.filtered(self.events())
        keys = [self.pick(plain(rows.columns).local[1:4]), self.times.moment(rows.columns)]
        terms, tail = self.grouped(rows, keys)
        terms = [term for term in terms if "extract" not in term.sql and "_part" not in term.sql or term in keys]
        if self.chance(0.3):
            tail += self.order_by(len(terms)) + self.limit()
        return self.summary(self.filtered(self.subquery_of(terms, tail), counts=(0, 0, 1)))

    def ranking(self) -> Query:
        rows = self.filtered(self.events(0, *(2, 3, 4, 4) * 4))
        terms = [rows.columns[0], self.times.moment(rows.columns, 1), *self.random.sample(rows.columns[1:], 2)]
        terms.append(self.window(terms, rows.identity))
        if self.chance(0.5):
            return self.finish(terms, rows.sql, rows.identity)
        ranked = self.subquery_of(terms, rows.sql)
        tail = f"{ranked.sql} WHERE {ranked.columns[-1].sql} <= {self.pick('123')}"
        return self.finish(ranked.columns, tail, [ranked.columns[0].sql])

    def combination(self) -> Query:
        kind, column = self.pick(TIME_KINDS), self.random.randrange(1, 7)
        branches = []
        for _ in range(self.pick((2, 2, 3))):
            rows = self.filtered(self.events())
            other = rows.columns[column]
            values = [f"CAST({self.times.moment(rows.columns, 1).sql} AS {kind})", other.sql]
            branches.append(f"SELECT {self.items(values)} FROM {rows.sql}")
        sql = branches[0]
        for branch in branches[1:]:
            sql += f" {self.pick(('UNION', 'UNION', 'INTERSECT', 'EXCEPT'))}{self.pick(('', ' ALL'))} {branch}"
        rows = self.derived(f"({sql})", [kind, "text" if other.kind == "text" else "double"])
        if self.chance(0.5):
            return self.finish(rows.columns, rows.sql, [term.sql for term in rows.columns])
        time, value = rows.columns
        return self.finish(
            [value, Term("count(*)", "integer"), Term(f"max({time.sql})", kind)], f"{rows.sql} GROUP BY 1", [value.sql]
        )

    def links(self, facts: Relation, other: Relation) -> list[str]:
        """Keys of one column or several, or a range of time."""
        if self.chance(0.2):
            time, start = (self.times.moment(side.columns, self.pick((0, 0, 1))).sql for side in (facts, other))
            end = self.pick((f"{start} + interval '1 day'", self.times.moment(other.columns, 0).sql))
            links = [self.pick((f"{time} >= {start} AND {time} < {end}", f"{time} BETWEEN {start} AND {end}"))]
            if self.chance(0.7):
                return links
        else:
            links = []
        by_name = [{term.sql.split(".")[1]: term.sql for term in side.columns} for side in (facts, other)]
        pairs = [(name, name) for name in by_name[0] if name in by_name[1]]
        pairs += [("i", "id"), ("j", "id"), ("id", "i"), ("k", "i"), ("i", "j"), ("ts", "day")]
        for left, right in self.random.sample(pairs, self.pick((1, 1, 1, 2, 2, 3))):
            links.append(
                f"{by_name[0][left]} {'IS NOT DISTINCT FROM' if self.chance(0.05) else '='} {by_name[1][right]}"
            )
        return links

    def many_keys(self, facts: Relation) -> Relation:
        """More keys than one list may hold."""
        alias = self.name("g")
        series = f"(SELECT g AS id, g % 7 AS i FROM generate_series({self.pick((-11_000, -5, 300))}, 11000) g) {alias}"
        links = [
            f"{column.sql} = {alias}.{column.sql.split('.')[1]}" for column in facts.columns[: self.pick((1, 3)) : 2]
        ]
        return replace(
            facts,
            sql=f"{facts.sql} JOIN {series} ON {' AND '.join(links)}",
            columns=[*facts.columns, Term(f"{alias}.i", "integer")],
        )

    def joined_events(self, facts: Relation) -> tuple[Relation, Sequence[Term]]:
        """The rows, and the columns by which they are best grouped."""
        if self.chance(0.02):
            return self.filtered(self.many_keys(facts)), ()
        other = self.events(0, *(1, 1, 1, 2, 2, 3) * 3)
        links, counts = self.links(facts, other), (0, 0, 1)
        if self.chance(0.25):
            outer, inner = self.pick(((facts, other), (other, facts)))
            test = f"EXISTS (SELECT FROM {self.filtered(inner, *links, counts=counts).sql})"
            if self.chance(0.3):
                test = f"{outer.columns[2].sql} IN (SELECT {inner.columns[3].sql} FROM {self.filtered(inner).sql})"
            return self.filtered(outer, self.pick(("", "", "NOT ")) + test, counts=counts), ()
        if self.chance(0.2):
            links.append(self.condition(self.pick((facts, other)).columns))
        left, right = self.pick(((facts, other), (other, facts)))
        sql = f"{left.sql} {self.pick(('JOIN', 'JOIN', 'LEFT JOIN'))} {right.sql} ON {' AND '.join(links)}"
        rows = self.combine(left, right, sql)
        if self.chance(0.15):
            third = self.events(1, 1, 2)
            join = f"{self.pick(('JOIN', 'LEFT JOIN'))} {third.sql} ON {' AND '.join(self.links(facts, third))}"
            rows = self.combine(rows, third, f"{sql} {join}")
        # Aggregates mostly read the facts alone, and only then can those be grouped first.
        measured = facts.columns if self.chance(0.7) else rows.columns
        return replace(self.filtered(rows, counts=counts), columns=measured), other.columns * 3 + facts.columns

    def join_summary(self) -> Query:
        return self.summary(*self.joined_events(self.events()))

    def join_listing(self) -> Query:
        rows, _ = self.joined_events(self.events(3, 4, 4))
        return self.finish(
            [*(Term(id_, "integer") for id_ in rows.identity), self.key(rows.columns)], rows.sql, rows.identity
        )
