"""An input of each kind that the fuzzers once found."""

import json

import pytest

from stethos_common.errors import LONGEST_MESSAGE, BadInput
from stethos_files.asset_files import read_asset_file
from stethos_ingest.sources.native_format import decode_native
from stethos_ingest.sources.payloads import MessageFeed, PayloadDecoder
from tests.files.reading import read_lines

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("kind: \a", "character 7 is not text"),
        ('kind: fan\nname: "\\U99999999"', "line 2 has a .U that stands for no character"),
        ("kind: " + "{a: " * 2000, "nested too deeply"),
    ],
    ids=["control character", "escape", "nesting"],
)
def test_odd_yaml_is_refused_in_plain_words(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_asset_file(tmp_path / "a.yaml", None)


def test_a_refusal_that_quotes_a_huge_cell_keeps_its_place_and_its_remedy():
    text = str(BadInput(f"line 4: {'9' * 10**6} is no number: mend it"))
    assert (len(text), text[:9], text[-7:]) == (LONGEST_MESSAGE, "line 4: 9", "mend it")


@pytest.mark.parametrize("rate", [0, 1e-320])
def test_no_block_is_made_whose_end_has_no_time(rate):
    """Its dead letter could not be made either, so its source never got past it."""
    body = {"start": "2026-12-01T08:00:00Z", "sample_rate": rate, "channels": {"x": [1]}}
    with pytest.raises(BadInput, match="must be from 50"):
        decode_native(json.dumps(body).encode(), "a", "de")


@pytest.mark.parametrize(
    ("places", "payload"),
    [
        ({"rpm": "v", "when": "v > `1`"}, '{"v": "x"}'),
        ({"rpm": "ceil(v)"}, '{"v": NaN}'),
        ({"rpm": "ceil(v)"}, '{"v": 1e999}'),
    ],
)
def test_a_path_that_cannot_work_on_a_message_is_named(places, payload):
    [received] = PayloadDecoder().receive(
        "t", payload.encode(), [(MessageFeed.parse({"asset": "a"} | places), {})]
    )
    with pytest.raises(BadInput, match="does not fit the message"):
        received.decode()


def test_a_time_that_its_zone_moves_off_the_calendar_is_refused():
    feed = MessageFeed.parse({"asset": "a", "time": "t", "values": ["v"]})
    [received] = PayloadDecoder().receive("t", b'{"t": "0001-01-01T00:00:00+01:00", "v": 1}', [(feed, {})])
    with pytest.raises(BadInput, match="check the sender's clock"):
        received.decode()


def test_a_time_too_large_to_scale_is_refused(tmp_path):
    with pytest.raises(BadInput, match="past the year 2100"):
        read_lines(tmp_path, ["time [s],x", "0,1", "1,2", "1e308,3"])


def test_an_interval_of_thousands_of_digits_is_read(tmp_path):
    lines = [f"Sample interval: 0.001{'0' * 5000} s", "x [g]", *(str(row % 7) for row in range(200))]
    assert read_lines(tmp_path, lines).rate_hz == 1000
