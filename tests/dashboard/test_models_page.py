import itertools
import shutil
import subprocess

import pyarrow.parquet as pq
from playwright.sync_api import expect

from scripts.stack import wait_until
from tests.processes import STETHOS


def test_a_model_is_uploaded_assigned_explained_and_retired(tab, server, data, tmp_path):
    manifest, folder = data / "itsc" / "manifest.csv", tmp_path / "model"
    options = ["--target", "severity", "--method", "discriminant", "--out", folder]
    subprocess.run([STETHOS, "train", "--manifest", manifest, *options], check=True, capture_output=True)
    server.declare("modelled", rpm=None, line_hz=60, sensors={"phases": {"unit": "A"}})

    page = tab.sign_in()
    tab.visit("/setup/models")
    tab.press("Upload a model")
    page.get_by_label("Bundle").set_input_files(shutil.make_archive(folder, "zip", folder))
    tab.fill(name="Shorted turns")
    tab.press("Upload")
    card = page.locator(".card", has=page.get_by_role("heading", name="Shorted turns"))
    card.get_by_role("button", name="Assign to a sensor").click()
    page.get_by_role("dialog").get_by_label("Asset", exact=True).select_option("modelled")
    tab.press("Assign")
    expect(card.get_by_role("row", name="modelled")).to_contain_text("Raises alarms")

    table = pq.read_table(min((data / "itsc").glob("*.parquet")))
    phases, years = [column.to_numpy() for column in table.columns], itertools.count()

    def is_judged_by_the_model():
        # A year apart, so that each waveform is kept.
        place = {"sensor": "phases", "start": f"{1971 + next(years)}-01-01T00:00:00Z"}
        server.post("modelled", phases, 1000, channels=",".join(table.column_names), **place)
        return any(each["prediction"] for each in server.items("/v1/assets/modelled/assessments"))

    wait_until(is_judged_by_the_model, "the model to reach the stream", 30)
    tab.visit("/assets/modelled")
    tab.press("Model")
    expect(page.get_by_text("The discriminant model says")).to_be_visible()
    expect(page.get_by_role("columnheader", name="Median in training")).to_be_visible()

    address = "/v1/assets/modelled/sensors/phases/model"
    version = server.api.get(address).json()["model"]
    for step in (None, version):
        server.api.put(address, json={"version": step}).raise_for_status()
    tab.visit("/setup/models")
    card.get_by_role("button", name="Roll back").dblclick()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("from Shorted turns to no model")
    dialog.get_by_role("button", name="Roll back").dblclick()
    expect(card).to_contain_text("No sensor runs it")
    assert server.api.get(address).json()["previous"] == [version, None]

    server.api.put(address, json={"version": version}).raise_for_status()
    tab.visit("/setup/models")
    for button in ("Take off", "Retire"):
        card.get_by_role("button", name=button).click()
        dialog.get_by_role("button", name=button).click()
    expect(card).to_have_count(0)
