"""The HTML report of a real leak, in headless Chromium."""

from types import SimpleNamespace

import pytest
from chromium import open_browser
from harness import Program, build, gcdump, report
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

HOSTILE = "</script><script>window.hacked=1</script><!--<img src=x onerror='window.hacked=1'>"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("html")
    dumps = []
    with Program(build("tests/programs/Explored"), HOSTILE) as program:
        for name in "abc":
            program.step()
            dumps.append(program.collect(folder / f"{name}.dump", "--values"))
    gcdump("diff", *dumps, "--format", "html", "-o", folder / "diff.html")
    gcdump("leaks", dumps[0], "-o", folder / "leaks.html")
    return SimpleNamespace(dumps=dumps, diff=folder / "diff.html", leaks=folder / "leaks.html")


@pytest.fixture(scope="module")
def browser():
    with open_browser() as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return [element.get_attribute("textContent") for element in self.all(selector)]

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)

    def tab_to(self, selector):
        for _ in range(60):
            self.press(Keys.TAB)
            if self.driver.switch_to.active_element in self.all(selector):
                return
        pytest.fail(f"Tab never reaches {selector}")


@pytest.fixture
def page(browser, reports):
    """The diff's page. After the test, no script of the dump's has run, and nothing has failed or loaded."""
    browser.get(reports.diff.as_uri())
    yield Page(browser)
    assert browser.execute_script("return [window.hacked, performance.getEntriesByType('resource')]") == [
        None,
        [],
    ]
    assert browser.get_log("browser") == []


def test_findings_come_first_with_their_paths(page, reports):
    assert page.texts("h2") == ["Findings", "Memory", "Retained memory", "Types", "Generations", "Trend"]
    findings = report("diff", *reports.dumps)["findings"]
    assert page.texts(".finding h3") == [finding["holder"] for finding in findings]
    assert page.texts(".path .root")[0].endswith("static Explored.Bank.Pile")
    assert page.texts(".path .victim .box")[0] == findings[0]["type"] + "×60,000"
    assert len(page.all("#trend .series")[0].find_elements(By.TAG_NAME, "circle")) == 3
    assert {"Gen 0", "Large objects"} <= {
        heading.text.split("\n")[0] for heading in page.all(".generation h3")
    }


def test_a_type_named_like_a_script_stays_text(page):
    assert page.texts("tbody tr:first-child .name") == [HOSTILE]
    assert len(page.all("script")) == 2 and not page.all("img")


def test_the_icicle_zooms_by_keyboard_and_is_coloured_by_growth(page):
    heat = {
        block.find_element(By.TAG_NAME, "b").get_attribute("textContent"): float(
            page.driver.execute_script("return arguments[0].style.getPropertyValue('--heat')", block)
        )
        for block in page.all(".icicle [aria-level='2']")
    }
    assert heat["List<Object>"] > 0.5 and heat["Account"] == 0
    page.tab_to(".icicle div")
    page.press(Keys.ARROW_DOWN, Keys.ARROW_RIGHT)
    assert "Explored.Bank.Account" in page.texts(".detail")[0]
    page.press(Keys.ARROW_LEFT, Keys.ENTER)
    assert page.texts(".trail button") == ["Live heap", "List<Object>"]
    assert len(page.all(".icicle div")) == 2
    page.press(Keys.ESCAPE)
    assert page.texts(".trail button") == ["Live heap"]


def test_the_icicle_can_show_growth_alone(page):
    page.all(".switch button")[1].click()
    assert page.texts(".icicle [aria-level='2'] b") == ["List<Object>"]


def test_types_are_searched_sorted_and_opened_by_keyboard(page):
    page.press("/", "explored.young")
    page.tab_to("th:first-child button")
    page.press(Keys.ENTER)
    assert page.texts("tbody .name") == ["Explored.Young", "Explored.Young[]"]
    page.press(Keys.ENTER)
    assert page.texts("tbody .name") == ["Explored.Young[]", "Explored.Young"]
    page.tab_to("tbody button")
    page.press(Keys.ENTER)
    assert page.texts(".holders code") == ["Explored.Account.Large"]
    page.press(Keys.TAB, Keys.ENTER)
    assert page.texts(".holders code")[0] == "Explored.Bank.Account"


def test_the_theme_follows_the_system_and_the_switch(page):
    def background():
        return page.all("body")[0].value_of_css_property("background-color")

    light = background()
    page.tab_to("#theme")
    page.press(Keys.ENTER)
    dark = background()
    features = [{"name": "prefers-color-scheme", "value": "dark"}]
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    page.driver.refresh()
    assert background() == dark != light
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_one_dump_has_no_growth_to_show(page, reports):
    page.driver.get(reports.leaks.as_uri())
    assert page.texts("th") == ["Type", "Objects", "Size"]
    assert page.all(".icicle div") and not page.all("#trend")


def test_the_page_has_no_values_and_no_folder_names(reports):
    text = reports.diff.read_text()
    assert "hunter2" not in text and str(reports.diff.parent) not in text
