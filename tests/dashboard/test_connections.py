from playwright.sync_api import expect

from tests import processes
from tests.browser import PHONE
from tests.connections.equipment import write_plant
from tests.connections.receivers import SECRET, WebhookServer


def test_an_output_shows_how_its_last_test_went_and_a_limited_key_is_told_why_it_sees_none(
    open_tab, tmp_path
):
    with WebhookServer().start() as hook:
        outputs = {"mes": {"type": "webhook", "url": hook.url, "secret": SECRET}}
        path = write_plant(tmp_path, assets={"pump": {}}, outputs=outputs)
        with processes.embedded(tmp_path, STETHOS_PLANT_FILE=path) as server:
            tab = open_tab(server, viewport=PHONE)
            page = tab.sign_in()
            tab.visit("/setup/connections")
            for hook.status, told, state in (
                (200, "delivered", "Connected"),
                (503, "answered 503", "Failing"),
            ):
                tab.press("Send a test")
                expect(page.get_by_role("dialog")).to_contain_text(told)
                assert server.items("/v1/outputs")[0]["state"] == state.lower()
                tab.press("OK")
                expect(page.locator("tr", has_text=str(hook.port))).to_contain_text(state)
            button = page.get_by_role("button", name="Send a test").bounding_box()
            assert button["x"] + button["width"] <= PHONE["width"]

            made = server.api.post("/v1/keys", json={"name": "one", "role": "viewer", "assets": ["pump"]})
            limited = open_tab(server)
            limited.sign_in(made.json()["key"])
            limited.visit("/setup/connections")
            expect(limited.page.get_by_text("This key covers only some assets")).to_have_count(2)
            for each in (tab, limited):
                each.page.goto("about:blank")
