"""`stethos.Client`: a method for each of a server's common routes."""

import os
import ssl
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import httpx2
from msgspec.structs import replace

from stethos.client.sender import Batches, Sender, route
from stethos.client.transport import Transport
from stethos_common.errors import BadInput, Unavailable
from stethos_common.windows import Telemetry, Window
from stethos_files import inputs
from stethos_files.dates import DATED_FROM_US
from stethos_files.flags import Flags, parse_moment
from stethos_files.setups import DEFAULT_ASSET

if TYPE_CHECKING:
    import pandas as pd

Json = dict[str, Any]
Moment = datetime | str

# A whole number of windows of every usual length, so that the server cuts each batch without a remainder.
_RECORDING_BATCH_S = 60.0
_PAGE_ITEMS = 1000


class Client:
    """Refusals raise `BadInput`. An outage is retried for `retry_for_s`, and then raises `Unavailable`."""

    def __init__(
        self,
        url: str,
        key: str | None = None,
        *,
        ingest_url: str | None = None,
        retry_for_s: float = 60.0,
        timeout_s: float = 60.0,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        key = (key or os.environ.get("STETHOS_KEY") or os.environ.get("STETHOS_ADMIN_KEY") or "").strip()
        if not key or not (key.isascii() and key.isprintable()):
            raise BadInput("no usable key for the server: set STETHOS_KEY")
        options: Json = {"retry_for_s": retry_for_s, "timeout_s": timeout_s, "tls": tls}
        self._api = Transport(url, key, **options)
        ingest_url = ingest_url or os.environ.get("STETHOS_INGEST_URL")
        self._ingest = Transport(ingest_url, key, **options) if ingest_url else self._api

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._api.close()
        self._ingest.close()

    def request(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """Any route, with the same retries."""
        response = self._api.request(method, path, query, json=body)
        return response.json() if response.content else None

    def declare(self, asset: str, **spec: Any) -> Json:
        return self.request("PUT", route("assets", asset), spec)

    def import_assets(self, path: Path | str, *, dry_run: bool = False, replace: bool = False) -> Json:
        """Declares every asset of a CSV file, or none. `replace` also removes what its rows leave out."""
        body, query = Path(path).read_bytes(), {"dry_run": dry_run, "replace": replace}
        return self._api.request("POST", route("assets", "import"), query, content=body).json()

    def upload_model(self, path: Path | str, *, name: str | None = None) -> Json:
        """`path` is a bundle's zip file. Uploading it again changes nothing."""
        content, headers = Path(path).read_bytes(), {"Content-Type": "application/zip"}
        return self._api.request(
            "POST", "/v1/models", {"name": name}, content=content, headers=headers
        ).json()

    def send(
        self,
        source: Any,
        *,
        asset: str | None = None,
        sensor: str | None = None,
        start: Moment | None = None,
        backfill: bool = False,
        **flags: Any,
    ) -> int:
        """Sends anything that `stethos.diagnose` takes, with the same flags. Returns the count of values.

        A route, which names its machines, needs no `asset`.
        """
        messages = inputs.read(source, Flags(asset=asset, sensor=sensor, start=start, **flags))
        return self.send_messages(
            messages if asset else map(_of_a_named_machine, messages), backfill=backfill
        )

    def send_messages(self, messages: Iterable[Window | Telemetry], *, backfill: bool = False) -> int:
        """Returns once all are durable. Sending them again has no second effect."""
        batches = Batches(self._ingest, _RECORDING_BATCH_S)
        for message in messages:
            if message.start_us < DATED_FROM_US:
                raise BadInput(
                    "the recording has no date: say when it started with --start, or start= in Python"
                )
            batches.add(replace(message, backfill=True) if backfill else message)
        batches.flush()
        return batches.accepted

    def sender(
        self,
        asset: str,
        sensor: str,
        *,
        sample_rate: float,
        channels: Sequence[str] = ("x",),
        unit: str | Mapping[str, str] | None = None,
        batch_s: float = 1.0,
    ) -> Sender:
        """For samples as they are acquired, in chunks of any size. `unit` may map each channel to its own."""
        return Sender(Batches(self._ingest, batch_s), asset, sensor, sample_rate, channels, unit)

    def assets(self) -> Iterator[Json]:
        return self._items(route("assets"))

    def assessments(
        self, asset: str, *, sensor: str | None = None, start: Moment | None = None, end: Moment | None = None
    ) -> Iterator[Json]:
        """Oldest first."""
        return self._items(route("assets", asset, "assessments"), order="asc", **_filters(sensor, start, end))

    def history(
        self, asset: str, *, sensor: str | None = None, start: Moment | None = None, end: Moment | None = None
    ) -> "pd.DataFrame":
        """A row for each channel of each assessment, with a column for each indicator."""
        from pyarrow.parquet import ParquetFile  # Slow to import, and a sender never needs it.

        # Highest values among single readings would bend whatever is worked out from the frame.
        query = {"format": "parquet", "summaries": False, **_filters(sensor, start, end)}
        response = self._api.request("GET", route("assets", asset, "export"), query)
        if until := response.headers.get("Stethos-Incomplete-Until"):
            lack = f"retention has removed assessments of {asset} up to {until}: export() has their summaries"
            warnings.warn(lack, stacklevel=2)
        return ParquetFile(BytesIO(response.content)).read().to_pandas()

    def export(
        self,
        asset: str,
        path: Path | str,
        *,
        sensor: str | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
    ) -> None:
        """Streams the same table to a `.csv` or `.parquet` file, which appears only once it is whole."""
        path = Path(path)
        query = {"format": path.suffix[1:].casefold(), **_filters(sensor, start, end)}
        response = self._api.request("GET", route("assets", asset, "export"), query, stream=True)
        partial = path.with_name(f"{path.name}.part")
        try:
            with partial.open("wb") as file:
                file.writelines(response.iter_bytes())
            partial.replace(path)
        except httpx2.TransportError as error:
            raise Unavailable(f"the export broke off: {error}") from None
        finally:
            response.close()
            partial.unlink(missing_ok=True)

    def alarms(
        self, *, asset: str | None = None, status: str | Sequence[str] | None = None
    ) -> Iterator[Json]:
        """Newest first."""
        return self._items(route("alarms"), asset=asset, status=status)

    def events(self, *, after: int = 0, asset: str | None = None) -> Iterator[Json]:
        """The alarm events so far, oldest first."""
        return self._items(route("events"), "after", after=after, asset=asset)

    def stream(
        self, *, after: int | None = None, asset: str | None = None, assessments: bool = False
    ) -> Iterator[Json]:
        """Alarm events after a sequence number, or from the first read on. A reconnect misses none."""
        return self._api.stream(after, {"asset": asset, "assessments": assessments})

    def acknowledge(self, alarm_id: str, *, note: str | None = None) -> Json:
        return self.request("POST", route("alarms", alarm_id, "acknowledge"), {"note": note})

    def shelve(self, alarm_id: str, *, duration_s: float, note: str | None = None) -> Json:
        return self.request(
            "POST", route("alarms", alarm_id, "shelve"), {"duration_s": duration_s, "note": note}
        )

    def feedback(self, alarm_id: str, verdict: str, *, note: str | None = None) -> Json:
        """`verdict` is `confirmed` or `false_alarm`."""
        return self.request("POST", route("alarms", alarm_id, "feedback"), {"verdict": verdict, "note": note})

    def set_work_order(self, alarm_id: str, work_order: str) -> Json:
        return self.request("PUT", route("alarms", alarm_id, "work-order"), {"work_order": work_order})

    def close_alarm(self, alarm_id: str, **record: Any) -> Json:
        """`record` says what was found and done."""
        return self.request("POST", route("alarms", alarm_id, "close"), record or None)

    def work(self, *, site: str | None = None) -> list[Json]:
        """What needs work, most pressing first."""
        return self.request("GET", route("work"), site=site)["items"]

    def report(
        self,
        *,
        start: Moment | None = None,
        end: Moment | None = None,
        site: str | None = None,
        time_zone: str = "UTC",
    ) -> str:
        """The plant's report, as HTML. By default, of the last week."""
        query = {"start": _iso(start), "end": _iso(end), "site": site, "time_zone": time_zone}
        return self._api.request("GET", route("report"), query).text

    def _items(self, path: str, cursor_name: str = "cursor", **query: Any) -> Iterator[Json]:
        while True:
            page = self.request("GET", path, limit=_PAGE_ITEMS, **query)
            yield from page["items"]
            if page["next"] is None:
                return
            query[cursor_name] = page["next"]


def _of_a_named_machine(message: Window | Telemetry) -> Window | Telemetry:
    if message.asset == DEFAULT_ASSET:
        raise BadInput("the recording names no machine: give asset=")
    return message


def _filters(sensor: str | None, start: Moment | None, end: Moment | None) -> Json:
    return {"sensor": sensor, "start": _iso(start), "end": _iso(end)}


def _iso(moment: Moment | None) -> str | None:
    return None if moment is None else parse_moment(moment, "the time").isoformat()
