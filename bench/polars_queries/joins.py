"""The queries of the workloads of large joins and groups, in Polars' lazy API."""

import polars as pl
from polars import col

from bench.polars_queries.tables import Tables


def totals(rows: pl.LazyFrame, *left_out: str) -> pl.LazyFrame:
    """The number of rows, the sum of each column of numbers, and the greatest of each column of text."""
    columns = [(name, kind) for name, kind in rows.collect_schema().items() if name not in left_out]
    return rows.select(pl.len(), *(col(name).max() if kind == pl.String else col(name).sum() for name, kind in columns))


def h2o_1(tables: Tables) -> pl.LazyFrame:
    return totals(tables["x"].join(tables["small"], on="id1"))


def h2o_2(tables: Tables) -> pl.LazyFrame:
    return totals(tables["x"].join(tables["medium"], on="id2"))


def h2o_3(tables: Tables) -> pl.LazyFrame:
    return totals(tables["x"].join(tables["medium"], on="id2", how="left"))


def h2o_4(tables: Tables) -> pl.LazyFrame:
    return totals(tables["x"].join(tables["medium"], on="id5"))


def h2o_5(tables: Tables) -> pl.LazyFrame:
    return totals(tables["x"].join(tables["big"], on="id3"))


def star(tables: Tables) -> pl.LazyFrame:
    groups = ["calendar_year", "region", "category"]
    return (
        tables["sales"]
        .join(tables["customers"].filter(col("segment").is_in(["segment-1", "segment-3"])), on="customer_id")
        .join(tables["days"].filter(col("calendar_year").is_between(2020, 2023)), on="day_id")
        .join(tables["products"].filter(col("size") <= 30), on="product_id")
        .join(tables["stores"], on="store_id")
        .group_by(groups)
        .agg(pl.len(), (col("quantity") * col("price")).sum())
        .sort(groups)
    )


def dense(tables: Tables) -> pl.LazyFrame:
    return totals(tables["payments"].join(tables["accounts"], on="account_id"), "account_id")


sparse = text = dense


def pair(tables: Tables) -> pl.LazyFrame:
    key = ["branch_id", "account_id"]
    return totals(tables["payments"].join(tables["accounts"], on=key), *key)


def zipf(tables: Tables) -> pl.LazyFrame:
    return totals(tables["zipf_payments"].join(tables["accounts"], on="account_id"), "account_id")


def full(tables: Tables) -> pl.LazyFrame:
    """Polars' full join takes no further condition, so this is a left join and the accounts that it left unmatched."""
    accounts = tables["accounts"]
    matches = col("amount") * 5 < col("balance")
    pairs = tables["payments"].join(accounts, on="account_id", how="left")
    payments = pairs.with_columns(pl.when(matches).then(col("holder", "address", "balance")))
    unmatched = accounts.join(pairs.filter(matches).select("account_id"), on="account_id", how="anti")
    return totals(pl.concat([payments, unmatched], how="diagonal"), "account_id")


def group(tables: Tables) -> pl.LazyFrame:
    groups = tables["ledger"].group_by("account_id").agg(pl.len(), col("amount").sum(), col("memo").max())
    weighted = (col("amount") * col("len")).sum()
    return groups.select(pl.len(), col("account_id").max(), weighted, col("memo").min())


def entry_totals(entries: pl.LazyFrame) -> pl.LazyFrame:
    return entries.select(pl.len(), col("account_id").max(), col("branch_id", "amount").sum(), col("memo").max())


def sort(tables: Tables) -> pl.LazyFrame:
    return entry_totals(tables["ledger"].sort("branch_id", "memo", "amount").slice(int(10e6 * tables.scale)))


def top3(tables: Tables) -> pl.LazyFrame:
    return entry_totals(tables["ledger"].filter(col("amount").rank("ordinal", descending=True).over("branch_id") <= 3))


def first_row(tables: Tables) -> pl.LazyFrame:
    return tables["accounts"].head(1)
