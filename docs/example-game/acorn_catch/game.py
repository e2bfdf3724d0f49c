"""Acorn Catch: move a basket under falling acorns. The field is one unit wide and high."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from grovegym.engine.episode import LOST, WON
from grovegym.engine.jit import kernel
from grovegym.engine.loops import Kernels
from grovegym.engine.random import uniform
from grovegym.engine.records import Bytes, Record, blank, copy_fields
from grovegym.engine.world import BaseWorld, Packer, Shared
from grovegym.game import Game, Options
from grovegym.render import Drawing, shapes
from grovegym.render.canvas import Canvas, showing
from grovegym.rulebook import Rulebook, Shelf
from grovegym.settings import Settings

TICKS_PER_SECOND = 60
HALF_BASKET = 0.12


class Rules(Settings):
    basket_speed: float = Field(gt=0, le=10, description="Field widths a second.")
    fall_speed: float = Field(ge=0.1, le=10, description="Field heights a second.")
    catches_to_win: int = Field(ge=1, le=100, description="One miss loses.")


class Config(Record):
    basket_speed: float
    fall_speed: float
    catches_to_win: int


class State(Record):
    direction: int
    basket_x: float
    acorn_x: float
    acorn_y: float


class World(BaseWorld):
    config: Shared[Config]
    state: State


@kernel
def reset(world: World) -> None:
    world.state.basket_x = 0.5
    world.state.acorn_x = uniform(world.episode.random)


@kernel
def act(world: World, action: int) -> None:
    world.state.direction = action - 1


@kernel
def tick(world: World) -> None:
    episode, config, state = world.episode, world.config, world.state
    moved = state.basket_x + state.direction * config.basket_speed / TICKS_PER_SECOND
    state.basket_x = min(max(moved, 0.0), 1.0)
    state.acorn_y += config.fall_speed / TICKS_PER_SECOND
    if state.acorn_y < 1:
        return
    if abs(state.acorn_x - state.basket_x) > HALF_BASKET:
        episode.status = LOST
    else:
        episode.score += 1
        episode.reward += 1.0
        if episode.score == config.catches_to_win:
            episode.status = WON
    state.acorn_x, state.acorn_y = uniform(episode.random), 0.0


@kernel
def observe(world: World, out: NDArray[np.float32]) -> None:
    out[0] = world.state.acorn_x - world.state.basket_x
    out[1] = world.state.acorn_y


@kernel
def draw(world: World, frame: Canvas) -> None:
    canvas, state = showing(frame, 0.0, 0.0, 1.0, 1.0), world.state
    shapes.gradient(canvas, 0.0, 1.0, 0x1E4D2B, 0x8FCB81)
    shapes.circle(canvas, state.acorn_x, state.acorn_y, 0.04, 0xFFB74D)
    shapes.rect(canvas, state.basket_x - HALF_BASKET, 0.94, 2 * HALF_BASKET, 0.06, 0x4E342E)


class AcornCatch(Game[World]):
    title = "Acorn Catch"
    ticks_per_second = TICKS_PER_SECOND
    default_frame_skip = 6
    rulebook = Rulebook(Rules, Shelf(Path(__file__).with_name("presets"), "preset"))
    kernels = Kernels("acorn_catch", World, reset, act, tick, observe)
    drawing = Drawing(draw, (400, 400))
    feature_count = 2
    rules: Rules

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.rules = self.rulebook.load(options.rules)
        self.action_names = ["left", "stay", "right"]
        packer = Packer(World)
        copy_fields(packer.share("config", blank(Config, 1))[0], self.rules)
        self.shared, self.state_bytes = packer.build()

    def describe(self, row: Bytes) -> dict[str, Any]:
        state = self.world(row).state
        return {"basket_x": float(state.basket_x), "acorn_x": float(state.acorn_x)}

    @property
    def step_budget(self) -> int:
        seconds = 2 * self.rules.catches_to_win / self.rules.fall_speed
        return 1 + int(seconds * TICKS_PER_SECOND / self.frame_skip)
