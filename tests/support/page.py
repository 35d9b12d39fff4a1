"""The web page in Debian's Chromium."""

from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By

from tests.support.chromium import start_chromium
from tests.support.programs import wait_until
from tests.support.web import USERS, WebTest


class PageTest(WebTest):
    def setUp(self):
        super().setUp()
        self.browser = start_chromium(self.folder)
        self.addCleanup(self.browser.quit)

    def open_page(self, catalog=USERS, user="boss"):
        self.serve_web(catalog=catalog)
        self.browser.get(f"http://{user}:{user}-secret@127.0.0.1:{self.web_port}/")
        self.await_text("#tables", "staff")

    def reload(self):
        self.browser.refresh()
        self.await_text("#tables", "staff")

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.settle()

    def set_scheme(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def script(self, text, *arguments):
        return self.browser.execute_script(text, *arguments)

    def settle(self):
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])].map((n) => n.textContent)", selector)

    def await_text(self, selector, text):
        wait_until(lambda: any(text in each for each in self.texts(selector)), f"{selector} shows {text}")

    def is_in_view(self, selector):
        """Whether the first such element lies within the window, with nothing over it."""
        return self.script(
            """const node = document.querySelector(arguments[0]);
            const {left, right, top, bottom} = node.getBoundingClientRect();
            return [[left + 2, top + 2], [right - 2, bottom - 2]].every(
              (corner) => node.contains(document.elementFromPoint(...corner)))""",
            selector,
        )

    def await_idle(self):
        wait_until(lambda: self.find("#stop").get_attribute("aria-disabled") == "true", "the answer has come")
        self.settle()
        wait_until(lambda: not self.texts("[role=tabpanel]:not([hidden]) [aria-busy]"), "the rows have come")

    def click(self, selector):
        self.find(selector).click()
        self.await_idle()

    def choose_table(self, name):
        if not self.find("#sidebar").is_displayed():
            self.find("#toggle-tables").click()
        self.browser.find_elements(By.CSS_SELECTOR, "#tables .name")[self.texts("#tables .name").index(name)].click()
        self.await_text("#table-panel", "Column")

    def press(self, *keys, holding=()):
        chain = ActionChains(self.browser, duration=0)
        for modifier in holding:
            chain.key_down(modifier)
        chain.send_keys(*keys)
        for modifier in holding:
            chain.key_up(modifier)
        chain.perform()
        self.settle()

    def editor(self, call, *arguments):
        return self.script(f"return document.querySelector('.CodeMirror').CodeMirror.{call}", *arguments)

    def write(self, sql):
        self.editor("execCommand('selectAll')")
        self.editor("replaceSelection(arguments[0])", sql)

    def run_sql(self, sql, button="#run"):
        self.write(sql)
        self.click(button)

    def cells(self):
        return self.texts("[role=gridcell]")

    def status(self):
        return self.texts("#status")[0]
