"""Refuses a query parameter that the route does not read, so that no misspelt filter goes unnoticed."""

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Cookie, Header, Path

from stethos_common.errors import BadInput

# Every list takes them, also one that always fits on a page.
_PAGING = {"limit", "cursor"}


def refuse_unknown_parameters(request: Request) -> None:
    route = request.scope["route"]
    # A route that describes its own parameters also checks them itself.
    if not request.scope["query_string"] or "parameters" in (route.openapi_extra or {}):
        return
    # The fields of a query's model are plain ones, and no `Query`.
    parameters = get_flat_params(route.dependant)
    known = [each.alias for each in parameters if not isinstance(each.field_info, Path | Header | Cookie)]
    if unknown := request.query_params.keys() - known - _PAGING:
        offered = ", ".join(dict.fromkeys(known)) or "none"
        raise BadInput(f"unknown parameter {min(unknown)[:80]!r}: this route takes {offered}")
