"""The load of docs/nightly-load.md, from a real MariaDB into a real PostgreSQL, unbroken and killed."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import psycopg

from tests.store import faults
from tests.support.mariadb import temporary_mariadb
from tests.support.postgres import temporary_postgres
from tests.support.programs import IS_SANITIZED, PATIENCE_SECONDS, TENON, ScratchTest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "warehouse"
PAGE = (ROOT / "docs" / "nightly-load.md").read_text()
# The kills are at every so many of the calls that write, sync or send.
STRIDE = int(os.environ.get("TENON_KILL_STRIDE", 199 if IS_SANITIZED else 47))

# What happens in the shop before each night.
DAYS = {
    "2024-03-02": (EXAMPLE / "shop.sql").read_text(),
    # Ada moves between two orders, Bo is saved unchanged, Cé goes, and Di comes after her order. Order 106 was
    # committed after the first load, with a time before its watermark.
    "2024-03-03": """
        UPDATE customers SET city = 'York', updated_at = '2024-03-02 10:00' WHERE id = 1;
        UPDATE customers SET updated_at = '2024-03-02 10:30' WHERE id = 2;
        DELETE FROM customers WHERE id = 3;
        INSERT INTO customers VALUES (4, 'Di', 'Oslo', '2024-03-02 11:00');
        UPDATE orders SET amount = 25, updated_at = '2024-03-02 12:00' WHERE id = 102;
        DELETE FROM orders WHERE id = 103;
        INSERT INTO orders VALUES (106, 2, 6, '2024-03-01 14:50', '2024-03-01 14:50'),
          (107, 1, 70, '2024-03-02 09:00', '2024-03-02 09:00'), (108, 1, 80, '2024-03-02 13:00', '2024-03-02 13:00')""",
    # Bo gets a city and Cé comes back. A rejected order is mended, and a loaded one goes bad.
    "2024-03-04": """
        UPDATE customers SET city = 'Bern', updated_at = '2024-03-03 08:00' WHERE id = 2;
        INSERT INTO customers VALUES (3, 'Cé', 'Nice', '2024-03-03 09:00');
        UPDATE orders SET amount = 4, updated_at = '2024-03-03 10:00' WHERE id = 104;
        UPDATE orders SET amount = -10, updated_at = '2024-03-03 11:00' WHERE id = 101""",
}
FIRST, SECOND, THIRD = DAYS

# Each comes after the tables that it refers to.
TABLES = ["dim_customer", "fact_order", "rejected_order", "watermark", "reconciliation"]
RECONCILED = [
    *(f"{FIRST},{row}" for row in ("amount,106.00,106.00", "customers,3.00,3.00", "orders,5.00,5.00")),
    *(f"{SECOND},{row}" for row in ("amount,237.00,237.00", "customers,3.00,3.00", "orders,7.00,7.00")),
    *(f"{THIRD},{row}" for row in ("amount,225.00,225.00", "customers,4.00,4.00", "orders,7.00,7.00")),
]
EXPECTED = {
    FIRST: {
        "dim_customer": [
            "1,1,Ada,Leeds,1900-01-01 00:00,",
            "2,2,Bo,,1900-01-01 00:00,",
            "3,3,Cé,Lyon,1900-01-01 00:00,",
        ],
        "fact_order": ["101,1,10.00,2024-03-01 11:00", "102,2,20.00,2024-03-01 12:00", "103,3,30.00,2024-03-01 13:00"],
        "rejected_order": ["104,-4.00,negative amount", "105,50.00,unknown customer"],
        "watermark": ["2024-03-01 15:00"],
        "reconciliation": RECONCILED[:3],
    },
    SECOND: {
        "dim_customer": [
            "1,1,Ada,Leeds,1900-01-01 00:00,2024-03-02 10:00",
            "2,2,Bo,,1900-01-01 00:00,",
            "3,3,Cé,Lyon,1900-01-01 00:00,2024-03-03 00:00",
            "4,1,Ada,York,2024-03-02 10:00,",
            "5,4,Di,Oslo,1900-01-01 00:00,",
        ],
        "fact_order": [
            "101,1,10.00,2024-03-01 11:00",
            "102,2,25.00,2024-03-01 12:00",
            "105,5,50.00,2024-03-01 15:00",
            "106,2,6.00,2024-03-01 14:50",
            "107,1,70.00,2024-03-02 09:00",
            "108,4,80.00,2024-03-02 13:00",
        ],
        "rejected_order": ["104,-4.00,negative amount"],
        "watermark": ["2024-03-02 13:00"],
        "reconciliation": RECONCILED[:6],
    },
    THIRD: {
        "dim_customer": [
            "1,1,Ada,Leeds,1900-01-01 00:00,2024-03-02 10:00",
            "2,2,Bo,,1900-01-01 00:00,2024-03-03 08:00",
            "3,3,Cé,Lyon,1900-01-01 00:00,2024-03-03 00:00",
            "4,1,Ada,York,2024-03-02 10:00,",
            "5,4,Di,Oslo,1900-01-01 00:00,",
            "6,2,Bo,Bern,2024-03-03 08:00,",
            "7,3,Cé,Nice,2024-03-03 09:00,",
        ],
        "fact_order": [
            "102,2,25.00,2024-03-01 12:00",
            "104,3,4.00,2024-03-01 14:00",
            "105,5,50.00,2024-03-01 15:00",
            "106,2,6.00,2024-03-01 14:50",
            "107,1,70.00,2024-03-02 09:00",
            "108,4,80.00,2024-03-02 13:00",
        ],
        "rejected_order": ["101,-10.00,negative amount"],
        "watermark": ["2024-03-03 11:00"],
        "reconciliation": RECONCILED,
    },
}


def shown(value):
    return "" if value is None else re.sub(r"( \d\d:\d\d):00$", r"\1", str(value))


class NightlyLoadTest(ScratchTest):
    @classmethod
    def setUpClass(cls):
        cls.postgres = cls.enterClassContext(temporary_postgres())
        cls.mariadb = cls.enterClassContext(temporary_mariadb("--skip-name-resolve", "--max-connect-errors=1000000"))
        cls.enterClassContext(patch.dict(os.environ, SHOP_PASSWORD="secret", WAREHOUSE_PASSWORD="secret"))
        subprocess.run([*cls.postgres.psql(), "-cCREATE USER loader"], check=True)
        cls.shop = cls.enterClassContext(closing(cls.mariadb.connect()))
        cls.in_shop(
            "CREATE USER loader@'127.0.0.1' IDENTIFIED BY 'secret'; GRANT SELECT ON shop.* TO loader@'127.0.0.1'"
        )

    @classmethod
    def in_shop(cls, script):
        for statement in filter(str.strip, script.split(";")):
            cls.shop.cursor().execute(statement)

    def setUp(self):
        super().setUp()
        shutil.copy(EXAMPLE / "load.sql", ".")
        self.in_shop("DROP DATABASE IF EXISTS shop; CREATE DATABASE shop; USE shop")
        create = ["-cDROP DATABASE IF EXISTS warehouse (FORCE)", "-cCREATE DATABASE warehouse OWNER loader"]
        self.run_program(*self.postgres.psql(), *create)
        self.warehouse = self.enterContext(psycopg.connect(self.postgres.libpq("warehouse"), autocommit=True))
        self.warehouse.execute("SET ROLE loader;" + (EXAMPLE / "warehouse.sql").read_text())
        self.state = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="tenon-", dir="/dev/shm")), "state")
        self.plan = faults.FaultPlan("plan")

    def command(self, night, *flags):
        parameters = {"night": night, "shop_port": self.mariadb.port, "warehouse_port": self.postgres.port}
        given = (f"--param={name}={value}" for name, value in parameters.items())
        return [TENON, "run", "load.sql", f"--state={self.state}", *flags, *given]

    def load(self, night, *flags, status=0):
        return self.run_program(*self.command(night, *flags), status=status)[1]

    def is_killed(self, night, fault, call, *flags):
        self.plan.arm(fault, call)
        done = subprocess.run(
            self.command(night, *flags), env=self.plan.environment, capture_output=True, timeout=PATIENCE_SECONDS
        )
        self.assertEqual(done.returncode, -signal.SIGKILL if self.plan.has_struck() else 0, done.stderr.decode())
        return self.plan.has_struck()

    def tables(self):
        return {
            table: sorted(",".join(map(shown, row)) for row in self.warehouse.execute(f"TABLE {table}"))
            for table in TABLES
        }

    def test_three_nights(self):
        for night, changes in DAYS.items():
            self.in_shop(changes)
            self.assertRegex(self.load(night), r"step reconcile: .*\nrun \d has finished")
            self.assertEqual(self.tables(), EXPECTED[night], night)
        self.load(THIRD)
        self.assertEqual(self.tables(), EXPECTED[THIRD], "a second run of one night")

    def test_a_change_that_the_watermark_misses_fails_the_reconciliation(self):
        self.in_shop(DAYS[FIRST])
        self.load(FIRST)
        self.in_shop(DAYS[SECOND] + "; UPDATE orders SET amount = 11, updated_at = updated_at WHERE id = 101")
        self.assertRegex(self.load(SECOND, status=1), r"ERROR 23514: .*warehouse_matches_shop")
        for table in ("watermark", "reconciliation"):
            self.assertEqual(self.tables()[table], EXPECTED[FIRST][table])
        self.warehouse.execute("UPDATE watermark SET loaded_until = '1900-01-01'")
        self.load(SECOND, "--restart")
        self.assertEqual(self.tables()["dim_customer"], EXPECTED[SECOND]["dim_customer"])
        self.assertIn("101,1,11.00,2024-03-01 11:00", self.tables()["fact_order"])

    def test_a_resumed_run_loads_what_it_extracted(self):
        self.in_shop(DAYS[FIRST])
        self.warehouse.execute("ALTER TABLE fact_order ADD CONSTRAINT closed CHECK (false)")
        self.assertIn("step orders: failed", self.load(FIRST, status=1))
        self.warehouse.execute("ALTER TABLE fact_order DROP CONSTRAINT closed")
        self.in_shop(DAYS[SECOND])
        self.load(FIRST, "--resume")
        self.assertEqual(self.tables(), EXPECTED[FIRST])

    def check_kills(self, night, fault, stride):
        """Each try starts from the warehouse as it was. Every other one is killed again as it is resumed."""
        self.in_shop(DAYS[night])
        self.warehouse.execute(";".join(f"CREATE TEMP TABLE old_{table} AS TABLE {table}" for table in TABLES))
        put_back = [f"DELETE FROM {table}" for table in reversed(TABLES)]
        put_back += [f"INSERT INTO {table} TABLE old_{table}" for table in TABLES]
        states = []
        for number, call in enumerate(range(1, 100_000, stride)):
            self.warehouse.execute(";".join(put_back))
            shutil.rmtree(self.state, ignore_errors=True)
            if not self.is_killed(night, fault, call):
                break
            if (state := self.tables()) not in states:
                states.append(state)
            if number % 2:
                self.is_killed(night, faults.KILL_BEFORE, 1 + number * 13 % 100, "--resume")
            self.load(night, "--resume")
            self.assertEqual(self.tables(), EXPECTED[night], f"{fault.name} call {call}")
        self.assertEqual(self.tables(), EXPECTED[night], "unbroken")
        # Three transactions write to the warehouse, and no kill shows a part of one.
        self.assertLessEqual(len(states), 4, states)
        self.assertGreaterEqual(number, 3, "kills")

    def test_the_first_night_is_killed_and_resumed(self):
        self.check_kills(FIRST, faults.KILL_AFTER, 3 * STRIDE)

    def test_the_second_night_is_killed_and_resumed(self):
        self.in_shop(DAYS[FIRST])
        self.load(FIRST)
        self.check_kills(SECOND, faults.KILL_AFTER, STRIDE)

    def test_a_kill_between_a_commit_and_its_answer(self):
        self.in_shop(DAYS[FIRST])
        self.load(FIRST)
        self.check_kills(SECOND, faults.KILL_AFTER_COMMIT, 1)

    def test_the_page_quotes_the_workflow(self):
        quoted = [
            text for kind, text in re.findall(r"^```(\w*)\n(.*?)^```$", PAGE, re.DOTALL | re.MULTILINE) if not kind
        ]
        self.assertGreater(len(quoted), 3)
        for text in quoted:
            self.assertIn(text, Path("load.sql").read_text())


if __name__ == "__main__":
    unittest.main()
