"""A mail server as the plant file declares it, and handing it one mail."""

import contextlib
import smtplib
from email.message import EmailMessage
from typing import ClassVar, NamedTuple, Self
from urllib.parse import urlsplit

import httpx2
from authlib.integrations.httpx_client import OAuth2Client, OAuthError
from pydantic import SecretStr, field_validator, model_validator

from stethos_common.declared import Declared, Name
from stethos_common.errors import Unavailable
from stethos_reasoning.outputs.receiver import EventRefused
from stethos_runtime.endpoints import Endpoint, secret
from stethos_runtime.oidc_settings import LOOPBACK

TIMEOUT_S = 15
# A server that states a size limit gives this before it has seen the text (RFC 1870).
TOO_LARGE = 552
# Against policy, too large, and refused for its content (RFC 5321), when given after the text of a mail.
REFUSALS = (550, TOO_LARGE, 554)
UNENCRYPTED = "smtp+plain"
EXCHANGE_ONLINE_SCOPE = "https://outlook.office365.com/.default"


class MissedRecipient(NamedTuple):
    address: str
    code: int
    text: str

    @property
    def is_temporary(self) -> bool:
        return self.code < 500

    def __str__(self) -> str:
        return f"{self.address} ({self.code} {self.text})"


class ClientCredentials(Declared):
    """An application's own sign-in at an OAuth 2 provider."""

    token_url: str
    client_id: Name
    client_secret: SecretStr
    scope: Name = EXCHANGE_ONLINE_SCOPE

    @field_validator("token_url")
    @classmethod
    def _is_encrypted(cls, url: str) -> str:
        if not url.startswith("https://") and urlsplit(url).hostname not in LOOPBACK:
            raise ValueError("it must start with https://")
        return url

    def access_token(self) -> str:
        """Mails are rare, so none is kept to expire."""
        try:
            with OAuth2Client(
                self.client_id,
                secret(self.client_secret),
                token_endpoint_auth_method="client_secret_post",
                scope=self.scope,
                timeout=TIMEOUT_S,
            ) as client:
                return client.fetch_token(self.token_url, grant_type="client_credentials")["access_token"]
        except (OAuthError, httpx2.HTTPError, ValueError, KeyError) as error:
            raise Unavailable(f"{self.token_url} gave no token for the mail server: {error}") from None


class SmtpServer(Endpoint):
    PORTS: ClassVar = {"smtp": 587, "smtps": 465, UNENCRYPTED: 25}
    ENCRYPTED: ClassVar = ("smtp", "smtps")

    oauth: ClientCredentials | None = None

    @model_validator(mode="after")
    def _can_sign_in(self) -> Self:
        if self.oauth and (self.password or not self.username):
            raise ValueError("with oauth, give the mailbox as username, and no password")
        if self.username and self.parts.scheme == UNENCRYPTED:
            raise ValueError(f"{UNENCRYPTED}:// would show the password to the network: use smtp or smtps")
        return self

    def hand_over(self, letter: EmailMessage, to: list[str]) -> list[MissedRecipient]:
        """Blocks. Returns those for whom the server did not take it, who may be all."""
        try:
            with contextlib.closing(self._connect()) as server:
                self._sign_in(server)
                missed = server.send_message(letter, to_addrs=to)
                with contextlib.suppress(OSError):
                    server.quit()
        except smtplib.SMTPRecipientsRefused as error:
            # A server that hangs up at one recipient has sent it to none.
            last_answer = list(error.recipients.values())[-1]
            missed = dict.fromkeys(to, last_answer) | error.recipients
        except OSError as error:
            if _refuses_the_mail(error):
                raise EventRefused(f"{self.address} refused the mail: {error}") from None
            raise Unavailable(f"{self.address} did not take the mail: {error}") from None
        return [
            MissedRecipient(address, code, text.decode(errors="replace"))
            for address, (code, text) in missed.items()
        ]

    def _connect(self) -> smtplib.SMTP:
        if self.parts.scheme == "smtps":
            return smtplib.SMTP_SSL(self.host, self.port, timeout=TIMEOUT_S, context=self.tls_context())
        return smtplib.SMTP(self.host, self.port, timeout=TIMEOUT_S)

    def _sign_in(self, server: smtplib.SMTP) -> None:
        if self.parts.scheme == "smtp":
            server.ehlo()
            if not server.has_extn("starttls"):
                raise Unavailable(
                    f"{self.address} offers no STARTTLS: to send without it, use {UNENCRYPTED}://"
                )
            server.starttls(context=self.tls_context())
        if self.oauth:
            answer = f"user={self.username}\1auth=Bearer {self.oauth.access_token()}\1\1"
            server.ehlo()
            # A token is too long for the AUTH line (RFC 4954). A challenge with text in it is a refusal.
            server.auth(
                "XOAUTH2", lambda challenge=b"": "" if challenge else answer, initial_response_ok=False
            )
        elif self.username:
            server.login(self.username, secret(self.password) or "")


def _refuses_the_mail(error: OSError) -> bool:
    """Any other refusal of the sender would meet the next mail too."""
    if isinstance(error, smtplib.SMTPSenderRefused):
        return error.smtp_code == TOO_LARGE
    return isinstance(error, smtplib.SMTPDataError) and error.smtp_code in REFUSALS
