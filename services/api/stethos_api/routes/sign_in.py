"""Single sign-on. It ends in an ordinary key that carries the person's name and expires."""

import hmac
import logging
from typing import Annotated

from fastapi import APIRouter, Cookie, Depends, Header, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from stethos_common.clock import HOUR_US, now_us, to_iso
from stethos_common.errors import NotFound, Unavailable
from stethos_runtime.access import Forbidden
from stethos_runtime.oidc_settings import OidcSettings
from stethos_runtime.platform import Platform
from stethos_runtime.web.dependencies import Shared
from stethos_runtime.web.responses import Json
from stethos_store import audit, keys

log = logging.getLogger(__name__)

OPEN_PATHS = ("/sign-in", "/sign-in/start", "/sign-in/finish")
COOKIE = "stethos_sign_in"
# Time enough for a password and a second factor.
ATTEMPT_S = 600
NO_STORE = {"Cache-Control": "no-store"}

router = APIRouter(prefix="/sign-in", include_in_schema=False)

Parameter = Annotated[str, Field(max_length=8192, pattern=r"^[ -~]*$")]


class Return(BaseModel):
    """The query that the provider sent the browser back with."""

    state: Parameter
    code: Parameter = ""
    error: Parameter = ""


def _configured() -> OidcSettings:
    settings = OidcSettings.load()
    if not settings.oidc_issuer:
        raise NotFound("single sign-on is not set up: sign in with a key")
    return settings


Configured = Annotated[OidcSettings, Depends(_configured)]


@router.get("")
def ways_to_sign_in() -> Json:
    return Json({"single_sign_on": bool(OidcSettings.load().oidc_issuer)})


@router.get("/start")
def start(platform: Shared, settings: Configured, accept: Annotated[str, Header()] = "") -> Response:
    from stethos_runtime import oidc  # Authlib is loaded only where single sign-on is in use.

    attempt, page = oidc.Attempt.new(), _page(platform)
    try:
        response = RedirectResponse(oidc.authorization_url(settings, attempt, page), 303, NO_STORE)
    except Unavailable as error:
        if "text/html" not in accept:
            raise
        # A person followed a link here, so the page tells them, and the log has the cause.
        log.error("cannot start a sign-in: %s", error)
        return RedirectResponse(f"{page}?provider=down", 303, NO_STORE)
    secure = page.startswith("https:")
    response.set_cookie(COOKIE, attempt.secret, ATTEMPT_S, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/finish")
def finish(
    body: Return, platform: Shared, settings: Configured, secret: Annotated[str, Cookie(alias=COOKIE)] = ""
) -> Json:
    from stethos_runtime import oidc  # Authlib is loaded only where single sign-on is in use.

    attempt = oidc.Attempt(secret)
    if not secret or not hmac.compare_digest(attempt.state, body.state):
        raise Forbidden(f"this sign-in is too old or began elsewhere: sign in again at {_page(platform)}")
    if not body.code:
        raise Forbidden(f"the sign-in provider refused ({body.error[:100] or 'it gave no cause'})")
    person = oidc.identify(settings, attempt, _page(platform), body.code)
    expires_us = now_us() + round(settings.oidc_session_hours * HOUR_US)
    with platform.database.write() as connection:
        key_id, key = keys.create(
            connection, person.name, person.role, expires_us=expires_us, is_sign_on=True
        )
        audit.add(connection, person.name, "signed_in", id=key_id, role=person.role, subject=person.subject)
    response = Json(
        {"key": key, "name": person.name, "role": person.role, "expires": to_iso(expires_us)}, 200, NO_STORE
    )
    response.delete_cookie(COOKIE)
    return response


def _page(platform: Platform) -> str:
    """From the settings, never from the request's Host header."""
    return f"{platform.settings.url.rstrip('/')}/"
