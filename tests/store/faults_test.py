"""Each write and sync of a statement fails in turn, and a table's files are damaged."""

import itertools
import shutil
import signal
import subprocess
import tempfile
import unittest
from contextlib import closing, suppress
from pathlib import Path

from tests.store import faults
from tests.store.shell import EndedError, Shell
from tests.support.programs import IS_SANITIZED, PATIENCE_SECONDS, TENON, ScratchTest

STRIDE = 7 if IS_SANITIZED else 1


def insert(first, last):
    return f"INSERT INTO t (k, pad) SELECT n, repeat(md5(n::text), 8) FROM generate_series({first}, {last}) n"


SET_UP = [
    "CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY, k int PRIMARY KEY, pad text)",
    insert(1, 1000),
    insert(1001, 1010),
    "DELETE FROM t WHERE k % 10 = 0",
    "CREATE MATERIALIZED VIEW m AS SELECT k, pad FROM t",
    "UPDATE t SET pad = 'later' WHERE k = 1",
]
CONTENTS = "SELECT " + ", ".join(
    f"(SELECT count(*) || md5(coalesce(string_agg(k || pad, '' ORDER BY k), '')) FROM {table})" for table in "tm"
)


class StoreTest(ScratchTest):
    def setUp(self):
        super().setUp()
        store = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="tenon-", dir="/dev/shm")))
        self.original, self.copy = store / "original", store / "copy"
        self.original.mkdir()
        self.run_program(TENON, self.original / "c.tenon", *(f"-c{sql}" for sql in SET_UP))
        self.catalog = self.copy / "c.tenon"
        self.put_back()

    def put_back(self):
        shutil.rmtree(self.copy, ignore_errors=True)
        shutil.copytree(self.original, self.copy)

    def rows(self, sql, catalog=None):
        with closing(Shell(catalog or self.catalog)) as shell:
            return shell.rows(sql)


class FaultTest(StoreTest):
    def attempt(self, plan, fault, call, statements):
        """Whether they have committed, or None if that is in doubt, and what the process then reads."""
        with closing(Shell(self.catalog, plan.environment)) as shell:
            plan.arm(fault, call)
            with suppress(EndedError):
                failure = next(filter(lambda answer: answer.state, map(shell.ask, statements)), None)
                self.has_struck = plan.has_struck()
                plan.disarm()
                if failure:
                    self.assertTrue(self.has_struck and failure.state in faults.DISK_STATES, failure)
                    shell.rows("ROLLBACK")
                is_in_doubt = failure and failure.state == faults.IN_DOUBT
                return None if is_in_doubt else failure is None, shell.rows(CONTENTS)
            self.has_struck = True
            self.assertEqual((shell.process.returncode, fault), (-signal.SIGKILL, faults.KILL_BEFORE))
            return None, None

    def check_usable(self, shell):
        self.assertEqual(shell.ask(insert(5000, 5000)).state, None)
        self.assertEqual(shell.ask(insert(5000, 5000)).state, "23505")
        self.assertEqual(shell.rows("SELECT count(*) - count(DISTINCT id) FROM t"), ["0"])
        shell.rows("VACUUM")
        self.assertEqual(faults.stray_files(self.catalog, shell.rows(faults.LISTED_FILES)), [])

    def check_each_call(self, *statements):
        plan = faults.FaultPlan("plan")
        before = self.rows(CONTENTS)
        after = self.attempt(plan, faults.IO_ERROR, faults.NEVER, statements)[1]
        self.assertEqual(before == after, statements == ("VACUUM",))
        for fault in (faults.KILL_BEFORE, faults.IO_ERROR, faults.FULL_DISK):
            for call in itertools.count(1, STRIDE):
                self.put_back()
                with self.subTest(f"{fault.name} call {call}"):
                    self.has_struck = False
                    has_committed, seen = self.attempt(plan, fault, call, statements)
                    with closing(Shell(self.catalog)) as shell:
                        found = shell.rows(CONTENTS)
                        self.assertIn(found, {True: [after], False: [before], None: [before, after]}[has_committed])
                        self.assertIn(seen, [None, found])
                        self.check_usable(shell)
                if not self.has_struck:
                    break
            self.assertGreater(call, 10)

    def test_a_small_insert(self):
        self.check_each_call(insert(2000, 2001))

    def test_a_transaction_that_writes_and_retires_files(self):
        self.check_each_call(
            "BEGIN", insert(2000, 2700), "DELETE FROM t WHERE k < 800", "REFRESH MATERIALIZED VIEW m", "COMMIT"
        )

    def test_vacuum(self):
        self.check_each_call("VACUUM")

    def test_a_backup_is_whole_or_has_no_catalog(self):
        plan, wanted, folder = faults.FaultPlan("plan"), self.rows(CONTENTS), self.copy / "backup"
        for fault in (faults.KILL_BEFORE, faults.IO_ERROR):
            for call in itertools.count(1, STRIDE):
                shutil.rmtree(folder, ignore_errors=True)
                plan.arm(fault, call)
                command = [TENON, "backup", self.catalog, folder]
                done = subprocess.run(command, env=plan.environment, capture_output=True, timeout=PATIENCE_SECONDS)
                with self.subTest(f"{fault.name} call {call}"):
                    self.assertIn(done.returncode, [0, 1, -signal.SIGKILL] if plan.has_struck() else [0])
                    if done.returncode == 0 or (folder / "c.tenon").exists():
                        self.assertEqual(self.rows(CONTENTS, folder / "c.tenon"), wanted)
                if not plan.has_struck():
                    break
            self.assertGreater(call, 3)


def damages(whole):
    """What a file could become, by name. None stands for no file."""
    yield "missing", None
    yield "zeroed", bytes(len(whole))
    for size in (0, 4, len(whole) // 2, len(whole) - 1):
        yield f"cut to {size} bytes", whole[:size]
    # The footer, at the end, is dense with meaning.
    for place in (*range(4, len(whole), len(whole) // 20), *range(len(whole) - 400, len(whole), 7 * STRIDE)):
        yield f"changed at byte {place}", whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :]


class DamageTest(StoreTest):
    def setUp(self):
        super().setUp()
        [self.file] = map(Path, self.rows(f"{faults.LISTED_FILES} AND name = 't'"))

    def check_damages(self, file, wanted):
        """Each statement gives its right answer, or an error that names the file. Yields the damages that gave one."""
        for name, damaged in damages(file.read_bytes()):
            self.put_back()
            file.unlink() if damaged is None else file.write_bytes(damaged)
            with self.subTest(name), closing(Shell(self.catalog)) as shell:
                answers = {sql: shell.ask(sql) for sql in wanted}
                errors = [answer for sql, answer in answers.items() if answer.lines[-1:] != wanted[sql]]
                for error in errors:
                    self.assertIn(error.state, ("XX001", "58P01"), error.lines[-3:])
                    self.assertIn(file.name, "".join(error.lines))
                if errors:
                    yield name

    def answers(self, *statements):
        return {sql: self.rows(sql)[-1:] for sql in statements}

    def test_a_damaged_file_is_named(self):
        wanted = self.answers(CONTENTS, "SELECT count(*), sum(id) FROM t", "SELECT max(pad) FROM t WHERE k > 990")
        noticed = list(self.check_damages(self.file, wanted))
        self.assertEqual(noticed[:4], ["missing", "zeroed", "cut to 0 bytes", "cut to 4 bytes"])
        self.assertGreater(len(noticed), 20)

    def test_a_damaged_key_index_lets_no_key_in_twice(self):
        [index] = self.file.parent.glob(f"{self.file.name}.*.keys")
        again = f"WITH new AS ({insert(1, 1000)} ON CONFLICT DO NOTHING RETURNING k) SELECT count(*) FROM new"
        wanted = {"SELECT count(*) FROM t WHERE k = 501": ["1"], again: ["100"]}
        self.assertNotIn("missing", list(self.check_damages(index, wanted)))

    def test_another_file_in_its_place_is_named(self):
        [other] = self.rows(f"{faults.LISTED_FILES} AND name = 'm'")
        shutil.copy(other, self.file)
        self.assertIn(self.file.name, self.run_program(TENON, self.catalog, "-c", CONTENTS, status=1)[1])

    def test_a_backup_of_a_missing_or_cut_file_fails(self):
        for number, damage in enumerate((lambda: self.file.write_bytes(b"PAR1"), self.file.unlink)):
            damage()
            self.assertIn(self.file.name, self.run_program(TENON, "backup", self.catalog, f"b{number}", status=1)[1])

    def test_a_table_without_its_file_can_be_emptied(self):
        self.file.unlink()
        self.rows("TRUNCATE t")
        self.assertEqual(self.rows(f"{insert(1, 2)} RETURNING k"), ["1", "2"])


if __name__ == "__main__":
    unittest.main()
