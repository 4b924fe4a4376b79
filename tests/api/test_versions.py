"""Every write can name the version that it builds on, and is refused if someone else wrote first."""

from concurrent.futures import ThreadPoolExecutor

from stethos_signals.simulator import Machine, Operation, vibration

PUMP = {"kind": "pump", "sensors": {"de": {"unit": "g"}}}


def building_on(answer):
    return {"If-Match": answer.headers["ETag"]}


def test_an_asset_is_neither_overwritten_nor_brought_back(plant):
    api, address, new = plant.api, "/v1/assets/pump", {"If-None-Match": "*"}
    assert api.put(address, json=PUMP, headers=new).status_code == 200
    assert api.put(address, json=PUMP, headers=new).status_code == 412
    opened = api.get(address)
    api.post(f"{address}/relearn").raise_for_status()
    theirs = api.put(address, json=PUMP | {"site": "North"}, headers=building_on(opened))
    assert theirs.status_code == 200

    mine = api.put(address, json=PUMP | {"rpm": 1480}, headers=building_on(opened))
    assert mine.status_code == 412
    assert mine.json()["detail"].startswith("the asset pump was changed by admin after you opened it")
    assert api.delete(address, headers=building_on(opened)).status_code == 412
    assert api.post(f"{address}/out-of-service", headers=building_on(opened)).status_code == 412
    assert api.get(address).json() == theirs.json()
    api.post(f"{address}/out-of-service", json={"duration_s": 60}).raise_for_status()
    assert api.post(f"{address}/out-of-service", headers=building_on(theirs)).status_code == 412
    theirs = api.get(address)

    assert api.delete(address, headers={"If-Match": f"W/{theirs.headers['ETag']}"}).status_code == 204
    assert "was deleted" in api.put(address, json=PUMP, headers=building_on(theirs)).json()["detail"]
    assert api.get(address).status_code == 404
    deleted, replaced = [line for line in plant.items("/v1/audit") if "before" in line["detail"]]
    assert (deleted["detail"]["before"], replaced["detail"]["before"]) == (PUMP | {"site": "North"}, PUMP)


def test_of_many_who_save_at_once_one_wins(deployment):
    deployment.declare("contested")
    address = "/v1/assets/contested"
    headers = building_on(deployment.api.get(address))

    def save(rpm):
        return deployment.api.put(address, json=PUMP | {"rpm": rpm}, headers=headers).status_code

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(save, range(1000, 1008))) == [200] + [412] * 7


def test_an_entry_of_the_graph_is_not_overwritten(plant):
    api, address, entry = plant.api, "/v1/knowledge/entities/cause.own", {"class": "cause", "name": "Own"}
    opened = api.put(address, json=entry, headers={"If-None-Match": "*"})
    assert api.patch(address, json={"name": "Theirs"}, headers=building_on(opened)).status_code == 200
    for method in ("PUT", "PATCH", "DELETE"):
        assert api.request(method, address, json=entry, headers=building_on(opened)).status_code == 412
    assert api.get(address).json()["name"] == "Theirs"


def test_every_action_on_an_alarm_is_refused_once_a_colleague_has_decided(plant):
    plant.declare(
        "pump", rpm=1770, sensors={"de": {"unit": "g", "limits": [{"of": "rms", "above": {"major": 1e-3}}]}}
    )
    samples = vibration(Machine(), Operation(), seconds=6, sample_rate_hz=12_800)
    plant.post("pump", samples[0], 12_800)
    address = f"/v1/alarms/{plant.items('/v1/alarms')[0]['id']}"
    opened = plant.api.get(address)
    plant.api.post(f"{address}/acknowledge").raise_for_status()
    shelved = plant.api.post(f"{address}/shelve", headers=building_on(opened))
    assert shelved.status_code == 200

    bodies = {"feedback": {"verdict": "false_alarm"}, "work-order": {"work_order": "WO-1"}}
    for path, methods in plant.api.get("/openapi.json").json()["paths"].items():
        action = path.removeprefix("/v1/alarms/{alarm_id}/")
        for method in methods.keys() - {"get"} if action != path else ():
            asked = {"json": bodies.get(action, {}), "headers": building_on(opened)}
            assert plant.api.request(method, f"{address}/{action}", **asked).status_code == 412, action
    assert plant.api.get(address).json() == shelved.json()
