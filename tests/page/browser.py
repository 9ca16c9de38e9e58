"""Drives an HTML report with real clicks and keys, and reads it back.

PAGE_BROWSER is chromium or firefox.
"""
import atexit
import decimal
import functools
import itertools
import json
import os
import pathlib
import subprocess
import unittest

from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from chromium import Chromium
from firefox import Firefox

LAPTOP = 1366, 768
LEVEL_HEIGHT = 20
VISITS = itertools.count()

READ_TABLE = """
const rows = document.querySelectorAll(`[role=grid][aria-label="${arguments[0]}"] .rows .row`);
return [...rows].map((row) => Object.fromEntries([['class', row.className],
  ['selected', row.getAttribute('aria-selected') === 'true'],
  ...[...row.children].map((cell) =>
    [cell.dataset.id, (cell.querySelector('.text') || cell).textContent])]));
"""


@functools.cache
def shared_browser():
    browser = {"chromium": Chromium, "firefox": Firefox}[os.environ["PAGE_BROWSER"]]()
    atexit.register(browser.quit)
    browser.set_window_size(*LAPTOP)
    return browser


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def report(*arguments):
    return json.loads(run("tprof", *arguments, "--format", "json"))


def rows(view, *arguments):
    return report("--view", view, *arguments)["rows"]


def make_page(name, *arguments):
    run("tprof", *arguments, "--format", "html", "-o", f"{name}.html")


def number(text):
    return int(text.replace(",", ""))


def percent(part, whole):
    share = 100 * part / whole
    rounded = decimal.Decimal(share).quantize(decimal.Decimal("0.1"), decimal.ROUND_HALF_UP)
    return "<0.1%" if 0 < share < 0.05 else f"{rounded}%"


class PageTest(unittest.TestCase):
    """Every test also fails if the page logs an error or breaks its security policy."""

    @classmethod
    def setUpClass(cls):
        cls.browser = shared_browser()

    def tearDown(self):
        self.assertEqual(self.browser.take_errors(), [])

    def open(self, name, fragment=""):
        # A new query makes the browser load the page afresh, even if only the fragment differs.
        address = pathlib.Path(f"{name}.html").resolve().as_uri()
        query = f"?{next(VISITS)}"
        self.browser.get(address + query + fragment)
        self.wait(lambda: self.browser.execute_script("return location.search") == query)
        self.settle()

    def settle(self):
        self.wait(lambda: not self.all("[data-state=loading], [aria-busy]"))
        # A table that has scrolled draws its rows again in the next frame.
        self.browser.execute_script("return new Promise((done) => "
                                    "requestAnimationFrame(() => requestAnimationFrame(done)))")

    def wait(self, condition):
        WebDriverWait(self.browser, 60, 0.02).until(lambda _: condition())

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.one(selector).get_attribute("textContent")

    def tile(self, label):
        return [self.text(f'[data-tile="{label}"] .tile-{part}') for part in ("value", "detail")]

    def table(self, label):
        return self.browser.execute_script(READ_TABLE, label)

    def column(self, label, name):
        return [row[name] for row in self.table(label)]

    def row(self, label, name, value):
        def find():
            index = self.column(label, name).index(value)
            return self.all(f'[role=grid][aria-label="{label}"] .rows .row')[index]
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'nearest'})", find())
        self.settle()
        return find()

    def double_click(self, element):
        self.actions().double_click(element).perform()
        self.settle()

    def back(self):
        before = self.fragment()
        self.browser.execute_script("history.back()")
        self.wait(lambda: self.fragment() != before)

    def measure(self, selector, name):
        return self.browser.execute_script(
            "return document.querySelector(arguments[0])[arguments[1]]", selector, name)

    def open_shop(self, name, *settings, fragment=""):
        run("shop_trace", name, *settings)
        make_page(name, f"{name}.trc")
        self.open(name, fragment)

    def visit_every_view(self, check=lambda: None):
        for tab in self.all("[role=tab]"):
            tab.click()
            self.settle()
            self.assertNotRegex(self.one("body").text, r"NaN|undefined|Infinity")
            check()

    def fragment(self):
        return self.browser.execute_script("return location.hash")

    def actions(self):
        return ActionChains(self.browser, duration=0)

    def click(self, label):
        self.browser.find_element(By.XPATH, f'//button[text()="{label}"]').click()
        self.settle()

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()
        self.settle()

    def type_over(self, selector, *keys):
        self.browser.execute_script("arguments[0].focus(); arguments[0].select()",
                                    self.one(selector))
        self.press(*keys)

    def point_at(self, actions, selector, across, down):
        """`across` is a fraction of the element's width, and `down` is in pixels."""
        box = self.one(selector).rect
        actions.w3c_actions.pointer_action.move_to_location(
            round(box["x"] + across * box["width"]), round(box["y"] + down))
        actions.w3c_actions.key_action.pause()
        return actions

    def at_frame(self, level, across):
        return self.point_at(self.actions(), ".flame canvas", across, (level + 0.5) * LEVEL_HEIGHT)

    def tooltip(self):
        cells = {row.find_element(By.TAG_NAME, "th").text: row.find_element(By.TAG_NAME, "td").text
                 for row in self.all("#tooltip tr")}
        return {"name": self.text("#tooltip strong"), **cells}

    def frame(self, level, across):
        """What the tooltip says of a frame of the flame graph."""
        # Firefox sends no event for a move to where the pointer is.
        self.point_at(self.at_frame(level, across + 0.002), ".flame canvas", across,
                      (level + 0.5) * LEVEL_HEIGHT).perform()
        self.assertTrue(self.one("#tooltip").is_displayed(), "there is no frame there")
        return self.tooltip()

    def coloured_pixels(self):
        """How many of the flame graph's are not grey."""
        return self.browser.execute_script("""
            const canvas = document.querySelector('.flame canvas');
            const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width,
                canvas.height);
            return data.filter((red, i) =>
                i % 4 === 0 && data[i + 3] > 60 && Math.abs(red - data[i + 2]) > 60).length;""")

    def frame_colour(self, level, across):
        return self.browser.execute_script("""
            const canvas = document.querySelector('.flame canvas');
            const pixel = canvas.getContext('2d').getImageData(arguments[0] * canvas.width,
                arguments[1], 1, 1);
            return [...pixel.data].slice(0, 3);""", across, level * LEVEL_HEIGHT + 2)
