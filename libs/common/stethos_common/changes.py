"""What differs between two versions of a document: for previews, the audit trail, and merging edits."""

import copy
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypedDict


class Difference(TypedDict):
    place: list[str]
    """The keys that lead to the value. None stands for one that is missing."""
    before: Any
    after: Any


def differences(before: Any, after: Any, *place: str) -> Iterator[Difference]:
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        for key in dict.fromkeys([*before, *after]):
            yield from differences(before.get(key), after.get(key), *place, key)
    elif before != after:
        yield Difference(place=list(place), before=before, after=after)


def applied(document: dict[str, Any], changes: Iterable[Difference]) -> dict[str, Any]:
    """A copy with these changes. One to a part that the document no longer has is left out."""
    changed = copy.deepcopy(document)
    for change in changes:
        *steps, last = change["place"]
        holder: Any = changed
        for step in steps:
            holder = holder.get(step) if isinstance(holder, dict) else None
        if not isinstance(holder, dict):
            continue
        if change["after"] is None:
            holder.pop(last, None)
        else:
            holder[last] = change["after"]
    return changed


def describe_change(change: Difference) -> str:
    before, after = (
        "nothing" if value is None else json.dumps(value, ensure_ascii=False)
        for value in (change["before"], change["after"])
    )
    return f"{'.'.join(change['place'])}: {before} -> {after}"
