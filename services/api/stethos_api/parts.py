"""Collects the api service's routes."""

import importlib
import pkgutil

from stethos_api import routes
from stethos_api.hub import Hub
from stethos_api.overview import REFRESH_EVERY_S, Overview
from stethos_runtime.jobs import Job, every
from stethos_runtime.notices import ASSESSMENTS, EVENTS
from stethos_runtime.oidc_settings import OidcSettings
from stethos_runtime.platform import Platform
from stethos_runtime.web.server import Parts
from stethos_store import knowledge


def api_parts(platform: Platform) -> Parts:
    modules = [
        importlib.import_module(f"{routes.__name__}.{each.name}")
        for each in pkgutil.iter_modules(routes.__path__)
    ]
    hub, overview = Hub(platform), Overview(platform.database)
    # A wrong sign-on setting should stop the service now, not surprise the first person who signs in.
    OidcSettings.load()

    def install_starter_graph() -> None:
        with platform.database.write() as connection:
            knowledge.install_starter(connection)

    return Parts(
        routers=[module.router for module in modules],
        open_paths=[path for module in modules for path in getattr(module, "OPEN_PATHS", ())],
        jobs=[Job("stream", hub.run), every(REFRESH_EVERY_S, "overview", overview.entries)],
        channels=[EVENTS, ASSESSMENTS],
        on_start=[install_starter_graph],
        state={"hub": hub, "overview": overview},
    )
