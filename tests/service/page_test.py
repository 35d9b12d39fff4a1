"""Working in the web page, in Debian's Chromium."""

import functools
import http.server
import threading
import unittest
from pathlib import Path

import openpyxl
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.keys import Keys

from tests.support.page import PageTest
from tests.support.programs import ENDLESS, TENON, wait_until
from tests.support.service import rows
from tests.support.web import USERS

MARKUP = "<script>document.title = 'run'</script><img src=x onerror=\"document.title = 'run'\">"
JOIN = "SELECT name, dname FROM emp e JOIN 'dept.csv' d USING (deptno) ORDER BY 1;"
CONTROL, ALT = [Keys.CONTROL], [Keys.ALT]


class RunningTest(PageTest):
    def test_a_plan_runs_nothing(self):
        self.open_page()
        for button in ("#plan", "#measure", "#profile"):
            self.run_sql("SELECT * FROM staff; DROP VIEW staff", button)
            self.assertEqual(self.texts("[role=tabpanel]:not([hidden]) code")[0], "SELECT * FROM staff")
        self.run_sql("DELETE FROM emp", "#plan")
        self.assertIn("Nothing was run", self.texts("#plan-panel")[0])
        self.assertEqual(rows(self.connect(), "SELECT count(*) FROM staff"), [(3,)])
        self.assertEqual(self.browser.get_log("browser"), [])
        self.click("#measure")
        self.assertIn("only a query that writes nothing", self.texts("#plan-panel .failure")[0])

    def test_a_transaction_settings_and_temporary_tables_hold_even_over_a_reload(self):
        self.open_page(USERS + "CREATE TABLE t (i int)")
        for sql in ("SET TimeZone = 'Asia/Tokyo'", "CREATE TEMP TABLE mine AS SELECT 5 AS i"):
            self.run_sql(sql)
        self.await_text("#tables", "mine")
        self.choose_table("mine")
        for sql in ("BEGIN", "INSERT INTO t TABLE mine", "TABLE t"):
            self.run_sql(sql)
        self.reload()
        self.await_text("[role=gridcell]", "5")
        self.assertEqual(self.texts("#transaction .badge"), ["In a transaction"])
        self.run_sql("ROLLBACK")
        self.run_sql("SELECT (SELECT count(*) FROM t), i, timestamptz '2024-01-01 00:00Z' FROM mine")
        self.assertEqual((self.cells(), self.texts("#transaction")), (["0", "5", "2024-01-01 09:00:00+09"], [""]))

    def test_no_statement_runs_in_place_of_a_session_that_has_ended(self):
        self.open_page(USERS + "CREATE TABLE t (i int)")
        other = self.connect()
        self.run_sql("BEGIN; INSERT INTO t VALUES (1)")
        other.execute("SELECT pg_terminate_backend(session) FROM tenon.sessions WHERE application = 'web'")
        self.run_sql("INSERT INTO t VALUES (2)")
        self.assertIn("rolled back", self.texts(".failure")[0])
        self.assertEqual(rows(other, "TABLE t"), [])
        self.click("#run")
        self.assertEqual(rows(other, "TABLE t"), [(2,)])

    def test_a_double_click_runs_once(self):
        self.open_page(USERS + "CREATE TABLE t (i int)")
        self.write("INSERT INTO t VALUES (1)")
        # The second time, the statement has ended before the second click.
        for pause in (0, 0.3):
            ActionChains(self.browser).click(self.find("#run")).pause(pause).click().pause(0.6).perform()
            self.await_idle()
        self.assertEqual(rows(self.connect(), "SELECT count(*) FROM t"), [(2,)])
        self.assertIn("INSERT 0 1", self.status())

    def test_the_selection_or_the_statement_at_the_cursor_runs_alone(self):
        self.open_page()
        self.write("SELECT 1;\nSELECT $$;$$ /* ; */ || 'é;';\nDROP VIEW staff")
        self.editor("setCursor(1, 3)")
        self.press(Keys.ENTER, holding=[Keys.CONTROL, Keys.SHIFT])
        self.await_idle()
        self.assertEqual(self.cells(), [";é;"])
        self.editor("setSelection({line: 0, ch: 0}, {line: 0, ch: 8})")
        self.assertEqual(self.texts("#run"), ["Run selection"])
        self.click("#run")
        self.assertEqual(self.cells(), ["1"])
        self.assertEqual(rows(self.connect(), "SELECT count(*) FROM staff"), [(3,)])

    def test_progress_shows_while_the_old_result_is_dimmed(self):
        self.open_page()
        self.run_sql("SELECT 'old'")
        self.write(ENDLESS)
        self.find("#run").click()
        self.await_text("#clock", "rows read")
        self.assertRegex(self.texts("#clock")[0], r"^\d+\.\d s")
        wait_until(lambda: float(self.find("#result-panel").value_of_css_property("opacity")) < 0.5, "it is dimmed")
        self.assertEqual(self.cells(), ["old"])
        self.press("x", holding=ALT)
        self.await_idle()
        self.assertRegex(self.status(), "^Stopped")
        self.assertEqual(rows(self.connect(), "SELECT 1 FROM tenon.queries WHERE sql LIKE 'SELECT count%'"), [])

    def test_the_place_of_an_error_is_marked_and_in_view(self):
        self.open_page()
        self.resize(1280, 500)
        self.write("SELECT 'é😀';\n" * 9 + "SELECT 'é😀', nme FROM emp;\n" + "SELECT 1;\n" * 40)
        self.click("#run")
        self.assertEqual((self.texts(".fault"), self.is_in_view(".fault")), (["nme"], True))
        self.assertIn("9 statements had run", self.texts(".failure")[0])
        self.assertRegex(self.texts(".failure .link")[0], "^Line 10,")
        self.editor("setSelection({line: 9, ch: 0}, {line: 10, ch: 0})")
        self.click("#plan")
        self.assertEqual(self.texts(".fault"), ["nme"])
        self.write("SELECT (1")
        self.assertEqual(self.texts(".fault"), [])

    def test_a_late_failure_and_a_stopped_service_are_told_plainly(self):
        self.open_page()
        self.run_sql("SELECT i, 1 / (3000000 - i) FROM generate_series(1, 3000000) i")
        self.assertIn("division by zero", self.texts(".failure")[0])
        self.assertEqual((self.cells()[0], self.texts("#download-csv")), ("1", []))
        self.assertIn("not all", self.texts("#row-count")[0])
        self.service.terminate()
        self.service.wait()
        self.click("#run")
        self.assertEqual(self.texts(".failure strong"), ["The service cannot be reached."])


class WritingTest(PageTest):
    def test_a_table_shows_its_columns_and_the_draft_stays(self):
        self.open_page()
        self.write("SELECT")
        self.choose_table("dept")
        self.assertEqual(self.texts("#tables [aria-level='3']"), ["deptnobigint", "dnametext"])
        self.click("#tables [aria-level='3']")
        self.assertEqual(self.editor("getValue()"), "SELECT deptno")
        self.click("#query-table")
        self.assertEqual(self.cells(), ["10", "Sales", "20", "R&D"])
        self.click("#drafts [role=tab]")
        self.editor("undo()")
        self.assertEqual(self.editor("getValue()"), "SELECT")

    def test_drafts_and_history_outlast_a_reload_but_passwords_do_not(self):
        self.open_page()
        self.run_sql("CREATE USER eve PASSWORD 'hush''hush'")
        self.click("#new-draft")
        self.run_sql("SELECT 42")
        self.write("SELECT 'half wri")
        self.reload()
        self.assertEqual(self.editor("getValue()"), "SELECT 'half wri")
        self.assertNotIn("hush", self.script("return JSON.stringify(localStorage)"))
        self.click("#drafts [aria-selected=true] .close")
        self.click("#history-tab")
        self.assertEqual(
            self.texts(".history code"), ["SELECT 'half wri", "SELECT 42", "CREATE USER eve PASSWORD '***'"]
        )
        self.click(".history li:nth-child(2) button")
        self.assertEqual((self.editor("getValue()"), len(self.texts("#drafts [role=tab]"))), ("SELECT 42", 2))

    def test_names_are_completed(self):
        self.open_page(USERS + 'CREATE SCHEMA hr; CREATE VIEW hr."Pay slips" AS SELECT 1 AS "net pay"')
        for before, typed, wanted in (
            ("SELECT * FROM |", "sta", "SELECT * FROM staff"),
            ("SELECT * FROM |", "pay", 'SELECT * FROM hr."Pay slips"'),
            ("SELECT * FROM |", "hr.", 'SELECT * FROM hr."Pay slips"'),
            ("SELECT | FROM emp e, dept AS d", "d.dn", "SELECT d.dname FROM emp e, dept AS d"),
            ('SELECT | FROM hr."Pay slips"', "ne", 'SELECT "net pay" FROM hr."Pay slips"'),
            ("SELECT | FROM 'dept.csv'", "dna", "SELECT dname FROM 'dept.csv'"),
        ):
            self.write(before.replace("|", ""))
            self.editor("setCursor(0, arguments[0])", before.index("|"))
            self.press(typed)
            wait_until(lambda: len(self.texts(".CodeMirror-hint")) == 1, f"{typed} has one completion")
            self.press(Keys.TAB)
            self.assertEqual(self.editor("getValue()"), wanted)
        self.write("SELECT * FROM ")
        self.press("sta")
        self.await_text(".CodeMirror-hint", "staff")
        self.press(Keys.ENTER)
        self.assertEqual(self.editor("getValue()"), "SELECT * FROM sta\n")

    def test_the_tree_follows_the_catalog(self):
        self.open_page()
        self.run_sql("CREATE TABLE made (a int)")
        self.await_text("#tables", "made")
        self.choose_table("made")
        self.connect().execute("ALTER TABLE made ADD COLUMN added text; DROP VIEW staff")
        self.script("dispatchEvent(new Event('focus'))")
        self.await_text("#tables", "added")
        self.await_text("#table-panel", "added")
        self.assertNotIn("staff", self.texts("#tables")[0])

    def test_the_keyboard_alone_will_do(self):
        self.open_page()
        self.press("t", holding=ALT)
        self.press("dep", Keys.ARROW_DOWN, Keys.ARROW_RIGHT)
        self.await_text("#tables", "dname")
        self.press("q", holding=ALT)
        self.press("SELECT ")
        self.press("t", holding=ALT)
        self.press(Keys.ARROW_DOWN, Keys.END, Keys.ENTER, " FROM dept ")
        self.press(Keys.ENTER, holding=CONTROL)
        self.await_idle()
        stops = []
        for _ in range(14):
            self.press(Keys.TAB)
            stops.append(self.script("return document.activeElement.id || document.activeElement.role"))
        wanted = "splitter run plan measure profile stop result-tab result-panel go-to-row"
        self.assertEqual(
            stops, [*wanted.split(), "download-csv", "download-xlsx", "download-parquet", "grid", stops[-1]]
        )
        self.press("1", holding=ALT)
        self.press("s")
        self.await_idle()
        self.press(Keys.ARROW_DOWN, Keys.ENTER)
        self.await_text("#dialog-body", "Sales")
        self.press(Keys.ESCAPE)
        self.press("o", holding=ALT)
        self.await_text(".card", "2 distinct")


class ResultTest(PageTest):
    def download(self, form):
        self.click(f"#download-{form}")
        wait_until(Path(f"result.{form}").exists, f"the {form} file has come")
        return Path(f"result.{form}")

    def test_all_rows_are_counted_scrolled_through_and_downloaded(self):
        self.open_page()
        self.run_sql("SELECT i, '=' || i AS f FROM generate_series(1, 300000) i")
        self.assertEqual(self.texts("#row-count"), ["300,000 rows"])
        self.script("const grid = document.querySelector('.grid'); grid.scrollTop = grid.scrollHeight")
        self.await_text("[role=gridcell]", "=300000")
        self.assertTrue(self.is_in_view("[aria-rowindex='300001'] [role=gridcell]"))
        self.find("#go-to-row").send_keys("123,456", Keys.ENTER)
        self.await_text("#active-cell", "123456")
        self.click("#history-tab")
        self.click("#result-tab")
        self.assertTrue(self.is_in_view("#active-cell"))
        lines = self.download("csv").read_text().splitlines()
        self.assertEqual((len(lines), lines[-1]), (300_001, "300000,'=300000"))
        self.download("parquet")
        total = self.run_program(TENON, "--format=csv", "-c", "SELECT sum(i), max(f) FROM 'result.parquet'")[0]
        self.assertEqual(total.split()[1], "45000150000,=99999")
        self.run_sql("SELECT -i, '=' || i AS f FROM generate_series(1, 500) i")
        self.assertEqual((self.cells()[0], self.script("return document.querySelector('.grid').scrollTop")), ("-1", 0))
        cell = openpyxl.load_workbook(self.download("xlsx")).active["B501"]
        self.assertEqual((cell.value, cell.data_type), ("=500", "s"))

    def test_a_result_taller_than_any_element_skips_no_row(self):
        self.open_page()
        self.run_sql("SELECT generate_series(1, 3000000)")
        ActionChains(self.browser).scroll_from_origin(ScrollOrigin.from_element(self.find(".grid")), 0, 72).perform()
        wait_until(lambda: self.cells()[0] == "4", "the wheel has moved three rows")
        self.find(".grid").send_keys(Keys.CONTROL, Keys.END)
        self.await_text("#active-cell", "3000000")
        self.assertTrue(self.is_in_view("#active-cell"))

    def test_wide_odd_and_empty_results(self):
        self.open_page()
        self.run_sql("SELECT " + ", ".join(f"{i} AS a" for i in range(1500)) + ", repeat('é', 5000) || 'end'")
        self.assertLess(len(self.cells()), 50)
        self.find(".grid").send_keys(Keys.END, Keys.ENTER)
        self.await_text("#dialog-body", "éend")
        self.press(Keys.ESCAPE)
        self.run_sql("SELECT l, n, b FROM kinds")
        self.assertEqual(
            self.cells()[:4] + self.cells()[-1:], ["7000000000", "12.50", "true", "-9223372036854775808", "NULL"]
        )
        self.click("[role=columnheader][aria-colindex='3']")
        self.assertEqual(self.cells()[1::3], ["-9999999.99", "12.50", "NULL"])
        for sql, count in (("SELECT 1 WHERE false", "0 rows"), ("SELECT FROM emp", "4 rows")):
            self.run_sql(sql)
            self.assertEqual((self.texts("#row-count"), self.cells()), ([count], []))
            self.click("#chart-tab")
            self.click("#result-tab")
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_selected_cells_are_copied_as_text(self):
        self.open_page()
        self.browser.execute_cdp_cmd(
            "Browser.grantPermissions", {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}
        )
        self.run_sql("VALUES (-1, '=A1'), (NULL, E'a\\tb')")
        self.find(".grid").send_keys(Keys.CONTROL, "a", "c")
        self.await_text("#status", "Copied 4 cells")
        self.assertEqual(self.script("return navigator.clipboard.readText()"), '-1\t\'=A1\n\t"a\tb"')

    def test_rows_are_in_view_in_a_small_window(self):
        self.resize(640, 400)
        self.open_page()
        self.run_sql("TABLE emp")
        self.assertTrue(self.is_in_view("[aria-rowindex='5'] [role=gridcell]"))


class ViewsTest(PageTest):
    def test_a_plan_has_its_times_and_rows_in_view_and_explains_its_words(self):
        self.open_page()
        self.resize(1280, 800)
        self.run_sql(JOIN.replace("ORDER", f"WHERE name || dname <> '{'x' * 900}' ORDER"), "#measure")
        self.assertTrue(self.is_in_view(".plan .rows") and self.is_in_view(".plan .time"))
        self.assertEqual(self.texts(".plan .rows")[0], "3")
        self.assertEqual(sorted(self.texts(".plan .master, .plan .detail")), ["detail", "master"])
        self.assertRegex(self.texts(".explained")[0], "master is the input .*detail is the input")
        self.click(".plan tbody tr:last-child .link")
        self.assertIn("R&D", self.texts(".preview td"))

    def test_a_profile_of_a_query_with_a_note_or_of_nothing(self):
        self.open_page()
        for nothing in ("", "; -- note"):
            self.run_sql(nothing, "#profile")
            self.assertEqual((self.status(), self.texts(".failure")), ("Write a query first, such as SELECT 1", []))
        self.run_sql("SELECT name, deptno FROM emp; -- note", "#profile")
        self.assertEqual(self.texts(".card .badge"), ["none missing", "25% missing"])
        self.assertEqual(self.texts(".has-missing h2") + self.texts(".legend .badge"), ["deptnobigint", "deptno 25%"])
        for sql in ("TABLE kinds", "SELECT * FROM kinds WHERE false"):
            self.run_sql(sql, "#profile")
            self.assertEqual(len(self.texts(".card")), 19)

    def test_a_chart_adds_up_rows_and_tells_what_it_leaves_out(self):
        self.open_page()
        self.run_sql("VALUES ('a', 1), ('b', -2), ('a', 3), ('c', NULL)")
        self.click("#chart-tab")
        self.await_text("#chart-panel .legend", "1 row without a value")
        self.assertEqual(self.texts("#chart-panel .mark"), ["a: 4", "b: -2"])
        a, b = self.script("return [...document.querySelectorAll('.mark')].map((bar) => bar.getBBox().width)")
        self.assertAlmostEqual(a / b, 2, places=2)
        self.run_sql("SELECT DATE '2024-01-01' + i / 100, 1 FROM generate_series(1, 20000) i")
        self.await_text("#chart-panel .legend", "Only the first 10,000 rows")
        self.assertEqual(self.texts("#chart-panel .mark")[1], "2024-01-02: 100")
        self.assertEqual(self.browser.get_log("browser"), [])

    def test_a_join_is_profiled_as_a_picture(self):
        self.open_page()
        self.click("#join-tab")
        self.find("[name=left]").send_keys("emp", Keys.TAB, "dept.csv", Keys.TAB, "deptno", Keys.ENTER)
        self.await_text("#join-panel", "emp: 75% of 4 rows match")
        widths = "return [...document.querySelectorAll('.join-picture rect')].map((bar) => bar.getBBox().width)"
        self.assertEqual(self.script(widths)[:4], [75, 0, 0, 25])
        self.run_sql("SELECT * FROM profile_join('dept', 'emp', 'deptno')")
        self.click("#join-picture")
        self.await_text("#join-panel", "The inner join has 3 rows. The keys are one to many.")

    def test_freshness_tells_of_a_failed_refresh(self):
        Path("rates.csv").write_text("rate\n1\n")
        self.open_page(USERS + "CREATE MATERIALIZED VIEW rates AS SELECT * FROM 'rates.csv' WITH NO DATA")
        for change, wanted in ((lambda: None, "just now"), (Path("rates.csv").unlink, "The last refresh failed")):
            change()
            self.click("#freshness-tab")
            self.await_text(".freshness", "rates")
            self.click(".freshness .link")
            self.click("#freshness-tab")
            self.await_text(".freshness", wanted)
        self.await_text("#tables", "refresh failed")

    def test_a_views_lineage_leads_to_its_sources(self):
        self.open_page(USERS + "CREATE VIEW cards AS SELECT name || dname AS card, 1 AS one FROM staff")
        self.choose_table("cards")
        self.assertEqual(len(self.texts(".lineage .path")), 2)
        self.script("document.querySelector('.lineage [tabindex]').focus()")
        self.assertEqual(self.texts(".lineage p.lit"), ["dname", "name", "card"])
        self.assertEqual(self.texts(".lineage .table"), ["dept (company)", "emp (company)", "cards"])

    def test_a_plain_user_sees_only_what_is_granted(self):
        self.open_page(user="ada")
        self.assertEqual(self.texts("#tables .name"), ["public", "staff"])
        self.choose_table("staff")
        self.assertEqual(self.texts(".failure"), [])
        self.assertNotIn("company", self.texts("body")[0])
        self.click("#query-table")
        self.assertEqual(self.texts("#row-count"), ["3 rows"])


class SafetyTest(PageTest):
    def test_markup_in_cells_names_and_errors_stays_text(self):
        name = '"' + MARKUP.replace('"', '""') + '"'
        self.open_page(f"{USERS} CREATE VIEW {name} AS SELECT $${MARKUP}$$ AS {name} FROM 'dept.csv' {name}")
        self.choose_table(MARKUP)
        for button in ("#table-tab", "#query-table", "#chart-tab", "#measure", "#profile", "#history-tab"):
            self.click(button)
            self.await_text("[role=tabpanel]:not([hidden])", MARKUP[:20])
        self.run_sql(f"SELECT $${MARKUP}$$::int")
        self.assertIn(MARKUP[:20], self.texts(".failure")[0])
        self.assertEqual((self.browser.title, self.texts("body script, body img")), ("Tenon", []))

    def test_a_page_of_another_origin_can_neither_drive_nor_frame_it(self):
        self.open_page(catalog="")
        service = f"http://127.0.0.1:{self.web_port}"
        Path("index.html").write_text(f'<iframe src="{service}/"></iframe>')
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=self.folder)
        other = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=other.serve_forever, daemon=True).start()
        self.addCleanup(other.shutdown)
        self.browser.get(f"http://127.0.0.1:{other.server_port}/")
        self.browser.execute_async_script(
            """const [address, done] = arguments;
            const options = {method: "POST", body: "DROP VIEW staff", credentials: "include"};
            Promise.allSettled([
              fetch(address, {...options, mode: "no-cors"}),
              fetch(address, {...options, headers: {"Content-Type": "application/sql"}}),
            ]).then(() => done());""",
            service + "/v1/query",
        )
        self.browser.switch_to.frame(0)
        self.assertEqual(self.texts("#editor"), [])
        self.assertEqual(self.connect().execute("SELECT count(*) FROM staff").fetchall(), [(3,)])


if __name__ == "__main__":
    unittest.main()
