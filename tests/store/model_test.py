"""Processes run random transactions on one catalog, and are killed or meet failing disks. PostgreSQL is the model.

After each batch of rounds, the transactions that the log table names are replayed in PostgreSQL, where each statement
must give the same answer, and the tables must end the same. What a reader and a backup saw meanwhile must be what the
model held at the same ticket. The seed fixes the transactions and the faults, but not how the processes interleave.

    model_test.py [--rounds N] [--seed N]
"""

import argparse
import itertools
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import psycopg

from tests.store import faults, workload
from tests.store.shell import Answer, EndedError, Shell
from tests.support.postgres import temporary_postgres
from tests.support.programs import IS_SANITIZED, PATIENCE_SECONDS, TENON, ScratchTest

WORKERS = 3
BATCH = 100
RETRY_STATES = {"40001", "40P01"}
CONSTRAINT_STATES = {"23505", "23514"}
FAULTS = [faults.KILL_BEFORE, faults.IO_ERROR, faults.FULL_DISK]
# Few transactions make more calls than this. faults_test.py goes through all of a large one's.
LAST_CALL = 60


@dataclass
class Round:
    number: int
    outcome: str = "rolled back"
    fault: str | None = None
    history: list[tuple[str, Answer]] = field(default_factory=list)


class Worker:
    def __init__(self, catalog, owner):
        self.catalog, self.owner = catalog, owner
        self.plan = faults.FaultPlan(f"plan{owner}")
        self.shell = Shell(catalog, self.plan.environment)
        self.turns = itertools.cycle(itertools.product(range(owner, LAST_CALL + 1, WORKERS), FAULTS))

    def close(self):
        self.shell.close()

    def restart(self):
        self.shell.close()
        self.shell = Shell(self.catalog, self.plan.environment)

    def succeeds(self, sql):
        answer = self.shell.ask(sql)
        is_excused = answer.state in RETRY_STATES or (answer.state in faults.DISK_STATES and self.plan.has_struck())
        assert is_excused or answer.state in (None, *CONSTRAINT_STATES), f"{self.round}\n{sql}: {answer.lines[-5:]}"
        if not is_excused:
            self.round.history.append((sql, answer))
        self.state = answer.state
        return answer.state is None

    def run_part(self, part, depth=0):
        if isinstance(part, str):
            return self.succeeds(part)
        if not self.succeeds(f"SAVEPOINT s{depth}"):
            return False
        is_kept = all(self.run_part(each, depth + 1) for each in part.parts) and part.is_kept
        return (is_kept or self.succeeds(f"ROLLBACK TO s{depth}")) and self.succeeds(f"RELEASE s{depth}")

    def run_transaction(self, begin, parts, commits):
        if not (self.succeeds(begin) and all(map(self.run_part, parts)) and commits):
            self.shell.rows("ROLLBACK")
            return
        self.round.outcome = "in doubt"
        if self.succeeds("COMMIT"):
            self.round.history.pop()
            self.round.outcome = "committed"
        elif self.state != faults.IN_DOUBT:
            self.round.outcome = "rolled back"

    def play(self, seed, number):
        random, self.round, killer = Random(f"{seed} {number}"), Round(number), None
        self.shell.rows("SELECT 1")  # so that no kill is spent on a process that is still starting
        if (luck := random.random()) < 0.05:
            killer = threading.Timer(random.expovariate(200), self.shell.process.kill)
            killer.start()
        elif luck < 0.35:
            call, fault = next(self.turns)
            self.plan.arm(fault, call)
        try:
            if random.random() < 0.03:
                self.round.outcome = "vacuumed"
                self.succeeds("VACUUM")
            else:
                self.run_transaction(*workload.transaction(random, self.owner, number))
        except EndedError:
            if self.shell.process.returncode != -signal.SIGKILL or not (killer or self.plan.has_struck()):
                raise
        if killer:
            killer.join()
            self.round.fault = "a kill at a random time"
        elif self.plan.has_struck():
            self.round.fault = f"{fault.name} a call"
        self.plan.disarm()
        if killer or self.shell.process.returncode:
            self.restart()
        return self.round

    def play_all(self, seed, numbers):
        try:
            return [self.play(seed, number) for number in numbers]
        except BaseException:
            self.close()  # or the others would wait for its locks
            raise


class ModelTest(ScratchTest):
    rounds = 300 if IS_SANITIZED else 1000
    seed = 1

    def setUp(self):
        super().setUp()
        # A kill loses nothing that the kernel has been given, so a disk would only make it slow.
        self.store = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="tenon-", dir="/dev/shm")))
        self.catalog = self.store / "model.tenon"
        postgres = self.enterContext(temporary_postgres("synchronous_commit=off"))
        self.model = self.enterContext(psycopg.connect(postgres.libpq(), autocommit=True, prepare_threshold=None))
        self.reader = self.enterContext(closing(Shell(self.catalog)))
        for statement in workload.SCHEMA:
            self.reader.rows(statement)
            self.model.execute(statement)
        self.workers = [self.enterContext(closing(Worker(self.catalog, n + 1))) for n in range(WORKERS)]
        self.ticket = 0
        self.sightings = defaultdict(set)
        self.counts = Counter()
        self.files = set()

    def ask_model(self, sql):
        try:
            cursor = self.model.execute(sql)
        except psycopg.Error as error:
            return Answer([str(error)], error.sqlstate)
        rows = cursor.fetchall() if cursor.description else []
        return Answer([",".join("" if value is None else str(value) for value in row) for row in rows], None)

    def assert_same(self, answer, sql, where):
        wanted = self.ask_model(sql)
        self.assertEqual(answer.state, wanted.state, f"{where}: {sql}: {answer.lines[:3]} {wanted.lines[:3]}")
        if answer.state is None and sorted(answer.lines) != sorted(wanted.lines):
            found, expected = Counter(answer.lines), Counter(wanted.lines)
            self.fail(f"{where}: {sql}\nlacks {list(expected - found)[:5]}\nadds {list(found - expected)[:5]}")

    def sight(self, shell):
        [summary] = shell.rows(workload.SUMMARY)
        ticket, logged, money = map(int, summary.split(",")[:3])
        self.assertEqual((logged, money), (ticket, workload.MONEY))
        self.sightings[ticket].add(summary)
        return summary

    def sight_backup(self):
        folder = self.store / "backup"
        done = subprocess.run([TENON, "backup", self.catalog, folder], capture_output=True, timeout=PATIENCE_SECONDS)
        self.assertEqual(done.returncode, 0, done.stderr)
        with closing(Shell(folder / self.catalog.name)) as copy:
            self.sight(copy)
            self.assertEqual({Path(path).parents[1] for path in copy.rows(faults.LISTED_FILES)}, {folder})
        shutil.rmtree(folder)
        self.counts["backups"] += 1

    def watch(self, playing):
        """One snapshot is held while files are compacted and removed, and then each statement takes its own."""
        self.reader.rows("BEGIN ISOLATION LEVEL REPEATABLE READ")
        first = self.sight(self.reader)
        wait(playing, 0.1)
        self.sight_backup()
        self.assertEqual(self.sight(self.reader), first)
        self.reader.rows("COMMIT")
        while wait(playing, 0.05).not_done:
            self.sight(self.reader)

    def check_sightings(self):
        for summary in self.sightings.pop(self.ticket, ()):
            self.assert_same(Answer([summary], None), workload.SUMMARY, f"seen at ticket {self.ticket}")
            self.counts["reads"] += 1

    def check_batch(self, rounds):
        with closing(Shell(self.catalog)) as fresh:
            log = list(map(int, fresh.rows(f"SELECT round FROM log WHERE ticket > {self.ticket} ORDER BY ticket")))
            self.assertEqual(len(log), len(set(log)), "a transaction is doubled")
            for each in rounds.values():
                if each.outcome != "in doubt":
                    self.assertEqual(each.number in log, each.outcome == "committed", each)
                self.counts.update(filter(None, [each.outcome, each.fault]))
            self.check_sightings()
            for number in log:
                for sql, answer in rounds[number].history:
                    self.assert_same(answer, sql, f"round {number}")
                self.model.execute("COMMIT")
                self.ticket += 1
                self.check_sightings()
            self.assertFalse(self.sightings, "a reader saw a commit that is gone")
            # A process that has lived through faults must hold what a new one finds.
            for shell in (self.reader, *(worker.shell for worker in self.workers)):
                self.sight(shell)
            self.check_sightings()
            self.check_tables(fresh)

    def check_tables(self, shell):
        for sql in workload.CONTENTS:
            self.assert_same(shell.ask(sql), sql, f"after ticket {self.ticket}")
        self.assertEqual(shell.rows("SELECT count(DISTINCT id) FROM log"), [str(self.ticket)])
        self.files.update(shell.rows(faults.LISTED_FILES))

    def test_nothing_is_lost_or_doubled(self):
        with ThreadPoolExecutor(WORKERS) as pool:
            for start in range(0, self.rounds, BATCH):
                numbers = range(start + 1, min(start + BATCH, self.rounds) + 1)
                playing = [
                    pool.submit(worker.play_all, self.seed, numbers[n::WORKERS])
                    for n, worker in enumerate(self.workers)
                ]
                self.watch(playing)
                self.check_batch({each.number: each for share in playing for each in share.result()})
        for shell in (self.reader, *self.workers):
            shell.close()
        with closing(Shell(self.catalog)) as fresh:
            fresh.rows("VACUUM")
            self.check_tables(fresh)
            self.assertEqual(faults.stray_files(self.catalog, fresh.rows(faults.LISTED_FILES)), [])
        self.assertGreater(self.counts["committed"], self.rounds / 3)
        self.assertGreater(len(self.files), 3)
        for kind in ("in doubt", "a kill at a random time", *(f"{fault.name} a call" for fault in FAULTS)):
            self.assertGreater(self.counts[kind], 0, kind)
        counts = "; ".join(f"{kind}: {count}" for kind, count in sorted(self.counts.items()))
        print(f"{self.rounds} rounds of seed {self.seed} lost and doubled nothing. {counts}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=ModelTest.rounds)
    parser.add_argument("--seed", type=int, default=ModelTest.seed)
    options, others = parser.parse_known_args()
    ModelTest.rounds, ModelTest.seed = options.rounds, options.seed
    unittest.main(argv=[sys.argv[0], *others])
