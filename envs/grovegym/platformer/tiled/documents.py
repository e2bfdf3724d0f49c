"""Tiled's maps, tilesets, templates and projects. The XML form is turned into the JSON one."""

import os
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pydantic import AliasChoices, Field, model_validator

from grovegym.errors import InputError
from grovegym.files import parse_json, read_text
from grovegym.platformer.importer.properties import from_text
from grovegym.platformer.importer.raw_map import (
    MAX_FILE_BYTES,
    MAX_PARTS,
    MAX_POINTS,
    Count,
    Number,
    Part,
)

Document = TypeVar("Document", bound=Part)
Item = TypeVar("Item")
Many = Annotated[list[Item], Field(max_length=MAX_PARTS, fail_fast=True)]

DEEPEST = 60  # of XML elements
_LISTS = {"tileset": "tilesets", "tile": "tiles", "object": "objects", "chunk": "chunks"}
_LAYER_TYPES = {"layer": "tilelayer", "objectgroup": "objectgroup", "group": "group"}


class Property(Part):
    name: str
    type: str = "string"
    propertytype: str = Field("", validation_alias=AliasChoices("propertytype", "propertyType"))
    value: Any = ""


class Labelled(Part):
    usage: ClassVar[str]  # its name in a class's `useAs`

    name: str | None = ""
    type: str | None = ""  # the class, but for Tiled 1.9 and for layers and tilesets
    class_: str | None = Field("", alias="class")
    properties: Many[Property] = []  # noqa: RUF012

    @property
    def class_name(self) -> str:
        return self.class_ or (self.usage in ("object", "tile") and self.type) or ""

    @model_validator(mode="before")
    @classmethod
    def _properties_as_a_list(cls, given: Any) -> Any:
        """Before Tiled 1.2, JSON kept their values and their types in two tables keyed by name."""
        if not isinstance(given, dict) or isinstance(table := given.get("properties", []), list):
            return given
        types = given.get("propertytypes")
        if isinstance(table, dict):
            types = types if isinstance(types, dict) else {}
            table = [{"name": n, "type": types.get(n, "string"), "value": table[n]} for n in table]
        return given | {"properties": table or []}


class Point(Part):
    x: Number = 0
    y: Number = 0


Points = Annotated[list[Point], Field(min_length=1, max_length=MAX_POINTS)]


class Object(Labelled, Point):
    usage = "object"

    id: int = 0
    width: Number = 0
    height: Number = 0
    rotation: Number = 0
    gid: int | None = Field(None, ge=0, lt=2**32)
    template: str | None = None
    polygon: Points | None = None
    polyline: Points | None = None
    text: Any = None


class Chunk(Part):
    x: int = Field(0, ge=-(10**12), le=10**12)
    y: int = Field(0, ge=-(10**12), le=10**12)
    width: Count
    height: Count
    data: Any


class Layer(Labelled):
    usage = "layer"

    offsetx: Number = 0
    offsety: Number = 0
    parallaxx: Number = 1
    parallaxy: Number = 1
    width: int = 0
    height: int = 0
    data: Any = None
    encoding: str | None = None
    compression: str | None = None
    chunks: Many[Chunk] = []  # noqa: RUF012
    objects: Many[Object] = []  # noqa: RUF012
    layers: "Many[Layer]" = []  # noqa: RUF012


class Image(Part):
    image: str | None = None
    imagewidth: Number = 0
    imageheight: Number = 0


class TileEntry(Labelled, Image):
    usage = "tile"

    id: int
    width: Number = 0  # of the part of its image that it shows
    height: Number = 0
    objectgroup: Layer | None = None


class Tileset(Labelled, Image):
    usage = "tileset"

    firstgid: Count = 1
    source: str | None = None
    tilewidth: Number = 0
    tileheight: Number = 0
    tilecount: int | None = None
    margin: Number = 0
    spacing: Number = 0
    objectalignment: str = "unspecified"
    tilerendersize: str = "tile"
    fillmode: str = "stretch"
    tileoffset: Point = Point()
    tiles: Many[TileEntry] = []  # noqa: RUF012

    @model_validator(mode="before")
    @classmethod
    def _tiles_as_a_list(cls, given: Any) -> Any:
        """Before Tiled 1.2, JSON kept tiles and their properties in two tables keyed by id."""
        if not isinstance(given, dict):
            return given
        tiles, properties = given.get("tiles") or {}, given.get("tileproperties") or {}
        types = given.get("tilepropertytypes") or {}
        if not all(isinstance(table, dict) for table in (tiles, properties, types)):
            return given
        described = {key: tile for key, tile in tiles.items() if isinstance(tile, dict)}
        listed = [
            described.get(key, {})
            | {"id": key, "properties": properties.get(key), "propertytypes": types.get(key)}
            for key in described | properties
        ]
        return given | {"tiles": listed}


class Map(Part):
    orientation: str
    infinite: bool = False
    width: int = 0
    height: int = 0
    tilewidth: Count = Field(le=10**6)
    tileheight: Count = Field(le=10**6)
    tilesets: Many[Tileset] = []  # noqa: RUF012
    layers: Many[Layer] = []  # noqa: RUF012


class Template(Part):
    object: Object
    tileset: Tileset | None = None


class CustomType(Part):
    """A class or an enum."""

    name: str
    type: str = "enum"
    members: Many[Property] = []  # noqa: RUF012
    usages: Many[str] | None = Field(None, alias="useAs")
    values: Many[str] = []  # noqa: RUF012
    is_flags: bool = Field(False, alias="valuesAsFlags")


class Project(Part):
    types: Many[CustomType] = Field([], alias="propertyTypes")
    object_types_file: str = Field("", alias="objectTypesFile")  # before Tiled 1.9


def read_document(path: Path, model: type[Document]) -> Document:
    """Reads and checks one of Tiled's files, in XML or JSON."""
    what = f"Tiled {model.__name__.lower()}"
    text = read_text(path, MAX_FILE_BYTES).lstrip()
    if not text.startswith("<"):
        return model.checked(parse_json(text, what), what)
    try:
        return model.checked(_as_json(ElementTree.fromstring(text), DEEPEST), what)
    except ElementTree.ParseError as error:
        raise InputError(f"not a valid {what}: {error}") from None


def read_linked(folder: Path, name: str, model: type[Document]) -> Document:
    path, kind = folder / name.replace("\\", "/"), model.__name__.lower()
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InputError(f"its {kind} {str(path)!r} is missing")
    try:
        return read_document(path, model)
    except InputError as error:
        raise InputError(f"its {kind} {path.name!r}: {error}") from None


def _as_json(element: Element, depth: int) -> dict[str, Any]:
    if not depth:
        raise InputError(f"its elements are nested more than {DEEPEST} deep")
    values: dict[str, Any] = dict(element.attrib)
    if element.tag in ("data", "chunk") and element.find("chunk") is None:
        gids = [tile.get("gid", "0") for tile in element]
        return values | {"data": gids or (element.text or "").strip() or None}
    for child in element:
        tag, part = child.tag, _as_json(child, depth - 1)
        if tag == "data":
            values |= part
        elif tag == "image":
            values |= {f"image{key.removeprefix('source')}": part[key] for key in part}
        elif tag == "properties":
            values[tag] = [_property(each) for each in child]
        elif tag in ("polygon", "polyline"):
            pairs = (pair.partition(",") for pair in part.get("points", "").split())
            values[tag] = [{"x": x, "y": y} for x, _, y in pairs]
        elif tag in _LAYER_TYPES and element.tag != "tile":
            values.setdefault("_layers", []).append(part | {"type": _LAYER_TYPES[tag]})
        elif tag in _LISTS and element.tag != "template":
            values.setdefault(f"_{_LISTS[tag]}", []).append(part)
        else:
            values[tag] = part
    return {key.removeprefix("_"): value for key, value in values.items()}


def _property(element: Element) -> dict[str, Any]:
    """As JSON has it, where a class's value is a plain table of its members' values."""
    kind = element.get("type", "string")
    value: Any = element.get("value", element.text or "")
    if kind == "class":
        value = {m.get("name", ""): _property(m)["value"] for m in element.iterfind("properties/*")}
    elif kind == "list":
        value = [_property(item) for item in element]
    elif kind in ("bool", "int", "float", "object"):
        value = from_text(value)
    return element.attrib | {"value": value}
