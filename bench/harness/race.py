"""Runs Tenon and its rivals on one query, one straight after the other."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from bench.harness.answers import same_in_any_order
from bench.harness.data import files_of
from bench.harness.engines import TENON, Engines, Series
from bench.harness.workloads import Query

BESIDE = "tenon, otherwise"
LEAST_LIMIT_MB = 32  # matters only at small scales
AMPLE_MB = 8192
PATIENCE = 1.5  # times the fastest peer's time


@dataclass
class Result:
    query: Query
    series: dict[str, Series] = field(default_factory=dict)
    counted: list[str] = field(default_factory=list)  # the rivals whose time counts

    def rival(self) -> str | None:
        return min(self.counted, key=lambda name: self.series[name].seconds) if self.counted else None

    def ratio(self, first_run: bool = False) -> float | None:
        rival = self.rival()
        if rival is None or self.series[TENON].error:
            return None
        ours, theirs = self.series[TENON], self.series[rival]
        return ours.times[0] / theirs.times[0] if first_run else ours.seconds / theirs.seconds

    def agreeing(self) -> dict[str, bool]:
        answers = {name: series.rows for name, series in self.series.items() if not series.error}
        ours = answers.pop(TENON, None)
        answers.pop(BESIDE, None)
        return {name: same_in_any_order(ours, rows) for name, rows in answers.items()} if ours is not None else {}

    def faults(self) -> list[str]:
        """The peers round in other ways than each other, so it is enough that one agrees."""
        query, ours, ratio, agreeing = self.query, self.series[TENON], self.ratio(), self.agreeing()
        if ours.error:
            return [f"Tenon failed: {ours.error}"]
        checks = {
            "no peer has this answer": bool(agreeing) and not any(agreeing.values()),
            "no peer answered": bool(query.peers) and not agreeing,
            "cache files were left": ours.files_left > 0,
            f"the ratio is over {query.most_ratio:g}": ratio is not None and ratio > query.most_ratio,
            f"it took over {query.most_seconds:g} s": 0 < query.most_seconds < ours.seconds,
            f"over {query.most_resident_mb} MB were resident": 0 < query.most_resident_mb < ours.resident_mb,
        }
        return [fault for fault, is_found in checks.items() if is_found]


def run_series(engines: Engines, engine: str, query: Query, files: list[Path], patience: float) -> Series:
    if not query.counts_start:
        return engines.run(engine, query, files, patience)
    runs = [engines.run(engine, replace(query, repeats=1), files) for _ in range(query.repeats)]
    failed = [run for run in runs if run.error]
    return failed[0] if failed else replace(runs[0], times=[run.start_seconds + run.times[0] for run in runs])


def with_shared_limit(query: Query, files: list[Path]) -> Query:
    if not query.limit_share:
        return query
    table, divisor = query.limit_share
    size = files[0].with_name(f"{table}.csv").stat().st_size
    return replace(query, memory_limit_mb=max(size // divisor >> 20, LEAST_LIMIT_MB))


def race(engines: Engines, query: Query) -> Result:
    files = files_of(query, engines)
    query = with_shared_limit(query, files)
    result = Result(query, {TENON: run_series(engines, TENON, query, files, float("inf"))})
    if query.beside:
        other = replace(query, **query.beside | {"scale": query.scale * query.beside.get("scale", 1)})
        result.series[BESIDE] = engines.run(TENON, other, files_of(other, engines))
        result.counted = [] if result.series[BESIDE].error else [BESIDE]
    theirs = query if query.is_raced else replace(query, memory_limit_mb=AMPLE_MB, repeats=1)
    for peer in query.peers:
        rival = result.rival() if query.is_raced else None
        patience = (
            PATIENCE * result.series[rival].seconds
            if rival
            else max(30 * max(result.series[TENON].times, default=10), 2)
        )
        series = run_series(engines, peer, theirs, files, patience)
        # DuckDB gets the least memory that it finishes in, and the others get as much.
        while peer == "duckdb" and "Out of Memory" in series.error and theirs.memory_limit_mb < AMPLE_MB:
            theirs = replace(theirs, memory_limit_mb=theirs.memory_limit_mb * 3 // 2)
            series = run_series(engines, peer, theirs, files, patience)
        result.series[peer] = series
        # Polars takes no limit.
        is_over_limit = peer == "polars" and bool(query.limit_share) and series.resident_mb > theirs.memory_limit_mb
        if query.is_raced and not series.error and not is_over_limit:
            result.counted.append(peer)
    return result
