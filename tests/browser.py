"""Real Chromium on a running server, for tests and benchmarks."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from scripts.requirements import program

PATIENCE_MS = 30_000
DESK, TABLET = {"width": 1360, "height": 860}, {"width": 768, "height": 1024}
PHONE = {"width": 390, "height": 844}

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        # Without a graphics card, emulating one is several times slower than plain drawing.
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


class Tab:
    """A page that notes every error, and every request to another host."""

    def __init__(self, browser, deployment, **options):
        self.deployment, self.url = deployment, deployment.process("api").url
        self.errors, self.strangers = [], []
        self.page = page = browser.new_context(**{"viewport": DESK, **options}).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda line: self.errors.append(line.text) if line.type == "error" else None)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self._note(request.url))
        page.on("websocket", lambda socket: self._note(socket.url.replace("ws", "http", 1)))

    def _note(self, url):
        if not url.removeprefix("blob:").startswith((f"{self.url}/", "data:")):
            self.strangers.append(url)

    def sign_in(self, key=None):
        self.page.goto(f"{self.url}/#key={key or self.deployment.key}")
        expect(self.page.locator(".link-state")).to_have_text("Live")
        return self.page

    def visit(self, address):
        """Goes to a page, and waits until all of it is drawn."""
        self.page.evaluate(
            """(hash) => new Promise((done) => {
                addEventListener("hashchange", () => done(), { once: true });
                location.hash === hash ? dispatchEvent(new Event("hashchange")) : (location.hash = hash);
            })""",
            f"#{address}",
        )
        expect(self.page.locator("h1")).to_be_visible()
        self.settle()

    def settle(self):
        expect(self.page.locator(".loading")).to_have_count(0)

    def press(self, name):
        """A button of the open dialog, or else of the page."""
        self._front().get_by_role("button", name=name, exact=True).click()

    def expect_refusals(self, *statuses):
        """The browser logs each refused request as an error. These, and only these, were meant."""
        logged = [error for error in self.errors if "responded with a status of" in error]
        assert {int(re.search(r"status of (\d+)", error)[1]) for error in logged} == set(statuses)
        self.errors[:] = [error for error in self.errors if error not in logged]

    def upload(self, name, text):
        file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        self.page.get_by_role("dialog").locator("[type=file]").set_input_files(file)

    def fill(self, **fields):
        for name, text in fields.items():
            self._front().locator(f"[name={name}]").first.fill(text)

    def _front(self):
        # A dialog that is saving may be about to close.
        expect(self.page.locator("dialog form[aria-busy]")).to_have_count(0)
        dialog = self.page.get_by_role("dialog")
        return dialog.last if dialog.count() else self.page
