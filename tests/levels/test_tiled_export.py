"""Exported maps."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import png
import pytest
import pytiled_parser

from grovegym.errors import InputError
from grovegym.platformer.layout import Cell, Layout, Mover
from grovegym.platformer.text import parse_rows
from grovegym.platformer.tiled import read_tiled_map, write_tiled_map

LEVEL = parse_rows(["..*...*..", "P.=./\\b.F", "##.######", "........."])
LAYOUTS = {
    "every tile and marker": LEVEL,
    "every piece": parse_rows(["..|.~~MM~.k.", ".Hw.....--D.", "PH.S.C.^..DF", "############"]),
    "a track with corners": replace(
        LEVEL,
        movers=(Mover(Cell(1, 1), 2, False, (Cell(3, -1), Cell(0, 0), Cell(0, 2), Cell(5, 2))),),
    ),
    "no markers": parse_rows(["/#\\"]),
    "start above the map": replace(parse_rows(["###"]), start=Cell(1, -1)),
    "2048 by 256": Layout(np.random.default_rng(0).integers(5, size=(256, 2048), dtype=np.int8)),
}


@pytest.mark.parametrize("name", ["level.tmj", "level.json", "new/LEVEL.TMX"])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_reads_back_the_same(tmp_path, layout, name):
    write_tiled_map(layout, tmp_path / name)
    again = read_tiled_map(tmp_path / name)
    np.testing.assert_array_equal(again.tiles, layout.tiles, strict=True)
    assert vars(again) | {"tiles": None} == vars(layout) | {"tiles": None}


@pytest.mark.parametrize("name", ["level.tmj", "level.tmx"])
def test_another_loader_finds_the_layers_and_the_image(tmp_path, name):
    write_tiled_map(LEVEL, tmp_path / name)
    parsed = pytiled_parser.parse_map(tmp_path / name)
    ground, markers = parsed.layers
    assert ground.data[1] == [0, 0, 4, 0, 1, 3, 0, 0, 0]
    classes = [marker.class_ for marker in markers.tiled_objects]
    assert classes == ["start", "goal", "gem", "gem", "beetle"]
    tileset = parsed.tilesets[1]
    size = png.Reader(bytes=(tmp_path / tileset.image).read_bytes()).read()[:2]
    assert size == (tileset.image_width, tileset.image_height)


def test_maps_share_our_image_and_spare_a_users(tmp_path):
    repainted = tmp_path / "grovegym-tiles.png"
    repainted.write_bytes(b"my art")
    for name in "a.tmj", "b.tmx":
        write_tiled_map(LEVEL, tmp_path / name)
        assert "grovegym-tiles-2.png" in (tmp_path / name).read_text()
    assert repainted.read_bytes() == b"my art"
    assert len(list(tmp_path.iterdir())) == 4


def test_a_failed_write_keeps_the_earlier_map(tmp_path, monkeypatch):
    path = tmp_path / "level.tmx"
    write_tiled_map(LEVEL, path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}

    def fill_the_disk(draft, text, encoding):
        draft.write_bytes(text[:20].encode(encoding))
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        write_tiled_map(LAYOUTS["no markers"], path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_unknown_suffix_writes_nothing(tmp_path):
    with pytest.raises(InputError, match=r"level\.map: .* ends in \.tmj, \.json, \.tmx"):
        write_tiled_map(LEVEL, tmp_path / "level.map")
    assert not list(tmp_path.iterdir())
