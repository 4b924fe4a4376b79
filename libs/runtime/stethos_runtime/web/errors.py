"""Errors as HTTP answers: always `{"detail": "the cause"}`."""

from fastapi.exceptions import RequestValidationError
from starlette.requests import HTTPConnection
from starlette.responses import Response

from stethos_common.declared import describe_errors
from stethos_common.errors import BadInput, Conflict, NotFound, Overloaded, TooLarge, Unavailable
from stethos_runtime.access import Forbidden, Unauthenticated
from stethos_runtime.web.responses import Json


class Outdated(BadInput):
    """The request builds on a version that someone has since changed."""


RETRY_AFTER = {"Retry-After": "2"}
_ANSWERS: dict[type[Exception], tuple[int, dict[str, str]]] = {
    Unauthenticated: (401, {"WWW-Authenticate": "Bearer"}),
    Forbidden: (403, {}),
    NotFound: (404, {}),
    Conflict: (409, {}),
    Outdated: (412, {}),
    TooLarge: (413, {}),
    BadInput: (422, {}),
    RequestValidationError: (422, {}),
    Overloaded: (429, RETRY_AFTER),
    Unavailable: (503, RETRY_AFTER),
}
HANDLED = tuple(_ANSWERS)


async def error_response(_: HTTPConnection | None, error: Exception) -> Response:
    status, headers = next(answer for kind, answer in _ANSWERS.items() if isinstance(error, kind))
    detail = describe_errors(error.errors()) if isinstance(error, RequestValidationError) else str(error)
    return Json({"detail": detail[:2000].encode(errors="replace").decode()}, status, headers)
