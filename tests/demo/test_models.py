"""The bundles that come with the demo still fit its simulated machines."""

import pytest
from msgspec.structs import replace

from benchmarks.accuracy.stream import Stream
from stethos.demo.plant import MODELS_FOLDER, PLANT, healthy_history
from stethos_common.clock import DAY_US, SECOND_US
from stethos_common.vocabulary import Severity
from stethos_models.bundle import load
from stethos_models.explanation import explain


def play(asset, seconds):
    simulated = PLANT[asset]
    bundle, spec = load(MODELS_FOLDER / f"{simulated.model}.zip"), simulated.spec()
    (sensor,) = spec.sensors.values()
    profile = replace(spec.profile(sensor), model=bundle.version)
    live = [
        simulated.window(asset, DAY_US + at * SECOND_US, simulated.onset.faults_at(at))
        for at in range(seconds)
    ]
    stream = Stream(classifiers=lambda _: bundle)
    stream.feed(replace(each, profile=profile) for each in healthy_history(asset, DAY_US))
    assert {each.prediction.label for each in stream.assessments} == {"normal"}
    assert not stream.raised
    return bundle, stream.feed(replace(each, profile=profile) for each in live), live[-1]


@pytest.mark.parametrize(("asset", "label"), [("demo-robot", "critical"), ("demo-spindle", "unbalance")])
def test_each_model_names_its_machines_fault_and_shows_its_attention(asset, label):
    bundle, stream, last = play(asset, 46)
    assert "simulated" in bundle.card.why
    (condition,) = stream.holding[-1]
    assert (condition.fault, stream.assessments[-1].prediction.label) == (PLANT[asset].onset.fault, label)
    assert [each["title"] for each in explain(bundle, last)["maps"]] == [
        "Attention, layer 1",
        "Attention, layer 2",
    ]
    if asset == "demo-robot":
        assert {each.prediction.label for each in stream.assessments} == set(Severity)
