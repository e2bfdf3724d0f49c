"""Leaf Leap Quest for the engine."""

import dataclasses
import json
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from grovegym.engine.batch import Batch
from grovegym.engine.jit import kernel
from grovegym.engine.loops import Kernels
from grovegym.engine.records import blank, fill
from grovegym.errors import InputError
from grovegym.games.leaf_leap import state, tick
from grovegym.games.leaf_leap.extended.beetles import step_among_pieces
from grovegym.games.leaf_leap.extended.fitting import MOST_WAITING, fit_pieces
from grovegym.games.leaf_leap.extended.observe import prefetch_own_level, update_gem_features
from grovegym.games.leaf_leap.extended.packing import array_lengths
from grovegym.games.leaf_leap.game import EXTENDED_KERNELS, LeafLeap, LeafLeapOptions
from grovegym.games.leaf_leap.quest import draw, maze, rooms, well
from grovegym.games.leaf_leap.route import Scratch, follow_keys_in_order
from grovegym.games.leaf_leap.state import World
from grovegym.options import Flag
from grovegym.platformer.layout import Cell, Layout, Mover
from grovegym.platformer.pieces import DOOR, HANGING_SPIKES, KEY, SPIKES
from grovegym.platformer.terrain import TILE, cell_count
from grovegym.settings import Extra
from grovegym.spec.level_choice import LevelChoice

# The most in one room.
GEMS, BEETLES, MOVERS = 9, 3, 3
HEAP_ENTRIES = 512  # the edge of a search through rooms is a few dozen cells


@kernel
def reset(world: World) -> None:
    config = world.config
    if config.generated and config.tests_memory:
        well.seed_as_twins(world)
    tick.take_lives_and_number(world)
    world.state.pieces.is_dropping_in = config.tests_memory
    if config.generated:
        if config.tests_memory:
            well.generate_well(world)
        else:
            rooms.generate_quest(world)
        fit_pieces(world)
        update_gem_features(world)
        follow_keys_in_order(world, Scratch(world.survey, world.heap))
    tick.enter_level(world, step_among_pieces)


class QuestOptions(LeafLeapOptions):
    memory: Annotated[Extra[bool], Flag()] = Field(
        False,
        description="Levels whose arrow must be remembered at a fork, with one life and no guide.",
    )


class LeafLeapQuest(LeafLeap):
    title = "Leaf Leap Quest"
    options_model = QuestOptions
    kernels = dataclasses.replace(
        EXTENDED_KERNELS, name="quest", reset=reset, prefetch=prefetch_own_level
    )
    default_difficulty = (4, 8)
    makes_mazes = True
    max_difficulty = maze.MAX_DIFFICULTY
    gentle_weights: ClassVar = {"life": 0.1}
    extended_drawing = draw.DRAWING
    rule_formats: ClassVar[dict[str, str]] = {}  # the original cannot play its pieces

    options: QuestOptions

    def _pack(self) -> None:
        self.rules = self.rules.model_copy(update={"extended": True})
        if self.tests_memory:
            if self.rules.gems_needed and not self.level:
                raise InputError("gems_needed: with the option memory, most gems are out of reach")
            self.rules = self.rules.model_copy(update={"start_lives": 1})  # or it could try both
        super()._pack()

    @property
    def tests_memory(self) -> bool:
        return self.options.memory

    @property
    def feature_kernels(self) -> Kernels[World]:
        return type(self).kernels

    def layout(self, world: World) -> Layout:
        if self.level:
            return self.level
        made = super().layout(world)
        tiles = np.where(made.tiles == HANGING_SPIKES, np.int8(SPIKES), made.tiles.clip(KEY, DOOR))
        movers = (_unpacked(world, each) for each in world.movers[: world.level.mover_count])
        return dataclasses.replace(made, tiles=tiles, movers=tuple(movers))

    def recognised(self, choice: LevelChoice) -> LevelChoice:
        """A maze that is read back keeps its colours and its route, which its rows do not hold."""
        if choice.id is None or not 0 < (choice.difficulty or 0) <= self.max_difficulty:
            return choice
        difficulty = choice.difficulty, choice.difficulty
        game = self.spec.with_level(None, difficulty=difficulty).game
        batch = Batch(game, 1)
        fill(batch.world(0).episode.request, has_id=True, level_id=choice.id)
        batch.reset(batch.everyone())
        given = {"rows": list(choice.rows or ()), **json.loads(choice.beside_rows or "{}")}
        is_same = given.items() <= game.level_of(batch.memory[0]).items()
        return LevelChoice(choice.id, choice.difficulty) if is_same else choice

    def _longest_journeys(self) -> Iterable[state.Journey]:
        journey = blank(state.Journey, 1)[0]
        if self.tests_memory:
            fill(journey, tiles=sum(self._largest_generated()))
            return [journey]
        count, rules = maze.most_rooms(self.difficulty[1]), self.rules
        paces = min(speed for speed in (rules.platform_speed, rules.wasp_speed, 1e9) if speed)
        waiting = min(count * MOVERS * 2 * rooms.TALLEST * TILE / paces, MOST_WAITING)
        fill(journey, tiles=count * (rooms.WIDEST + rooms.TALLEST), springs=count, waiting=waiting)
        fill(journey, ladder_tiles=count * (rooms.TALLEST + rooms.FLOOR_DEPTH))
        return [journey]

    def _largest_generated(self) -> tuple[int, int]:
        if self.tests_memory:
            return well.columns_at(self.difficulty[1]), well.ROWS
        return rooms.largest_level(self.difficulty[1])

    def _generated_lengths(self) -> dict[str, int]:
        extent = self._largest_generated()
        scratch = {"heap": HEAP_ENTRIES, "survey": cell_count(*extent)}
        if self.tests_memory:
            gems = dict.fromkeys(("gems", "gems_taken"), extent[0])
            lengths = array_lengths(*extent, 0, 0, has_pieces=True)
            return lengths | gems | {"beetle_homes": 0, "beetles": 0} | scratch
        size, count = maze.size_at(self.difficulty[1]), maze.most_rooms(self.difficulty[1])
        return (
            array_lengths(*extent, size.keys, size.keys, has_pieces=True)
            | dict.fromkeys(("gems", "gems_taken"), count * GEMS)
            | dict.fromkeys(("beetle_homes", "beetles"), count * BEETLES)
            | {"movers": count * MOVERS, "corners": 3 * count * MOVERS}
            | {"rooms": size.across * size.down}
            | scratch
        )


def _unpacked(world: World, mover: state.Mover) -> Mover:
    corners: Any = np.asarray(world.corners)[mover.first_corner :][: mover.corner_count]
    cells = [Cell(int(x // TILE), int(y // TILE)) for x, y in corners[["x", "y"]].tolist()]
    column, row = cells[mover.home_corner]
    track = tuple(Cell(x - column, y - row) for x, y in cells)
    return Mover(Cell(column, row), int(mover.width // TILE), bool(mover.is_wasp), track)
