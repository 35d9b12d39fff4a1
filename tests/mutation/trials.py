"""Runs cases on a front end, keeps its tables fit for the next one, and cuts each fault down to its cause."""

import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass, field, replace

from tests.mutation import clauses, corpus
from tests.mutation.front_ends import Case, FaultError
from tests.support.programs import TENON

READING = {"SELECT", "WITH", "VALUES", "TABLE", "EXPLAIN", "SHOW", "("}
ADDING = {"CREATE", "INSERT", "GRANT", "REVOKE", "DECLARE", "FETCH", "MOVE"}
# After any other statement, the tables may be gone or hidden. A few statements meet that state before it is reset.
STATEMENTS_AFTER_DAMAGE = 30
MOST_SHRINKING_TRIES = 150


@dataclass
class Finding:
    symptom: str
    front_end: str
    group: str
    case: Case
    earlier: list[Case] = field(default_factory=list)  # those that it needs, after the group's own
    report: str = ""

    def size(self):
        return len(self.earlier), len(self.case.sql)

    def __str__(self):
        lines = [f"-- {self.symptom}", f"-- through {self.front_end}, on the tables of {self.group}"]
        for case in (*self.earlier, self.case):
            bound = f"  -- parameters {case.parameters} of types {case.types}" if case.parameters else ""
            lines.append(f"{case.sql};{bound}")
        return "\n".join([*lines, *(f"-- {line}" for line in self.report.splitlines())])


def make_given_files(folder):
    folder.mkdir()
    for name in ("emp.csv", "dept.db"):
        shutil.copy(corpus.ROOT / "examples" / name, folder)
    subprocess.run([TENON, "shop.tenon", "-c", clauses.CATALOG], cwd=folder, check=True)


class Trials:
    def __init__(self, front_end):
        self.front_end = front_end
        self.shrunk = set()
        self.findings = []
        self.states = Counter()

    def run(self, group, cases, keeps_changes=True):
        """Gives each case's SQLSTATE."""
        earlier, left, states = [], 0, []
        for case in cases:
            try:
                if left == 0:
                    self.front_end.reset(group.set_up)
                    earlier, left = [], len(cases)
                left -= 1
                state = self.front_end.run(case)
                verb = case.sql.partition(" ")[0].upper()
                if state == "ended":
                    left = 0
                elif not state and (verb not in READING or " INTO " in case.sql):
                    earlier.append(case)
                    left = 0 if not keeps_changes else left if verb in ADDING else min(left, STATEMENTS_AFTER_DAMAGE)
                    if verb in ("SET", "RESET", "DISCARD"):
                        self.front_end.pin_limits()
            except FaultError as fault:
                state = "fault"
                self.note(Finding(str(fault), self.front_end.name, group.name, case, earlier, fault.report), group)
                left = 0
            states.append(state)
        self.states.update(states)
        return states

    def stop(self):
        try:
            self.front_end.stop()
        except FaultError as fault:
            self.findings.append(
                Finding(str(fault), self.front_end.name, "every group", Case("-- at exit"), [], fault.report)
            )

    def recurs(self, finding, group):
        try:
            self.front_end.reset(group.set_up)
            for case in finding.earlier:
                self.front_end.run(case)
                self.front_end.pin_limits()
            self.front_end.run(finding.case)
        except FaultError as fault:
            return str(fault) == finding.symptom
        return False

    def note(self, finding, group):
        # Each try at a hang would take its whole time.
        if finding.symptom not in self.shrunk and finding.symptom != "a hang":
            self.shrunk.add(finding.symptom)
            if self.recurs(alone := replace(finding, earlier=[]), group):
                finding = self.shortest(alone, group)
        self.findings.append(finding)

    def shortest(self, finding, group):
        tokens, tries = corpus.tokens_of(finding.case.sql), 0
        for size in (32, 16, 8, 4, 3, 2, 1):
            at = len(tokens) - size
            while at > 0 and (tries := tries + 1) <= MOST_SHRINKING_TRIES:
                fewer = tokens[:at] + tokens[at + size :]
                shorter = replace(finding, case=replace(finding.case, sql=" ".join(fewer)))
                if self.recurs(shorter, group):
                    tokens, finding = fewer, shorter
                at = min(at - max(size // 2, 1), len(tokens) - size)
        return finding
