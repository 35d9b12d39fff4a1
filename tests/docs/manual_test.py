"""Runs the manual's examples, as CONTRIBUTING.md describes, and follows its links."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from unittest.mock import patch

import openpyxl

from tests.support.postgres import free_port, temporary_postgres
from tests.support.programs import PATIENCE_SECONDS, TENON, ScratchTest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
SEPARATOR = "=== next command ==="

FILES = """
CREATE SERVER s FOREIGN DATA WRAPPER sqlite OPTIONS (path 'dept.db'); CREATE FOREIGN TABLE dept () SERVER s;
CREATE VIEW emp AS SELECT *, salary AS sal FROM 'emp.csv';
COPY dept TO 'dept.csv'; COPY dept TO 'dept.parquet'; COPY dept TO 'exports/dept.csv';
COPY emp TO 'emp.csv.gz'; COPY (TABLE emp ORDER BY deptno) TO 'emp.txt' (format csv, delimiter ';');
COPY emp TO 'new.csv'; COPY (SELECT '01234' AS zip) TO 'sales/2024/q1.csv';
CREATE TABLE "Track" WITH (server = s) AS SELECT 'Aria' AS name"""
IN_POSTGRES = """CREATE TABLE emp (name text, deptno int, manager text, hired date);
CREATE TABLE dept (deptno int); CREATE SCHEMA reports"""
EMP_AND_DEPT = "CREATE VIEW emp AS SELECT * FROM 'emp.csv'; CREATE VIEW dept AS SELECT * FROM 'dept.csv';"
HR = """CREATE SERVER hr FOREIGN DATA WRAPPER postgres OPTIONS (host 'db', dbname 'hr', user 'bi');
CREATE SCHEMA hr; IMPORT FOREIGN SCHEMA public LIMIT TO (emp, dept) FROM SERVER hr INTO hr;"""
# What a page takes for granted.
GIVEN = {
    "access.md": HR,
    "scale-out.md": HR,
    "targets.md": HR + "CREATE VIEW emp_deptname AS SELECT * FROM 'emp.csv' JOIN 'dept.csv' USING (deptno)",
    "joins.md": EMP_AND_DEPT
    + "CREATE VIEW events AS SELECT 1 AS sensor, 2 AS t; CREATE VIEW rates AS SELECT *, 3 AS rate FROM events",
}


def blocks_of(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class ManualTest(ScratchTest):
    def make_given_files(self):
        shutil.copytree(ROOT / "examples", "given")
        os.chdir("given")
        for folder in ("exports", "sales/2024", "fast/a", "fast/b"):
            Path(folder).mkdir(parents=True)
        self.run_program(TENON, "-c", FILES)
        Path("dept.db").rename("chinook.db")
        shutil.copy(ROOT / "examples/dept.db", ".")
        shutil.copytree(ROOT / "examples", "examples")
        Path("stock.txt").write_text(f"{'code':6}{'name':20}{'count':8}\n{'A1':6}{'Bolt':20}{12:8}\n")
        book = openpyxl.Workbook()
        book.active.title = "Q2"
        for cell, value in {"B3": "item", "C3": "count", "D3": "price", "B4": "Bolt", "C4": 1, "D4": 2}.items():
            book.active[cell] = value
        book.save("count.xlsx")

    def run_sql(self, sql):
        sql = sql.replace("host 'db'", f"host '127.0.0.1', port '{self.postgres.port}'").replace("/fast/", "fast/")
        self.run_program(TENON, "page.tenon", "-c", sql)

    def run_console(self, text):
        """All of a page's commands run in one shell."""
        port = str(free_port())
        parts = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", text.replace("8080", port), re.MULTILINE)
        script = "trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT\n"
        for command, _ in parts:
            if command.endswith("&\n"):
                wait = f"until curl -s localhost:{port}/health; do kill -0 $! || exit; sleep 0.05; done"
                command = f"{command[:-2]} --port 0 2>/dev/null &\n{wait} >/dev/null\n"
            script += command.replace("\n> ", "\n") + f"echo '{SEPARATOR}'\n"
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["bash", "-c", script], text=True, timeout=PATIENCE_SECONDS, **pipes)
        for (command, wanted), printed in zip(parts, done.stdout.split(SEPARATOR + "\n")[:-1], strict=True):
            pattern = ".*".join(map(re.escape, wanted.rstrip("\n").split("…")))
            self.assertTrue(re.fullmatch(pattern, printed.rstrip("\n"), re.DOTALL), f"{command} printed:\n{printed}")

    def run_page(self, page):
        os.chdir(shutil.copytree(self.folder / "given", self.folder / "pages" / page.relative_to(ROOT)))
        os.environ.update(HOME=str(Path.cwd()), ODBCINI=str(Path(".odbc.ini").absolute()))
        if page.name in GIVEN:
            Path("new.csv").replace("emp.csv")
            self.run_sql(GIVEN[page.name])
        for kind, text in blocks_of(page):
            if kind == "sql" and (file := re.match(r"-- file: (.*)", text)):
                Path(file[1]).write_text(text)
            elif kind == "sql":
                self.run_sql(text)
            elif kind == "python":
                self.run_program(TENON, "odbc", "install")
                self.run_program(sys.executable, "-c", text)
        self.run_console("".join(text for kind, text in blocks_of(page) if kind == "console"))

    def test_the_examples_run(self):
        self.postgres = self.enterContext(temporary_postgres())
        subprocess.run([*self.postgres.psql(), "-cCREATE USER bi SUPERUSER", "-cCREATE DATABASE hr"], check=True)
        subprocess.run([*self.postgres.psql("hr"), "-c", IN_POSTGRES], check=True)
        path = f"{TENON.parent}:{os.environ['PATH']}"
        self.enterContext(patch.dict(os.environ, PATH=path, HR_PASSWORD="x", no_proxy="localhost"))
        self.make_given_files()
        pages = [page for page in PAGES if {"sql", "console", "python"} & dict(blocks_of(page)).keys()]
        self.assertGreater(len(pages), 20)
        for page in pages:
            with self.subTest(str(page.relative_to(ROOT))):
                self.run_page(page)

    def test_links_lead_to_files_and_headings(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
                target = page.parent / file if file else page
                self.assertTrue(target.is_file(), f"{page.name} links to {file}")
                self.assertTrue(not anchor or anchor in anchors_of(target), f"{page.name} links to {file}#{anchor}")


if __name__ == "__main__":
    unittest.main()
