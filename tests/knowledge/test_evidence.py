"""The first cause advised fits the evidence: for every fault and symptom, on every kind of machine."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from stethos_common.alarms import Condition
from stethos_common.assessments import Finding
from stethos_common.symptoms import Symptom
from stethos_common.vocabulary import Fault, Severity
from stethos_diagnosis.advice import advise, advise_on_recording
from stethos_knowledge import edits
from stethos_knowledge.advisor import Advisor, starter_advisor
from stethos_knowledge.experience import Confirmed

ADVISOR = starter_advisor()
KINDS = ["machine", "", "conveyor", "motor", "pump", "fan", "gearbox", "spindle", "robot"]

SPALL, DRY = "Bearing raceway spalling", "Bearing short of lubricant"
UNBALANCE, BOLTS = "Unbalance from build-up or wear", "Hold-down bolts loose"
WHIRL, OFF_DESIGN = "Oil whirl or a wiped sleeve bearing", "Flow disturbed or far from its design point"
WORN_GEAR, TOOTH = "Gear teeth worn or pitted", "Gear tooth cracked or broken"
DUTY, LOW_FLOW = "Changed operating conditions", "Pump running below its minimum flow"
ROBOT_GREASE, ROBOT_TOOL = "Reducer grease degraded or low", "Robot's tool bent or unbalanced"
RACE = {"": SPALL, "spindle": "Spindle bearings damaged by a crash", "robot": "Joint bearing brinelled"}
OUT_OF_BALANCE = {"": UNBALANCE, "spindle": "Tool holder unbalanced", "robot": ROBOT_TOOL}
OUT_OF_LINE = {"": "Shaft misalignment", "robot": "Input pinion loose or off centre"}
BROKEN_TOOTH = {"": TOOTH, "robot": "Reducer damaged by a collision"}
FRICTION = {"": DRY, "robot": ROBOT_GREASE}
HOT = {
    "": DRY,
    "motor": "Motor cooling blocked",
    "gearbox": "Gear oil low or degraded",
    "spindle": "Spindle chiller not cooling",
    "robot": ROBOT_GREASE,
}

# A fault, its symptoms, and the right first cause: by kind of machine, with "" for all the others.
FIRST_CAUSES = [
    ("bearing_outer_race", "outer_race_impacts", RACE),
    ("bearing_inner_race", "inner_race_impacts", RACE),
    ("bearing_ball", "ball_impacts", RACE),
    ("bearing_defect", "non_synchronous_impacts", RACE),
    ("bearing_cage", "cage_rate", {"": "Bearing cage worn or cracked", "robot": RACE["robot"]}),
    ("lubrication", "broadband_noise", FRICTION),
    ("unbalance", "once_per_turn", OUT_OF_BALANCE),
    ("misalignment", "twice_per_turn", OUT_OF_LINE),
    ("misalignment", "twice_per_turn thrice_per_turn axial", OUT_OF_LINE),
    ("misalignment", "twice_per_turn twice_supply", OUT_OF_LINE | {"": "Soft foot"}),
    ("bent_shaft", "once_per_turn axial", {"": "Bent shaft", "robot": ROBOT_TOOL}),
    ("looseness", "harmonics", {"": BOLTS, "robot": "Link bolts loose"}),
    (
        "looseness",
        "harmonics half_orders",
        {"": "Bearing loose on its shaft or in its housing", "robot": "Link bolts loose"},
    ),
    ("rub", "half_orders", {"": "Rotor rub", "robot": "Brake not releasing"}),
    ("friction", "load_high", {"": "Reducer grease degraded or low"}),
    ("oil_whirl", "whirl", {"": WHIRL}),
    ("gear_wear", "mesh mesh_sidebands", {"": WORN_GEAR, "robot": "Reducer gear wear"}),
    ("gear_wear", "mesh_harmonics", {"": "Gears out of mesh alignment", "robot": "Reducer gear wear"}),
    ("gear_wear", "blow_per_turn", BROKEN_TOOTH),
    ("gear_tooth", "blow_per_turn mesh_sidebands", BROKEN_TOOTH),
    ("belt", "belt_rate", {"": "Belt slack or worn", "robot": "Wrist timing belt slack"}),
    ("vane_pass", "vane_pass", {"": OFF_DESIGN, "pump": LOW_FLOW}),
    ("cavitation", "broadband_noise noise_at_vane_pass", {"": "Cavitation"}),
    ("electrical", "twice_supply", {"": "Soft foot", "robot": "Servo winding shorted"}),
    (
        "stator_winding",
        "unbalanced_currents",
        {"": "Shorted turns in the stator winding", "robot": "Servo winding shorted"},
    ),
    (
        "rotor_bar",
        "pole_pass_sidebands",
        {"": "Broken rotor bar or end ring", "robot": "Servo magnets weakened"},
    ),
    ("over_limit", "value_high", {"": DUTY, "robot": "Robot overloaded"}),
    ("over_limit", "temperature_high value_high", HOT),
    ("high_vibration", "velocity_high", {"": UNBALANCE, "robot": "Link bolts loose"}),
    ("anomaly", "low_frequency_rise", OUT_OF_BALANCE | {"robot": "Link bolts loose"}),
    (
        "anomaly",
        "middle_frequency_rise",
        {"": SPALL, "gearbox": WORN_GEAR, "spindle": "Cutting tool worn", "robot": "Reducer gear wear"},
    ),
    ("anomaly", "high_frequency_rise", FRICTION | {"pump": "Cavitation", "spindle": "Cutting tool worn"}),
    ("anomaly", "whirl", {"": WHIRL}),
    ("anomaly", "temperature_high", HOT),
    ("sensor_fault", "flat", {"": "Sensor cable open or shorted"}),
    ("sensor_fault", "clipped", {"": "Measuring range exceeded"}),
    ("sensor_fault", "non_finite", {"": "Gateway sends stale or invalid values"}),
    ("sensor_fault", "silent", {"": "Gateway offline"}),
    ("sensor_fault", "clock", {"": "Gateway clock wrong"}),
]


def finding(fault, symptoms="", evidence="", channel="x", **fields):
    fields |= {"severity": Severity.MINOR, "confidence": 1.0, "symptoms": tuple(symptoms.split())}
    return Finding(fault=fault, channel=channel, evidence=evidence, **fields)


def first(found, kind="machine", advisor=ADVISOR):
    return advise(advisor, found, kind=kind)[0].fault


def test_the_table_has_every_fault():
    assert {fault for fault, _, _ in FIRST_CAUSES} == set(Fault)
    assert {symptom for _, symptoms, _ in FIRST_CAUSES for symptom in symptoms.split()} <= set(Symptom)


@pytest.mark.parametrize(("fault", "symptoms", "causes"), FIRST_CAUSES)
def test_the_first_cause_fits_the_evidence_on_every_kind(fault, symptoms, causes):
    advised = {kind: first(finding(fault, symptoms), kind) for kind in KINDS}
    assert advised == {kind: causes.get(kind, causes[""]) for kind in KINDS}


@pytest.mark.parametrize("symptom", Symptom)
def test_a_cause_that_gives_the_symptom_leads_an_anomaly(symptom):
    graph = ADVISOR.graph
    giving = {
        graph.name(cause) for each in graph.subjects("signal", symptom) for cause in graph.faults_behind(each)
    }
    assert first(finding("anomaly", symptom)) in giving


@pytest.mark.parametrize(
    ("fault", "channel", "evidence", "kind", "cause"),
    [
        ("anomaly", "x", "The band from 7127 to 8980 Hz is 9 dB over its baseline", "motor", DRY),
        ("anomaly", "x", "The band from 1e+04 to 1.26e+04 Hz is 9 dB over its baseline", "fan", DRY),
        ("anomaly", "x", "The band from 22 to 28 Hz is 9 dB over its baseline", "pump", UNBALANCE),
        ("anomaly", "x", "A line at 0.43 × speed (21.3 Hz) has grown", "pump", WHIRL),
        ("anomaly", "x", "Impacts that the baseline does not have: kurtosis is 12", "fan", SPALL),
        ("gear_wear", "x", "A blow with each turn of the output shaft", "gearbox", TOOTH),
        ("anomaly", "bearing_temp", "bearing_temp is 91, 20 degrees over the highest", "motor", DRY),
        ("anomaly", "winding", "winding is 131 °C, over its usual 90 °C", "motor", "Motor cooling blocked"),
        ("anomaly", "current", "current is 9 A, 30% over its usual 7 A", "motor", "Motor overloaded"),
        (
            "anomaly",
            "current",
            "current is 4 A, under its usual 7 A",
            "pump",
            "Pump not primed or running dry",
        ),
        ("over_limit", "oil", "oil is 1.1 bar, below the limit of 1.5", "pump", "Lube oil supply failing"),
        ("over_limit", "discharge", "discharge is 9 bar, over the limit of 7", "pump", LOW_FLOW),
        ("over_limit", "flow", "flow is 2, below the limit of 5", "fan", "Fan filter or duct blocked"),
    ],
)
def test_without_symptoms_the_evidence_leads(fault, channel, evidence, kind, cause):
    condition = Condition(
        problem=fault, fault=fault, severity=Severity.MINOR, channel=channel, evidence=evidence
    )
    assert first(finding(fault, "", evidence, channel), kind) == first(condition, kind) == cause


def test_without_symptoms_the_frequency_leads():
    assert [first(finding("anomaly", frequency_hz=hz)) for hz in (25, 600, 8000)] == [UNBALANCE, SPALL, DRY]


@pytest.mark.parametrize(("fault", "symptom"), [("vane_pass", "vane_pass"), ("electrical", "twice_supply")])
def test_high_vibration_is_put_down_to_the_line_that_was_named(fault, symptom):
    pump = SimpleNamespace(kind="pump", part=None)
    named = finding(fault, symptom)
    level = replace(finding("high_vibration", evidence="Velocity is 12 mm/s"), severity=Severity.CRITICAL)
    advice = advise_on_recording([named, level], [], pump)
    assert [each.fault for each in advice] == [each.fault for each in advise_on_recording([named], [], pump)]
    assert advice[0].urgency == "now"
    assert advise_on_recording([level], [], pump)[0].fault == UNBALANCE


def test_a_cause_that_imitates_a_fault_does_not_bear_it_out():
    assert ADVISOR.faults_shown_by("fault.motor.broken-rotor-bar-or-end-ring")["rotor_bar"] == 1
    assert not ADVISOR.faults_shown_by("fault.motor.pulsating-load")
    assert not ADVISOR.faults_shown_by("fault.motor.unbalanced-or-low-supply-voltage")


def test_the_shaft_says_which_equipment_the_fault_is_in():
    assert first(finding("anomaly", "flow_low", shaft="fan")) == "Fan filter or duct blocked"


def test_a_plants_cause_without_symptoms_is_still_advised():
    cause = {"class": ["fault"], "name": ["Resin on the drum"], "occurrence": ["10"]}
    graph = edits.update(ADVISOR.graph, "resin", cause)
    shown = {"class": ["phenomenon"], "name": ["Drum shakes"], "signal": ["unbalance", "anomaly"]}
    advisor = Advisor(edits.update(graph, "shakes", shown | {"points_to": ["resin"]}))
    assert first(finding("unbalance", "once_per_turn"), "pump", advisor) == "Resin on the drum"
    advice = advise(advisor, finding("anomaly", "high_frequency_rise"), kind="motor")
    assert [each.fault for each in advice[:2]] == [DRY, "Resin on the drum"]


@pytest.mark.parametrize("records", [1, 3])
def test_a_record_reranks_only_its_own_fault(records):
    cracked = Confirmed("pump", "misalignment", "fault.machine.cracked-shaft", "", None, records)
    advisor = ADVISOR.with_experience([cracked])
    assert "Cracked shaft" in [each.fault for each in advisor.advise("misalignment", kind="pump", limit=2)]
    for fault in set(Fault) - {Fault.MISALIGNMENT}:
        assert advisor.advise(fault, kind="pump") == ADVISOR.advise(fault, kind="pump")
    assert advisor.ask("high 1x", kind="pump") == ADVISOR.ask("high 1x", kind="pump")


def test_a_record_of_an_anomaly_counts_where_its_cause_fits_the_symptoms():
    advisor = ADVISOR.with_experience(
        [Confirmed("fan", "anomaly", "fault.machine.hold-down-bolts-loose", "", None, 3)]
    )
    assert first(finding("anomaly", "low_frequency_rise"), "fan", advisor) == BOLTS
    assert first(finding("anomaly", "high_frequency_rise"), "fan", advisor) == DRY
