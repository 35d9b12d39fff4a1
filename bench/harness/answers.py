"""Compares two engines' answers."""

import math

Rows = list[list[str]]


def same_cell(a: str, b: str) -> bool:
    """Sums of floats depend on the order of their terms. All else must be equal."""
    if {a, b} in ({"t", "true"}, {"f", "false"}):
        return True
    try:
        return a == b or ("." in a + b and math.isclose(float(a), float(b), rel_tol=1e-9))
    except ValueError:
        return False


def same_rows(rows: Rows, others: Rows) -> bool:
    """An empty answer proves nothing, so it equals none."""
    return 0 < len(rows) == len(others) and all(
        len(row) == len(other) and all(map(same_cell, row, other)) for row, other in zip(rows, others, strict=True)
    )


def same_in_any_order(rows: Rows, others: Rows) -> bool:
    """ORDER BY may leave the order of some rows open."""
    return rows == others or same_rows(rows, others) or same_rows(sorted(rows), sorted(others))
