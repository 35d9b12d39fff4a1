"""Runs the tests that share one cluster."""

import unittest

# The last one kills a worker.
MODULES = ("tpch", "types", "expressions", "offload", "writes", "logins", "faults")


def load_tests(loader, *_):
    return loader.loadTestsFromNames(f"tests.trino.{name}_test" for name in MODULES)


if __name__ == "__main__":
    unittest.main()
