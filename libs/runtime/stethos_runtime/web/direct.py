"""Calls the senders' routes itself, since FastAPI takes longer to reach one than it takes to run."""

import re
from collections.abc import Sequence
from typing import Any

from fastapi import Request
from fastapi.exception_handlers import http_exception_handler
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from stethos_common.declared import MAX_IDENTIFIER_LENGTH
from stethos_common.plain_causes import IDENTIFIER_PATTERN
from stethos_runtime.web.dependencies import sender
from stethos_runtime.web.errors import HANDLED, error_response

_IDENTIFIER = re.compile(IDENTIFIER_PATTERN)


class DirectRoutes:
    """Each route takes identifiers from its path, `request`, and `_: Sender`.

    FastAPI has the same routes, to describe them and to answer a wrong method or identifier.
    """

    def __init__(self, app: ASGIApp, routes: Sequence[Any]) -> None:
        self._app, self._routes = app, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        for route in self._routes:
            if scope.get("method") in route.methods and (found := route.path_regex.match(scope["path"])):
                if all(map(_is_identifier, found.groups())):
                    scope.update(route=route, path_params=found.groupdict())
                    app = await _answer(route, Request(scope, receive))
                break
        await app(scope, receive, send)


def _is_identifier(name: str) -> bool:
    return len(name) <= MAX_IDENTIFIER_LENGTH and bool(_IDENTIFIER.fullmatch(name))


async def _answer(route: Any, request: Request) -> Response:
    try:
        return await route.endpoint(**request.path_params, request=request, _=await sender(request))
    except HANDLED as error:
        return await error_response(request, error)
    except HTTPException as error:
        return await http_exception_handler(request, error)
