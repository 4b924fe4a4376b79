"""One process: its routes, probes, metrics and background jobs."""

import asyncio
import contextlib
import gc
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import prometheus_client
import sqlalchemy as sa
import uvicorn
from fastapi import APIRouter, FastAPI, Response
from starlette.routing import BaseRoute

from stethos_common.allocator import keep_freed_memory, share_one_heap
from stethos_common.errors import BadInput, Unavailable
from stethos_common.limits import MAX_BODY_BYTES
from stethos_runtime.disk import PROBE_EVERY_S
from stethos_runtime.jobs import Job, every
from stethos_runtime.platform import Platform
from stethos_runtime.troubles import DISK_FULL, SHARE_EVERY_S
from stethos_runtime.web.dependencies import Shared, Viewer
from stethos_runtime.web.direct import DirectRoutes
from stethos_runtime.web.errors import HANDLED, error_response
from stethos_runtime.web.guard import AccessMiddleware
from stethos_runtime.web.responses import Json
from stethos_store.revisions import known_revisions, stored_revision

log = logging.getLogger(__name__)

# With the database at hand, the port opens only when requests can be served. Without it, probes must answer.
STARTUP_WAIT_S = 20
SHUTDOWN_WAIT_S = 5


@dataclass
class Parts:
    """What a service contributes to a process."""

    routers: list[APIRouter] = field(default_factory=list)
    direct_routes: list[BaseRoute] = field(default_factory=list)
    """Those of its routers' routes that `DirectRoutes` calls."""
    jobs: list[Job] = field(default_factory=list)
    open_paths: list[str] = field(default_factory=list)
    channels: list[str] = field(default_factory=list)
    """The notices that it listens to."""
    state: dict[str, Any] = field(default_factory=dict)
    """What its routes find in `request.app.state`."""
    on_start: list[Callable[[], None]] = field(default_factory=list)
    """Blocking work between the migration and the first request."""
    on_stop: list[Callable[[], Awaitable[None]]] = field(default_factory=list)

    def __add__(self, other: "Parts") -> "Parts":
        joined: dict[str, Any] = {
            name: mine | vars(other)[name] if isinstance(mine, dict) else mine + vars(other)[name]
            for name, mine in vars(self).items()
        }
        return Parts(**joined)


probes = APIRouter(tags=["health"])


@probes.get("/healthz")
async def alive() -> Json:
    return Json({"status": "ok"})


@probes.get("/readyz")
async def ready(platform: Shared) -> Json:
    try:
        platform.check_started()
        for check in platform.checks:
            await check()
    except Unavailable as error:
        # The route is open, so the part after the colon, which can name hosts, stays out.
        return Json({"status": "not ready", "detail": str(error).partition(":")[0]}, 503)
    return Json({"status": "ready"})


@probes.get("/metrics")
def prometheus_metrics(_: Viewer) -> Response:
    return Response(prometheus_client.generate_latest(), media_type=prometheus_client.CONTENT_TYPE_LATEST)


def trouble_parts(platform: Platform, *, fail_readiness: bool = True) -> Parts:
    """Every process has these."""
    if fail_readiness:
        platform.checks.insert(0, lambda: asyncio.to_thread(platform.troubles.check))
    return Parts(
        jobs=[
            every(PROBE_EVERY_S, "disk", platform.disk.probe, from_the_start=True),
            every(SHARE_EVERY_S, "troubles", platform.troubles.share),
        ]
    )


def _is_current(connection: sa.Connection) -> bool:
    return stored_revision(connection) == known_revisions()[0]


def create_app(platform: Platform, parts: Parts) -> FastAPI:
    prepared = asyncio.Event()

    def prepare() -> None:
        platform.database.migrate()
        for work in parts.on_start:
            work()

    async def prepare_once() -> None:
        # Trying again cannot mend a newer database or a wrong plant file.
        try:
            await asyncio.to_thread(prepare)
            platform.is_migrated = platform.is_started = True
        except Unavailable:
            # What is stored can still be read, while starting is tried again and again.
            if DISK_FULL in platform.troubles.own and await platform.database.run_read(_is_current):
                platform.is_migrated = True
                prepared.set()
            raise
        except BadInput as error:
            app.state.refusal = error
            log.error("cannot start: %s", error)
        prepared.set()

    async def run_jobs() -> None:
        jobs = [*platform.notices.jobs(sorted(set(parts.channels))), *parts.jobs]
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                if job.from_the_start:
                    group.create_task(job.supervise(), name=job.name)
            await Job("migration", prepare_once).supervise()
            for job in jobs:
                if platform.is_started and not job.from_the_start:
                    group.create_task(job.supervise(), name=job.name)

    @contextlib.asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        platform.notices.attach()
        jobs = asyncio.create_task(run_jobs())
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(prepared.wait(), STARTUP_WAIT_S)
        # What start-up built stays for good, so the collector need not pause to walk it again and again.
        gc.freeze()
        yield
        jobs.cancel()
        await asyncio.wait([jobs], timeout=SHUTDOWN_WAIT_S)
        for work in parts.on_stop:
            await work()
        platform.database.close()

    # The interactive documentation pages would load scripts from the internet.
    app = FastAPI(
        title="Stethos", version=version("stethos"), lifespan=lifespan, docs_url=None, redoc_url=None
    )
    app.state.platform, app.state.refusal = platform, None
    for name, value in parts.state.items():
        setattr(app.state, name, value)
    for router in [*parts.routers, probes]:
        app.include_router(router)
    for kind in HANDLED:
        app.add_exception_handler(kind, error_response)
    app.add_middleware(DirectRoutes, routes=parts.direct_routes)
    app.add_middleware(AccessMiddleware, platform=platform, open_paths=parts.open_paths)
    return app


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        self._app = app
        super().__init__(
            uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                server_header=False,
                timeout_keep_alive=75,
                timeout_graceful_shutdown=SHUTDOWN_WAIT_S,
                ws_max_size=MAX_BODY_BYTES // 4,
                ws_per_message_deflate=False,
            )
        )

    async def on_tick(self, counter: int) -> bool:
        return self._app.state.refusal is not None or await super().on_tick(counter)


def serve(platform: Platform, parts: Parts) -> None:
    """Runs until SIGINT or SIGTERM."""
    settings = platform.settings
    try:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
        if settings.metrics_port:
            prometheus_client.start_http_server(settings.metrics_port, settings.host)
    except OSError as error:
        ports = " or ".join(str(port) for port in (settings.port, settings.metrics_port) if port)
        raise BadInput(f"cannot listen on {settings.host}, port {ports}: {error.strerror}") from None
    keep_freed_memory()
    share_one_heap()
    app = create_app(platform, parts)
    with contextlib.suppress(KeyboardInterrupt):
        _Server(app).run([listener])
    if app.state.refusal:
        raise app.state.refusal
