"""The queries of TPC-H, and what must be known of its tables beyond their files."""

import re
from pathlib import Path

TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")
DECIMAL_COLUMNS = {
    "customer": ["c_acctbal"],
    "lineitem": ["l_quantity", "l_extendedprice", "l_discount", "l_tax"],
    "orders": ["o_totalprice"],
    "part": ["p_retailprice"],
    "partsupp": ["ps_supplycost"],
    "supplier": ["s_acctbal"],
}
DATE_COLUMNS = {"lineitem": ["l_shipdate", "l_commitdate", "l_receiptdate"], "orders": ["o_orderdate"]}


def read_queries() -> list[tuple[str, str]]:
    """For each query, the statements before it, and the query."""
    text = Path(__file__).with_name("tpch_queries.sql").read_text()
    scripts = re.split(r"^-- Q\d+.*\n", text, flags=re.MULTILINE)[1:]
    parts = (script.strip().removesuffix(";").rpartition(";") for script in scripts)
    return [(setup + semicolon, query) for setup, semicolon, query in parts]


def with_scale(sql: str, scale: float) -> str:
    """Q11's fraction is the one parameter that depends on the scale factor."""
    return sql.replace("{fraction}", f"{0.0001 / scale:.10f}".rstrip("0").rstrip("."))
