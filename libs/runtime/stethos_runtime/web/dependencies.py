"""What routes ask for: the platform, a caller with the right role, a large body."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any, NamedTuple

import msgspec
from fastapi import Depends, Request, WebSocket
from starlette.requests import HTTPConnection
from starlette.websockets import WebSocketDisconnect

from stethos_common.errors import BadInput, Unavailable
from stethos_common.limits import MAX_BODY_BYTES
from stethos_runtime.access import Caller, Forbidden, Role, Unauthenticated
from stethos_runtime.platform import Platform
from stethos_runtime.web.guard import BODY_LIMIT, CALLER, bearer
from stethos_runtime.web.parameters import refuse_unknown_parameters

FIRST_MESSAGE_TIMEOUT_S = 10
MAX_FIRST_MESSAGE = 64 * 1024


async def _platform(connection: HTTPConnection) -> Platform:
    return connection.app.state.platform


def check_role(caller: Caller, *roles: Role) -> None:
    if caller.role is not Role.ADMIN and caller.role not in roles:
        needed = " or ".join([*roles, Role.ADMIN])
        raise Forbidden(f"this key has the {caller.role} role, and this needs {needed}")


def _needs(*roles: Role, whole_plant: bool = False) -> Callable[[Request], Awaitable[Caller]]:
    async def caller_with_role(request: Request) -> Caller:
        caller: Caller = request.scope[CALLER]
        check_role(caller, *roles)
        if "asset" in request.path_params:
            caller.check_asset(request.path_params["asset"])
        elif whole_plant and caller.assets is not None:
            raise Forbidden("this key is limited to some assets, and this concerns the whole plant")
        refuse_unknown_parameters(request)
        return caller

    return caller_with_role


sender = _needs(Role.INGEST)
Shared = Annotated[Platform, Depends(_platform)]
# Each checks an `{asset}` in the path. A route that reaches assets another way checks them itself.
Anyone = Annotated[Caller, Depends(_needs(*Role))]
Sender = Annotated[Caller, Depends(sender)]
Viewer = Annotated[Caller, Depends(_needs(Role.VIEWER, Role.OPERATOR))]
Operator = Annotated[Caller, Depends(_needs(Role.OPERATOR))]
Admin = Annotated[Caller, Depends(_needs(whole_plant=True))]


async def read_body(request: Request, limit_bytes: int = MAX_BODY_BYTES) -> bytes:
    request.scope[BODY_LIMIT] = limit_bytes
    return await request.body()


class Greeting(NamedTuple):
    caller: Caller
    secret: str
    """To identify the caller again later, so that revoking a key ends its streams."""
    options: dict[str, Any]


async def authenticate_socket(socket: WebSocket, platform: Platform, *roles: Role) -> Greeting:
    """Accepts the socket. The key is in the header, or in the first message: bare, or as `{"key": …}`."""
    await socket.accept()
    platform.check_migrated()
    secret, options = bearer(socket.headers), {}
    if not secret:
        try:
            message = await asyncio.wait_for(socket.receive(), FIRST_MESSAGE_TIMEOUT_S)
        except TimeoutError:
            raise Unauthenticated('no key: send {"key": "KEY"} as the first message') from None
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        secret = (message.get("text") or "")[:MAX_FIRST_MESSAGE].strip()
        if secret.startswith("{"):
            try:
                options = msgspec.json.decode(secret, type=dict[str, Any])
            except (msgspec.DecodeError, RecursionError):
                raise Unauthenticated('the first message should be {"key": "KEY"}') from None
            secret = str(options.pop("key", ""))
    caller = await platform.authenticator.identify(secret)
    check_role(caller, *roles)
    return Greeting(caller, secret, options)


@asynccontextmanager
async def closing_with_cause(socket: WebSocket) -> AsyncIterator[None]:
    """1013 asks the client to try again later; 1008 says that it should not."""
    # Starlette raises RuntimeError for a send after the client has gone.
    with suppress(WebSocketDisconnect, RuntimeError):
        try:
            yield
        except (BadInput, Unavailable) as error:
            reason = str(error).encode(errors="replace")[:120].decode(errors="ignore")
            await socket.close(1013 if isinstance(error, Unavailable) else 1008, reason)
