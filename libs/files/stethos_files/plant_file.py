"""The plant file: assets, sources and outputs in one YAML file. A mistake is reported with its line."""

import os
import pkgutil
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import yaml
from pydantic import TypeAdapter, ValidationError

from stethos_common.assets import AssetSpec
from stethos_common.declared import Identifier
from stethos_common.errors import BadInput
from stethos_common.plain_causes import plain_cause
from stethos_files.asset_files import load_yaml
from stethos_files.failures import naming

# Each source and output is a label of the metrics.
MAX_ENTRIES = {"assets": 100_000, "sources": 500, "outputs": 100}
KAFKA = "kafka"
"""The source and the output that a cluster always has."""
# Aliases can make a small file unfold into a huge one.
MAX_VALUES = 2_000_000
_VARIABLE = re.compile(r"\$(\$?)\{(\w+)\}")
_IDENTIFIER = TypeAdapter(Identifier)
_PLAINER = {"extra_forbidden": "this key is not known here", "missing": "this key is missing"}

Place = Sequence[str | int]


class PlantFile:
    """Each section is checked when it is asked for, so that a service needs only its own secrets."""

    def __init__(self, path: Path | None, *, needs_secrets: bool = True) -> None:
        self._path, self._needs_secrets = path, needs_secrets
        self._root: yaml.Node | None
        self._document: Any
        with naming(path):
            self._root, self._document = load_yaml(path, "a plant file") if path else (None, {})
        self._values = 0
        if not isinstance(self._document, dict):
            self.refuse((), "expected the keys assets, sources and outputs")
        for key in self._document:
            if key not in MAX_ENTRIES:
                self.refuse([key], "this key is not known here: expected assets, sources and outputs")

    def assets(self) -> dict[str, AssetSpec]:
        return self._section("assets", lambda _, entry: AssetSpec.model_validate(entry))

    def connections(self, section: str, kinds: Mapping[str, str]) -> dict[str, Any]:
        """`kinds` has each `type`'s class. An entry that cannot be built without its secret is left out."""

        def build(name: str, entry: dict[str, Any]) -> Any:
            if (kind := kinds.get(str(entry.get("type")))) is None:
                self.refuse([section, name, "type"], f"give one of {', '.join(kinds)}")
            if (name == KAFKA) != (entry["type"] == KAFKA):
                self.refuse([section, name], f"the name {KAFKA} and the type {KAFKA} go together")
            assert self._path
            return pkgutil.resolve_name(kind).model_validate(entry, context={"folder": self._path.parent})

        return self._section(section, build)

    def counts(self) -> dict[str, int]:
        return {section: len(self._document.get(section) or ()) for section in MAX_ENTRIES}

    def refuse(self, place: Place, cause: str) -> NoReturn:
        raise _Located(f"{self._path}, line {self._line(place)}: {_key(place)}{cause}")

    def check(self, place: Place, work: Callable[[], Any]) -> Any:
        """Gives the `BadInput` that `work` raises its place in the file."""
        try:
            return work()
        except _Located:
            raise
        except BadInput as error:
            if self._root is None:
                raise
            self.refuse(place, str(error))

    def _section(self, section: str, build: Callable[[str, dict[str, Any]], Any]) -> dict[str, Any]:
        entries = self._document.get(section) or {}
        if not isinstance(entries, dict):
            self.refuse([section], "expected names, each with its settings below it")
        if len(entries) > MAX_ENTRIES[section]:
            self.refuse([section], f"the limit is {MAX_ENTRIES[section]:,} entries")
        built = {}
        for name, entry in entries.items():
            place = [section, name]
            try:
                _IDENTIFIER.validate_python(name)
            except ValidationError:
                self.refuse(place, "a name is up to 64 letters, digits, dots, dashes and underscores")
            if not isinstance(entry, dict):
                self.refuse(place, "expected its settings below it")
            try:
                built[name] = self.check(place, partial(build, name, self._expanded(entry, place)))
            except ValidationError as error:
                self._refuse_first(place, error)
            except RecursionError:
                self.refuse(place, "it is nested too deeply, or an alias refers to itself")
        return built

    def _refuse_first(self, place: Place, error: ValidationError) -> None:
        # A misspelt key explains a missing one.
        for cause in sorted(error.errors(), key=lambda cause: cause["type"] != "extra_forbidden"):
            if self._needs_secrets or not (
                isinstance(cause["input"], str) and _VARIABLE.search(cause["input"])
            ):
                text = _PLAINER.get(cause["type"]) or plain_cause(cause)
                self.refuse([*place, *cause["loc"]], text)

    def _expanded(self, value: Any, place: Place) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            self.refuse(place[:2], f"with its aliases, the file holds over {MAX_VALUES:,} values")
        if isinstance(value, dict):
            return {key: self._expanded(item, [*place, key]) for key, item in value.items()}
        if isinstance(value, list):
            return [self._expanded(item, [*place, index]) for index, item in enumerate(value)]
        return _VARIABLE.sub(partial(self._variable, place), value) if isinstance(value, str) else value

    def _variable(self, place: Place, found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        # An empty variable is nearly always one that the deployment forgot to pass on.
        if not os.environ.get(found[2]) and (self._needs_secrets or place[0] == "assets"):
            self.refuse(place, f"the environment variable {found[2]} is not set")
        return os.environ.get(found[2]) or found[0]

    def _line(self, place: Place) -> int:
        """Of the deepest key of `place` that the file has."""
        node, line = self._root, 0
        for step in place:
            if isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == step:
                        node, line = value, key.start_mark.line
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                line = node.start_mark.line
        return line + 1


class _Located(BadInput):
    pass


def _key(place: Place) -> str:
    steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return f"{steps[1:]}: " if steps else ""
