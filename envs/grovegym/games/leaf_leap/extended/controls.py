"""The keys for a level with pieces, where up climbs and does not jump."""

from grovegym.games.leaf_leap.pieces.ground import ground_around
from grovegym.games.leaf_leap.pieces.ladders import is_at_ladder
from grovegym.games.leaf_leap.state import World
from grovegym.platformer.controls import DOWN, JUMP, NONE, UP
from grovegym.platformer.view import PlatformerControls

UP_KEYS, DOWN_KEYS = {"up", "w", "pad up"}, {"down", "s", "pad down"}


class ClimbingControls(PlatformerControls[World]):
    keys_help = "Arrows or WASD move, climb and drop. Space jumps"

    def _action_for(self, keys: set[str], world: World) -> int:
        """No action is diagonal. At a ladder, up or down wins over a key to the side."""
        action, hero = super()._action_for(keys - UP_KEYS, world), world.state.hero
        climb = bool(keys & DOWN_KEYS) - bool(keys & UP_KEYS)
        ground = ground_around(world, hero, world.state.pieces.doors_opened)
        if climb and (action == NONE or (action < JUMP and is_at_ladder(hero, ground, climb))):
            return DOWN if climb > 0 else UP
        return action
