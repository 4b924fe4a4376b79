"""An asset's description in YAML: the asset alone, or a plant's file that lists it under `assets`."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from stethos_common.assets import AssetSpec
from stethos_common.errors import BadInput, TooLarge
from stethos_files.failures import naming

MAX_ASSET_FILE_BYTES = 4 * 2**20
MAX_ENTRIES = 250_000


class Loader(yaml.SafeLoader):
    """Refuses a repeated key, which YAML libraries otherwise resolve by dropping the first value."""

    _entries = 0

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise BadInput(f"line {key.start_mark.line + 1} repeats {key.value!r}: keep one")
                seen.add(key.value)
        return node

    def scan_flow_scalar(self, style: str) -> yaml.ScalarToken:
        try:
            return super().scan_flow_scalar(style)
        except (OverflowError, ValueError):
            raise BadInput(f"line {self.line + 1} has a \\U that stands for no character") from None

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        super().flatten_mapping(node)
        # Each merge copies its entries, so a short file can ask for very many.
        self._entries += len(node.value)
        if self._entries > MAX_ENTRIES:
            raise TooLarge(f"it expands to more than the limit of {MAX_ENTRIES} entries")


# Numbers stay text until the declaration types them: YAML would read the name 007 as 7, and 0600 rpm as 384.
for _kind in ("int", "float", "bool", "timestamp"):
    Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)


def load_yaml(path: Path, what: str) -> tuple[yaml.Node | None, Any]:
    """The tree of nodes, which know their lines, and the document. An empty file has no nodes."""
    return _load(_content(path, what))


def _content(path: Path, what: str) -> bytes:
    if path.stat().st_size > MAX_ASSET_FILE_BYTES:
        raise TooLarge(f"{what} may hold at most {MAX_ASSET_FILE_BYTES // 2**20} MiB")
    return path.read_bytes()


def _load(content: bytes) -> tuple[yaml.Node | None, Any]:
    try:
        loader = Loader(content)
        root = loader.get_single_node()
        return root, loader.construct_document(root) if root else {}
    except yaml.MarkedYAMLError as error:
        # Without the library's quotation of the line, which may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"line {line} is not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise BadInput(f"character {error.position + 1} is not text: save the file as plain UTF-8") from None
    except RecursionError:
        raise BadInput("it is nested too deeply") from None


def read_asset_file(path: Path, asset_id: str | None) -> dict[str | None, AssetSpec]:
    """By identifier, if that is known. `asset_id` chooses among a plant's assets."""
    with naming(path):
        return dict(_assets(_content(path, "an asset file"), asset_id))


# Each row of a manifest asks again, and a plant's file takes seconds to parse.
@lru_cache(maxsize=1)
def _assets(content: bytes, asset_id: str | None) -> dict[str | None, AssetSpec]:
    document = _document(content)
    assets = document.get("assets")
    if not isinstance(assets, dict):
        return {asset_id: AssetSpec.parse(document)}
    if not assets or asset_id not in (None, *assets):
        raise BadInput(f"pass --asset with one of its assets: {', '.join(map(str, assets))}")
    return {name: _parsed(name, assets[name]) for name in ([asset_id] if asset_id else assets)}


@lru_cache(maxsize=4)
def _document(content: bytes) -> dict[str, Any]:
    root, document = _load(content)
    if root is None or not isinstance(document, dict):
        raise BadInput("it describes no asset: expected fields such as rpm and sensors")
    return document


def _parsed(asset_id: str, declaration: Any) -> AssetSpec:
    with naming(asset_id):
        return AssetSpec.parse(declaration)
