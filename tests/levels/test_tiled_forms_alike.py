"""Random maps read alike as TMX and as JSON."""

import random

import pytest

from levels.test_tiled_properties import save_project
from levels.tiled_maps import (
    chunk,
    chunked_layer,
    collision,
    group,
    json_map,
    object_layer,
    polygon,
    read_both,
    tile_layer,
    tileset,
    typed,
)

NAMES = ["solid", "damage", "damage_sound", "kind", "ladder", "one_way", "collide_top", "amount"]
CLASSES = ["", "", "", "Body", "Hot", "Outer", "gem", "spikes", "moving platform", "door", "wall"]
LAYERS = ["ground", "collision", "spikes", "decor", "things"]
VALUES = {
    "bool": [True, False],
    "int": [0, 1, 2, -1],
    "float": [0, 1, 1.0, 0.5, 1e-7],
    "string": ["", "true", "0", "ladder", "two\nlines", "<&>"],
    "file": ["", "spikes.png"],
    "color": ["", "#ff00ff00"],
    "object": [0, 1, 2],
}


class Maker(random.Random):
    def some(self, **choices):
        """Each key is left out more often than not."""
        return {key: self.choice(at) for key, at in choices.items() if self.random() < 0.25}

    def members(self, depth):
        plain = [value for values in VALUES.values() for value in values]
        return {
            name: self.members(depth - 1) if depth and self.random() < 0.3 else self.choice(plain)
            for name in self.sample([*NAMES, "inner"], self.randrange(3))
        }

    def property(self, name):
        kind = self.choice([*VALUES, "class", "enum"])
        if kind == "class":
            return typed(name, kind, self.members(2), self.choice(["Body", "Outer", "Marker"]))
        if kind == "enum":
            stored = self.choice(
                [("int", 1), ("int", 2), ("string", "Mossy,OneWay"), ("string", "")]
            )
            return typed(name, *stored, self.choice(["Kind", "Traits"]))
        return typed(name, kind, self.choice(VALUES[kind]))

    def properties(self):
        names = self.sample(NAMES, self.choice([0, 0, 1, 2]))
        return {"properties": [self.property(name) for name in names]}

    def shape(self, reach):
        place = {"x": self.uniform(0, reach), "y": self.randint(0, reach)}
        triangle = polygon((8, -8), (8, 8), (-8, 8), x=8, y=8)
        line = {"polyline": [{"x": 0, "y": 0}, {"x": 32.5, "y": 0}]}
        form = self.choice([{}, {"width": 32, "height": 16}, triangle, line])
        extra = self.some(rotation=[90, 180, -90, 30], type=CLASSES)
        return place | form | extra | self.properties()

    def gid(self):
        return self.randint(1, 8) | self.choice([0, 0, self.randrange(8)]) << 29

    def layer(self, is_infinite, depth):
        common = {"name": self.choice(LAYERS)} | self.properties()
        common |= self.some(parallaxx=[1, 0.5], parallaxy=[1, 2], offsetx=[16, -3.5])
        common |= self.some(**{"class": ["Layers", "Body"]})
        kind = self.randrange(3 if depth else 2)
        if kind == 0:
            grid = [[self.choice([0, 0, self.gid()]) for _ in range(6)] for _ in range(6)]
            return (chunked_layer(chunk(-6, 6, grid)) if is_infinite else tile_layer(grid)) | common
        if kind == 1:
            pictures = [{"gid": self.gid(), "x": 32, "y": 48} | self.some(rotation=[90, 45])]
            return object_layer(self.shape(96), self.shape(96), *pictures) | common
        return group("", *(self.layer(is_infinite, depth - 1) for _ in range(2))) | common

    def map(self, folder):
        tiles = [
            {"id": number}
            | self.properties()
            | self.some(type=[*CLASSES, "rising"])
            | self.choice([{}, collision(self.shape(16), **self.properties())])
            for number in range(1, 8)
        ]
        drawing = self.some(
            tilewidth=[32, 24],
            tilerendersize=["grid"],
            fillmode=["preserve-aspect-fit"],
            tileoffset=[{"x": 16, "y": -4}],
            objectalignment=["center", "topleft"],
        )
        floor, is_infinite = [[0] * 6] * 5 + [[1] * 6], self.random() < 0.3
        ground = chunked_layer(chunk(0, 0, floor)) if is_infinite else tile_layer(floor)
        layers = [ground | {"name": "ground"}, *(self.layer(is_infinite, 2) for _ in range(3))]
        sets = [tileset(8, tiles=tiles, **drawing)]
        return json_map(folder, *layers, width=6, height=6, tilesets=sets, infinite=is_infinite)


@pytest.mark.parametrize("has_project", [False, True])
def test_random_maps_read_alike_in_both_forms(tmp_path, has_project):
    if has_project:
        save_project(tmp_path)
    maker = Maker(has_project)
    results = [read_both(maker.map(tmp_path)) for _ in range(80)]
    levels = ["".join(level) for level, reading in results if reading]
    assert len(set(levels)) > 50
    assert set("".join(levels)) >= set("#^-H*/\\")
