import asyncio
from unittest import mock

import pytest
from aiokafka.errors import GroupAuthorizationFailedError

from stethos_runtime.kafka import readers
from stethos_runtime.settings import Settings


def test_a_kafka_that_refuses_to_describe_the_groups_is_asked_seldom(monkeypatch, caplog):
    monkeypatch.setattr(readers, "ASK_EVERY_S", 0)
    client = mock.AsyncMock(**{"coordinator_lookup.side_effect": GroupAuthorizationFailedError})
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(readers.until_upgraded(client, Settings()), 0.1))
    assert client.coordinator_lookup.call_count == 1
    assert "stethos.joiner" in caplog.text
