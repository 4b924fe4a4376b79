"""What a list of assets says of one, laid over the declaration that it has already."""

from typing import Any

from stethos_common.train_specs import TRANSMISSIONS

# Fields of which a declaration has only one, so that giving one drops the others.
_ALTERNATIVES = ({"bearing", "orders", "geometry"}, set(TRANSMISSIONS))


def updated(stored: dict[str, Any], listed: dict[str, Any]) -> dict[str, Any]:
    parts = {
        kind: stored.get(kind, {})
        | {name: _part(stored.get(kind, {}).get(name, {}), part) for name, part in listed[kind].items()}
        for kind in listed.keys() & {"sensors", "shafts"}
    }
    return stored | listed | parts


def _part(stored: dict[str, Any], listed: dict[str, Any]) -> dict[str, Any]:
    """A sensor or a shaft."""
    dropped = {name for group in _ALTERNATIVES if group & listed.keys() for name in group - listed.keys()}
    part = {name: value for name, value in stored.items() if name not in dropped}
    for name, value in listed.items():
        if name == "limits":
            limits = ({limit["of"]: limit for limit in each} for each in (part.get(name, []), value))
            part[name] = list(_overlaid(*limits).values())
        elif name == "bands":
            part[name] = part.get(name, {}) | value
        else:
            part[name] = _overlaid(part.get(name), value)
    return part


def _overlaid(stored: Any, listed: Any) -> Any:
    if not (isinstance(stored, dict) and isinstance(listed, dict)):
        return listed
    return stored | {key: _overlaid(stored.get(key), value) for key, value in listed.items()}
