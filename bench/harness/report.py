"""The results as Markdown, and whether the targets hold."""

from collections.abc import Iterable
from statistics import geometric_mean

from bench.harness.engines import TENON, Series
from bench.harness.race import Result


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, ["---"] * len(headings), *rows])


def series_text(series: Series) -> str:
    return f"failed ({series.error[:60]})" if series.error else f"{series.seconds:.3g} s"


def progress(result: Result) -> str:
    ratio, agreeing = result.ratio(), result.agreeing()
    times = ", ".join(
        f"{name} {series_text(series)}{'' if agreeing.get(name, True) else ' (another answer)'}"
        for name, series in result.series.items()
    )
    line = f"{result.query.label:<40}{'' if ratio is None else f'{ratio:.2f}':>6}  {times}"
    return "; ".join(
        [line, f"{result.series[TENON].resident_mb:.0f} MB", *(f"MISSED: {each}" for each in result.faults())]
    )


def summary(results: list[Result]) -> tuple[str, bool]:
    """A row for each workload, variant and format."""
    groups: dict[tuple[str, str, str], list[Result]] = {}
    for result in results:
        groups.setdefault((result.query.workload, result.query.variant, result.query.format), []).append(result)
    rows, all_hold = [], True
    for (workload, variant, file_format), group in groups.items():
        ratios = {result.query.name: ratio for result in group if (ratio := result.ratio())}
        first_runs = [ratio for result in group if (ratio := result.ratio(first_run=True))]
        target = group[0].query.target.get(file_format)
        mean = geometric_mean(ratios.values()) if ratios else None
        faulty = sum(bool(result.faults()) for result in group)
        holds = faulty == 0 and (target is None or mean is None or mean <= target)
        all_hold &= holds
        worst = max(ratios, key=lambda name: ratios[name], default="")
        figures = (
            [f"{mean:.2f}", f"{geometric_mean(first_runs):.2f}", f"{ratios[worst]:.2f} `{worst}`"] if mean else [""] * 3
        )
        resident = max(result.series[TENON].resident_mb for result in group)
        verdict = "holds" if holds else f"MISSED, {faulty} with a fault" if faulty else "MISSED"
        name = " ".join(filter(None, (workload, variant, file_format)))
        rows.append([name, str(len(group)), *figures, f"{resident:.0f}", f"{target or ''}", verdict])
    return table(["workload", "queries", "ratio", "of first runs", "worst", "MB", "target", ""], rows), all_hold
