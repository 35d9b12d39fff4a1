"""The comparison that the random queries rest on must be able to fail."""

import unittest
from decimal import Decimal

from answers import same_rows


class SameRowsTest(unittest.TestCase):
    def test_order_counts_only_where_it_is_given(self) -> None:
        self.assertTrue(same_rows([(1,), (None,)], [(None,), (1,)], is_ordered=False))
        self.assertFalse(same_rows([(1,), (None,)], [(None,), (1,)], is_ordered=True))

    def test_duplicates_count(self) -> None:
        self.assertFalse(same_rows([(1,), (1,), (2,)], [(1,), (2,), (2,)], is_ordered=False))
        self.assertFalse(same_rows([(1,), (1,)], [(1,)], is_ordered=False))

    def test_types_count(self) -> None:
        for other in (1.0, True, Decimal(1), "1", None):
            self.assertFalse(same_rows([(1,)], [(other,)], is_ordered=False), other)

    def test_decimals_must_have_the_same_value(self) -> None:
        self.assertTrue(same_rows([(Decimal("0.67"),)], [(Decimal("0.6700"),)], is_ordered=False))
        self.assertFalse(same_rows([(Decimal("0.67"),)], [(Decimal("0.6667"),)], is_ordered=False))


if __name__ == "__main__":
    unittest.main()
