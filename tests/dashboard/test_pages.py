"""Every page, filled with a plant whose names and notes are all markup."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser import DESK, PHONE

MARKUP = '<b class="leak">b</b><a href="/leak">&amp;</a>'
LEAKS = ".leak, a[*|href='/leak']"
OFF_SCREEN = """[...document.querySelectorAll("nav a, main :is(button, .button, td)")]
    .filter((each) => each.getBoundingClientRect().right > innerWidth).map((each) => each.outerHTML)"""


@pytest.fixture(scope="module")
def pages(server, outer_race):
    """Each address, and whether it shows a user's text."""
    sensors = {"de": {"unit": "g", "bearing": "6205", "part": MARKUP}}
    server.declare("marked", name=MARKUP, site=MARKUP, line=MARKUP, power_kw=30, sensors=sensors)
    server.post("marked", outer_race, 12_000, channels=MARKUP)
    (alarm,) = server.wait_for("/v1/alarms", asset="marked")
    closed = server.api.post(f"/v1/alarms/{alarm['id']}/close", json={"cause": MARKUP, "note": MARKUP})
    assert closed.status_code == 200
    server.post("marked", outer_race, 12_000, channels=MARKUP, start="2026-12-01T10:00:00Z")
    server.api.post("/v1/keys", json={"name": MARKUP, "role": "viewer"})
    server.api.put("/v1/knowledge/entities/cause.marked", json={"class": "cause", "name": MARKUP})
    yield {
        "/?search=marked": True,
        "/assets/marked": True,
        "/assets/marked/sisters": True,
        "/work": True,
        "/alarms": True,
        f"/alarms/{alarm['id']}": True,
        "/diagnose": False,
        "/knowledge?q=the pump rattles": False,
        "/knowledge/graph/cause.marked": True,
        "/knowledge/maintenance": True,
        "/setup": True,
        "/setup/assets/marked": False,
        "/setup/connections": False,
        "/setup/models": False,
        "/setup/keys": True,
    }
    server.api.delete("/v1/knowledge/entities/cause.marked")


def violations(page):
    found = Axe().run(page).response["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] != "minor"]


@pytest.mark.parametrize(("scheme", "viewport"), [("light", DESK), ("dark", PHONE)])
def test_every_page_is_accessible_fits_and_shows_markup_as_text(open_tab, server, pages, scheme, viewport):
    tab = open_tab(server, color_scheme=scheme, viewport=viewport)
    page = tab.page
    page.goto(tab.url)
    expect(page.locator("h1")).to_have_text("Sign in")
    assert violations(page) == []
    tab.sign_in()
    for address, has_users_text in pages.items():
        tab.visit(address)
        if has_users_text:
            expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator(".problem")).to_have_count(0)
        assert page.locator(LEAKS).count() == 0, address
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
        assert page.evaluate(OFF_SCREEN) == [], address
        assert violations(page) == [], address


def test_a_plot_shows_markup_as_text(tab, pages):
    page = tab.sign_in()
    tab.visit("/assets/marked")
    expect(page.get_by_role("img", name="RMS (g) over").locator(".ytitle")).to_have_text(f"{MARKUP}: RMS (g)")
    page.get_by_label("Show").select_option(f"{MARKUP}/velocity_rms_mm_s")
    expect(page.get_by_role("img", name="(mm/s) over").get_by_text("Moderate")).to_be_visible()
    tab.press("Waterfall")
    expect(page.get_by_role("img", name="Waterfall").get_by_text("Level (dB re 1 g)")).to_be_visible()


def test_the_keyboard_reaches_every_control_and_keeps_its_place(tab, server, pages):
    page = tab.sign_in()
    controls = "a[href], button, input, select, textarea, summary"
    for address in ("/?search=marked", "/assets/marked", list(pages)[3], "/setup/assets/marked"):
        tab.visit(address)
        visible = page.locator("main").locator(controls).filter(visible=True)
        page.locator("main").focus()
        reached = set()
        for _ in range(visible.count() + page.locator("main .scrolls").count()):
            page.keyboard.press("Tab")
            reached.add(visible.evaluate_all("(all) => all.indexOf(document.activeElement)"))
        assert reached - {-1} == set(range(visible.count())), address

    tab.visit("/?search=marked")
    page.get_by_role("link", name=MARKUP).focus()
    server.declare("marked-too")
    expect(page.get_by_role("link", name="marked-too")).to_be_visible()
    expect(page.get_by_role("link", name=MARKUP)).to_be_focused()


def test_knowledge_is_written_found_and_deleted(tab, server):
    page = tab.sign_in()
    tab.visit("/knowledge/graph")
    tab.press("New entry")
    page.get_by_role("dialog").get_by_label("Class").select_option("phenomenon")
    tab.fill(name=f"Guard hums {MARKUP}")
    assert violations(page) == []
    tab.press("Save")
    expect(page.get_by_role("heading", name=f"Guard hums {MARKUP}")).to_be_visible()
    tab.press("Edit")
    tab.fill(aliases="drone\nbuzz")
    tab.press("Save")
    expect(page.get_by_text("buzz, drone").or_(page.get_by_text("drone, buzz"))).to_be_visible()
    tab.fill(q="guard hums")
    expect(page.get_by_role("link", name="Guard hums")).to_be_visible()
    assert page.locator(LEAKS).count() == 0
    tab.press("Delete")
    tab.press("Delete")
    expect(page.get_by_text("No entry matches")).to_be_visible()


def test_a_page_that_is_opened_during_an_outage_says_so_and_recovers_by_itself(tab, pages):
    page = tab.sign_in()

    def away(route):
        route.fulfill(status=503, json={"detail": "the database is away"})

    # A part of a page, a whole page, a page's own script, and the check of the key.
    for lost, address, shown in (
        ("**/v1/keys", "/setup/keys", page.get_by_role("table")),
        ("**/v1/bearings", "/setup/assets/marked", page.get_by_label("Asset ID")),
        ("**/pages/alarms.js", "/alarms", page.get_by_role("heading", name="Alarms")),
        ("**/v1/me", None, page.get_by_role("heading", name="Alarms")),
    ):
        page.route(lost, away)
        tab.visit(address) if address else page.reload()
        expect(page.locator(".problem")).to_contain_text(
            "could not be loaded" if ".js" in lost else "is away"
        )
        page.unroute(lost)
        expect(shown).to_be_visible()
    for address in ("/alarms/nothing", "/assets/nothing"):
        tab.visit(address)
        expect(page.locator("h1")).to_have_text("Not found")
    tab.expect_refusals(404, 503)
