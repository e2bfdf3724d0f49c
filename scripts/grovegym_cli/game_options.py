"""The options of every command that names a game."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym import registry
from grovegym.errors import InputError

if TYPE_CHECKING:
    from grovegym.env import GameEnv

Command = Callable[..., None]
AgentName = Annotated[
    str, typer.Option("--agent", help="A name from `grovegym list`, a run folder or a file.")
]


@dataclass(frozen=True)
class Choice:
    """The game, the env options and the seed that the user chose."""

    entry: registry.Entry
    options: dict[str, Any]
    seed: int

    def make_env(self, **more_options: Any) -> "GameEnv":
        from grovegym.env import GameEnv

        return GameEnv(self.entry.entry_point, **self.options | more_options)


def _option(text: str, *names: str, **details: Any) -> Any:
    return typer.Option(*names, help=text, show_default=False, **details)


def _choose(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME",
            help="leaf-leap, slope-runner, grove-guard, or another from `grovegym list`.",
            autocompletion=lambda: list(registry.GAMES),
        ),
    ],
    rules: Annotated[
        list[str] | None, _option("A preset or a TOML file. Repeat it to stack them.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        _option("Change one rule, as in towers.dart.cost=60.", "--set", metavar="KEY=VALUE"),
    ] = None,
    level: Annotated[str | None, _option("A shipped level, a file, or `random`.")] = None,
    layer: Annotated[str | None, _option("The ground layer of a Tiled map.")] = None,
    slope_tiles: Annotated[
        list[str] | None,
        _option("An unmarked map's slopes: rising=4,5, falling=6, or none.", metavar="KIND=IDS"),
    ] = None,
    difficulty: Annotated[
        str | None, _option("A platformer's level number, or a range such as 1-5.")
    ] = None,
    start_level: Annotated[int | None, _option("The first of a set of generated levels.")] = None,
    num_levels: Annotated[int | None, _option("How many levels that set has.")] = None,
    frame_skip: Annotated[int | None, _option("Ticks per step.")] = None,
    obs_type: Annotated[str | None, _option("What the agent sees: features or pixels.")] = None,
    scenario: Annotated[
        str | None, _option("Grove Guard: hold the player to no-upgrades, corners or darts-only.")
    ] = None,
    barred: Annotated[
        list[str] | None, _option("Grove Guard: bar a tower, upgrade, sell or target.", "--bar")
    ] = None,
    seed: Annotated[int, _option("Decides the levels. Default: 0.", min=0)] = 0,
) -> Choice:
    from grovegym.rulebook import parse_assignment

    options = {
        "rules": [*(rules or []), *map(parse_assignment, assignments or [])] or None,
        "level": level,
        "layer": layer,
        "slope_tiles": _parse_slope_tiles(slope_tiles) if slope_tiles else None,
        "difficulty": difficulty,
        "start_level": start_level,
        "num_levels": num_levels,
        "frame_skip": frame_skip,
        "obs_type": obs_type,
        "scenario": scenario,
        "barred": barred or None,
    }
    given = {name: value for name, value in options.items() if value is not None}
    return Choice(registry.find(game), given, seed)


def takes_game(command: Command, game: str | None = None) -> Command:
    """Puts GAME and its options in place of a command's first parameter, which gets a Choice."""
    shared = dict(inspect.signature(_choose).parameters)
    fixed: dict[str, Any] = {"game": game} if game else {}
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def with_choice(**given: Any) -> None:
        chosen = {name: given.pop(name) for name in shared if name not in fixed}
        command(_choose(**chosen, **fixed), **given)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in [shared["game"], *own, *list(shared.values())[1:]]
        if parameter.name not in fixed
    ]
    with_choice.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_choice.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_choice


def takes_options_of(game: str) -> Callable[[Command], Command]:
    """As `takes_game`, for a command that is about one game."""
    return functools.partial(takes_game, game=game)


def _parse_slope_tiles(texts: list[str]) -> dict[str, list[int]]:
    tiles: dict[str, list[int]] = {}
    for text in texts:
        if match := re.fullmatch(r"(.+)=([\d, ]{1,999})", text):
            tiles.setdefault(match[1].strip(), []).extend(map(int, re.findall(r"\d+", match[2])))
        elif text.lower() != "none":
            raise InputError(f"--slope-tiles: expected rising=IDS or falling=IDS, got {text!r}")
    return tiles
