"""Each script in jobs/ prints what its library makes of a server, which must be the same for Tenon and PostgreSQL."""

import os
import unittest
from pathlib import Path
from unittest.mock import patch

from tests.clients.shop import ShopTest
from tests.support.programs import BUILD

JOBS = Path(__file__).with_name("jobs")


class JobTest(ShopTest):
    def assert_same_report(self, program: str | Path, job: str, *must_hold: str) -> None:
        if isinstance(program, Path):
            self.assertTrue(program.exists(), f"{program} is missing: `scripts/test heavy` installs it")
        with patch.dict(os.environ, PYTHONPATH="", PYTHONUTF8="1", PYTHONDONTWRITEBYTECODE="1", LANG="C.UTF-8"):
            expected, ours = (
                self.run_program(program, JOBS / job, self.url(port))[0] for port in (self.postgres.port, self.port)
            )
        for text in must_hold:
            self.assertIn(text, expected)
        self.assertEqual(ours.splitlines(), expected.splitlines())


def python_of(environment: str) -> Path:
    return BUILD.parent / environment / "bin" / "python"


class LibraryTest(JobTest):
    def test_sqlalchemy_and_pandas(self) -> None:
        self.assert_same_report(python_of("libraries"), "sqlalchemy_job.py", "orders_customer_fkey", "Who buys")

    def test_adbc(self) -> None:
        self.assert_same_report(python_of("libraries"), "adbc_job.py", "Cé 😀", "emp_pkey")

    def test_asyncpg(self) -> None:
        self.assert_same_report(python_of("libraries"), "asyncpg_job.py", "<Record street='High St' number=1>")

    def test_connectorx(self) -> None:
        self.assert_same_report(python_of("connectorx"), "connectorx_job.py", "glad")

    def test_r(self) -> None:
        self.assert_same_report("Rscript", "dbi_job.R", "R&D")


class SupersetTest(JobTest):
    def test_datasets_charts_and_an_upload(self) -> None:
        self.assert_same_report(python_of("superset"), "superset_job.py", "P3M", "uploaded")


if __name__ == "__main__":
    unittest.main()
