"""One connection to an MQTT broker. Once it is lost every call raises, and the caller makes another."""

import asyncio
import contextlib
import math
import socket
from collections.abc import AsyncIterator, Callable, Iterable
from functools import partial
from operator import contains
from typing import Any, ClassVar, Literal

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from stethos_common.declared import Name
from stethos_common.errors import Unavailable
from stethos_runtime.endpoints import Endpoint, secret

KEEP_ALIVE_S = 15
ANSWER_TIMEOUT_S = 15
# Past this, reading stops and the broker holds the rest.
MAX_UNREAD_BYTES = 32 * 2**20
BYTES_PER_MESSAGE = 1000
# A broker can send faster than paho reads, and the rest of the process must not wait for it to pause.
READS_PER_TURN = 1000
# Only version 5 lets a client ask for these.
SESSION_EXPIRY_S = 7 * 24 * 3600
UNACKNOWLEDGED_MESSAGES = 1000

Message = paho.MQTTMessage


class Broker(Endpoint):
    PORTS: ClassVar = {"mqtt": 1883, "mqtts": 8883, "ws": 80, "wss": 443}
    ENCRYPTED: ClassVar = ("mqtts", "wss")

    version: Literal["3.1.1", "5"] = "3.1.1"
    client_id: Name | None = None


class Connection:
    """The event loop drives paho, since a thread of its own would cost more than a short message does."""

    def __init__(self, broker: Broker, client_id: str, *, keep_session: bool) -> None:
        self._broker, self._keep_session = broker, keep_session
        self._loop = asyncio.get_running_loop()
        self._wake = asyncio.Event()
        self._failure: str | None = None
        self._is_accepted = False
        self._answers: dict[int, list[Any]] = {}
        self._unread: list[Message] = []
        self._unread_bytes = 0
        # No limit until reading starts, since a subscription's confirmation queues behind old messages.
        self._room_bytes = math.inf

        is_v5 = broker.version == "5"
        client = self._client = paho.Client(
            CallbackAPIVersion.VERSION2,
            broker.client_id or client_id,
            clean_session=None if is_v5 else not keep_session,
            protocol=paho.MQTTv5 if is_v5 else paho.MQTTv311,
            transport="websockets" if broker.parts.scheme.startswith("ws") else "tcp",
            reconnect_on_failure=False,
            manual_ack=True,
        )
        client.ws_set_options(broker.parts.path or "/mqtt")
        client.username_pw_set(broker.username, secret(broker.password))
        client.on_socket_open = _send_at_once
        client.on_connect = lambda _, __, flags, reason, properties: self._connected(reason)
        client.on_disconnect = lambda *_: self._fail("the connection to the broker was lost")
        client.on_subscribe = lambda _, __, mid, reasons, properties: self._answered(mid, reasons)
        client.on_publish = lambda _, __, mid, reason, properties: self._answered(mid, [reason])
        client.on_message = lambda _, __, message: self._received(message)

    async def subscribe(self, filters: Iterable[str]) -> None:
        for topic in dict.fromkeys(filters):
            _, mid = self._client.subscribe(topic, qos=1)
            await self._confirm([mid], f"the subscription to {topic}")

    async def publish(self, messages: Iterable[tuple[str, bytes]]) -> None:
        """Returns once the broker has acknowledged them all."""
        mids = [self._client.publish(topic, payload, qos=1).mid for topic, payload in messages]
        await self._confirm(mids, "a message")

    def publish_unconfirmed(self, topic: str, payload: bytes) -> None:
        self._client.publish(topic, payload)

    async def receive(self) -> list[Message]:
        """All that has arrived, and at least one."""
        self._room_bytes = MAX_UNREAD_BYTES
        await self._until(lambda: bool(self._unread))
        was_full = self._unread_bytes >= self._room_bytes
        messages, self._unread, self._unread_bytes = self._unread, [], 0
        if was_full:
            self._resume()
        return messages

    def acknowledge(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self._client.ack(message.mid, message.qos)

    async def open(self) -> None:
        await asyncio.to_thread(self._dial)
        if not (opened := self._client.socket()):
            raise Unavailable("the connection to the broker was lost")
        self._watch(opened)
        await self._answer(lambda: self._is_accepted, "the connection")

    def close(self) -> None:
        self._fail("the connection is closed")
        client = self._client
        client.disconnect()
        client.loop_write()
        client.on_socket_register_write = client.on_socket_unregister_write = client.on_socket_close = None
        # paho closes the socket once it has said goodbye, which a broker that has stopped reading prevents.
        if opened := client.socket():
            self._loop.remove_reader(opened.fileno())
            self._loop.remove_writer(opened.fileno())
            opened.close()

    def _dial(self) -> None:
        broker, options = self._broker, dict[str, Any]()
        if context := broker.tls_context():
            self._client.tls_set_context(context)
        if broker.version == "5":
            properties = Properties(PacketTypes.CONNECT)
            properties.SessionExpiryInterval = SESSION_EXPIRY_S if self._keep_session else 0
            properties.ReceiveMaximum = UNACKNOWLEDGED_MESSAGES
            options = {"clean_start": not self._keep_session, "properties": properties}
        try:
            self._client.connect(broker.host, broker.port, KEEP_ALIVE_S, **options)
        except OSError as error:
            raise Unavailable(f"cannot connect to {broker.address}: {error}") from None

    async def _confirm(self, mids: list[Any], what: str) -> None:
        for mid in mids:
            await self._answer(partial(contains, self._answers, mid), what)
            for reason in self._answers.pop(mid):
                if reason.is_failure:
                    raise Unavailable(f"the broker refused {what}: {reason}")

    async def _answer(self, has_come: Callable[[], bool], what: str) -> None:
        try:
            async with asyncio.timeout(ANSWER_TIMEOUT_S):
                await self._until(has_come)
        except TimeoutError:
            raise Unavailable(f"the broker did not confirm {what} in {ANSWER_TIMEOUT_S} s") from None

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            if self._failure:
                raise Unavailable(self._failure)
            await self._wake.wait()
            self._wake.clear()

    def _watch(self, opened: Any) -> None:
        client: Any = self._client
        loop, number = self._loop, opened.fileno()
        client.on_socket_register_write = lambda *_: loop.add_writer(number, client.loop_write)
        client.on_socket_unregister_write = lambda *_: loop.remove_writer(number)
        client.on_socket_close = lambda *_: loop.remove_reader(number)
        loop.add_reader(number, self._read)
        client.loop_write()
        self._keep_alive()

    def _read(self) -> None:
        opened: Any = self._client.socket()
        number = opened.fileno()
        for _ in range(READS_PER_TURN):
            if self._unread_bytes >= self._room_bytes:
                self._loop.remove_reader(number)
                return
            count = len(self._unread)
            try:
                self._client.loop_read()
            except Exception as error:
                self._loop.remove_reader(number)
                self._fail(f"the broker sent something that cannot be read: {error!r}")
                return
            # TLS may hold bytes that the socket no longer shows.
            if not self._client.socket() or (len(self._unread) == count and not _held_bytes(opened)):
                return
        self._loop.remove_reader(number)
        self._loop.call_soon(self._resume)

    def _resume(self) -> None:
        if not self._failure and (opened := self._client.socket()):
            self._loop.add_reader(opened.fileno(), self._read)
            self._read()

    def _keep_alive(self) -> None:
        if not self._failure and self._client.loop_misc() == paho.MQTT_ERR_SUCCESS:
            self._loop.call_later(1, self._keep_alive)

    def _connected(self, reason: Any) -> None:
        if reason.is_failure:
            self._fail(f"the broker refused the connection: {reason}")
        self._is_accepted = not reason.is_failure
        self._wake.set()

    def _answered(self, mid: int, reasons: list[Any]) -> None:
        self._answers[mid] = reasons
        self._wake.set()

    def _received(self, message: Message) -> None:
        self._unread.append(message)
        self._unread_bytes += len(message.payload) + BYTES_PER_MESSAGE
        self._wake.set()

    def _fail(self, cause: str) -> None:
        self._failure = self._failure or cause
        self._wake.set()


def _held_bytes(opened: Any) -> int:
    return opened.pending() if hasattr(opened, "pending") else 0


def _send_at_once(_: object, __: object, opened: Any) -> None:
    """An acknowledgement that waits for Nagle's algorithm holds up the broker's next messages."""
    if isinstance(opened, socket.socket):
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


@contextlib.asynccontextmanager
async def connect(broker: Broker, client_id: str, *, keep_session: bool = False) -> AsyncIterator[Connection]:
    connection = Connection(broker, client_id, keep_session=keep_session)
    try:
        await connection.open()
        yield connection
    finally:
        connection.close()
