"""Measures the web page in Chromium on a large result, and says whether each target holds.

The rows come from a Parquet file. The page's memory is the resident peak of Chromium's largest renderer, with the
libraries that it shares. It needs `scripts/install heavy`. The exit status is 1 if a target is missed.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.harness.programs import ROOT, build
from bench.interfaces.odbc import ROWS
from tests.support.chromium import start_chromium

SCROLL_STEPS = 1000

# Each script's last argument takes its answer.
UNTIL = """const done = arguments[arguments.length - 1];
const find = (selector) => document.querySelector(selector);
const frame = () => new Promise(requestAnimationFrame);
const until = async (test) => { do await frame(); while (!test()); };
"""
AWAIT_PAGE = UNTIL + "until(() => find('#tables-note').textContent).then(done)"
RUN = (
    UNTIL
    + """(async () => {
  find(".CodeMirror").CodeMirror.setValue("SELECT * FROM 'mixed.parquet'");
  const [old, start] = [find(".grid"), performance.now()];
  find("#run").click();
  await until(() => find(".failure") || (find(".grid") !== old && find("[role=gridcell]")?.textContent));
  const first = performance.now() - start;
  await until(() => find("#stop").ariaDisabled === "true");
  done([first / 1000, (performance.now() - start) / 1000, find("#row-count, .failure").textContent]);
})()"""
)
# From the top to the end, waiting at each step until its rows show.
SCROLL = (
    UNTIL
    + """(async () => {
  const [grid, steps, start] = [find(".grid"), arguments[0], performance.now()];
  for (let step = 1; step <= steps; ++step) {
    grid.scrollTop = (grid.scrollHeight * step) / steps;
    await frame();
    await until(() => !find("[aria-busy]"));
  }
  done([(performance.now() - start) / steps, find("[role=row]:last-child [role=gridcell]").textContent]);
})()"""
)


def peak_mb(process: int) -> float:
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(peak[1]) / 1024 if peak else 0


def descendants(process: int) -> Iterator[int]:
    for children in Path(f"/proc/{process}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            yield child
            yield from descendants(child)


@contextmanager
def serving(tenon: Path, folder: Path) -> Iterator[tuple[int, str]]:
    """The service's process id, and the page's address."""
    command = [str(tenon), "serve", "bench.tenon", "--port", "0", "--http-port", "0", "--set", "memory_limit=512MB"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as service:
        try:
            for line in service.stderr or ():
                if address := re.search(r"http://\S+", line):
                    yield service.pid, address[0]
                    return
            sys.exit("the service did not start")
        finally:
            service.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "release", help="the CMake build folder")
    options = parser.parse_args()
    build(options.build, "tenon")
    tenon = options.build.resolve() / "bin" / "tenon"

    with tempfile.TemporaryDirectory(prefix="tenon-bench-") as name:
        folder = Path(name)
        script = f"COPY ({ROWS.format(options.rows)}) TO 'mixed.parquet'; CREATE SCHEMA empty"
        subprocess.run([tenon, "bench.tenon", "-c", script], cwd=folder, check=True, capture_output=True)
        with serving(tenon, folder) as (service, address), start_chromium(folder) as browser:
            browser.set_script_timeout(600)
            browser.get(address)
            browser.execute_async_script(AWAIT_PAGE)
            runs = [browser.execute_async_script(RUN) for _ in range(options.runs)]
            step_ms, last_key = browser.execute_async_script(SCROLL, SCROLL_STEPS)
            if (runs[-1][2], last_key) != (f"{options.rows:,} rows", str(options.rows)):
                sys.exit(f"the page shows {runs[-1][2]}, of which the last has the key {last_key}")
            processes = descendants(browser.service.process.pid)
            page_mb = max(
                peak_mb(each) for each in processes if b"=renderer" in Path(f"/proc/{each}/cmdline").read_bytes()
            )
            service_mb = peak_mb(service)

    first, whole = (statistics.median(run[i] for run in runs) for i in (0, 1))
    print(f"all {options.rows:,} rows are kept after {whole:.2f} s, and the service's peak is {service_mb:.0f} MB")
    print(f"a jump of the scroll bar shows its rows after {step_ms:.0f} ms")
    verdicts = {
        f"first rows: {first:.2f} s (under 1)": first < 1,
        f"the page's peak memory over {SCROLL_STEPS} jumps: {page_mb:.0f} MB (under 300)": page_mb < 300,
    }
    for text, holds in verdicts.items():
        print("holds " if holds else "MISSED", text)
    return 0 if all(verdicts.values()) else 1
