"""Answers one query of bench/files in Polars: polars_files.py FILE"""

import sys

import polars as pl


def scan(name: str) -> pl.LazyFrame:
    if name.endswith(".jsonl"):
        return pl.scan_ndjson(name)
    if name.endswith(".json"):
        return pl.read_json(name).lazy()
    if name.endswith(".xlsx"):
        return pl.read_excel(name, engine="calamine").lazy()
    return pl.scan_csv(name)


def main() -> None:
    name = sys.argv[1]
    is_nested = name.startswith("nested")
    city = pl.col("customer").struct.field("address").struct.field("city") if is_nested else pl.col("city")
    totals = scan(name).group_by(city).agg(pl.len(), pl.col("amount").sum(), pl.col("id").max()).sort("city")
    sys.stdout.write(totals.collect(engine="streaming").write_csv(include_header=False))


if __name__ == "__main__":
    main()
