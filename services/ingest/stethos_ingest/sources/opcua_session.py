"""One session with an OPC UA server. A notification is acknowledged once its values are durable."""

import asyncio
import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import Any

from asyncua import Client, ua
from asyncua.crypto import security_policies, uacrypto
from cryptography import x509

from stethos_common.errors import BadInput, Unavailable
from stethos_ingest.sources.intake import Intake, Received, refused
from stethos_ingest.sources.opcua_history import DataChange, missed_changes, source_time_us
from stethos_ingest.sources.opcua_quiet_nodes import QuietNodes
from stethos_ingest.sources.opcua_repeats import UnchangedArrays
from stethos_ingest.sources.opcua_server import NODE_ID, OpcUaServer, Security
from stethos_ingest.sources.opcua_subscription import SHORTEST_PERIOD_MS, OpcUaSubscription
from stethos_ingest.sources.tags import Tag, TagDecoder
from stethos_ingest.sources.waiting_arrays import WaitingArrays
from stethos_runtime.endpoints import secret
from stethos_runtime.links import describe

REQUEST_TIMEOUT_S = 10
PROBE_EVERY_S = 5
# Controllers allow few sessions, so one that a crash left behind must not linger.
SESSION_TIMEOUT_MS = 60_000
MISSED_KEEP_ALIVES = 10
NODES_PER_REQUEST = 100
# A controller that is starting up serves its nodes later than its sessions.
RETRY_NODES_S = 5
SAVE_POSITIONS_S = 1
# The bits of a status code which say that the server's queue dropped values before this one.
OVERFLOW = 0x480


class Session:
    def __init__(self, source: OpcUaServer, intake: Intake) -> None:
        self._source, self._intake = source, intake
        self._decoder = TagDecoder(source.nodes)
        self._client = Client(source.url.get_secret_value(), REQUEST_TIMEOUT_S, PROBE_EVERY_S)
        self._failure: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        self._historized: dict[str, Any] = {}
        self._positions: dict[str, int] = {}
        """The time of the last value taken from each node that has a history."""
        self._caught_up: set[str] = set()
        self._subscription, self._waiting = OpcUaSubscription(self._client), WaitingArrays(intake)
        self._quiet = QuietNodes(self._client, self._subscription, NODES_PER_REQUEST)
        self._short_queues: dict[str, int] = {}
        self._repeats = UnchangedArrays({})
        self._reached: dict[str, Any] = {}
        """Where the next session would start from, after all that is durable."""
        self._saved: dict[str, Any] = {}
        self._heard = time.monotonic()

    async def run(self) -> None:
        self._saved = await self._intake.recall()
        self._positions |= self._saved.get("positions", {})
        self._repeats.digests |= self._saved.get("digests", {})
        await self._waiting.restore([self._decoder])
        try:
            await self._connect()
            try:
                await self._watch()
            finally:
                await self._save()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._client.disconnect(), PROBE_EVERY_S)
        except (ua.UaError, OSError) as error:
            raise Unavailable(f"{self._source.address}: {describe(error)}") from None
        finally:
            self._client.disconnect_socket()

    async def _connect(self) -> None:
        client, source = self._client, self._source
        client.name = client.description = "Stethos"
        client.application_uri = "urn:stethos"
        client.session_timeout = SESSION_TIMEOUT_MS
        if source.username:
            client.set_user(source.username)
            client.set_password(secret(source.password) or "")
        if source.security:
            await _secure(client, source.security)
        await client.connect()

    async def _watch(self) -> None:
        subscription = self._subscription
        await subscription.create(self._source.publish_ms, self._published)
        missing = dict.fromkeys(self._decoder.places, "")
        self._heard = next_try = time.monotonic()
        while not self._failure.done():
            if missing and time.monotonic() >= next_try:
                missing, next_try = await self._monitor(list(missing)), time.monotonic() + RETRY_NODES_S
                self._show(missing)
            if time.monotonic() - self._heard > MISSED_KEEP_ALIVES * max(subscription.keep_alive_s, 1):
                raise Unavailable("the server has stopped publishing")
            # While Stethos waits for its own pipeline it asks for no values, and the server must queue them.
            if self._heard == float("inf"):
                await subscription.renew()
            else:
                for place, item in (await self._quiet.sample_unreported()).items():
                    await self._fit_short_queue(place, item)
            await self._save()
            await asyncio.wait([self._failure], timeout=min(SAVE_POSITIONS_S, subscription.lifetime_s / 3))
        raise self._failure.result()

    def _show(self, missing: dict[str, str]) -> None:
        causes = ", ".join(f"{place} ({cause})" for place, cause in missing.items())
        error = BadInput(f"the server does not serve {causes}") if missing else None
        self._intake.link.set_state("failing" if missing else "connected", error)

    async def _monitor(self, places: Sequence[str]) -> dict[str, str]:
        """Returns why each of those that could not be monitored failed."""
        namespaces = await self._client.get_namespace_array()
        nodes = {place: _node_id(place, namespaces) for place in places}
        failed = {place: "no such namespace" for place, node in nodes.items() if node is None}
        known = [(place, node) for place, node in nodes.items() if node is not None]
        for start in range(0, len(known), NODES_PER_REQUEST):
            some = dict(known[start : start + NODES_PER_REQUEST])
            await self._find_histories(some)
            items = await self._create_items(some, by_timestamp=True)
            if failing := {
                place: some[place] for place, item in items.items() if not item.StatusCode.is_good()
            }:
                # Some servers take no filter.
                items |= await self._create_items(failing, by_timestamp=False)
            for place, item in items.items():
                if not item.StatusCode.is_good():
                    failed[place] = item.StatusCode.name
                else:
                    await self._fit_short_queue(place, item)
        return failed

    async def _fit_short_queue(self, place: str, item: Any) -> None:
        """The server must publish before the queue that it granted is full."""
        if item.RevisedQueueSize >= self._source.queue_size:
            return
        size = self._short_queues[place] = max(item.RevisedQueueSize, 1)
        full_ms = size * max(item.RevisedSamplingInterval, SHORTEST_PERIOD_MS)
        await self._subscription.hasten(full_ms / 2)
        # A queue of one never says that it has overflowed.
        if size == 1 or full_ms < self._subscription.period_ms:
            self._intake.link.note_problem(
                BadInput(
                    f"{place}: the server queues only {size} of its values, and publishes every "
                    f"{self._subscription.period_ms:g} ms. Faster changes are lost: raise the server's limit"
                )
            )

    async def _find_histories(self, nodes: dict[str, Any]) -> None:
        flags = await self._client.uaclient.read_attributes(list(nodes.values()), ua.AttributeIds.Historizing)
        for (place, node), flag in zip(nodes.items(), flags, strict=True):
            if flag.Value and flag.Value.Value:
                self._historized[place] = self._client.get_node(node)

    async def _create_items(self, nodes: dict[str, Any], *, by_timestamp: bool) -> dict[str, Any]:
        request = ua.CreateMonitoredItemsParameters(
            SubscriptionId=self._subscription.id, TimestampsToReturn=ua.TimestampsToReturn.Both
        )
        for place, node in nodes.items():
            # A steady value with a new timestamp shows that its sensor lives. An unchanged array is old
            # signal, and with no filter only a new status or value is reported.
            is_timed = by_timestamp and not self._decoder.is_waveform(place)
            terms = ua.MonitoringParameters(
                ClientHandle=self._decoder.places.index(place) + 1,
                SamplingInterval=self._source.sampling_ms,
                Filter=ua.DataChangeFilter(Trigger=ua.DataChangeTrigger.StatusValueTimestamp)
                if is_timed
                else None,
                QueueSize=self._source.queue_size,
                DiscardOldest=True,
            )
            value = ua.ReadValueId(NodeId=node, AttributeId=ua.AttributeIds.Value)
            request.ItemsToCreate.append(
                ua.MonitoredItemCreateRequest(value, ua.MonitoringMode.Reporting, terms)
            )
        results = await self._client.uaclient.create_monitored_items(request)
        for place, asked, item in zip(nodes, request.ItemsToCreate, results, strict=True):
            self._quiet.add(place, asked, item, is_array=self._decoder.is_waveform(place))
        return dict(zip(nodes, results, strict=True))

    async def _published(self, result: Any) -> None:
        """asyncua acknowledges when this returns, and swallows what it raises."""
        if self._failure.done():
            return
        try:
            self._heard = float("inf")
            for notification in result.NotificationMessage.NotificationData or ():
                if isinstance(notification, ua.StatusChangeNotification):
                    raise Unavailable(f"the connection to the server was lost ({notification.Status.name})")
                places = self._decoder.places
                items = notification.MonitoredItems
                await self._catch_up_and_take([(places[item.ClientHandle - 1], item.Value) for item in items])
        except Exception as error:
            if not self._failure.done():
                self._failure.set_result(error)
        finally:
            self._heard = time.monotonic()

    async def _catch_up_and_take(self, changes: list[DataChange]) -> None:
        gaps = {}
        for place, value in changes:
            self._quiet.note_report(place, value)
            if place not in self._caught_up or _follows_overflow(value):
                self._caught_up.add(place)
                if place in self._historized and place in self._positions:
                    gaps[place] = (self._historized[place], self._positions[place], source_time_us(value))
                elif _follows_overflow(value):
                    size = self._short_queues.get(place)
                    remedy = f"it allows only {size}, so raise its limit" if size else "raise queue_size"
                    lost = BadInput(f"{place}: the server's queue dropped values: {remedy}")
                    self._intake.link.note_problem(lost)
        async for missed in missed_changes(gaps):
            await self._take(missed)
        await self._take(changes)

    async def _take(self, changes: list[DataChange]) -> None:
        await self._intake.take(self._received(changes))
        await self._waiting.save(self._decoder.waiting())
        reached = {
            place: time_us
            for place, value in changes
            if place in self._historized and (time_us := source_time_us(value))
        }
        is_new = not reached.keys() <= self._positions.keys()
        self._positions |= reached
        self._reached = {"positions": dict(self._positions), "digests": dict(self._repeats.digests)}
        if is_new:
            await self._save()

    async def _save(self) -> None:
        for key, value in self._reached.items():
            if value != self._saved.get(key, {}):
                with contextlib.suppress(Unavailable):
                    await self._intake.remember(key, value)
                    self._saved[key] = value

    def _received(self, changes: list[DataChange]) -> Iterator[Received]:
        tags = []
        for place, data in changes:
            status = data.StatusCode or ua.StatusCode()
            tag = Tag(
                place, source_time_us(data), data.Value.Value if data.Value and status.is_good() else None
            )
            if self._repeats.is_new(tag):
                tags.append(tag)
                if not status.is_good() and status.value != ua.StatusCodes.BadWaitingForInitialData:
                    yield refused(place, b"", BadInput(f"its status is {status.name}"))
        yield from self._decoder.receive(tags)


def _follows_overflow(value: Any) -> bool:
    return value.StatusCode is not None and value.StatusCode.value & OVERFLOW == OVERFLOW


def _node_id(place: str, namespaces: list[str]) -> Any:
    """A namespace's index can change when the server restarts, and its URI does not."""
    parts = NODE_ID.fullmatch(place)
    if not parts or not parts["namespace"]:
        return ua.NodeId.from_string(place)
    if parts["namespace"] not in namespaces:
        return None
    return ua.NodeId.from_string(f"ns={namespaces.index(parts['namespace'])};{parts['identifier']}")


async def _secure(client: Client, security: Security) -> None:
    try:
        certificate = await uacrypto.load_certificate(security.cert_file)
        # Servers refuse a client whose URI is not the one in its certificate.
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        client.application_uri = names.get_values_for_type(x509.UniformResourceIdentifier)[0]
    except (x509.ExtensionNotFound, IndexError):
        raise BadInput(f"{security.cert_file} needs a URI among its subject alternative names") from None
    await client.set_security(
        getattr(security_policies, f"SecurityPolicy{security.policy}"),
        security.cert_file,
        security.key_file,
        secret(security.key_password),
        str(security.server_cert_file),
        ua.MessageSecurityMode[security.mode],
    )
