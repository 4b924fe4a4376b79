"""Starts oidc_provider.mjs, which explains the settings."""

import contextlib
import json
import subprocess
from pathlib import Path

import httpx2

from scripts.requirements import OIDC_PROVIDER, require
from scripts.stack import free_port, wait_until


@contextlib.contextmanager
def openid_provider(clients, **settings):
    """Gives its issuer."""
    require("oidc-provider")
    port = free_port()
    config = json.dumps({"port": port, "clients": clients, **settings})
    issuer = f"http://127.0.0.1:{port}"

    def answers():
        with contextlib.suppress(httpx2.TransportError):
            return httpx2.get(f"{issuer}/jwks").is_success

    with subprocess.Popen(
        ["node", Path(__file__).with_name("oidc_provider.mjs"), OIDC_PROVIDER, config]
    ) as process:
        try:
            wait_until(answers, "the provider", 30)
            yield issuer
        finally:
            process.kill()
