"""The queries of the workload `files`, in Polars' lazy API."""

import polars as pl
from polars import col

from bench.polars_queries.tables import Tables


def totals(orders: pl.LazyFrame, city: pl.Expr) -> pl.LazyFrame:
    return orders.group_by(city).agg(pl.len(), col("amount").sum(), col("id").max()).sort("city")


def flat(tables: Tables) -> pl.LazyFrame:
    return totals(tables["flat"], col("city"))


def nested(tables: Tables) -> pl.LazyFrame:
    return totals(tables["nested"], col("customer").struct.field("address").struct.field("city"))


packed = workbook = flat
