"""Tiled's files as trees, with one way to walk both their JSON and their XML form."""

import json
import math
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from grovegym.errors import InputError
from grovegym.files import MEGABYTE, read_text

MAX_FILE_BYTES = 32 * MEGABYTE
MAX_PARTS = 100_000  # objects in a map, chunks in a layer, or described tiles in a tileset

Node = dict[str, Any] | Element


def read_document(path: Path) -> Node:
    """A map, a tileset or a template. Any of them may be in either form."""
    text = read_text(path, MAX_FILE_BYTES)
    if not text.strip():
        raise InputError(f"{path}: not a Tiled file: it is empty")
    try:
        if text.lstrip().startswith("<"):
            return ElementTree.fromstring(text.lstrip())
        document = json.loads(text)
    except (ValueError, ElementTree.ParseError, RecursionError) as error:
        raise InputError(f"{path}: not a Tiled file: {error}") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}: not a Tiled file: it holds no JSON object")
    return document


def read_linked_document(path: Path, kind: str) -> Node:
    if not path.is_file():
        raise InputError(f"its {kind} {str(path)!r} is missing")
    return read_document(path)


def fields(node: Node) -> dict[str, Any]:
    """XML attributes are all text, so convert what you take."""
    return node.attrib if isinstance(node, Element) else node


def child(node: Node, name: str) -> Node | None:
    return node.find(name) if isinstance(node, Element) else node.get(name)


def children(node: Node, json_key: str, *xml_tags: str) -> list[Node]:
    found: list[Node]
    if isinstance(node, Element):
        found = [element for element in node if element.tag in xml_tags]
    else:
        found = node.get(json_key) or []
    if len(found) > MAX_PARTS:
        raise InputError(f"more {json_key} than the limit of {MAX_PARTS:,}")
    return found


def number(node: Node, key: str, default: float | None = None) -> float:
    value = fields(node).get(key, default)
    if value is None:
        raise KeyError(key)
    try:
        if math.isfinite(result := float(value)):
            return result
    except (TypeError, ValueError):
        pass
    raise InputError(f"{key!r} must be a finite number, not {value!r:.40}")


def count(node: Node, key: str) -> int:
    value = number(node, key)
    if value < 1 or not value.is_integer():
        raise InputError(f"{key!r} must be a whole number above 0, not {value:g}")
    return int(value)
