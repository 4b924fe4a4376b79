"""Settings, from `STETHOS_*` variables. docs/reference/settings.md lists them."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from stethos_common.errors import BadInput

PREFIX = "STETHOS_"


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    @classmethod
    def load(cls, **overrides: object) -> Self:
        """An override of None leaves the variable in force."""
        given = {name: value for name, value in overrides.items() if value is not None}
        try:
            return cls(**given)
        except ValidationError as error:
            # Without the values, since some are secrets.
            causes = (f"{PREFIX}{str(cause['loc'][0]).upper()}: {cause['msg']}" for cause in error.errors())
            raise BadInput("; ".join(causes)) from None


class Settings(Environment):
    admin_key: SecretStr | None = None
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    metrics_port: int | None = Field(None, ge=1, le=65535)
    public_url: str | None = None
    plant_file: Path | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None

    kafka_servers: str | None = None
    kafka_security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_ca_file: Path | None = None
    kafka_cert_file: Path | None = None
    kafka_key_file: Path | None = None
    kafka_session_timeout_s: PositiveFloat = 10
    topic_prefix: str = Field("stethos", pattern=r"^[A-Za-z0-9._-]+$")
    partitions: PositiveInt = 6
    replication_factor: PositiveInt | None = None
    partition_bytes: PositiveInt = 2 * 2**30
    max_lag_s: PositiveFloat = 1800
    dead_letter_limit: PositiveInt = 100
    feature_workers: PositiveInt = 4

    requests_per_second: PositiveFloat = 5000
    max_stream_clients: PositiveInt = 200

    history_days: PositiveFloat = 30
    history_gb: PositiveFloat = 20
    waveform_days: PositiveFloat = 30
    waveform_gb: PositiveFloat = 10

    @property
    def url(self) -> str:
        """Where people reach the dashboard, for the links in fault events."""
        return self.public_url or f"http://localhost:{self.port}"

    def required(self, name: str) -> str:
        value = getattr(self, name)
        if value is None:
            raise BadInput(f"{PREFIX}{name.upper()} is not set")
        return value.get_secret_value() if isinstance(value, SecretStr) else value
