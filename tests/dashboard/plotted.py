"""One plot of a page, worked with the mouse in the units of its axes."""

from playwright.sync_api import expect

# Plotly takes two clicks within 300 ms for a double one.
BETWEEN_CLICKS_MS = 350


class PlottedFigure:
    def __init__(self, page, title):
        self.page = page
        self.element = page.locator("figure").filter(has=page.get_by_role("heading", name=title, exact=True))
        self.canvas = self.element.locator(".canvas")
        self.readout = self.element.locator(".readout b")

    def press(self, name):
        self.element.get_by_role("button", name=name, exact=True).click()

    def _drawn(self, script):
        expect(self.canvas.locator(".nsewdrag")).to_be_attached()
        self.page.wait_for_timeout(BETWEEN_CLICKS_MS)
        return self.canvas.evaluate(script)

    def points(self):
        return self._drawn("({data}) => data.at(-1).x.map((x, place) => [x, data.at(-1).y[place]])")

    def _pixels(self, *places):
        """A place is an x and a y, either of which may be None for the middle."""
        self.canvas.evaluate("(canvas) => canvas.scrollIntoView({block: 'center'})")
        across, up = self._drawn("({layout}) => [layout.xaxis.range, layout.yaxis.range]")
        box = self.canvas.locator(".nsewdrag").bounding_box()

        def share(value, ends):
            return 0.5 if value is None else (value - ends[0]) / (ends[1] - ends[0])

        return [
            (box["x"] + box["width"] * share(x, across), box["y"] + box["height"] * (1 - share(y, up)))
            for x, y in places
        ]

    def click(self, x=None, y=None):
        self.page.mouse.click(*self._pixels((x, y))[0])

    def drag(self, low, high):
        start, end = self._pixels((low, None), (high, None))
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()
