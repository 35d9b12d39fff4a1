"""The files of the working directory, as Polars scans them."""

from dataclasses import dataclass

import polars as pl

DATE_COLUMNS = {"lineitem": ["l_shipdate", "l_commitdate", "l_receiptdate"], "orders": ["o_orderdate"]}


@dataclass(frozen=True)
class Tables:
    format: str
    scale: float
    sorted_by: str
    decimals: dict[str, list[str]]  # by table
    place: str = ""  # such as s3://lake/, in place of the working directory

    def __getitem__(self, name: str) -> pl.LazyFrame:
        table = self.scan(name, f"{self.place}{name}.{self.format}")
        return table.set_sorted(*self.sorted_by.split(", ")) if self.sorted_by else table

    def scan(self, name: str, file: str) -> pl.LazyFrame:
        # Polars rounds a product of decimals to its factors' scale, which would change the answers.
        floats = dict.fromkeys(self.decimals[name], pl.Float64)
        if self.format == "jsonl":
            return pl.scan_ndjson(file)
        if self.format == "json":
            return pl.read_json(file).lazy()
        if self.format == "xlsx":
            return pl.read_excel(file, engine="calamine").lazy()
        if self.format == "parquet":
            return pl.scan_parquet(file).cast(floats)
        return pl.scan_csv(file, schema_overrides=floats | dict.fromkeys(DATE_COLUMNS.get(name, []), pl.Date))
