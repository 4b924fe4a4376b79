"""Finds the nodes whose changes a server does not report unless it is told to sample them.

At an interval of 0, open62541 waits for a node to be written, and one that it computes when read never is.
To sample every node would lose the writes that come faster than the samples.
"""

import time
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from asyncua import Client, ua

from stethos_ingest.sources.opcua_subscription import SHORTEST_PERIOD_MS, OpcUaSubscription

READ_EVERY_S = 2
# A node that is in each publication must never seem quiet.
PUBLICATIONS_PER_READ = 3
# One read can find a write whose report is on its way.
DIFFERENT_READS = 2
# Enough to tell two measurements apart, and spares the controller the rest of the array.
COMPARED_SAMPLES = 64


@dataclass
class _QuietNode:
    request: Any
    item_id: int
    is_array: bool
    different_reads: int = 0


class _Report(NamedTuple):
    gist: str | None
    time_s: float


class QuietNodes:
    def __init__(self, client: Client, subscription: OpcUaSubscription, nodes_per_request: int) -> None:
        self._client, self._subscription, self._per_request = client.uaclient, subscription, nodes_per_request
        self._nodes: dict[str, _QuietNode] = {}
        self._reports: dict[str, _Report] = {}
        self._next_read_s = 0.0

    def add(self, place: str, request: Any, item: Any, *, is_array: bool) -> None:
        """`item` is the server's answer to `request`, the request to monitor the node."""
        if item.StatusCode.is_good() and not item.RevisedSamplingInterval:
            self._nodes[place] = _QuietNode(request, item.MonitoredItemId, is_array)

    def note_report(self, place: str, value: Any) -> None:
        self._reports[place] = _Report(_gist(value), time.monotonic())

    async def sample_unreported(self) -> dict[str, Any]:
        """Returns the terms that the server granted for each node that it samples from now on."""
        if (now_s := time.monotonic()) < self._next_read_s:
            return {}
        every_s = max(READ_EVERY_S, PUBLICATIONS_PER_READ * self._subscription.period_ms / 1000)
        self._next_read_s = now_s + every_s
        quiet = []
        for place, node in self._nodes.items():
            if place in self._reports and now_s - self._reports[place].time_s > every_s / 2:
                quiet.append(place)
            else:
                node.different_reads = 0
        granted: dict[str, Any] = {}
        for start in range(0, len(quiet), self._per_request):
            if unreported := await self._unreported(quiet[start : start + self._per_request]):
                granted |= await self._sample(unreported)
        return granted

    async def _unreported(self, places: list[str]) -> list[str]:
        # Taken first, since a read can make the server write the node, and so report it.
        nodes, reported = [self._nodes[place] for place in places], [self._reports[place] for place in places]
        wanted = [
            ua.ReadValueId(
                NodeId=node.request.ItemToMonitor.NodeId,
                AttributeId=ua.AttributeIds.Value,
                IndexRange=f"0:{COMPARED_SAMPLES - 1}" if node.is_array else None,
            )
            for node in nodes
        ]
        values = await self._client.read(ua.ReadParameters(NodesToRead=wanted))
        for node, report, value in zip(nodes, reported, values, strict=True):
            differs = _gist(value) not in (None, report.gist)
            node.different_reads = node.different_reads + 1 if differs else 0
        return [place for place in places if self._nodes[place].different_reads >= DIFFERENT_READS]

    async def _sample(self, places: list[str]) -> dict[str, Any]:
        change = ua.ModifyMonitoredItemsParameters(
            SubscriptionId=self._subscription.id, TimestampsToReturn=ua.TimestampsToReturn.Both
        )
        for node in map(self._nodes.pop, places):
            terms = replace(node.request.RequestedParameters, SamplingInterval=SHORTEST_PERIOD_MS)
            change.ItemsToModify.append(ua.MonitoredItemModifyRequest(node.item_id, terms))
        granted = await self._client.modify_monitored_items(change)
        for item in granted:
            item.StatusCode.check()
        return dict(zip(places, granted, strict=True))


def _gist(data: Any) -> str | None:
    """As text, in which NaN equals itself. None for a value that is not to be trusted."""
    if not data.Value or not (data.StatusCode or ua.StatusCode()).is_good():
        return None
    value = data.Value.Value
    return repr(value[:COMPARED_SAMPLES] if isinstance(value, list) else value)
