"""The queries of the workload `tpch` in Polars' lazy API.

Polars joins in the order written, so each query starts from its most selective filters.
"""

from datetime import date

import polars as pl
from polars import col

from bench.polars_queries.tables import Tables

REVENUE = col("l_extendedprice") * (1 - col("l_discount"))
LATE = col("l_commitdate") < col("l_receiptdate")


def join(left: pl.LazyFrame, right: pl.LazyFrame, left_key: str, right_key: str) -> pl.LazyFrame:
    return left.join(right, left_on=left_key, right_on=right_key)


def having_match(left: pl.LazyFrame, right: pl.LazyFrame, left_key: str, right_key: str) -> pl.LazyFrame:
    return left.join(right, left_on=left_key, right_on=right_key, how="semi")


def within_months(column: str, year: int, month: int, months: int) -> pl.Expr:
    years, end_month = divmod(month - 1 + months, 12)
    return col(column).is_between(date(year, month, 1), date(year + years, end_month + 1, 1), closed="left")


def nations_of(tables: Tables, region: str) -> pl.LazyFrame:
    return having_match(tables["nation"], tables["region"].filter(r_name=region), "n_regionkey", "r_regionkey")


def suppliers_of(tables: Tables, nation: str) -> pl.LazyFrame:
    return having_match(tables["supplier"], tables["nation"].filter(n_name=nation), "s_nationkey", "n_nationkey")


def q1(tables: Tables) -> pl.LazyFrame:
    groups = ["l_returnflag", "l_linestatus"]
    return (
        tables["lineitem"]
        .filter(col("l_shipdate") <= date(1998, 9, 2))
        .group_by(groups)
        .agg(
            col("l_quantity", "l_extendedprice").sum(),
            REVENUE.sum().alias("discounted"),
            (REVENUE * (1 + col("l_tax"))).sum().alias("charged"),
            col("l_quantity", "l_extendedprice", "l_discount").mean().name.prefix("mean_"),
            pl.len(),
        )
        .sort(groups)
    )


def q2(tables: Tables) -> pl.LazyFrame:
    parts = tables["part"].filter(col("p_type").str.ends_with("BRASS"), p_size=15)
    suppliers = join(tables["supplier"], nations_of(tables, "EUROPE"), "s_nationkey", "n_nationkey")
    offers = join(join(parts, tables["partsupp"], "p_partkey", "ps_partkey"), suppliers, "ps_suppkey", "s_suppkey")
    return (
        offers.filter(col("ps_supplycost") == col("ps_supplycost").min().over("p_partkey"))
        .select("s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone", "s_comment")
        .sort("s_acctbal", "n_name", "s_name", "p_partkey", descending=[True, False, False, False])
        .head(100)
    )


def q3(tables: Tables) -> pl.LazyFrame:
    day = date(1995, 3, 15)
    customers = tables["customer"].filter(c_mktsegment="BUILDING")
    orders = join(tables["orders"].filter(col("o_orderdate") < day), customers, "o_custkey", "c_custkey")
    return (
        join(tables["lineitem"].filter(col("l_shipdate") > day), orders, "l_orderkey", "o_orderkey")
        .group_by("l_orderkey", "o_orderdate", "o_shippriority")
        .agg(revenue=REVENUE.sum())
        .select("l_orderkey", "revenue", "o_orderdate", "o_shippriority")
        .sort("revenue", "o_orderdate", descending=[True, False])
        .head(10)
    )


def q4(tables: Tables) -> pl.LazyFrame:
    orders = tables["orders"].filter(within_months("o_orderdate", 1993, 7, 3))
    # A semi join would build its table from the many lines.
    late = join(tables["lineitem"].filter(LATE), orders, "l_orderkey", "o_orderkey")
    return late.select("l_orderkey", "o_orderpriority").unique().group_by("o_orderpriority").len().sort(pl.first())


def q5(tables: Tables) -> pl.LazyFrame:
    customers = join(tables["customer"], nations_of(tables, "ASIA"), "c_nationkey", "n_nationkey")
    orders = tables["orders"].filter(within_months("o_orderdate", 1994, 1, 12))
    return (
        join(tables["lineitem"], join(orders, customers, "o_custkey", "c_custkey"), "l_orderkey", "o_orderkey")
        .join(tables["supplier"], left_on=["l_suppkey", "c_nationkey"], right_on=["s_suppkey", "s_nationkey"])
        .group_by("n_name")
        .agg(revenue=REVENUE.sum())
        .sort("revenue", descending=True)
    )


def q6(tables: Tables) -> pl.LazyFrame:
    wanted = [
        within_months("l_shipdate", 1994, 1, 12),
        col("l_discount").is_between(0.05, 0.07),
        col("l_quantity") < 24,
    ]
    return tables["lineitem"].filter(wanted).select((col("l_extendedprice") * col("l_discount")).sum())


def q7(tables: Tables) -> pl.LazyFrame:
    nations = tables["nation"].filter(col("n_name").is_in(["FRANCE", "GERMANY"]))
    suppliers = join(tables["supplier"], nations.select("n_nationkey", seller="n_name"), "s_nationkey", "n_nationkey")
    customers = join(tables["customer"], nations.select("n_nationkey", buyer="n_name"), "c_nationkey", "n_nationkey")
    orders = join(tables["orders"], customers, "o_custkey", "c_custkey")
    lines = tables["lineitem"].filter(within_months("l_shipdate", 1995, 1, 24))
    return (
        join(join(lines, suppliers, "l_suppkey", "s_suppkey"), orders, "l_orderkey", "o_orderkey")
        .filter(col("seller") != col("buyer"))
        .group_by("seller", "buyer", year=col("l_shipdate").dt.year())
        .agg(REVENUE.sum())
        .sort("seller", "buyer", "year")
    )


def q8(tables: Tables) -> pl.LazyFrame:
    lines = join(tables["lineitem"], tables["part"].filter(p_type="ECONOMY ANODIZED STEEL"), "l_partkey", "p_partkey")
    orders = tables["orders"].filter(within_months("o_orderdate", 1995, 1, 24))
    customers = having_match(tables["customer"], nations_of(tables, "AMERICA"), "c_nationkey", "n_nationkey")
    suppliers = join(tables["supplier"], tables["nation"], "s_nationkey", "n_nationkey")
    sales = join(join(lines, orders, "l_orderkey", "o_orderkey"), customers, "o_custkey", "c_custkey")
    return (
        join(sales, suppliers, "l_suppkey", "s_suppkey")
        .group_by(year=col("o_orderdate").dt.year())
        .agg(share=pl.when(n_name="BRAZIL").then(REVENUE).otherwise(0).sum() / REVENUE.sum())
        .sort("year")
    )


def q9(tables: Tables) -> pl.LazyFrame:
    parts = tables["part"].filter(col("p_name").str.contains("green", literal=True))
    suppliers = join(tables["supplier"], tables["nation"], "s_nationkey", "n_nationkey")
    offers = join(join(tables["partsupp"], parts, "ps_partkey", "p_partkey"), suppliers, "ps_suppkey", "s_suppkey")
    lines = tables["lineitem"].join(offers, left_on=["l_partkey", "l_suppkey"], right_on=["ps_partkey", "ps_suppkey"])
    return (
        join(lines, tables["orders"], "l_orderkey", "o_orderkey")
        .group_by("n_name", year=col("o_orderdate").dt.year())
        .agg((REVENUE - col("ps_supplycost") * col("l_quantity")).sum())
        .sort("n_name", "year", descending=[False, True])
    )


def q10(tables: Tables) -> pl.LazyFrame:
    orders = tables["orders"].filter(within_months("o_orderdate", 1993, 10, 3))
    returns = join(tables["lineitem"].filter(l_returnflag="R"), orders, "l_orderkey", "o_orderkey")
    customers = join(tables["customer"], returns, "c_custkey", "o_custkey")
    details = ["c_acctbal", "n_name", "c_address", "c_phone", "c_comment"]
    return (
        join(customers, tables["nation"], "c_nationkey", "n_nationkey")
        .group_by("c_custkey", "c_name", *details)
        .agg(revenue=REVENUE.sum())
        .select("c_custkey", "c_name", "revenue", *details)
        .sort("revenue", descending=True)
        .head(20)
    )


def q11(tables: Tables) -> pl.LazyFrame:
    return (
        join(tables["partsupp"], suppliers_of(tables, "GERMANY"), "ps_suppkey", "s_suppkey")
        .group_by("ps_partkey")
        .agg(value=(col("ps_supplycost") * col("ps_availqty")).sum())
        .filter(col("value") > col("value").sum() * (0.0001 / tables.scale))
        .sort("value", descending=True)
    )


def q12(tables: Tables) -> pl.LazyFrame:
    lines = tables["lineitem"].filter(
        col("l_shipmode").is_in(["MAIL", "SHIP"]),
        LATE,
        col("l_shipdate") < col("l_commitdate"),
        within_months("l_receiptdate", 1994, 1, 12),
    )
    urgent = col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
    return (
        join(tables["orders"], lines, "o_orderkey", "l_orderkey")
        .group_by("l_shipmode")
        .agg(high=urgent.sum(), low=(~urgent).sum())
        .sort("l_shipmode")
    )


def q13(tables: Tables) -> pl.LazyFrame:
    orders = tables["orders"].filter(~col("o_comment").str.contains("special.*requests"))
    return (
        tables["customer"]
        .join(orders, left_on="c_custkey", right_on="o_custkey", how="left")
        .group_by("c_custkey")
        .agg(orders=col("o_orderkey").count())
        .group_by("orders")
        .len()
        .sort("len", "orders", descending=True)
    )


def q14(tables: Tables) -> pl.LazyFrame:
    lines = tables["lineitem"].filter(within_months("l_shipdate", 1995, 9, 1))
    promoted = pl.when(col("p_type").str.starts_with("PROMO")).then(REVENUE).otherwise(0)
    return join(lines, tables["part"], "l_partkey", "p_partkey").select(100 * promoted.sum() / REVENUE.sum())


def q15(tables: Tables) -> pl.LazyFrame:
    lines = tables["lineitem"].filter(within_months("l_shipdate", 1996, 1, 3))
    best = lines.group_by("l_suppkey").agg(revenue=REVENUE.sum()).filter(col("revenue") == col("revenue").max())
    suppliers = join(tables["supplier"], best, "s_suppkey", "l_suppkey")
    return suppliers.select("s_suppkey", "s_name", "s_address", "s_phone", "revenue").sort("s_suppkey")


def q16(tables: Tables) -> pl.LazyFrame:
    parts = tables["part"].filter(
        col("p_brand") != "Brand#45",
        ~col("p_type").str.starts_with("MEDIUM POLISHED"),
        col("p_size").is_in([49, 14, 23, 45, 19, 3, 36, 9]),
    )
    complained_of = tables["supplier"].filter(col("s_comment").str.contains("Customer.*Complaints"))
    groups = ["p_brand", "p_type", "p_size"]
    return (
        join(tables["partsupp"], parts, "ps_partkey", "p_partkey")
        .join(complained_of, left_on="ps_suppkey", right_on="s_suppkey", how="anti")
        .group_by(groups)
        .agg(suppliers=col("ps_suppkey").n_unique())
        .sort("suppliers", *groups, descending=[True, False, False, False])
    )


def q17(tables: Tables) -> pl.LazyFrame:
    parts = tables["part"].filter(p_brand="Brand#23", p_container="MED BOX")
    return (
        join(tables["lineitem"], parts, "l_partkey", "p_partkey")
        .filter(5 * col("l_quantity") < col("l_quantity").mean().over("l_partkey"))
        .select(col("l_extendedprice").sum() / 7)
    )


def q18(tables: Tables) -> pl.LazyFrame:
    large = tables["lineitem"].group_by("l_orderkey").agg(col("l_quantity").sum()).filter(col("l_quantity") > 300)
    return (
        join(tables["customer"], join(tables["orders"], large, "o_orderkey", "l_orderkey"), "c_custkey", "o_custkey")
        .select("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "l_quantity")
        .sort("o_totalprice", "o_orderdate", descending=[True, False])
        .head(100)
    )


def q19(tables: Tables) -> pl.LazyFrame:
    def part_kind(brand: int, size: str, containers: str, largest: int) -> pl.Expr:
        in_container = col("p_container").is_in([f"{size} {container}" for container in containers.split()])
        return (col("p_brand") == f"Brand#{brand}") & in_container & col("p_size").is_between(1, largest)

    by_least_quantity = {
        1: part_kind(12, "SM", "CASE BOX PACK PKG", 5),
        10: part_kind(23, "MED", "BAG BOX PKG PACK", 10),
        20: part_kind(34, "LG", "CASE BOX PACK PKG", 15),
    }
    parts = tables["part"].filter(pl.any_horizontal(by_least_quantity.values()))
    lines = tables["lineitem"].filter(col("l_shipmode").is_in(["AIR", "AIR REG"]), l_shipinstruct="DELIVER IN PERSON")
    cases = [kind & col("l_quantity").is_between(least, least + 10) for least, kind in by_least_quantity.items()]
    return join(lines, parts, "l_partkey", "p_partkey").filter(pl.any_horizontal(cases)).select(REVENUE.sum())


def q20(tables: Tables) -> pl.LazyFrame:
    parts = tables["part"].filter(col("p_name").str.starts_with("forest"))
    lines = tables["lineitem"].filter(within_months("l_shipdate", 1994, 1, 12))
    key = ["l_partkey", "l_suppkey"]
    shipped = join(lines, parts, "l_partkey", "p_partkey").group_by(key).agg(col("l_quantity").sum())
    offers = tables["partsupp"].join(shipped, left_on=["ps_partkey", "ps_suppkey"], right_on=key)
    surplus = offers.filter(col("ps_availqty") > col("l_quantity") / 2)
    suppliers = having_match(suppliers_of(tables, "CANADA"), surplus, "s_suppkey", "ps_suppkey")
    return suppliers.select("s_name", "s_address").sort("s_name")


def q21(tables: Tables) -> pl.LazyFrame:
    lines = tables["lineitem"]
    suspects = join(lines.filter(LATE), suppliers_of(tables, "SAUDI ARABIA"), "l_suppkey", "s_suppkey")
    finished = join(suspects, tables["orders"].filter(o_orderstatus="F"), "l_orderkey", "o_orderkey")
    waits = finished.group_by("l_orderkey", "s_name", suspect="l_suppkey").len("waits")
    return (
        lines.join(waits, on="l_orderkey")
        .filter(col("l_suppkey") != col("suspect"))
        .group_by("l_orderkey", "s_name", "waits")
        .agg(other_was_late=LATE.any())
        .filter(~col("other_was_late"))
        .group_by("s_name")
        .agg(col("waits").sum())
        .sort("waits", "s_name", descending=[True, False])
        .head(100)
    )


def q22(tables: Tables) -> pl.LazyFrame:
    return (
        tables["customer"]
        .with_columns(country=col("c_phone").str.slice(0, 2))
        .filter(col("country").is_in(["13", "31", "23", "29", "30", "18", "17"]))
        .filter(col("c_acctbal") > col("c_acctbal").filter(col("c_acctbal") > 0).mean())
        .join(tables["orders"], left_on="c_custkey", right_on="o_custkey", how="anti")
        .group_by("country")
        .agg(pl.len(), col("c_acctbal").sum())
        .sort("country")
    )
