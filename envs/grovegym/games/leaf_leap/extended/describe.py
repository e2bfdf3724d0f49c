"""What `describe()` adds under the rule `extended`."""

from typing import Any

from grovegym.games.leaf_leap.pieces.movers import place_of
from grovegym.games.leaf_leap.state import NONE, World
from grovegym.platformer.terrain import column_length, place_in_border


def describe_pieces(world: World, classic: dict[str, Any]) -> dict[str, Any]:
    pieces, checkpoint = world.state.pieces, None
    if pieces.checkpoint != NONE:
        column, row = divmod(int(pieces.checkpoint), column_length(int(world.level.rows)))
        left, top = place_in_border(0, 0)
        checkpoint = {"column": column - left, "row": row - top}
    movers: dict[str, list[dict[str, float]]] = {"platforms": [], "wasps": []}
    for mover in world.movers[: world.level.mover_count]:
        place = dict(zip("xy", map(float, place_of(world, mover, 0)), strict=True))
        movers["wasps" if mover.is_wasp else "platforms"].append(
            place | {"width": float(mover.width)}
        )

    def those_left(areas: Any, gone: int) -> list[dict[str, int]]:
        left = (area for number, area in enumerate(areas) if not gone >> number & 1)
        return [{"column": int(area.left), "row": int(area.top)} for area in left]

    player = classic["player"] | {"climbing": bool(pieces.is_climbing)}
    player["on_ground"] &= not pieces.is_climbing
    return classic | {
        "player": player,
        "keys_held": int(pieces.keys_held),
        "keys": those_left(world.keys[: world.level.key_count], pieces.keys_taken),
        "doors": those_left(world.doors[: world.level.door_count], pieces.doors_opened),
        "checkpoint": checkpoint,
        **movers,
    }
