"""The queries of TPC-H, for those who run them on a server."""

from bench.harness.workloads import WORKLOADS, placeholders, read_scripts

TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")


def read_queries() -> list[tuple[str, str]]:
    """For each query, the statements before it, and the query."""
    scripts = read_scripts(WORKLOADS / "tpch.sql").values()
    return [(setup + semicolon, query) for setup, semicolon, query in (script.rpartition(";") for script in scripts)]


def with_scale(sql: str, scale: float) -> str:
    """Q11's fraction is the one parameter that depends on the scale factor."""
    return sql.replace("{fraction}", placeholders(scale)["fraction"])
