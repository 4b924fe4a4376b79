import pyarrow.parquet as pq
import pytest

from tests.connections.receivers import new_certificates
from tests.connections.taking import Taker


@pytest.fixture(scope="session")
def recording(data):
    """Three seconds of a real inner-race defect: 12 kHz, in g, at 1797 rpm, on a 6205."""
    return pq.read_table(data / "cwru" / "105.parquet")["DE"].to_numpy()[:36_000]


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return new_certificates(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def taker(tmp_path):
    with Taker(tmp_path) as made:
        yield made
