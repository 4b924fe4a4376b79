"""Takes the manual's pictures again, by following the tutorial in Chromium.

python -m docs.images.take_screenshots
"""

import io
import tempfile
from pathlib import Path
from types import SimpleNamespace

from PIL import Image
from playwright.sync_api import expect

from tests.browser import Tab, chromium
from tests.docs.pages import ROOT, blocks
from tests.docs.reader import Reader

WIDTH = 1200


def save(tab, name, height):
    tab.page.set_viewport_size({"width": WIDTH, "height": height})
    tab.settle()
    tab.page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(tab.page.screenshot(animations="disabled"))).convert("RGB")
    # A palette makes the file about a third of the size.
    picture.quantize(256).save(Path(__file__).with_name(name), optimize=True)


def take_until(reader, steps, words):
    for block in steps:
        reader.take(block)
        if words in block.text:
            return


def main():
    steps = iter(blocks((ROOT / "docs" / "tutorial.md").read_text()))
    with tempfile.TemporaryDirectory() as folder, Reader(Path(folder)) as reader, chromium() as browser:
        take_until(reader, steps, "stethos serve")
        server = SimpleNamespace(key=reader.variable("STETHOS_ADMIN_KEY"), process=lambda _: reader)
        tab = Tab(browser, server, viewport={"width": WIDTH, "height": 800})
        page = tab.sign_in()
        expect(page.get_by_role("row", name="Coolant pump 7")).to_contain_text("No data yet")
        save(tab, "no-data.png", 430)

        take_until(reader, steps, "stethos replay")
        alarm = page.get_by_role("row", name="Coolant pump 7").get_by_role("link", name="Bearing outer race")
        expect(alarm).to_be_visible()
        save(tab, "fleet.png", 500)

        alarm.click()
        page.reload()  # which takes the notice of the new alarm away
        expect(page.get_by_role("img", name="Envelope spectrum").get_by_text("BPFO").first).to_be_visible()
        save(tab, "alarm.png", 1100)

        tab.press("Acknowledge")
        expect(page.locator(".heading .tag").first).to_have_text("Acknowledged")
        tab.press("Close with a record")
        page.get_by_label("Cause", exact=True).select_option(index=1)
        tab.fill(action="Replaced the bearing", repair_hours="2.5")
        save(tab, "close.png", 620)
        tab.press("Close alarm")
        expect(page.locator(".heading .tag").first).to_have_text("Closed")


if __name__ == "__main__":
    main()
