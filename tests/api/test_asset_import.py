import pytest

import stethos
from stethos_common.assets import AssetSpec
from stethos_common.errors import BadInput
from stethos_common.templates import TEMPLATES
from stethos_files.asset_lists import read_asset_list
from stethos_knowledge.advisor import starter_advisor

LIST = """\ufeffPlant North;;;
Asset;Template;Name;RPM;Power (kW);Criticality;Sensor;Bearing;Channel;Direction;;
bulk-1;Motor;"Fan; east";1485;7,5;High;de;6205;z;Axial;;
;;;;;;nde;6203;;;;

bulk-2;robot;Welder 007;;;;;;;;;
"""


def test_a_list_as_a_spreadsheet_saves_it_declares_each_asset_once(server, tmp_path):
    (tmp_path / "assets.csv").write_text(LIST)
    with stethos.Client(server.process("api").url, server.key) as client:
        for dry_run in (True, False):
            assert client.import_assets(tmp_path / "assets.csv", dry_run=dry_run)["created"] == [
                "bulk-1",
                "bulk-2",
            ]
        assert client.import_assets(tmp_path / "assets.csv")["unchanged"] == ["bulk-1", "bulk-2"]
        assets = {asset["id"]: asset for asset in client.assets()}
    motor = assets["bulk-1"]
    assert [motor[key] for key in ("kind", "name", "rpm", "power_kw", "criticality")] == [
        "motor",
        "Fan; east",
        1485,
        7.5,
        "high",
    ]
    assert motor["sensors"]["de"]["channels"] == {"z": {"direction": "axial"}}
    assert [(sensor["unit"], sensor.get("bearing")) for sensor in motor["sensors"].values()] == [
        ("g", "6205"),
        ("g", "6203"),
        ("A", None),
    ]
    assert {"j1", "j6", "tool", "telemetry"} < assets["bulk-2"]["sensors"].keys()


def test_one_bad_row_declares_nothing(server):
    answer = server.api.post(
        "/v1/assets/import", content="asset,sensor,bearing\nbulk-3,de,6205\nbulk-4,de,XYZ\n"
    )
    assert answer.status_code == 422
    assert "asset bulk-4 (line 3)" in answer.json()["detail"]
    assert server.api.get("/v1/assets/bulk-3").status_code == 404


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("name,rpm\na,1\n", "a column named asset"),
        ("asset,rmp\na,1\n", "unknown column 'rmp'"),
        ("asset,template\na,lathe\n", "unknown template 'lathe'"),
        ("asset,bearing\na,6205\n", "line 2: bearing needs a sensor"),
        ("asset,rpm\na,1500\na,3000\n", "line 3: rpm is 3000.0 here, but 1500.0"),
        ("asset;rpm\na;1.485\n", "thousands separator"),
        ("asset\nPump 7\n", "line 2: asset"),
        ("asset\n" + "".join(f"a{n}\n" for n in range(2001)), "over 2000 assets"),
    ],
    ids=range(9),
)
def test_a_wrong_list_names_the_cause(text, cause):
    with pytest.raises(BadInput) as refusal:
        read_asset_list(text.encode())
    assert cause in str(refusal.value)


def test_the_templates_are_listed_as_valid_assets(server):
    listed = server.items("/v1/asset-templates")
    complete = [AssetSpec.parse(item).kind for item in listed if "needs" not in item]
    assert complete == ["robot", "spindle", "motor", "pump"]
    assert {item["template"]: item.get("needs") for item in listed}["gearbox"] == [
        "rpm",
        "shafts.output.gear",
    ]


@pytest.mark.parametrize(
    ("template", "sensor", "fault", "part"),
    [
        ("robot", "j3", "bearing_outer_race", "Crankshaft bearings"),
        ("robot", "tool", "anomaly", "Tool head"),
        ("spindle", "front", "bearing_inner_race", "Precision bearings"),
        ("motor", "nde", "bearing_outer_race", "Rolling bearing"),
        ("pump", "casing", "anomaly", "Impeller"),
    ],
)
def test_a_templates_parts_lead_to_advice_for_that_part(template, sensor, fault, part):
    spec = AssetSpec.parse(TEMPLATES[template])
    advice = starter_advisor().advise(fault, kind=spec.kind, part=spec.sensors[sensor].part)
    assert part in [one.part for one in advice[:3]]


FAN = {
    "name": "East fan",
    "shafts": {"motor": {}, "fan": {"driven_by": "motor", "gear": [23, 71], "blades": 8}},
    "sensors": {
        "de": {
            "unit": "mm/s",
            "orders": [3.1, 4.9, 2.0, 0.38],
            "limits": [{"of": "rms", "above": {"minor": 1}}],
        },
        "nde": {"unit": "g", "bearing": "6203"},
    },
}


def imported(plant, text, headers=None, **query):
    return plant.api.post("/v1/assets/import", content=text, params=query, headers=headers)


def test_a_list_changes_only_what_it_says_and_shows_that_first(plant):
    plant.declare("fan", **FAN)
    before = plant.api.get("/v1/assets/fan").json()
    preview = imported(plant, "asset,site,name\nfan,North,\n", dry_run=True)
    assert preview.json()["changes"] == {"fan": [{"place": ["site"], "before": None, "after": "North"}]}
    assert plant.api.get("/v1/assets/fan").json() == before
    done = imported(plant, "asset,site,name\nfan,North,\n", {"If-Match": preview.headers["ETag"]})
    assert done.json() == preview.json()
    assert plant.api.get("/v1/assets/fan").json() == before | {"site": "North"}

    rows = "asset,sensor,bearing,limit_of,above_major,shaft,ratio\nfan,de,6205,rms,4,,\nfan,,,,,fan,3\n"
    imported(plant, rows).raise_for_status()
    fan = plant.api.get("/v1/assets/fan").json()
    de, shaft = fan["sensors"]["de"], fan["shafts"]["fan"]
    assert (de["unit"], de["bearing"], de.get("orders")) == ("mm/s", "6205", None)
    assert [limit["above"] for limit in de["limits"]] == [{"minor": 1, "major": 4}]
    assert (shaft["ratio"], shaft["blades"], shaft.get("gear")) == (3, 8, None)
    assert fan["sensors"]["nde"] == before["sensors"]["nde"]


def test_a_list_that_replaces_is_held_to_its_preview_and_the_audit_trail_can_undo_it(plant):
    plant.declare("fan", **FAN)
    stale = imported(plant, "asset,site\nfan,North\n", dry_run=True, replace=True)
    assert ["sensors", "nde"] in [change["place"] for change in stale.json()["changes"]["fan"]]
    plant.declare("fan", **FAN, line="Colleague's")
    before = plant.api.get("/v1/assets/fan").json()
    refused = imported(plant, "asset,site\nfan,North\n", {"If-Match": stale.headers["ETag"]}, replace=True)
    assert refused.status_code == 412

    imported(plant, "asset,site\nfan,North\n", replace=True).raise_for_status()
    assert plant.api.get("/v1/assets/fan").json()["sensors"] == {}
    kept = plant.items("/v1/audit", asset="fan")[0]["detail"]["before"]
    assert plant.api.put("/v1/assets/fan", json=kept).json() == before


def test_a_refusal_names_no_flag_that_a_list_does_not_have(plant):
    assert "--" not in imported(plant, "asset;rpm\na;1.485\n").json()["detail"]


def test_knowledge_and_bearing_imports_show_their_changes_and_keep_the_old_values(plant):
    entry = "/v1/knowledge/entities/cause.own"
    plant.api.put(entry, json={"class": "cause", "name": "Old words"}).raise_for_status()
    file = plant.api.get("/v1/knowledge/export").text.replace("Old words", "New words")
    preview = plant.api.post("/v1/knowledge/import?dry_run=true", content=file)
    change = {"place": ["name"], "before": "Old words", "after": "New words"}
    assert preview.json()["changes"] == {"cause.own": [change]}
    assert plant.api.get(entry).json()["name"] == "Old words"
    headers = {"If-Match": preview.headers["ETag"]}
    assert plant.api.post("/v1/knowledge/import", content=file, headers=headers).json() == preview.json()
    assert plant.api.post("/v1/knowledge/import", content=file, headers=headers).status_code == 412
    assert plant.items("/v1/audit")[0]["detail"]["before"] == [["cause.own", "name", "Old words"]]

    table = "designation,bpfo,bpfi,bsf,ftf\n22220,{},11.2,3.4,0.43\n"
    plant.api.put("/v1/bearing-table", content=table.format(7.8)).raise_for_status()
    for dry_run in (True, False):
        answer = plant.api.put("/v1/bearing-table", content=table.format(7.9), params={"dry_run": dry_run})
        assert [(each["before"], each["after"]) for each in answer.json()["changes"]] == [(7.8, 7.9)]
    assert "7.8" in str(plant.items("/v1/audit")[0]["detail"]["before"])
