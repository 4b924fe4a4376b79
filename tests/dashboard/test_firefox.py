"""One short journey in a second browser, through what differs most: modules, sockets, dialogs and plots."""

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from scripts.requirements import program
from tests.browser import DESK, PATIENCE_MS


@pytest.fixture
def firefox():
    """Debian's own build, which Playwright cannot drive."""
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.set_window_size(**DESK)
        yield driver


def test_from_declaring_an_asset_to_closing_its_alarm(server, outer_race, firefox):
    # The page draws a part anew whenever its data changes.
    wait = WebDriverWait(firefox, PATIENCE_MS / 1000, 0.1, [StaleElementReferenceException])

    def find(xpath):
        return wait.until(lambda _: firefox.find_element(By.XPATH, xpath))

    def click(xpath):
        wait.until(lambda _: find(xpath).click() or True)

    firefox.get(f"{server.process('api').url}/#key={server.key}")
    click("//a[.='Add asset']")
    for name, text in {"id": "foxed", "rpm": "1797", "bearing": "6205"}.items():
        find(f"//input[@name='{name}']").send_keys(text)
    click("//button[.='Save asset']")
    find("//h1[.='foxed']")

    server.post("foxed", outer_race[:36_000], 12_000)
    server.wait_for("/v1/assets/foxed/sensors/de/waveforms")
    click("//aside//a[.='Bearing outer race on foxed']")
    find("//*[@role='img'][contains(@aria-label, 'Envelope spectrum')]//*[@class='js-line']")
    click("//button[.='Close with a record']")
    find("//dialog//textarea").send_keys("Seen in Firefox")
    click("//button[.='Close alarm']")
    find("//header//*[.='Closed']")
    assert firefox.find_elements(By.CLASS_NAME, "problem") == []
    assert [each["note"] for each in server.items("/v1/maintenance/records", asset="foxed")] == [
        "Seen in Firefox"
    ]
