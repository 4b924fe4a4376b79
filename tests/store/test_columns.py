"""Whatever JSON is packed comes back the same: in Python, and through each database's view."""

import msgspec
import numpy as np
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stethos_store import columns, packs

FLOATS = st.floats(allow_nan=False, allow_infinity=False)
FIGURES = st.floats(-1000, 1000).map(lambda value: round(value, 3))
PROSE = st.builds(
    "{} at {:.2f} Hz, 100% of {:03}".format, st.sampled_from('a"\\\0é'), FIGURES, st.integers(0)
)
LEAVES = st.one_of(st.none(), st.booleans(), st.integers(-(2**63), 2**63), FLOATS, FIGURES, st.text(), PROSE)
KEYS = st.sampled_from(["x", "y", "%d", "é\0", *"abcdef"])
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2), max_leaves=5
)
ALIKE = {
    "health": st.none() | FIGURES | FLOATS,
    "evidence": PROSE,
    "tags": st.dictionaries(KEYS, st.fixed_dictionaries({"value": FIGURES}), max_size=1),
}
DOCUMENTS = st.lists(st.fixed_dictionaries(ALIKE, optional={"any": VALUES}), min_size=1, max_size=24)


def typed(value):
    """Python holds 1, 1.0 and True equal."""
    if isinstance(value, dict):
        return {key: typed(each) for key, each in value.items()}
    return list(map(typed, value)) if isinstance(value, list) else (type(value), value)


@given(DOCUMENTS)
def test_documents_and_their_single_values_come_back(documents):
    packed, rows = columns.Packed(*columns.pack(documents), len(documents)), np.arange(len(documents))
    assert typed(packed.documents()) == typed(documents)
    assert packed.documents(rows[::-2]) == documents[::-2]
    assert set(packed.keys("tags")) == {key for each in documents for key in each["tags"]}
    assert packed.nested_keys("tags") == {(key, "value") for each in documents for key in each["tags"]}
    wanted = {
        ("health",): [each["health"] for each in documents],
        ("tags", "x", "value"): [each["tags"].get("x", {}).get("value") for each in documents],
        ("unknown", "value"): [None] * len(documents),
    }
    for path, values in wanted.items():
        np.testing.assert_array_equal(packed.numbers(path, rows), np.array(values, float))


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(documents=DOCUMENTS)
def test_sql_reads_the_same(database, documents):
    heading = {"received_us": 5, "state": "assessed", "severity": None}
    stored = [heading | each | {"time_us": 7 + 10**13 * place} for place, each in enumerate(documents)]
    with database.write() as connection:
        connection.execute(packs.packs.delete())
        packs.put(connection, packs.Track(packs.ASSESSMENTS, "pump", "de"), stored)
        bodies = connection.scalars(sa.text("SELECT body FROM assessments ORDER BY time")).all()
    assert list(map(msgspec.json.decode, bodies)) == stored


def test_tags_that_are_sent_apart_take_no_more_room_than_one_tag_each():
    values = np.random.default_rng(0).normal(50, 10, 512).round(2).tolist()
    documents = [{"tags": {f"tag_{n % 200}": {"value": value}}} for n, value in enumerate(values)]
    _, records = columns.pack(documents)
    assert len(records) / len(documents) < 4
