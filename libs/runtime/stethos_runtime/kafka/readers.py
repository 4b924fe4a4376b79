"""Whether every reader of windows knows the newest format, so that services upgrade in any order."""

import asyncio
import logging

from aiokafka.client import AIOKafkaClient, CoordinationType
from aiokafka.errors import GroupAuthorizationFailedError, KafkaError
from aiokafka.protocol.admin import DescribeGroupsRequest

from stethos_common import wire
from stethos_runtime.kafka.topics import group_name
from stethos_runtime.settings import Settings

log = logging.getLogger(__name__)

READER_ID = f"stethos-format-{wire.VERSION}"
"""The client id with which a member of a consumer group says what it can read."""
# The recorder's group reads assessments, but its members fetch windows as evidence.
WINDOW_READERS = ("joiner", "features", "recorder")
ASK_EVERY_S = 1.0
# A broker logs each request that it denies.
ASK_AFTER_REFUSAL_S = 3600


async def until_upgraded(client: AIOKafkaClient, settings: Settings) -> None:
    groups = [group_name(settings, stage) for stage in WINDOW_READERS]
    while True:
        try:
            if all([await _is_upgraded(client, group) for group in groups]):
                return
        except GroupAuthorizationFailedError:
            log.warning("16-bit samples take twice the room: allow Describe on %s", ", ".join(groups))
            await asyncio.sleep(ASK_AFTER_REFUSAL_S)
        except KafkaError as error:
            log.debug("cannot ask who reads windows: %r", error)
        await asyncio.sleep(ASK_EVERY_S)


async def _is_upgraded(client: AIOKafkaClient, group: str) -> bool:
    """An empty group is not, since its service may come back in the old release."""
    coordinator = await client.coordinator_lookup(CoordinationType.GROUP, group)
    reply = await client.send(coordinator, DescribeGroupsRequest([group]))
    return {member["client_id"] for member in reply.to_object()["groups"][0]["members"]} == {READER_ID}
