"""The statements that are mutated: those of the project's tests and manual, as lists of tokens."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

from tests.mutation import clauses

ROOT = Path(__file__).resolve().parents[2]
TOKEN = re.compile(
    r"""/\*\+|\*/|--[^\n]*|/\*.*?\*/
    |[eE]'(?:[^'\\]|\\.|'')*'|(?:[uU]&|[bBxX])?'(?:[^']|'')*'|"(?:[^"]|"")*"|\$\$.*?\$\$|\$\d+
    |\d+\.?\d*(?:[eE][-+]?\d+)?|\.\d+|\w+|::|[-+<>=~!@\#%^&|]+|[^\s\\]""",
    re.VERBOSE | re.DOTALL,
)
VERBS = re.compile(
    r"\s*(SELECT|WITH|VALUES|TABLE|INSERT|UPDATE|DELETE|CREATE|DROP|ALTER|COPY|EXPLAIN|GRANT|REVOKE|CALL|SET|DECLARE) "
)
MOST_GENERATED_ROWS = 3000


@dataclass
class Group:
    """Statements, and those that make the tables which they read."""

    name: str
    set_up: list[str]
    statements: list[list[str]]


def tokens_of(text):
    return [token for token in TOKEN.findall(text) if not token.startswith(("--", "/*")) or token == "/*+"]


def made_cheap(tokens):
    """Without long series, absolute paths, and servers other than SQLite's."""
    has_series = any(token.lower() in ("generate_series", "repeat") for token in tokens)
    cheap = []
    for token in tokens:
        if has_series and token.isdecimal() and int(token) > MOST_GENERATED_ROWS:
            token = str(MOST_GENERATED_ROWS)
        elif cheap and cheap[-1].upper() == "WRAPPER" and token != "files":
            token = "sqlite"
        cheap.append(re.sub(r"^'/", "'|", token))
    return cheap


def statements_in(script):
    statements = [[]]
    for token in tokens_of(script):
        statements.append([]) if token == ";" else statements[-1].append(token)
    return [made_cheap(tokens) for tokens in statements if tokens and not {"'", '"'} & set(tokens)]


def group_of_suite(file):
    """Its tables go to an empty schema, since the catalog has some of their names."""
    records = re.findall(
        r"^(statement ok|statement error|query).*\n((?:(?!----).+\n)+)", file.read_text(), re.MULTILINE
    )
    set_up = [sql for kind, sql in records if kind == "statement ok" and sql.startswith(("CREATE", "INSERT"))]
    return Group(
        file.name,
        ["SET search_path = hr, public", *(" ".join(tokens) for sql in set_up for tokens in statements_in(sql))],
        [tokens for _, sql in records for tokens in statements_in(sql)],
    )


def scripts_of_manual():
    for page in sorted([ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]):
        for kind, block in re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE):
            if kind == "sql":
                yield re.sub(r"^\\.*", "", block, flags=re.MULTILINE)
            else:
                yield from re.findall(r'-c "([^"]*)"', block.replace("\n>", "\n"))


def scripts_of_python_tests():
    for file in sorted((ROOT / "tests").glob("*/*_test.py")):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and VERBS.match(node.value):
                yield node.value


def groups():
    """The first has the clauses' own statements."""

    def group(name, scripts):
        return Group(name, clauses.SET_UP, [tokens for script in scripts for tokens in statements_in(script)])

    suites = (group_of_suite(file) for file in sorted((ROOT / "tests/sql").rglob("*.test")))
    return [
        group("clauses", clauses.sound_statements()),
        group("manual", scripts_of_manual()),
        group("python", scripts_of_python_tests()),
        *(suite for suite in suites if suite.statements),
    ]


def functions():
    """Each overload's name and the types of its arguments."""
    rows = re.findall(r"^\| `(\w+)` \| ([^|]*)", (ROOT / "docs/functions.md").read_text(), re.MULTILINE)
    return [(name, re.findall(r"\w+", types)) for name, forms in rows for types in re.findall(r"\((.*?)\) →", forms)]
