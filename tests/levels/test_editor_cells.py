"""Cells in options, readings and messages are those that the map's editor shows."""

import pytest

from grovegym import InputError
from levels.tiled_maps import chunk, chunked_layer, json_map, object_layer, read_both, tileset
from playing import started


def infinite(folder, left, top, *layers):
    """The floor starts at cell (left + 1, top + 3)."""
    grid = [[0] * 5] * 3 + [[0, 1, 1, 1, 1], [0, 1, 1, 1, 1]]
    ground = chunked_layer(chunk(left, top, grid), name="ground")
    return json_map(folder, ground, *layers, infinite=True, tilesets=[tileset(8)])


@pytest.mark.parametrize(("left", "top"), [(0, 0), (-16, -32), (160, 48)])
def test_start_and_goal_on_an_infinite_map(tmp_path, left, top):
    path = infinite(tmp_path, left, top)
    level, reading = read_both(path, start_at=(left + 2, top + 1), goal_at=(left + 4, top + 3))
    assert level == [".P..", "...F", "####", "####"]
    assert reading["origin"] == [left + 1, top + 1]
    assert (reading["start"], reading["goal"]) == ([left + 2, top + 1], [left + 4, top + 2])
    buried = left + 1, top + 4
    assert read_both(path, goal_at=buried)[0] == f"goal_at: {buried} is inside the ground"
    assert f"first ground, at {left + 2, top + 2}" in " ".join(read_both(path)[1]["assumed"])


def test_a_reported_cell_can_be_given_back(tmp_path):
    marks = object_layer(
        {"type": "start", "x": -232, "y": -8}, {"type": "goal", "x": -184, "y": 24}
    )
    path = infinite(tmp_path, -16, -1, marks)
    level, reading = read_both(path)
    assert (reading["start"], reading["goal"]) == ([-15, -1], [-12, 1])
    assert read_both(path, start_at=(-15, -1), goal_at=(-12, 1))[0] == level


def test_a_games_refusal_names_the_editors_cell(tmp_path):
    spikes = object_layer({"type": "spikes", "x": -200, "y": 104})
    path = infinite(tmp_path, -16, 4, spikes)
    with pytest.raises(InputError, match=r"cell \(-13, 6\): Slope Runner has no spikes"):
        started("SlopeRunner", level=path)
