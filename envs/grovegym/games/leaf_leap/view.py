"""Leaf Leap's score bar, banners and sounds."""

from collections.abc import Mapping
from typing import Any

from grovegym.engine.episode import WON
from grovegym.games.leaf_leap.draw import FLAG
from grovegym.games.leaf_leap.extended import observe as extended
from grovegym.games.leaf_leap.game import LeafLeap
from grovegym.games.leaf_leap.pieces.ground import ground_around
from grovegym.games.leaf_leap.pieces.ladders import is_at_ladder
from grovegym.games.leaf_leap.state import World
from grovegym.platformer.controls import DOWN, JUMP, NONE, UP
from grovegym.platformer.view import PlatformerControls, PlatformerView, has_jumped
from grovegym.render.canvas import faded
from grovegym.render.pen import Pen
from grovegym.render.view import Banner

UP_KEYS, DOWN_KEYS = {"up", "w", "pad up"}, {"down", "s", "pad down"}


INK = faded(0x141E3C, 0.8)
MOST_HEARTS = 10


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


class LeafLeapView(PlatformerView[World]):
    unshaded_top = 40

    game: LeafLeap

    @property
    def window_shape(self) -> tuple[int, int]:
        return (extended.COLUMNS, extended.ROWS) if self.game.is_extended else super().window_shape

    def draw_hud(self, pen: Pen, world: World) -> None:
        width, lives = self.whole.width, int(world.state.lives)
        pen.text(f"Score {world.episode.score}", 12, 20, 16, INK)
        pen.text(f"Level {world.state.number}", width / 2, 20, 16, INK, "centre")
        for heart in range(lives if lives <= MOST_HEARTS else 1):
            pen.heart(width - 20 - 18 * heart, 20, 15, FLAG)
        if lives > MOST_HEARTS:
            pen.text(str(lives), width - 32, 20, 16, FLAG, "right")

    def end_banner(self, world: World) -> Banner:
        number, score = world.state.number, world.episode.score
        if world.episode.status != WON:
            return Banner("Game over", (f"Level {number} · Score {score}",))
        title = "Every level clear" if world.config.campaign else f"Level {number} clear"
        return Banner(title, (f"Score {score}",))

    def interlude(self, before: World, after: World) -> Banner | None:
        if after.state.number == before.state.number:
            return None
        lines = f"Score {after.episode.score}", "Get ready for a longer level"
        return Banner(f"Level {before.state.number} clear", lines)

    def sounds(self, before: World, after: World) -> list[str]:
        old, new = before.state, after.state
        if new.levels_cleared > old.levels_cleared:
            return ["win"]
        if new.lives < old.lives:
            return ["hurt" if new.lives else "lose"]
        awake, thrown = range(new.first_awake, new.end_awake), new.pieces.is_thrown
        happened = {
            "jump": has_jumped(old.hero, new.hero, after.config.rules.jump_speed) and not thrown,
            "spring": thrown and new.hero.vy < old.hero.vy,
            "key": new.pieces.keys_taken != old.pieces.keys_taken,
            "door": new.pieces.doors_opened != old.pieces.doors_opened,
            "checkpoint": new.pieces.checkpoint != old.pieces.checkpoint,
            "stomp": any(before.beetles[n].alive and not after.beetles[n].alive for n in awake),
            "gem": bytes(before.gems_taken) != bytes(after.gems_taken),
        }
        return [name for name, did in happened.items() if did]

    @classmethod
    def played_as(cls, name: str, options: Mapping[str, Any]) -> str:
        """The original is the campaign, but that cannot play a file."""
        if name not in ("leaf-leap", "leaf-leap-campaign"):
            return name
        return "leaf-leap" if options.get("level") else "leaf-leap-campaign"

    def controls(self) -> PlatformerControls[World]:
        if self.game.is_extended:
            return ClimbingControls(
                "Find your way to the flag",
                "Stomp on beetles, but keep clear of wasps and spikes",
                "A key opens a door, and a lantern is a checkpoint",
            )
        return PlatformerControls(
            "Run right, jump the gaps and reach the flag",
            "Stomp on beetles and collect the gems",
            "Hold jump to go higher",
        )
