"""Small Tiled maps for the tests, in both formats."""

import copy
import json
from xml.etree.ElementTree import Element, SubElement, tostring

import pytest

from grovegym.errors import InputError
from grovegym.platformer.formats.data import level_data
from grovegym.platformer.importer.raw_map import Hints
from grovegym.platformer.text import format_rows
from grovegym.platformer.tiled import read_tiled_map
from grovegym.platformer.tiled.reader import read_tiled

MIRROR, FLIP, DIAGONAL, HEXAGONAL = 2**31, 2**30, 2**29, 2**28
HILL = [[0, 1, 3, 0], [2, 2, 2, 2]]
HILL_ROWS = ["./\\.", "####"]
FLOOR = [[0] * 4, [0] * 4, [0] * 4, [2] * 4]


def tileset(tilecount=3, **extra):
    size = {"tilewidth": 16, "tileheight": 16, "tilecount": tilecount}
    return {"firstgid": 1, "name": "tiles", "image": "missing.png", **size, **extra}


def tile_layer(grid, name="tiles", **extra):
    size = {"width": len(grid[0]), "height": len(grid)}
    data = [gid for row in grid for gid in row]
    return {"type": "tilelayer", "name": name, "data": data, **size, **extra}


def chunk(x, y, grid):
    layer = tile_layer(grid)
    return {"x": x, "y": y} | {key: layer[key] for key in ("width", "height", "data")}


def chunked_layer(*chunks, name="tiles"):
    return {"type": "tilelayer", "name": name, "chunks": list(chunks)}


def object_layer(*objects, **extra):
    numbered = [{"id": number, **entry} for number, entry in enumerate(objects, 1)]
    return {"type": "objectgroup", "name": "things", "objects": numbered, **extra}


def group(name, *layers, **extra):
    return {"type": "group", "name": name, "layers": list(layers), **extra}


def json_map(folder, *layers, **extra):
    header = {"orientation": "orthogonal", "width": 4, "height": 4, "tilesets": [tileset()]}
    path = folder / "map.tmj"
    path.write_text(
        json.dumps({**header, "tilewidth": 16, "tileheight": 16, "layers": layers, **extra})
    )
    return path


XML_TILESET = '<tileset firstgid="1" name="tiles" tilewidth="16" tileheight="16" tilecount="3"/>'


def xml_layer(data='<data encoding="csv">0,1,3,0,\n2,2,2,2</data>'):
    return f'<layer name="tiles" width="4" height="2">{data}</layer>'


def xml_map(folder, body, tilesets=XML_TILESET, attributes=""):
    path = folder / "map.tmx"
    path.write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<map orientation="orthogonal" width="4" '
        f'height="2" tilewidth="16" tileheight="16" {attributes}>\n{tilesets}\n{body}\n</map>\n'
    )
    return path


def rows(path, **options):
    return format_rows(read_tiled_map(path, **options))


def refusal(path, **options):
    """The reason given, after checking that it is one line and names the file first."""
    with pytest.raises(InputError) as caught:
        read_tiled_map(path, **options)
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert len(message.splitlines()) == 1
    return message.removeprefix(f"{path}: ")


def damaged_copies(tree):
    """The tree with each value in turn left out or replaced by nonsense."""
    for key in list(tree) if isinstance(tree, dict) else range(len(tree)):
        without = copy.copy(tree)
        del without[key]
        yield without
        values = [None, "x\ny", -1, 1e300, 10**30, [[]], {"a": 1}]
        if isinstance(tree[key], dict | list):
            values += damaged_copies(tree[key])
        for value in values:
            changed = copy.copy(tree)
            changed[key] = value
            yield changed


def typed(name, kind, value, custom=None):
    return {"name": name, "type": kind, "value": value} | (
        {"propertytype": custom} if custom else {}
    )


def polygon(*points, **extra):
    return {"polygon": [{"x": x, "y": y} for x, y in points], **extra}


def collision(*shapes, **extra):
    return {"objectgroup": {"type": "objectgroup", "objects": list(shapes), **extra}}


def as_xml(tag, values):
    """An element of a TMX file, from the same in JSON."""
    element = Element(tag)
    for key, value in values.items():
        if key == "properties":
            SubElement(element, key).extend(_xml_property(**each) for each in value)
        elif key == "layers":
            element.extend(as_xml(e["type"].replace("tilelayer", "layer"), e) for e in value)
        elif key in ("tilesets", "tiles", "objects"):
            element.extend(as_xml(key[:-1], each) for each in value)
        elif key == "chunks":
            SubElement(element, "data", encoding="csv").extend(as_xml("chunk", c) for c in value)
        elif key == "data":
            holder = element if tag == "chunk" else SubElement(element, key, encoding="csv")
            holder.text = f"\n{','.join(map(str, value))}\n"
        elif key in ("polygon", "polyline"):
            SubElement(element, key, points=" ".join(f"{at['x']},{at['y']}" for at in value))
        elif key == "image":
            size = {side: values.get(f"image{side}", 0) for side in ("width", "height")}
            element.append(as_xml(key, {"source": value, **size}))
        elif isinstance(value, dict):
            element.append(as_xml(key, value))
        elif not (key.startswith("image") or (key == "type" and tag not in ("tile", "object"))):
            element.set(key, str(int(value) if isinstance(value, bool) else value))
    return element


def _xml_property(name, type, value, propertytype=None):
    """Unlike JSON, TMX gives the members of a class their types."""
    element = Element("property", name=name)
    if type != "string":
        element.set("type", type)
    if propertytype:
        element.set("propertytype", propertytype)
    if type == "class" and value:
        kinds = {bool: "bool", int: "int", float: "float", str: "string", dict: "class"}
        SubElement(element, "properties").extend(
            _xml_property(key, kinds[each.__class__], each) for key, each in value.items()
        )
    elif type != "class":
        element.set("value", value if isinstance(value, str) else json.dumps(value))
    return element


def read_both(path, **hints):
    """The rows and the reading of a JSON map, or why it is refused. Its TMX form must agree."""
    other = path.with_suffix(".tmx")
    other.write_bytes(tostring(as_xml("map", json.loads(path.read_text()))))
    results = []
    for each in (path, other):
        try:
            layout, reading = read_tiled(each, Hints(**hints))
            results.append((format_rows(layout), reading.as_json(), level_data(layout)))
        except InputError as error:
            results.append((str(error).removeprefix(f"{each}: "), None, None))
    assert results[0] == results[1]
    return results[0][:2]


def layer(name, drawing, **extra):
    return tile_layer(
        [[int(c.replace(".", "0")) for c in row] for row in drawing.split()], name, **extra
    )


def properties(**values):
    return {"properties": [{"name": name, "value": value} for name, value in values.items()]}


def at(column, row, columns=1, rows=1, **extra):
    return {"x": 16 * column, "y": 16 * row, "width": 16 * columns, "height": 16 * rows, **extra}


def outline(form, *points):
    return {form: [{"x": 16 * x, "y": 16 * y} for x, y in points]}
