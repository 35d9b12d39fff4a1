"""Every view of the page, light and dark, wide and narrow: its contrast, its fit, and its names for screen readers.

With TENON_SCREENSHOTS set to a folder, it also leaves a picture of each there.
"""

import itertools
import os
import unittest

from selenium.webdriver.common.keys import Keys

from tests.support.page import PageTest
from tests.support.programs import ENDLESS
from tests.support.web import USERS

CATALOG = f"""{USERS}
CREATE TABLE orders AS
SELECT i AS id, DATE '2024-01-01' + i % 300 AS day, (ARRAY['north', 'south', 'west'])[i % 3 + 1] AS region,
  CASE WHEN i % 5 > 0 THEN i % 7 END AS empno, ((i * 7919 % 1000 + i % 300) / 3.0)::numeric(9,2) AS amount
FROM generate_series(1, 5000) i;
COMMENT ON COLUMN orders.amount IS 'In euros, before tax';
CREATE MATERIALIZED VIEW sales AS SELECT name, sum(amount) AS total FROM orders JOIN emp USING (empno) GROUP BY 1;
CREATE MATERIALIZED VIEW later AS TABLE orders WITH NO DATA;
"""
JOIN = "-- By person\nSELECT o.*, name, 'x' AS tag\nFROM orders o LEFT JOIN emp USING (empno) WHERE amount > 1.5"

# Gives each text whose contrast is under 4.5 to 1, and each field's border or chart's mark that is under 3 to 1.
POOR_CONTRASTS = """
const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
const luminance = (rgb) => {
  const [r, g, b] = rgb.map((c) => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
};
const over = ([r, g, b, alpha = 1], under) => [r, g, b].map((c, i) => c * alpha + under[i] * (1 - alpha));
const groundOf = (node) => {
  if (!node) return [255, 255, 255];
  const marked = node.querySelector(":scope > .CodeMirror-linebackground");
  return over(channels(getComputedStyle(marked ?? node).backgroundColor), groundOf(node.parentElement));
};
const poor = [];
let checked = 0;
const check = (node, colour, ground, least) => {
  const [dark, light] = [over(channels(colour), ground), ground].map(luminance).sort((a, b) => a - b);
  ++checked;
  if ((light + 0.05) / (dark + 0.05) < least) poor.push(`${node.outerHTML.slice(0, 90)}: ${colour} on ${ground}`);
};
for (const node of document.querySelectorAll("body *")) {
  if (!node.checkVisibility() || node.closest(".stale, .CodeMirror-measure, title")) continue;
  const style = getComputedStyle(node);
  if ([...node.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim()))
    check(node, node instanceof SVGElement ? style.fill : style.color, groundOf(node), 4.5);
  if (node.placeholder) check(node, getComputedStyle(node, "::placeholder").color, groundOf(node), 4.5);
  if (node.matches("input, select")) check(node, style.borderTopColor, groundOf(node.parentElement), 3);
  if (node.matches(".mark, .path")) check(node, node.matches(".path") ? style.stroke : style.fill, groundOf(node), 3);
}
return checked > 20 ? poor : ["too little was checked"];
"""
OVERFLOWS = """return [...document.querySelectorAll("html, [role=tabpanel], .bar, #views, dialog")]
  .filter((node) => node.scrollWidth > node.clientWidth).map((node) => node.id || node.tagName)"""
NAMED_ROLES = {"button", "textbox", "searchbox", "combobox", "tab", "treeitem", "grid", "image", "separator", "dialog"}


class LooksTest(PageTest):
    def inspect(self, name, prepare=lambda: None):
        for (width, height), scheme in itertools.product(((1280, 800), (400, 760)), ("light", "dark")):
            self.set_scheme(scheme)
            self.resize(width, height)
            prepare()
            self.settle()
            with self.subTest(view=name, width=width, scheme=scheme):
                if folder := os.environ.get("TENON_SCREENSHOTS"):
                    self.browser.save_screenshot(f"{folder}/{name}-{width}-{scheme}.png")
                self.assertEqual(self.script(POOR_CONTRASTS), [])
                self.assertEqual(self.script(OVERFLOWS), [])
        nodes = self.browser.execute_cdp_cmd("Accessibility.getFullAXTree", {})["nodes"]
        named = [node for node in nodes if not node["ignored"] and node["role"]["value"] in NAMED_ROLES]
        self.assertEqual([node["role"]["value"] for node in named if not node["name"]["value"]], [], name)
        self.resize(1280, 800)

    def complete(self):
        self.press(" ", holding=[Keys.CONTROL])
        self.await_text(".CodeMirror-hints", "amount")

    def test_the_check_of_contrast_finds_a_poor_one(self):
        self.open_page()
        self.script("document.querySelector('#plan').style.color = '#888'")
        self.assertEqual(len(self.script(POOR_CONTRASTS)), 1)

    def test_every_view(self):
        self.open_page(CATALOG)
        self.resize(1280, 800)
        self.inspect("start")
        self.run_sql(JOIN)
        self.click("#active-cell")
        self.inspect("result")
        for button in ("plan", "measure", "profile"):
            self.click(f"#{button}")
            if button == "measure":
                self.click(".plan tbody tr:last-child .link")
            self.inspect(button)
        for kind, sql in {
            "bars": "SELECT region, sum(amount) FROM orders GROUP BY 1",
            "points": "SELECT id, amount FROM orders LIMIT 400",
            "lines": "SELECT date_trunc('month', day) AS month, region, amount FROM orders",
        }.items():
            self.run_sql(sql)
            self.click("#chart-tab")
            if kind == "lines":
                self.find("#chart-split").send_keys("region")
                self.await_text("#chart-panel .legend", "north")
            self.await_text("#chart-panel svg", "0")
            self.inspect(kind)
        self.click("#join-tab")
        self.find("[name=left]").send_keys("orders", Keys.TAB, "emp", Keys.TAB, "empno", Keys.ENTER)
        self.await_text("#join-panel", "The inner join")
        self.inspect("join")
        self.choose_table("sales")
        self.inspect("table")
        self.inspect("tables", lambda: self.press("t", holding=[Keys.ALT]))
        self.click("#freshness-tab")
        self.await_text(".freshness", "never")
        self.inspect("freshness")
        self.run_sql("BEGIN;\nSELECT nme FROM emp")
        self.inspect("error")
        self.click("#rollback")
        self.click("#history-tab")
        self.inspect("history")
        self.run_sql("BEGIN; TABLE kinds")
        self.write(ENDLESS)
        self.find("#run").click()
        self.await_text("#clock", "rows read")
        self.inspect("running")
        self.click("#stop")
        self.write("SELECT * FROM orders WHERE ")
        self.editor("focus()")
        self.inspect("completion", self.complete)
        self.click("#help")
        self.inspect("keys")


if __name__ == "__main__":
    unittest.main()
