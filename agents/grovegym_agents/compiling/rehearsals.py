"""Small uses of each feature, through the same calls as the commands make.

So a loop is compiled for the very types that it will be given, and nothing here names a loop or a
game. Sizes, rules and levels are data to a loop, and never part of its type.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grovegym import registry
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.game import Game
from grovegym.render import level_picture
from grovegym.vector import GameVectorEnv
from grovegym.web.viewer import Viewer
from grovegym_agents.catalog import agent_names, load
from grovegym_agents.labels import Labeller
from grovegym_agents.registry import agent_factories, rehearsal_levels, training_of
from grovegym_agents.search.planner import Planner

_TINY_RUN = {"steps": 16, "n_envs": 4, "n_steps": 4, "batch_size": 16, "eval_episodes": 1}


class Form(NamedTuple):
    """A game under one of its presets, which may choose other kernels than the default does."""

    game: str
    preset: str | None

    def __str__(self) -> str:
        return f"{self.game} ({self.preset})" if self.preset else self.game

    @property
    def game_type(self) -> type[Game[Any]]:
        return registry.find(self.game).load()

    def options(self, **more: Any) -> dict[str, Any]:
        return {"rules": self.preset, **more} if self.preset else more

    def started(self, **more: Any) -> GameEnv:
        env = GameEnv(registry.find(self.game).read(**self.options(**more)))
        env.reset(seed=0)
        return env


def _registered_for_agents(game: type) -> object:
    return agent_factories(game), rehearsal_levels(game)


def steps(form: Form, **options: Any) -> None:
    env = form.started(**options)
    env.action_masks()
    env.describe()
    envs = GameVectorEnv(env.game.spec, 2)
    envs.reset(seed=0)
    envs.step(np.zeros(2, np.int64))
    envs.set_starts([env.get_state()])
    envs.reset()
    env.step(0)


def levels(form: Form) -> None:
    """Reading the shipped levels, and drawing levels and rules at a reset."""
    game = form.started().game
    names = [env.game.options.level for env in _on_levels(form, game.level_names())]
    live = {path.rpartition(".")[2] for path in game.live_rules}
    numbers = {rule: value for rule, value in game.rules if type(value) in (int, float)}
    for rules in (numbers.keys() & live, numbers.keys() - live):
        ranges = ({rule: (numbers[rule], numbers[rule] + 1)} for rule in sorted(rules))
        _start_once(form, "randomize", ranges)
    _start_once(form, "level", map(list, pairwise(names)))


def _start_once(form: Form, option: str, values: Iterable[object]) -> None:
    """With the first of these values that the game takes."""
    for value in values:
        with suppress(InputError):
            form.started(**{option: value})
            return


def pixels(form: Form) -> None:
    steps(form, obs_type="pixels")


def pictures(form: Form) -> None:
    env = form.started()
    level_picture(env.game, env.batch.row(0))
    if find_spec("pygame"):
        from grovegym.display.playback import Playback
        from grovegym.render.view import view_of

        view = view_of(env.game)
        view.frame(next(Playback(view, 30).step(env.batch.row(0), 0)).row)


def browser(form: Form) -> None:
    Viewer().add(form.started(), 0, [])


def agents(form: Form) -> None:
    """Each one's first move. They play a level from a file in other ways than a generated one."""
    for env in _on_each_kind_of_level(form):
        for name in agent_names(form.game_type):
            observation, _ = env.reset(seed=0)
            with suppress(InputError):  # a shipped policy may not fit these rules
                agent = load(name, env)
                if isinstance(agent, Planner):
                    agent.solve(brief=True)
                else:
                    agent.reset()
                    agent.act(observation)
        with suppress(InputError):  # the game may have no scripted agent
            Labeller(env).label()


def _on_each_kind_of_level(form: Form) -> Iterator[GameEnv]:
    """The default, the smallest shipped level with the same kernels, and any registered ones."""
    yield (default := form.started())
    shipped = _on_levels(form, form.game_type.level_names())
    alike = [env for env in shipped if env.game.kernels == default.game.kernels]
    yield from sorted(alike, key=lambda env: len(env.game.shared))[:1]
    yield from _on_levels(form, rehearsal_levels(form.game_type))


def _on_levels(form: Form, names: Iterable[str | Path]) -> Iterator[GameEnv]:
    for name in names:
        with suppress(InputError):  # not every relative of a game plays its levels
            yield form.started(level=name)


def trainer(form: Form) -> None:
    """The game's own network with a teacher, and then the other kinds of network."""
    from grovegym_agents.learning.run_folder import Run
    from grovegym_agents.learning.training import train

    cases: list[tuple[dict[str, Any], dict[str, Any]]] = [
        ({}, {}),
        ({}, {"teacher": "scripted", "demonstrations": 3, "imitation_share": 0.5}),
        ({}, {"network": "separate", "ramps": []}),
        ({"obs_type": "pixels"}, {}),
    ]
    for options, settings in cases:
        overrides = _TINY_RUN | {"threads": 1, "teacher": "none"} | settings
        # The game may have no such teacher or no drawing, or its teacher may not win.
        with tempfile.TemporaryDirectory() as folder, suppress(InputError):
            run = Run.create(Path(folder, "run"), form.game, form.options(**options), overrides)
            train(run, "cpu")


class Rehearsal(NamedTuple):
    title: str
    run: Callable[[Form], None]
    needs_drawing: bool = False
    needs_module: str | None = None  # of an extra
    registered: Callable[[type], object] = str  # of a game: all that it uses, beside the kernels

    def needed_among(self, forms: list[Form]) -> list[Form]:
        """Of forms with the same kernels."""
        if self.needs_module and find_spec(self.needs_module) is None:
            return []
        distinct: dict[tuple[str, object], Form] = {}
        for form in forms:
            game = form.game_type
            if game.drawing is not None or not self.needs_drawing:
                key = repr(self.registered(game)), form.preset if self.needs_drawing else None
                distinct.setdefault(key, form)
        return list(distinct.values())


# In this order, since the later ones load what the first has compiled.
REHEARSALS = (
    Rehearsal("steps", steps),
    Rehearsal("solver and bots", agents, registered=_registered_for_agents),
    Rehearsal("levels", levels),
    Rehearsal("pixel observations", pixels, needs_drawing=True),
    Rehearsal("pictures", pictures, needs_drawing=True),
    Rehearsal("training", trainer, needs_module="sb3_contrib", registered=training_of),
    Rehearsal("WebAssembly", browser, needs_drawing=True),
)
