"""A machine's train, with where its sensors and their findings are."""

from fastapi import APIRouter

from stethos_api.train_view import train_view
from stethos_common.assets import AssetSpec
from stethos_common.declared import Identifier
from stethos_runtime.web.dependencies import Shared, Viewer
from stethos_runtime.web.responses import Json
from stethos_store import history, registry

router = APIRouter(prefix="/v1/assets/{asset}", tags=["assets"])


@router.get("/train")
def get_train(asset: Identifier, platform: Shared, _: Viewer) -> Json:
    """Its shafts with their speeds, each sensor's shaft, and the findings of each sensor's last reading."""
    with platform.database.read() as connection:
        known = registry.get(connection, asset)
        findings = {
            latest.sensor: assessment.findings
            for latest in history.headlines(connection, [asset])
            if latest.sensor in known.sensors and latest.severity and latest.severity.rank
            for assessment in history.page(
                connection, asset, limit=1, sensor=latest.sensor, start_us=latest.time_us
            )
        }
    return Json(train_view(known.spec) | {"findings": findings})


@router.post("/train/preview")
def preview_train(asset: Identifier, spec: AssetSpec, _: Viewer) -> Json:
    """The same for a declaration that is not saved yet, or why it would be refused. Nothing is changed."""
    return Json(train_view(spec) | {"findings": {}})
