"""Random changes to a statement's tokens. Most keep its grammar, so that the binder and what follows it are reached."""

from tests.mutation import clauses, corpus

NUMBERS = [
    *("0", "1", "-1", "2", "37", "38", "39", "2048", "2049", "32767", "-32768", "65536", "50000000", "0.5", "-0.0"),
    *(str(number) for bits in (31, 63) for number in (2**bits - 1, 2**bits, -(2**bits))),
    *("1e-320", "1e308", "1e400", "9" * 38, "9" * 42, "0." + "0" * 37 + "1"),
]
TEXTS = [
    *("", " ", "%", "_", "\\", "(", "*", ".", "é😀", "NaN", "-Infinity", "infinity", "epoch", "{}", "{NULL}", "{{1}}"),
    *("0001-01-01", "4714-11-24 BC", "294246-12-31 23:59:59.999999", "5874897-12-31", "24:00:00", "2024-02-30"),
    *("178000000 years", "-2147483648 days", "2562047788 hours", "+15:59", "Europe/Lisbon", "(a*)*b", "a{255}{255}"),
    *("%2147483647s", "%1$*2$s", "9" * 60, "FMRN", "9.9EEEE", "YYYYYYYY", "\\x00", "x" * 3000, "(" * 300),
]
TYPES = [
    *("boolean", "smallint", "int", "bigint", "real", "float8", "numeric", "numeric(38,0)", "numeric(38,38)"),
    *("numeric(1,0)", "text", "varchar(1)", "char(3)", "bytea", "date", "time", "timestamp", "timestamptz"),
    *("interval", "uuid", "oid", "regclass", "regtype", "int[]", "text[]", "numeric[]", "int2vector"),
]
EXTREMES_OF_TYPE = {
    "boolean": ["true", "false"],
    "smallint": ["0", "-1", "32767", "-32768"],
    "integer": ["0", "1", "-1", "2", "40", "-40", "100000", "50000000", "2147483647", "-2147483648"],
    "bigint": ["0", "-1", "3", "4294967296", "9223372036854775807", "-9223372036854775808"],
    "numeric": NUMBERS,
    "real": ["NaN", "Infinity", "3.4e38", "1e-45", "-0"],
    "double": ["NaN", "Infinity", "-Infinity", "1e308", "-1e308", "5e-324", "-0", "0.5", "1", "1e19"],
    "text": [*TEXTS, "year", "microseconds", "week", "UTC", "hex", "base64", "g", "abc", "a,b"],
    "bytea": ["", "\\x00", "\\xff00c3"],
    "date": ["5874897-12-31", "4714-11-24 BC", "0001-01-01", "2024-02-29"],
    "time": ["00:00", "24:00", "23:59:59.999999"],
    "timestamp": ["294246-12-31 23:59:59", "4714-11-24 00:00 BC", "2024-03-10 02:30"],
    "timestamptz": ["294246-12-31 23:59:59+00", "4714-11-24 00:00+00 BC", "2024-11-03 05:30+00"],
    "interval": ["0", "178000000 years", "-178000000 years", "-2147483648 days", "2562047788 hours", "1 microsecond"],
    "int[]": ["{}", "{NULL}", "{1,NULL,-2147483648}"],
    "text[]": ["{}", '{a,NULL,""}'],
}
# Words that can stand in each other's place.
FAMILIES = [
    family.split()
    for family in (
        "+ - * / % ^ || & | # << >>",
        "= <> < <= > >= ~ ~* !~ LIKE ILIKE",
        "AND OR",
        "INNER LEFT RIGHT FULL CROSS NATURAL",
        "UNION INTERSECT EXCEPT",
        "ALL DISTINCT ANY",
        "ROWS RANGE GROUPS",
        "PRECEDING FOLLOWING",
        "ROLLUP CUBE",
        "ASC DESC",
        "LIMIT OFFSET",
        "WHERE HAVING",
        "COALESCE GREATEST LEAST NULLIF",
    )
]
FAMILY_OF = {word: family for family in FAMILIES for word in family}
CLAUSE_STARTS = {"FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "UNION", "JOIN", "LEFT", "OVER"}
BEFORE_NO_VALUE = {"AS", "::", ".", ")", "FROM", "JOIN", "INTO", "TABLE", "WITH", "RECURSIVE", "OVER", "WINDOW", "VIEW"}
TYPE_WORDS = {"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "INTERVAL"}
WRAPPINGS = [
    "SELECT * FROM ( @ ) s ORDER BY 1",
    "SELECT DISTINCT * FROM ( @ ) s",
    "SELECT count ( * ) FROM ( @ ) s",
    "WITH w AS ( @ ) SELECT * FROM w a NATURAL FULL JOIN w b",
    "( @ ) EXCEPT ALL ( @ )",
    "SELECT EXISTS ( @ ) , ( @ LIMIT 1 )",
    "EXPLAIN ( ANALYZE , FORMAT PICTURE ) @",
    "EXPLAIN ( PREVIEW 2 ) @",
    "CREATE TEMP TABLE made AS @",
    "CREATE TABLE made WITH ( server = company ) AS @",
    *(f"COPY ( @ ) TO 'out.{kind}'" for kind in ("csv", "json", "parquet", "xlsx")),
]
HINTS = ["MERGE", "NESTED_LOOP", "HASH", "MASTER", "LOOKUP"]


def is_literal(token):
    return token[0] == "'" or token[0].isdigit()


def is_name(token):
    """The project writes keywords in capitals."""
    return (token[0].isalpha() or token[0] in '_"') and not token.isupper()


def end_of_brackets(tokens, start):
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] in ("(", "[")) - (tokens[at] in (")", "]"))
        if depth == 0:
            return at + 1
    return len(tokens)


def operands(tokens):
    """The spans that look like a value: a literal, a column, a call or a subquery."""
    spans = []
    for at, token in enumerate(tokens):
        before = tokens[at - 1].upper() if at else "AS"
        following = tokens[at + 1].upper() if at + 1 < len(tokens) else ""
        if (
            before in BEFORE_NO_VALUE
            or is_literal(before)
            or following == "=>"
            or is_name(tokens[at - 1])
            or before in TYPE_WORDS
        ):
            continue
        if is_name(token) and following in ("(", "."):
            spans.append((at, end_of_brackets(tokens, at + 1) if following == "(" else at + 3))
        elif is_name(token) or is_literal(token):
            spans.append((at, at + 1 + (is_name(token) and following.startswith("'"))))
        elif token in TYPE_WORDS and following.startswith("'"):
            spans.append((at, at + 2))
        elif token == "(" and following == "SELECT":
            spans.append((at, end_of_brackets(tokens, at)))
    return spans


class Mutator:
    def __init__(self, random, group, everything, functions):
        self.random = random
        self.group = group
        self.everything = everything
        self.functions = functions
        self.changes = [
            *(self.delete, self.swap, self.duplicate, self.splice_tokens, self.splice_clause, self.hint),
            *(self.splice_operand, self.extreme, self.cast, self.rename, self.relative, self.typed_call) * 3,
            *(self.mistake, self.wrap, self.call) * 2,
        ]

    def mutant(self):
        tokens = self.random.choice(self.group.statements)
        left = self.random.choice((1, 1, 1, 1, 2, 2, 3))
        while left:
            # A change that does not fit the statement gives nothing.
            if changed := self.random.choice(self.changes)(tokens):
                tokens, left = changed, left - 1
        return tokens

    def donor(self):
        return self.random.choice(self.group.statements if self.random.random() < 0.8 else self.everything)

    def span(self, tokens):
        start = self.random.randrange(len(tokens))
        return start, start + self.random.choice((1, 1, 2, 3, 5))

    def replace_operand(self, tokens, make):
        start, end = self.random.choice(operands(tokens) or [self.span(tokens)])
        return tokens[:start] + make(tokens[start:end]) + tokens[end:]

    def replace_token(self, tokens, is_fit, make):
        places = [at for at, token in enumerate(tokens) if is_fit(token)]
        at = self.random.choice(places or [0])
        return places and [*tokens[:at], make(tokens[at]), *tokens[at + 1 :]]

    def extreme_value(self):
        kind = self.random.randrange(3)
        if kind == 0:
            return self.typed_value("any")
        return corpus.tokens_of(self.random.choice(NUMBERS)) if kind == 1 else [f"'{self.random.choice(TEXTS)}'"]

    def typed_value(self, name):
        name = (
            name if name in EXTREMES_OF_TYPE else self.random.choice(list(EXTREMES_OF_TYPE)[-2 * (name == "array") :])
        )
        value = f"'{self.random.choice(EXTREMES_OF_TYPE[name])}'" if self.random.random() < 0.95 else "NULL"
        return [value, "::", name.replace("double", "float8")]

    def typed_call(self, tokens):
        """A function with extreme arguments of the types that it takes, in place of an operand or on its own."""
        function, types = self.random.choice(self.functions)
        call = [function, "(", *[token for name in types for token in (",", *self.typed_value(name))][1:], ")"]
        if self.random.random() < 0.3:
            call += [self.random.choice(FAMILY_OF["+"]), *self.typed_value("any")]
        return self.replace_operand(tokens, lambda _: call) if self.random.random() < 0.3 else ["SELECT", *call]

    def delete(self, tokens):
        start, end = self.span(tokens)
        return tokens[:start] + tokens[end:]

    def swap(self, tokens):
        spans = operands(tokens) if self.random.random() < 0.7 else []
        (a, b), (c, d) = sorted(self.random.choice(spans) if spans else self.span(tokens) for _ in range(2))
        return b <= c and tokens[:a] + tokens[c:d] + tokens[b:c] + tokens[a:b] + tokens[d:]

    def duplicate(self, tokens):
        if self.random.random() < 0.7:
            return self.replace_operand(tokens, lambda operand: [*operand, ",", *operand])
        start, end = self.span(tokens)
        return tokens[:end] + tokens[start:]

    def splice_tokens(self, tokens):
        donor = self.donor()
        start, end = self.span(tokens)
        return tokens[:start] + donor[slice(*self.span(donor))] + tokens[end:]

    def splice_clause(self, tokens):
        def clause_start(among):
            return self.random.choice([at for at, word in enumerate(among) if word in CLAUSE_STARTS] + [len(among)])

        donor = self.donor()
        return tokens[: clause_start(tokens)] + donor[clause_start(donor) :]

    def splice_operand(self, tokens):
        donor = self.donor()
        if donor[0].upper() == "SELECT" and self.random.random() < 0.2:
            return self.replace_operand(tokens, lambda _: ["(", *donor, ")"])
        spans = operands(donor)
        return spans and self.replace_operand(tokens, lambda _: donor[slice(*self.random.choice(spans))])

    def extreme(self, tokens):
        return self.replace_operand(tokens, lambda _: self.extreme_value())

    def cast(self, tokens):
        return self.replace_operand(tokens, lambda operand: [*operand, "::", self.random.choice(TYPES)])

    def rename(self, tokens):
        names = [token for token in self.random.choice((tokens, self.donor())) if is_name(token)]
        return names and self.replace_token(tokens, is_name, lambda _: self.random.choice(names))

    def relative(self, tokens):
        return self.replace_token(
            tokens, lambda token: token.upper() in FAMILY_OF, lambda token: self.random.choice(FAMILY_OF[token.upper()])
        )

    def call(self, tokens):
        def called(operand):
            function, _ = self.random.choice(self.functions)
            if operand[1:2] == ["("]:
                return [function, *operand[1:]]
            more = [token for _ in range(self.random.choice((0, 0, 1, 2))) for token in (",", *self.extreme_value())]
            return [function, "(", *operand, *more, ")"]

        return self.replace_operand(tokens, called)

    def mistake(self, tokens):
        return self.replace_operand(tokens, lambda _: corpus.tokens_of(self.random.choice(clauses.MISTAKES["e"])))

    def wrap(self, tokens):
        words = self.random.choice(WRAPPINGS).split()
        return tokens[0] in ("SELECT", "WITH") and [
            each for word in words for each in (tokens if word == "@" else [word])
        ]

    def hint(self, tokens):
        places = [at + 1 for at, token in enumerate(tokens[:-1]) if token in ("FROM", "JOIN")]
        names = [tokens[at + 1] if is_name([*tokens, "AS"][at + 1]) else tokens[at] for at in places]
        named = self.random.sample(names, min(len(names), self.random.choice((1, 2))))
        return len(names) > 1 and [tokens[0], "/*+", self.random.choice(HINTS), "(", *named, ")", "*/", *tokens[1:]]

    def with_parameters(self, tokens):
        """Turns a few literals into parameters. Gives the tokens, and each parameter's text or None."""
        spans = operands(tokens)
        places = [at for at, token in enumerate(tokens) if is_literal(token) and (at, at + 1) in spans]
        tokens, values = list(tokens), []
        for at in self.random.sample(places, min(len(places), self.random.choice((0, 1, 1, 2, 3)))):
            extreme = self.random.choice([None, self.random.choice(NUMBERS), self.random.choice(TEXTS)])
            values.append(extreme if self.random.random() < 0.3 else tokens[at].strip("'"))
            tokens[at] = f"${len(values)}"
        return tokens, values
