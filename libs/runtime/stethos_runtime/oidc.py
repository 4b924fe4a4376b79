"""Single sign-on: OpenID Connect's authorization code flow, with PKCE."""

import hashlib
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

import httpx2
from authlib.integrations.httpx_client import OAuth2Client, OAuthError
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import ClaimError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from stethos_common.errors import Unavailable
from stethos_runtime.access import Forbidden, Role
from stethos_runtime.oidc_settings import OidcSettings

# Public-key algorithms only: with HS256 or "none", the provider's key would not be what vouches for a token.
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
CLOCK_SKEW_S = 60
TIMEOUT_S = 10
# Microsoft Graph's limit.
GROUPS_PER_CHECK = 20
OBJECT_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
TOO_MANY_GROUPS = "this person is in more groups than the sign-in provider lists"


@dataclass(frozen=True)
class Attempt:
    """One sign-in. The browser keeps `secret` in a cookie, so any replica can finish what another began."""

    secret: str

    @classmethod
    def new(cls) -> Self:
        return cls(secrets.token_urlsafe(32))

    @property
    def state(self) -> str:
        return _digest(f"state {self.secret}")

    @property
    def nonce(self) -> str:
        return _digest(f"nonce {self.secret}")

    @property
    def verifier(self) -> str:
        return _digest(f"verifier {self.secret}")


@dataclass(frozen=True)
class Person:
    name: str
    role: Role
    subject: str
    """The provider's own identifier, which outlasts a change of name."""


def discover(settings: OidcSettings) -> dict[str, Any]:
    """The provider's description of itself. Sign-ins are rare, so nothing is cached to go stale."""
    provider = _fetch(f"{settings.oidc_issuer.rstrip('/')}/.well-known/openid-configuration")
    if provider.get("issuer") != settings.oidc_issuer:
        raise Unavailable(
            f"the sign-in provider calls itself {provider.get('issuer')}: set STETHOS_OIDC_ISSUER to that"
        )
    return provider


def authorization_url(settings: OidcSettings, attempt: Attempt, redirect_uri: str) -> str:
    """Where to send the browser."""
    provider = discover(settings)
    with _client(settings, provider, redirect_uri) as client:
        url, _ = client.create_authorization_url(
            provider["authorization_endpoint"], attempt.state, attempt.verifier, nonce=attempt.nonce
        )
    return url


def identify(settings: OidcSettings, attempt: Attempt, redirect_uri: str, code: str) -> Person:
    """Trade the code that the browser brought back for who the person is."""
    provider = discover(settings)
    endpoint = provider["token_endpoint"]
    with _client(settings, provider, redirect_uri) as client, _explained(endpoint):
        tokens = client.fetch_token(endpoint, code=code, code_verifier=attempt.verifier)
    key_set, access_token = _fetch(provider["jwks_uri"]), tokens.get("access_token", "")
    claims = verified_claims(settings, attempt, tokens.get("id_token", ""), key_set)
    # Providers keep groups, and some of them names, out of the ID token.
    if not settings.groups_in(claims):
        claims = access_claims(settings, access_token, key_set, claims["sub"]) | claims
    if not settings.groups_in(claims) and settings.oidc_groups_claim in claims.get("_claim_names", ()):
        claims[settings.oidc_groups_claim] = _groups_from_graph(settings, provider, access_token)
    elif settings.role_of(claims) is None and "userinfo_endpoint" in provider:
        more = _fetch(provider["userinfo_endpoint"], _bearer(access_token))
        if more.get("sub") == claims["sub"]:
            claims = more | claims
    name = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    if role := settings.role_of(claims):
        return Person(name, role, claims["sub"])
    refusal = f"{name} is in no group that may use Stethos: ask its administrator for access"
    if not settings.groups_in(claims):
        refusal += (
            f". The provider listed none under {settings.oidc_groups_claim!r} (STETHOS_OIDC_GROUPS_CLAIM)"
        )
    raise Forbidden(refusal)


def access_claims(settings: OidcSettings, token: str, key_set: Any, subject: str) -> dict[str, Any]:
    """Keycloak's roles are only here. Empty unless the provider signed it for this client and person."""
    try:
        claims = _signed(token, key_set).claims
    except (JoseError, KeyError, ValueError):
        return {}  # An access token need not be a JWT.
    names = claims.get("iss"), claims.get("sub"), claims.get("azp") or claims.get("client_id")
    return claims if names == (settings.oidc_issuer, subject, settings.oidc_client_id) else {}


def _groups_from_graph(settings: OidcSettings, provider: dict[str, Any], access_token: str) -> list[str]:
    """Entra ID lists no groups for a member of over 200, so Graph is asked about those that count."""
    # One name that is no object ID would fail the whole request.
    wanted = sorted(filter(OBJECT_ID.fullmatch, settings.all_groups))
    if not wanted or "msgraph_host" not in provider:
        raise Forbidden(f"{TOO_MANY_GROUPS}: have it send only the groups assigned to the application")
    url = f"{urlsplit(settings.oidc_issuer).scheme}://{provider['msgraph_host']}/v1.0/me/checkMemberGroups"
    groups = []
    for start in range(0, len(wanted), GROUPS_PER_CHECK):
        asked = {"groupIds": wanted[start : start + GROUPS_PER_CHECK]}
        with _explained(url):
            answer = httpx2.post(url, json=asked, headers=_bearer(access_token), timeout=TIMEOUT_S)
        if answer.status_code in (401, 403):
            raise Forbidden(f"{TOO_MANY_GROUPS}: add User.Read to STETHOS_OIDC_SCOPES, to let Stethos ask")
        with _explained(url):
            groups += answer.raise_for_status().json().get("value", [])
    return groups


def verified_claims(settings: OidcSettings, attempt: Attempt, token: str, key_set: Any) -> dict[str, Any]:
    """The claims of an ID token that this provider made for this client and this attempt."""
    expected = {"client_id": settings.oidc_client_id, "nonce": attempt.nonce}
    try:
        signed = _signed(token, key_set)
        claims = CodeIDToken(signed.claims, signed.header, {"iss": {"value": settings.oidc_issuer}}, expected)
        claims.validate(leeway=CLOCK_SKEW_S)
    except (JoseError, KeyError, ValueError) as error:
        if isinstance(error, ClaimError) and error.claim in ("nonce", "azp"):
            raise Forbidden(
                "the sign-in provider's token was made for another sign-in: sign in again"
            ) from None
        raise Forbidden(f"the sign-in provider's token is not valid: {error}") from None
    return dict(claims)


def _signed(token: str, key_set: Any) -> jwt.Token:
    # Providers add header fields of their own.
    registry = JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
    return jwt.decode(token, KeySet.import_key_set(key_set), registry=registry)


def _bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def _client(settings: OidcSettings, provider: dict[str, Any], redirect_uri: str) -> OAuth2Client:
    secret = settings.oidc_client_secret.get_secret_value()
    methods = provider.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
    method = "client_secret_basic" if "client_secret_basic" in methods else "client_secret_post"
    return OAuth2Client(
        settings.oidc_client_id,
        secret,
        token_endpoint_auth_method=method if secret else "none",
        scope=settings.oidc_scopes,
        redirect_uri=redirect_uri,
        code_challenge_method="S256",
        timeout=TIMEOUT_S,
    )


def _fetch(url: str, headers: dict[str, str] | None = None) -> dict[str, Any]:
    with _explained(url):
        return dict(httpx2.get(url, headers=headers, timeout=TIMEOUT_S).raise_for_status().json())


@contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except OAuthError as error:
        fix = "check STETHOS_OIDC_CLIENT_SECRET" if error.error == "invalid_client" else "sign in again"
        raise Forbidden(f"the sign-in provider refused ({error.error}): {fix}") from None
    except (httpx2.HTTPError, ValueError, TypeError) as error:
        raise Unavailable(f"no usable answer from the sign-in provider at {url}: {error}") from None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
