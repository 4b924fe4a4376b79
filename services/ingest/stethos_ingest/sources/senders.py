"""`WS /v1/ingest`: senders connect to Stethos, and each message is answered once it is durable."""

from functools import partial

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from msgspec import Struct, json

from stethos_ingest.sources.inbox import reading_ahead
from stethos_ingest.sources.intake import Decoded, Entry, Intake, Received
from stethos_ingest.sources.native_format import decode_native
from stethos_runtime.access import Caller, Role
from stethos_runtime.links import describe
from stethos_runtime.web.dependencies import authenticate_socket, closing_with_cause

PATH = "/v1/ingest"

router = APIRouter()


class Ready(Struct, tag="stethos.ready"):
    """The key is good, and messages may follow."""


class Accepted(Struct, tag="stethos.accepted"):
    """The message is durable. `number` counts the connection's messages from 1."""

    number: int
    accepted: int


class Refused(Struct, tag="stethos.refused"):
    """The message is wrong, and sending it again would not help."""

    number: int
    detail: str


@router.websocket(PATH)
async def take_from_sender(socket: WebSocket) -> None:
    async with closing_with_cause(socket):
        await _converse(socket, socket.app.state.senders)


async def _converse(socket: WebSocket, intake: Intake) -> None:
    async def receive() -> bytes:
        message = await socket.receive()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        return message.get("bytes") or (message.get("text") or "").encode()

    greeting = await authenticate_socket(socket, intake.platform, Role.INGEST)
    await socket.send_text(json.encode(Ready()).decode())
    number = 0
    async with reading_ahead(receive) as next_batch:
        while True:
            batch = await next_batch()
            caller = await intake.platform.authenticator.identify(greeting.secret)
            received = [
                Received(caller.name, payload, partial(_decode, caller, payload)) for payload in batch
            ]
            for entry in await intake.take_or_refuse(received):
                number += 1
                await socket.send_text(json.encode(_answer(number, entry)).decode())


def _decode(caller: Caller, payload: bytes) -> Decoded:
    messages = decode_native(payload)
    for message in messages:
        caller.check_asset(message.asset)
    return messages


def _answer(number: int, entry: Entry) -> Accepted | Refused:
    if entry.error:
        return Refused(number, describe(entry.error))
    sizes = (each.values.size for each in entry.messages)
    return Accepted(number, sum(sizes))
