"""Awkward dates and times, and random functions of them and bounds on them that no value can make fail."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from random import Random

from expressions import COMPARISONS, Term

TIME_COLUMNS = {"day": "date", "ts": "timestamp", "tz": "timestamptz"}
TIME_KINDS = tuple(TIME_COLUMNS.values())
# Where the clocks changed: in UTC, and then on the wall. Some skip or repeat a midnight, half an hour or a whole day.
CLOCK_CHANGES = {
    "America/New_York": ("2024-03-10 07:00", "2024-11-03 06:00", "2024-03-10 02:30", "2024-11-03 01:30"),
    "Europe/Berlin": ("2024-03-31 01:00", "2024-10-27 01:00", "2024-03-31 02:00", "2024-10-27 02:30"),
    "America/Sao_Paulo": ("2018-11-04 03:00", "2019-02-17 02:00", "2018-11-04 00:00", "2019-02-16 23:30"),
    "America/Havana": ("2024-03-10 05:00", "2024-11-03 05:00", "2024-03-10 00:00", "2024-11-03 00:00"),
    "Australia/Lord_Howe": ("2024-04-06 15:00", "2024-10-05 15:30", "2024-04-07 01:45", "2024-10-06 02:15"),
    "Pacific/Apia": ("2011-12-30 10:00", "2011-12-30 00:00", "2011-12-31 00:00"),
    "Asia/Kolkata": ("2023-12-31 18:30", "2024-02-29 18:30"),
    "UTC": (),
}
# Ends of months, quarters, weeks, ISO years, decades and centuries.
BOUNDARIES = ("2024-02-29", "2024-03-01", "2023-03-01", "2024-01-31", "2024-04-01", "2024-01-01", "2024-12-30")
BOUNDARIES += ("2021-01-03", "2020-01-01", "2000-01-01", "2001-01-01")
EXTREMES = ("0001-01-01", "0001-01-02 12:00", "1582-10-10", "1900-03-01", "1969-12-31 23:59:59.5", "2038-01-19 03:15")
EXTREMES += ("9999-12-31", "9999-12-31 23:59:59.999999")
NUDGES = (0, 0, 0, 0, 0, -1e-6, 1e-6, -0.5, 0.0005, 0.9995, -1, 59.999999, -1800, 1800, 3600, -3600, 45000, -86400)

GRAINS = ("hour", "day", "week", "month", "quarter", "year") * 3
GRAINS += ("microseconds", "milliseconds", "second", "minute", "decade", "century", "millennium")
DATE_FIELDS = ("year", "month", "day", "dow", "quarter", "week") * 2
DATE_FIELDS += ("isodow", "isoyear", "doy", "decade", "century", "millennium", "epoch")
CLOCK_FIELDS = ("hour", "hour", "hour", "minute", "second", "milliseconds", "microseconds")
INTERVALS = ("1 day", "24 hours", "1 month", "1 year", "7 days", "90 minutes", "1 month 1 day", "0.000001 seconds")


class Calendar:
    """The moments around which one round's values and constants lie, so that they often meet."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.zone = random.choice((*CLOCK_CHANGES, "UTC", "UTC"))
        self.has_extremes = random.random() < 0.4
        self.moments = [*CLOCK_CHANGES[self.zone], *random.sample(BOUNDARIES, 4)]

    def moment(self, may_be_extreme: bool = True) -> datetime:
        if self.has_extremes and may_be_extreme and self.random.random() < 0.1:
            return datetime.fromisoformat(self.random.choice(EXTREMES))
        return datetime.fromisoformat(self.random.choice(self.moments)) + timedelta(seconds=self.random.choice(NUDGES))

    def value(self, kind: str, may_be_extreme: bool = True) -> str:
        moment = self.moment(may_be_extreme)
        return f"{kind} '{moment.date() if kind == 'date' else moment}{'+00' if kind == 'timestamptz' else ''}'"


class Times:
    """`watermark` gives a scalar subquery of a time."""

    def __init__(self, calendar: Calendar, watermark: Callable[[], str]) -> None:
        self.calendar, self.watermark = calendar, watermark
        self.random = calendar.random
        self.pick = self.random.choice

    def shifted(self, sql: str) -> str:
        return f"({sql} {self.pick('+-')} interval '{self.pick(INTERVALS)}')"

    def moment(self, columns: Sequence[Term], depth: int = 2) -> Term:
        if depth == 0 or self.random.random() < 0.35:
            return self.pick([term for term in columns if term.kind in TIME_KINDS])
        inner = self.moment(columns, depth - 1 if self.random.random() < 0.4 else 0)
        sql, kind = inner.sql, inner.kind
        match self.random.randrange(10):
            case 0 | 1 | 2 | 3:
                return Term(f"date_trunc('{self.pick(GRAINS)}', {sql})", "timestamptz" if kind == "date" else kind)
            case 4 | 5 | 6:
                target = self.pick(("date", *TIME_KINDS))
                return Term(f"CAST({sql} AS {target})", target)
            case 7 if kind == "date":
                return Term(f"({sql} {self.pick('+-')} {self.pick((1, 7, 30))})", kind)
            case 8 if kind != "date":
                zone = self.pick(("UTC", self.calendar.zone, "Europe/Berlin"))
                return Term(f"({sql} AT TIME ZONE '{zone}')", "timestamp" if kind == "timestamptz" else "timestamptz")
        return Term(self.shifted(sql), "timestamp" if kind == "date" else kind)

    def field(self, sql: str, kind: str) -> tuple[str, str]:
        """A field of the time, and the same with {} in the time's place."""
        name = self.pick(DATE_FIELDS if kind == "date" else DATE_FIELDS + CLOCK_FIELDS)
        form = self.pick((f"extract({name} FROM {{}})", f"extract({name} FROM {{}})", f"date_part('{name}', {{}})"))
        return form.format(sql), form

    def key(self, columns: Sequence[Term]) -> Term:
        """What a report groups by."""
        moment = self.moment(columns)
        if self.random.random() < 0.7:
            return moment
        sql, _ = self.field(moment.sql, moment.kind)
        return Term(sql, "numeric" if sql.startswith("extract") else "double")

    def constant(self) -> str:
        moment = self.calendar.moment()
        match self.random.randrange(8):
            case 0:
                return f"timestamptz '{moment}'"
            case 1:
                return f"date_trunc('{self.pick(GRAINS)}', {self.calendar.value(self.pick(TIME_KINDS))})"
            case 2:
                return self.shifted(self.calendar.value(self.pick(TIME_KINDS)))
        return self.calendar.value(self.pick(("date", *TIME_KINDS)))

    def bound(self) -> str:
        """A time that is known before a scan starts. The clock moves between the engines, but too little to tell."""
        match self.random.randrange(12):
            case 0:
                clock = self.pick(("now()", "current_timestamp", "localtimestamp", "current_date"))
                return f"({clock} - interval '{self.pick((1, 3, 4, 10, 20))} years 100 days 5 hours 7 minutes')"
            case 1:
                recent = f"date_trunc('{self.pick(('month', 'year'))}', now()) - interval '{self.pick('345')} years'"
                return f"({self.pick((recent, f'current_date - {self.pick((30, 1000, 3000))}'))})"
            case 2 | 3:
                return self.pick((self.shifted, str))(self.watermark())
        return self.constant()

    def condition(self, columns: Sequence[Term]) -> str:
        moment = self.moment(columns)
        left, operator, negation = moment.sql, self.pick(COMPARISONS), self.pick(("", "", "", "NOT "))
        match self.random.randrange(14):
            case 0 | 1:
                field, form = self.field(left, moment.kind)
                return f"{field} {operator} {form.format(self.calendar.value(moment.kind))}"
            case 2:
                return f"{left} {negation}BETWEEN {self.pick(('', 'SYMMETRIC '))}{self.bound()} AND {self.bound()}"
            case 3:
                start = self.bound()
                return f"{left} >= {start} AND {left} < {start} + interval '{self.pick(INTERVALS)}'"
            case 4:
                return f"{left} {negation}IN ({', '.join(self.calendar.value(moment.kind) for _ in range(3))})"
            case 5:
                return f"{left} {operator} '{self.pick((self.calendar.moment(), self.calendar.moment().date()))}'"
            case 6:
                return f"{self.bound()} {operator} {left}"
            case 7:
                return f"{left} {operator} {self.moment(columns, 1).sql}"
            case 8:
                return self.pick((f"{left} IS {negation}DISTINCT FROM {self.bound()}", f"NOT {left} < {self.bound()}"))
        return f"{left} {operator} {self.bound()}"
