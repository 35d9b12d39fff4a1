"""When two engines' rows are the same answer."""

import math
from collections import Counter

Row = tuple[object, ...]


def same_value(a: object, b: object) -> bool:
    if type(a) is not type(b):
        return False
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9)
    return a == b


def same_row(a: Row, b: Row) -> bool:
    return len(a) == len(b) and all(map(same_value, a, b))


def column_types(rows: list[Row]) -> list[set[type]]:
    return [set(map(type, column)) for column in zip(*rows, strict=True)]


def same_rows(ours: list[Row], theirs: list[Row], is_ordered: bool) -> bool:
    """Python holds 1, 1.0 and True equal, so types are compared too."""
    if len(ours) != len(theirs) or column_types(ours) != column_types(theirs):
        return False
    if ours == theirs:
        return True
    if is_ordered:
        return all(map(same_row, ours, theirs))
    mine, others = Counter(ours), Counter(theirs)
    unmatched = list((others - mine).elements())
    for row in (mine - others).elements():
        match = next((other for other in unmatched if same_row(row, other)), None)
        if match is None:
            return False
        unmatched.remove(match)
    return True
