def test_sensors_that_declare_their_own_speed_and_gear_make_one_train(server):
    sensors = {
        "a": {"gear": {"teeth": 20, "ratio": 2.5}},
        "b": {"rpm": 750},
        "c": {"rpm": 750, "gear": {"kind": "strain_wave"}},
        "telemetry": {},
    }
    server.declare("short-train", rpm=1500, sensors=sensors)
    train = server.api.get("/v1/assets/short-train/train").json()
    assert [(each["rpm"], each["declared"]) for each in train["shafts"]] == [
        (1500, {}),
        (600, {"driven_by": "shaft", "gear": [20, 50]}),
        (750, {"driven_by": "shaft", "ratio": 2}),
        (None, {"driven_by": "shaft_3", "strain_wave": {"ratio": None}}),
    ]
    assert train["sensors"] == {"a": "shaft", "b": "shaft_3", "c": "shaft_3", "telemetry": None}


def test_a_preview_gives_the_speeds_or_the_refusal_and_saves_nothing(server):
    server.declare("previewed")
    address = "/v1/assets/previewed/train"
    shafts = {"fan": {"driven_by": "motor", "belt": {"pulleys_mm": [100, 200]}}, "motor": {}}
    train = server.api.post(f"{address}/preview", json={"rpm": 1500, "shafts": shafts}).json()
    assert [(each["name"], each["rpm"]) for each in train["shafts"]] == [("motor", 1500), ("fan", 750)]
    refused = server.api.post(f"{address}/preview", json={"shafts": {"a": {}, "b": {}}})
    assert "one first shaft" in refused.json()["detail"]
    assert len(server.api.get(address).json()["shafts"]) == 1
