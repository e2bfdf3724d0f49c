"""Leaf Leap's score bar, banners, sounds and climbing keys."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import kernel
from grovegym.games.leaf_leap.extended import observe as extended
from grovegym.games.leaf_leap.game import LeafLeap
from grovegym.games.leaf_leap.gem_goal import gems_needed
from grovegym.games.leaf_leap.pieces.ground import ground_around
from grovegym.games.leaf_leap.pieces.ladders import is_at_ladder
from grovegym.games.leaf_leap.state import World
from grovegym.platformer import view as keys
from grovegym.platformer.controls import DOWN, JUMP, NONE, UP
from grovegym.platformer.view import PlatformerView, has_jumped
from grovegym.render import sounds
from grovegym.render.controls import ARROW_SIGNS, ARROWS
from grovegym.render.hud import HAS_LOST, HAS_WON, Button, Figures, Hud, HudKernels, Label, Screen

HEART, GEM_COUNT = 0xFF6B6B, 0xFFD23F
MOST_HEARTS = 5
LEVEL = Label("centre", "Level {level}")
CLIMB_BUTTONS = tuple(
    Button("left thumb", ARROW_SIGNS[way], ARROWS[way], holds=bit)
    for way, bit in (("up", keys.UP_HELD), ("down", keys.DOWN_HELD))
)


class LeapFigures(Figures):
    level: float
    last_level: float  # that was cleared
    lives: float
    levels_cleared: float
    campaign: float
    gems: float  # of those that are needed
    gems_needed: float
    # The rest only tell `follow` what has changed.
    vy: float
    stomped: float
    key_count: float
    door_count: float
    checkpoint: float
    is_sliding: float


@kernel
def _count_bits(bits: int) -> int:
    count = 0
    for bit in range(64 if bits else 0):
        count += bits >> bit & 1
    return count


@kernel
def read(world: World, figures: LeapFigures) -> None:
    state, pieces = world.state, world.state.pieces
    figures.level, figures.lives, figures.vy = state.number, state.lives, state.hero.vy
    figures.levels_cleared, figures.campaign = state.levels_cleared, world.config.campaign
    figures.key_count = _count_bits(pieces.keys_taken)
    figures.door_count, figures.checkpoint = _count_bits(pieces.doors_opened), pieces.checkpoint
    figures.gems_needed, figures.is_sliding = gems_needed(world), state.hero.is_sliding
    figures.gems = figures.gems_needed - state.gems_left


@kernel
def follow(world: World, figures: LeapFigures) -> None:
    state, pieces, hero = world.state, world.state.pieces, world.state.hero
    has_scored, has_bounced = world.episode.score > figures.score, hero.vy < min(figures.vy, 0)
    stomped = figures.stomped
    if has_scored or has_bounced or state.lives != figures.lives:
        figures.stomped = 0
        for index in range(world.level.beetle_count):
            figures.stomped += not world.beetles[index].alive
    if state.levels_cleared > figures.levels_cleared:
        figures.sounds, figures.last_level = sounds.WIN, figures.level
        figures.interlude = state.number != figures.level and world.episode.status == PLAYING
        return
    if state.lives < figures.lives:
        figures.sounds = sounds.HURT if state.lives else sounds.LOSE
        return
    if figures.stomped > stomped:
        figures.sounds += sounds.STOMP
    elif has_scored:
        figures.sounds += sounds.GEM
    if pieces.is_thrown and has_bounced:
        figures.sounds += sounds.SPRING
    elif has_jumped(hero, figures.vy, world.config.rules.jump_speed):
        figures.sounds += sounds.JUMP
    if _count_bits(pieces.keys_taken) > figures.key_count:
        figures.sounds += sounds.KEY
    has_unlocked_flag = state.gems_left == 0 and figures.gems < figures.gems_needed
    if has_unlocked_flag or _count_bits(pieces.doors_opened) > figures.door_count:
        figures.sounds += sounds.DOOR
    if hero.is_sliding and not figures.is_sliding:
        figures.sounds += sounds.LAND
    if pieces.checkpoint != figures.checkpoint:
        figures.sounds += sounds.CHECKPOINT


@kernel
def steer(world: World, figures: LeapFigures) -> None:
    """No action is diagonal. At a ladder, up or down wins over a key to the side."""
    held, hero = int(figures.held), world.state.hero
    climb = int(held & keys.DOWN_HELD != 0) - int(held & keys.UP_HELD != 0)
    if climb != 0 and figures.action < JUMP:
        ground = ground_around(world, hero, world.state.pieces.doors_opened)
        if figures.action == NONE or is_at_ladder(hero, ground, climb):
            figures.action = DOWN if climb > 0 else UP


CLASSIC = Hud(
    labels=(
        Label("left", "Score {score}"),
        LEVEL,
        Label("right", "", f"lives>0 !lives>{MOST_HEARTS}", HEART, hearts="{lives}"),
        Label("right", "{lives}", f"lives>{MOST_HEARTS}", HEART, hearts="1"),
    ),
    screens=(
        Screen(HAS_LOST, "Game over", ("Level {level} · Score {score}",)),
        Screen(f"{HAS_WON} campaign", "Every level clear", ("Score {score}",)),
        Screen(HAS_WON, "Level {level} clear", ("Score {score}",)),
        Screen(
            "interlude",
            "Level {last_level} clear",
            ("Score {score}", "Get ready for a longer level"),
        ),
    ),
    buttons=keys.BUTTONS,
    chords=keys.CHORDS,
    instructions=(
        "Run right, jump the gaps and reach the flag",
        "Stomp on beetles and collect the gems",
        "Hold jump to go higher",
    ),
    keys_help=keys.KEYS_HELP,
)
EXTENDED = replace(
    CLASSIC,
    buttons=(*keys.RUN_BUTTONS, *CLIMB_BUTTONS, keys.JUMP_BUTTON),
    instructions=(
        "Find your way to the flag",
        "Stomp on beetles, but keep clear of wasps and spikes",
        "A key opens a door, and a lantern is a checkpoint",
    ),
    keys_help=("Arrows or WASD move, climb and drop. Space jumps",),
)
MEMORY_INSTRUCTIONS = (
    "As you fall down the well, look for the arrow of gems",
    "At the fork, take the shaft on the arrow's side",
    "The other ends in spikes, and you have one life",
)


class LeafLeapView(PlatformerView[World]):
    kernels = HudKernels(LeapFigures, read, follow, steer=steer)
    unshaded_top = 40

    game: LeafLeap

    @property
    def window_shape(self) -> tuple[int, int]:
        return (extended.COLUMNS, extended.ROWS) if self.game.is_extended else super().window_shape

    def declare(self) -> Hud:
        hud = self._with_moves_and_goal(EXTENDED if self.game.is_extended else CLASSIC)
        if self.game.level is None:
            return hud
        # A level from a file has no number.
        return replace(
            hud,
            labels=[label for label in hud.labels if label != LEVEL],
            screens=(
                Screen(HAS_LOST, "Game over", ("Score {score}",)),
                Screen(HAS_WON, "Level clear", ("Score {score}",)),
            ),
        )

    def _with_moves_and_goal(self, hud: Hud) -> Hud:
        game, rules, labels, lines = self.game, self.game.rules, [*hud.labels], [*hud.instructions]
        if game.gems_needed:
            count = ("" if game.level else "Level {level} · ") + "Gems {gems}/{gems_needed}"
            labels[labels.index(LEVEL)] = Label("centre", count, colour=GEM_COUNT)
            gems = game.gems_to_collect()
            has_flag = game.level is None or game.level.flag
            lines[0] = f"Collect {gems}, then reach the flag" if has_flag else f"Collect {gems}"
        if game.tests_memory and game.level is None:
            lines = [*MEMORY_INSTRUCTIONS]
        if rules.air_jumps:
            times = {1: "once", 2: "twice"}.get(rules.air_jumps, f"{rules.air_jumps} times")
            lines.append(f"You can jump again in mid-air, {times}")
        if rules.wall_jump:
            lines.append("Press against a wall to slide down it, and jump to kick off")
        return replace(hud, labels=tuple(labels), instructions=tuple(lines))

    @classmethod
    def played_as(cls, name: str, options: Mapping[str, Any]) -> str:
        """The original is the campaign, but that cannot play a file."""
        if name not in ("leaf-leap", "leaf-leap-campaign"):
            return name
        return "leaf-leap" if options.get("level") else "leaf-leap-campaign"
