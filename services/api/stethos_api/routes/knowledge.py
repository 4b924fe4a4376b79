"""Questions, and reading, editing, importing and exporting the knowledge graph."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Body, Path, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from stethos_api.paging import Limit, page
from stethos_api.versions import Expected, Precondition, versioned
from stethos_common.declared import Identifier, Name
from stethos_common.errors import BadInput
from stethos_common.symptoms import Symptom
from stethos_knowledge import browse, edits, formats
from stethos_knowledge.advisor import DEFAULT_LIMIT, Advisor, answer_view
from stethos_knowledge.formats import Format
from stethos_knowledge.graph import Graph
from stethos_knowledge.ontology import Method
from stethos_runtime import advice
from stethos_runtime.access import Caller
from stethos_runtime.platform import Platform
from stethos_runtime.web.dependencies import Admin, Shared, Viewer, read_body
from stethos_runtime.web.responses import Json, attachment
from stethos_store import audit, knowledge, registry

EntityId = Annotated[str, Path(max_length=300)]
Text = Annotated[str, Query(max_length=300)]
AdviceLimit = Annotated[int, Query(ge=1, le=100)]
FileFormat = Annotated[Format, Query(alias="format")]
Values = Annotated[
    dict[str, str | bool | int | float | list[str] | None],
    Body(examples=[{"class": "phenomenon", "name": "Tool wear alarm", "signal": ["worn_tool"]}]),
]

router = APIRouter(prefix="/v1/knowledge", tags=["knowledge"])


@router.get("/ask")
def ask(
    platform: Shared,
    caller: Viewer,
    q: Annotated[str, Query(description="A symptom, in any words.")],
    asset: Identifier | None = None,
    kind: Name | None = None,
    part: Name | None = None,
    method: Method | None = None,
    limit: AdviceLimit = DEFAULT_LIMIT,
) -> Json:
    """`asset` or `kind` narrows the answer to one kind of machine. `method` answers by inference alone."""
    if asset:
        caller.check_asset(asset)
        with platform.database.read() as connection:
            kind = registry.get(connection, asset).spec.kind
    return Json(answer_view(q, _advisor(platform).ask(q, kind=kind, part=part, method=method, limit=limit)))


@router.get("/advice")
def advise(
    platform: Shared,
    _: Viewer,
    fault: Name,
    kind: Name = "machine",
    part: Name | None = None,
    symptom: Annotated[list[Symptom] | None, Query(max_length=len(Symptom))] = None,
    limit: AdviceLimit = DEFAULT_LIMIT,
) -> Json:
    """What an alarm with this fault, or this class of a model, would advise now. `symptom` may repeat."""
    found = _advisor(platform).advise(fault, kind=kind, part=part, symptoms=symptom or (), limit=limit)
    return Json({"advice": found})


@router.get("/ontology")
def get_ontology(platform: Shared, _: Viewer) -> Json:
    return Json(browse.ontology(_advisor(platform).graph))


@router.get("/entities")
def search(
    platform: Shared,
    _: Viewer,
    q: Text = "",
    entity_class: Annotated[str | None, Query(alias="class")] = None,
    cursor: Text = "",
    limit: Limit = 100,
) -> Json:
    graph = _advisor(platform).graph
    found = browse.search(graph, q, entity_class)
    return page(
        found[bisect_right(found, cursor) :], limit, lambda entity: browse.summary(graph, entity), str
    )


@router.get("/entities/{entity}")
def get_entity(entity: EntityId, platform: Shared, _: Viewer) -> Json:
    return _shown(_advisor(platform).graph, entity)


@router.put("/entities/{entity}")
def put_entity(entity: EntityId, values: Values, platform: Shared, caller: Admin, expected: Expected) -> Json:
    """Creates or replaces an entity. Classes `attribute` and `relation` extend the ontology."""
    given = _as_lists(values)
    if not given.get("class"):
        raise BadInput("give the entity's `class`, or use PATCH to change a part of it")

    def change(graph: Graph) -> Graph:
        return edits.update(graph, entity, given, replace=True)

    return _shown(_edit_entity(platform, caller, entity, expected, change), entity)


@router.patch("/entities/{entity}")
def patch_entity(
    entity: EntityId, values: Values, platform: Shared, caller: Admin, expected: Expected
) -> Json:
    """Sets the given attributes and relations; null removes one."""

    def change(graph: Graph) -> Graph:
        edits.require(graph, entity)
        return edits.update(graph, entity, _as_lists(values))

    return _shown(_edit_entity(platform, caller, entity, expected, change), entity)


@router.delete("/entities/{entity}", status_code=204)
def delete_entity(entity: EntityId, platform: Shared, caller: Admin, expected: Expected) -> Response:
    """Links to it go with it."""
    _edit_entity(platform, caller, entity, expected, lambda graph: edits.delete(graph, entity))
    return Response(status_code=204)


@router.get("/export")
def export(platform: Shared, _: Viewer, file_format: FileFormat = "yaml") -> Response:
    return Response(
        formats.write(_advisor(platform).graph, file_format),
        media_type=formats.FORMATS[file_format][1],
        headers=attachment(f"knowledge.{file_format}"),
    )


@router.post(
    "/import", openapi_extra={"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}
)
async def import_file(
    request: Request,
    platform: Shared,
    caller: Admin,
    expected: Expected,
    file_format: FileFormat = "yaml",
    replace: bool = False,
    dry_run: bool = False,
) -> Json:
    """The body is the file. It is added to the graph, or with `replace` becomes the graph; all or nothing.

    With a dry run's `ETag` as `If-Match`, it makes the changes that the dry run showed, or none.
    """
    data = await read_body(request, formats.MAX_IMPORT_BYTES)

    def load() -> Json:
        present = _advisor(platform).graph
        change = formats.importing(data, file_format, present, replace=replace)

        def checked(graph: Graph) -> Graph:
            changed = change(graph)
            expected.check(edits.changes(graph, changed), "an entry of this file")
            return changed

        graphs = (
            (present, change(present)) if dry_run else _edit(platform, caller, checked, imported=file_format)
        )
        outcome = edits.changes(*graphs)
        return versioned(edits.difference(*graphs) | outcome, outcome)

    return await run_in_threadpool(load)


def _advisor(platform: Platform) -> Advisor:
    with platform.database.read() as connection:
        return advice.advisor(connection)


def _edit(
    platform: Platform, caller: Caller, change: Callable[[Graph], Graph], **detail: Any
) -> tuple[Graph, Graph]:
    with platform.database.write() as connection:
        before, after = knowledge.edit(connection, change)
        if before.triples != after.triples:
            audit.add(connection, caller.name, "knowledge_changed", **detail, **edits.audited(before, after))
    return before, after


def _edit_entity(
    platform: Platform, caller: Caller, entity: str, expected: Precondition, change: Callable[[Graph], Graph]
) -> Graph:
    def checked(graph: Graph) -> Graph:
        expected.check(browse.values(graph, entity) if entity in graph else None, "this entry")
        return change(graph)

    return _edit(platform, caller, checked, entity=entity)[1]


def _as_lists(values: dict[str, Any]) -> dict[str, list[str]]:
    def as_list(value: Any) -> list[str]:
        if isinstance(value, bool):
            return ["yes" if value else "no"]
        return [] if value is None else value if isinstance(value, list) else [str(value)]

    return {predicate: as_list(value) for predicate, value in values.items()}


def _shown(graph: Graph, entity: str) -> Json:
    edits.require(graph, entity)
    detail = {"values": browse.values(graph, entity), "neighbours": browse.neighbours(graph, entity)}
    return versioned({**browse.summary(graph, entity), **detail}, detail["values"])
