"""Edits to a plant file's assets outlast a restart, and so do changes to the file."""

import yaml

from tests.plant import Plant

PUMP = {
    "rpm": 1480,
    "shafts": {"motor": {}, "pump": {"driven_by": "motor"}},
    "sensors": {"de": {"unit": "g"}},
}


def test_a_start_applies_what_changed_in_the_file_and_keeps_other_edits(tmp_path, clock):
    file = tmp_path / "plant.yaml"
    file.write_text(yaml.safe_dump({"assets": {"pump": PUMP, "fan": {}}}))
    with Plant(tmp_path, clock, STETHOS_PLANT_FILE=str(file)) as plant:

        def restarted_with(pump):
            file.write_text(yaml.safe_dump({"assets": {"pump": pump, "fan": {}}}))
            plant.restart()
            return plant.api.get("/v1/assets/pump").json()

        sensors = {"de": {"unit": "g", "bearing": "6205", "shaft": "pump"}}
        edited = plant.api.put(
            "/v1/assets/pump", json=PUMP | {"site": "North", "rpm": 990, "sensors": sensors}
        )
        plant.api.delete("/v1/assets/fan").raise_for_status()
        assert restarted_with(PUMP) == edited.json()
        assert plant.api.get("/v1/assets/fan").status_code == 404

        pump = restarted_with(PUMP | {"rpm": 2960, "sensors": {"de": {"unit": "mg"}, "nde": {}}})
        assert (pump["site"], pump["rpm"], list(pump["sensors"])) == ("North", 2960, ["de", "nde"])
        assert (pump["sensors"]["de"]["unit"], pump["sensors"]["de"]["bearing"]) == ("mg", "6205")

        # The edit put a sensor on a shaft that the file now lacks.
        pump = restarted_with({"sensors": {"de": {"unit": "mg"}}})
        assert "site" not in pump
        assert plant.items("/v1/audit", asset="pump")[0]["detail"]["before"]["site"] == "North"
