"""Leaf Leap as text: the scene, and the rules in words or as the tutorial's JavaScript."""

import math
from typing import Any

import numpy as np

from grovegym.engine.records import Bytes
from grovegym.games.leaf_leap.game import LeafLeap
from grovegym.games.leaf_leap.gem_goal import is_won_by_gems
from grovegym.games.leaf_leap.hero import THIS_TICK
from grovegym.games.leaf_leap.pieces.movers import place_of
from grovegym.games.leaf_leap.state import (
    BEETLE_HEIGHT,
    BEETLE_WIDTH,
    HERO_HEIGHT,
    HERO_WIDTH,
    TICKS_PER_SECOND,
    World,
)
from grovegym.platformer.jump import height_of
from grovegym.platformer.layout import NO_FLAG, Cell, joined_cells
from grovegym.platformer.pieces import Piece
from grovegym.platformer.terrain import TILE
from grovegym.platformer.text_view import AIR, Mark, PlatformerTextView, Window, nearest_first
from grovegym.render.text_view import number
from grovegym.rules_text import changed_rules, constants
from grovegym.rules_text import script as whole_script

_LINES = (  # as the tutorial groups its constants
    {"GRAVITY": "gravity"},
    {"RUN_SPEED": "run_speed"},
    {
        "GROUND_ACCEL": "ground_acceleration",
        "AIR_ACCEL": "air_acceleration",
        "FRICTION": "friction",
    },
    {"JUMP_SPEED": "jump_speed"},
    {"MAX_FALL": "max_fall_speed"},
    {"COYOTE_TIME": "coyote_time"},
    {"JUMP_BUFFER": "jump_buffer"},
)
_FOR_PIECES = ("climb_speed", "spring_speed", "platform_speed", "wasp_speed")


class LeafLeapTextView(PlatformerTextView[World]):
    hero_size = HERO_WIDTH, HERO_HEIGHT

    game: LeafLeap

    def scene(self, row: Bytes, description: dict[str, Any]) -> list[str]:
        self.game.wake_beetles(row := row.copy())
        return super().scene(row, description)

    def feet(self, player: dict[str, Any]) -> tuple[float, float]:
        return player["x"] + HERO_WIDTH / 2, player["y"] + HERO_HEIGHT

    def status(self, world: World, description: dict[str, Any]) -> list[str]:
        status = [f"lives {description['lives']}"]
        if description.get("doors") or description.get("keys_held"):
            status.append(f"keys held {description['keys_held']}")
        if self.game.gems_needed:
            status.append(f"gems still needed {description['gems_needed']}")
        return status

    def goal(self, world: World, flag: str) -> str:
        if not self.game.is_guided and world.level.flag_column != NO_FLAG:
            flag = "the flag"  # without its place
        if is_won_by_gems(world):
            return "collect the gems"
        return f"collect the gems, then {flag}" if world.state.gems_left else flag

    def moves(self, player: dict[str, Any]) -> list[str]:
        moves = [f"air jumps left {player['air_jumps']}"] if "air_jumps" in player else []
        if player.get("wall"):
            side = "left" if player["wall"] < 0 else "right"
            moves.append(f"{'sliding down' if player['sliding'] else 'at'} a wall on the {side}")
        return moves

    def add_things(self, window: Window, world: World, description: dict[str, Any]) -> list[str]:
        hero = [at / TILE for at in self.feet(description["player"])]
        keys, gems = description.get("keys", []), description["gems"]
        if not self.game.is_guided:
            keys, gems = (
                [at for at in places if window.holds(at["column"], at["row"])]
                for places in (keys, gems)
            )
        for character, places in (("*", gems), ("k", keys)):
            for place in places:
                window.put(Mark(character, place["column"], place["row"]))
        kinds = {
            "Beetles": self._add_beetles(window, world, hero),
            # With the guide, these two even out of view, as the flag is.
            "Keys": _in_cells(keys, hero),
            "Gems": _in_cells(gems, hero) if world.state.gems_left else [],
        }
        if self.game.is_extended:
            _clear_opened_doors(window, description)
            count = len(description["platforms"]) + len(description["wasps"])
            kinds |= _add_movers(window, world, count, hero)
        return [f"{kind}: {nearest_first(places)}" for kind, places in kinds.items() if places]

    def _add_beetles(
        self, window: Window, world: World, hero: list[float]
    ) -> list[tuple[float, str]]:
        beetles, places = np.asarray(world.beetles)[: world.level.beetle_count], []
        for left, top, vx in beetles[beetles["alive"]][["x", "y", "vx"]].tolist():
            x, y = (left + BEETLE_WIDTH / 2) / TILE, (top + BEETLE_HEIGHT) / TILE
            if window.holds(x, middle := y - BEETLE_HEIGHT / 2 / TILE):
                window.put(Mark("b", math.floor(x), math.floor(middle)))
                text = f"{_place(x, y)} vx={number(vx / TILE, 1)}"
                places.append((math.dist(hero, (x, y)), text))
        return places

    def briefing(self, world: World) -> list[str]:
        rules = world.config.rules
        aim = "Clear every level" if world.config.campaign else "Reach the goal"
        finish = "passing its column" if self.game.rules.finish == "line" else "touching its pole"
        run_up = rules.run_speed / rules.ground_acceleration
        aim = f"{aim}. A flag is reached by {finish}"
        if is_won_by_gems(world):
            aim = f"Collect {self.game.gems_to_collect()} to win. There is no flag"
        elif self.game.gems_needed:
            aim += f", and counts only once you have collected {self.game.gems_to_collect()}"
        lines = [
            f"{aim}. Lives at the start: {rules.start_lives}. "
            "Falling down a pit costs one, and losing the last ends the game.",
            *self.basics(world),
            f"* is a gem, worth {rules.gem_score} points. b is a beetle, which walks to and fro. "
            f"Landing on it kills it, for {rules.stomp_score} points. Any other touch costs a "
            "life, unless you are invulnerable.",
            f"Reaching full speed takes {number(run_up)} s. A full jump needs jump held all the "
            f"way up: letting go cuts the upward speed to {rules.short_hop:.0%} of the take-off's. "
            "To jump again, first take an action without jump.",
        ]
        if self.game.tests_memory:
            lines.append("Your actions do nothing until you first land.")
        if self.game.tests_memory and self.game.level is None:
            lines.append(
                "You fall past an arrow made of gems. Later come two shafts: the one on the "
                "arrow's side leads to the flag, and the other to spikes."
            )
        if rules.air_jumps:
            lines.append(
                f"Air jumps before landing: {rules.air_jumps}. Press jump again in mid-air for "
                "another full jump from where you are. It gains the most height at the top."
            )
        if rules.wall_jump:
            lines.append(
                "In the air, holding towards a wall slows your fall to "
                f"{number(rules.wall_slide_speed / TILE, 1)} tiles a second. A new press of jump "
                "beside a wall is a full jump, up and away from it at running speed, as often as "
                "you like. The level's edges are no such walls."
            )
        if rules.fall_gravity != 1:
            lines.append(f"On the way down, gravity is {rules.fall_gravity:g} times as strong.")
        if self.game.is_extended:
            climb = number(rules.climb_speed / TILE)
            throw = number(height_of(self.game.jump_of(rules), rules.spring_speed) / TILE, 1)
            prompts = filter(None, (piece.info.prompt for piece in Piece))
            lines += [prompt.format(climb=climb, throw=throw) for prompt in prompts]
        return lines


def _clear_opened_doors(window: Window, description: dict[str, Any]) -> None:
    """The level's rows show every door, and the description has the top left of each shut one."""
    if "D" not in window.cells.values():
        return
    rows, shut = window.level, {Cell(**door) for door in description["doors"]}
    cells = [Cell(x, y) for y, row in enumerate(rows) for x, at in enumerate(row) if at == "D"]
    for door in joined_cells(cells):
        if Cell(min(at.column for at in door), min(at.row for at in door)) not in shut:
            for cell in door:
                window.put(Mark(AIR, *cell))


def _add_movers(
    window: Window, world: World, count: int, hero: list[float]
) -> dict[str, list[tuple[float, str]]]:
    kinds: dict[str, list[tuple[float, str]]] = {"Moving platforms": [], "Wasps": []}
    for mover in world.movers[:count]:
        (left, top), (left_before, top_before) = (
            (at / TILE for at in place_of(world, mover, ticks_ago)) for ticks_ago in (0, 1)
        )
        width, row = round(mover.width / TILE), math.floor(top + 0.5)
        columns = [math.floor(left + 0.5) + cell for cell in range(width)]
        if not any(window.holds(column, row) for column in columns):
            continue
        for column in columns:
            window.put(Mark("w" if mover.is_wasp else "M", column, row))
        vx, vy = (TICKS_PER_SECOND * step for step in (left - left_before, top - top_before))
        span = f"x={number(left, 1)} to {number(left + width, 1)} y={number(top, 1)}"
        where = _place(left + 0.5, top + 1) if mover.is_wasp else span
        words = f"{where} vx={number(vx, 1)} vy={number(vy, 1)}"
        kinds["Wasps" if mover.is_wasp else "Moving platforms"].append(
            (math.dist(hero, (left, top)), words)
        )
    return kinds


def _in_cells(things: list[dict[str, int]], hero: list[float]) -> list[tuple[float, str]]:
    places = ((thing["column"] + 0.5, thing["row"] + 1) for thing in things)
    return [(math.dist(hero, at), _place(*at)) for at in places]


def _place(x: float, y: float) -> str:
    return f"x={number(x, 1)} y={number(y, 1)}"


def script(game: LeafLeap) -> str:
    rules = game.rules.model_dump()
    # At 0, the tutorial's hero could never jump.
    rules["coyote_time"] = rules["coyote_time"] or 0.001
    rules["jump_buffer"] = max(rules["jump_buffer"], THIS_TICK)
    code = [constants(**{name: rules.pop(key) for name, key in line.items()}) for line in _LINES]
    unused = ["finish"] if game.is_extended else ["finish", *_FOR_PIECES]
    ignored = list(changed_rules(game, [key for key in rules if key not in unused]))
    if game.level and game.level.flag and game.rules.finish == "pole":
        ignored.append(("finish", "The hero must touch the flag's pole, not just pass its column."))
    if game.level:
        ignored.append(("level", "The level is drawn by hand. The tutorial makes up its own."))
    where = "In the tutorial's page, they replace the lines from GRAVITY to JUMP_BUFFER."
    return whole_script(game, where, code, ignored)
