"""The settings of single sign-on, and the role that a person's groups give."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import NoDecode

from stethos_runtime.access import Role
from stethos_runtime.settings import Environment

LOOPBACK = ("127.0.0.1", "::1", "localhost")


def _split(text: Any) -> Any:
    return [part.strip() for part in text.split(",") if part.strip()] if isinstance(text, str) else text


Groups = Annotated[frozenset[str], NoDecode, BeforeValidator(_split)]


class OidcSettings(Environment):
    """Single sign-on is on when there is an issuer."""

    oidc_issuer: str = ""
    oidc_client_id: str = Field("", validate_default=True)
    oidc_client_secret: SecretStr = SecretStr("")
    oidc_scopes: str = "openid profile email"
    oidc_groups_claim: str = "groups"
    oidc_viewer_groups: Groups = frozenset()
    oidc_operator_groups: Groups = frozenset()
    oidc_admin_groups: Groups = Field(frozenset(), validate_default=True)
    # One shift. It also bounds how long someone who has left a group keeps its role.
    oidc_session_hours: float = Field(8, gt=0, le=24 * 30)

    @field_validator("oidc_issuer")
    @classmethod
    def _is_encrypted(cls, issuer: str) -> str:
        address = urlsplit(issuer)
        if issuer and address.scheme != "https" and address.hostname not in LOOPBACK:
            raise ValueError("it must start with https://")
        return issuer

    @field_validator("oidc_client_id")
    @classmethod
    def _is_given(cls, client_id: str, others: ValidationInfo) -> str:
        if others.data.get("oidc_issuer") and not client_id:
            raise ValueError("single sign-on needs it")
        return client_id

    @field_validator("oidc_admin_groups")
    @classmethod
    def _lets_someone_in(cls, admins: frozenset[str], others: ValidationInfo) -> frozenset[str]:
        given = others.data
        if given.get("oidc_issuer") and not (
            admins or given["oidc_operator_groups"] or given["oidc_viewer_groups"]
        ):
            raise ValueError("nobody could sign in: name the groups of admins, operators or viewers")
        return admins

    @property
    def all_groups(self) -> frozenset[str]:
        return self.oidc_admin_groups | self.oidc_operator_groups | self.oidc_viewer_groups

    def groups_in(self, claims: dict[str, Any]) -> set[str]:
        found: Any = claims.get(self.oidc_groups_claim)
        if found is None:  # a path, such as Keycloak's realm_access.roles
            found = claims
            for step in self.oidc_groups_claim.split("."):
                found = found.get(step) if isinstance(found, dict) else None
        return {group for group in (found if isinstance(found, list) else [found]) if isinstance(group, str)}

    def role_of(self, claims: dict[str, Any]) -> Role | None:
        """The highest role that any of the person's groups has."""
        groups = self.groups_in(claims)
        roles = {
            Role.ADMIN: self.oidc_admin_groups,
            Role.OPERATOR: self.oidc_operator_groups,
            Role.VIEWER: self.oidc_viewer_groups,
        }
        return next((role for role, allowed in roles.items() if groups & allowed), None)
