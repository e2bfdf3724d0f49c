"""The game, options and seed that the user of a command chose."""

import functools
import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym import registry
from grovegym.errors import InputError, ReadingWarning, suggest
from grovegym_cli.game_flags import PREFIX, GameCommand
from grovegym_cli.parsing import Command, set_parameters

if TYPE_CHECKING:
    from grovegym.env import GameEnv
    from grovegym.game import Game

AgentName = Annotated[
    str, typer.Option("--agent", help="A name from `grovegym list`, a run folder or a file.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one rule. Repeat it for more."),
]

_SET_BY_COMMANDS = {  # `gym.make` takes these too
    "max_episode_steps": "`eval` and `watch` take --max-steps",
    "render_mode": "`watch` shows a game",
}
# Commands that find their own levels. Reports print `watch` with the rules of a whole pack.
_ON_OTHER_LEVELS = ("pack", "generate", "watch")
# Commands that put other rules on top, which may switch a mechanic on.
_WITH_OTHER_RULES = ("sweep", "levers", "compare")


@dataclass(frozen=True)
class Choice:
    entry: registry.Entry
    options: dict[str, Any]
    seed: int

    def stopping_at(self, max_steps: int | None) -> "Choice":
        """A limit that the user gives takes the place of the level's own."""
        return replace(self, options={"time_limit": False} | self.options) if max_steps else self

    def make_env(self, **more_options: Any) -> "GameEnv":
        from grovegym.env import GameEnv

        return GameEnv(self.entry.entry_point, **self.options | more_options)

    def make_env_quietly(self) -> "GameEnv":
        """For a command that tells by itself how the level was read."""
        with warnings.catch_warnings(action="ignore", category=ReadingWarning):
            return self.make_env()


def _choose(
    flags: dict[str, Any],
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME",
            help="leaf-leap, slope-runner, grove-guard, or another from `grovegym list`.",
            autocompletion=lambda: list(registry.GAMES),
        ),
    ],
    seed: Annotated[int, typer.Option(min=0, help="Decides the levels.")] = 0,
    assignments: Assignments = None,
    env_options: Annotated[
        list[str] | None,
        typer.Option(
            "--option", metavar="KEY=VALUE", help="Any option of the env, as in reward=sparse."
        ),
    ] = None,
) -> Choice:
    from grovegym.rulebook import parse_assignment

    entry = registry.find(game)
    options = {**entry.options, **_read_options(entry, flags, env_options or [])}
    if assignments:
        options["rules"] = [*options.get("rules", []), *map(parse_assignment, assignments)]
    return Choice(entry, options, seed)


def _read_options(entry: registry.Entry, flags: dict[str, Any], pairs: list[str]) -> dict[str, Any]:
    from grovegym.rulebook import split_assignment
    from grovegym.spec.flags import typed_options

    game = entry.load()
    known = typed_options(game.options_model)
    texts = {
        key: list(value) if isinstance(value, list | tuple) else [_as_text(value)]
        for key, value in flags.items()
        if value not in (None, [], ())
    }
    for pair in pairs:
        key, text = split_assignment("--option", pair, "KEY=VALUE, as in reward=sparse")
        if (key := key.lower().replace("-", "_")) not in known:
            is_rule = key.partition(".")[0] in game.rulebook.model.model_fields
            advice = "it is a rule, so use --set" if is_rule else suggest(key, known)
            advice = _SET_BY_COMMANDS.get(key, advice)
            raise InputError(f"--option {key}: {game.title} has no such option; {advice}")
        if key in texts and not known[key].flag.repeats:
            raise InputError(f"--option: {key} is given twice")
        texts.setdefault(key, []).append(text)
    return {key: known[key].parse(typed) for key, typed in texts.items()}


def _as_text(value: Any) -> str:
    """A switch as TOML spells it, so that it is read back as a bool."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _with_effect(choice: Choice, command: str) -> Choice:
    """Refuses a --set that can have no effect on any level that the command will play."""
    from grovegym.rulebook import SET_FLAG, Layer, flattened, refuse_idle

    rules = choice.options.get("rules", [])
    keys = [key for each in rules if isinstance(each, Layer) for key, _ in flattened(each.values)]
    is_export = command == "rules" and "level" not in choice.options
    if not keys or is_export or command in _ON_OTHER_LEVELS:
        return choice  # the rulebook refuses what has no effect on any level
    for key in set(keys) & set(choice.options.get("randomize") or ()):
        raise InputError(f"{SET_FLAG}: {key}: this can have no effect, as --randomize draws it")
    rules = [each._replace(kind="change") if isinstance(each, Layer) else each for each in rules]
    unchecked = replace(choice, options=choice.options | {"rules": rules})
    try:
        with warnings.catch_warnings(action="ignore", category=ReadingWarning):
            variety = choice.entry.read(**unchecked.options)
    except InputError:
        return choice  # the command tells of it, or passes over the level
    games = [stage.game for stage in variety.listed]
    if command in _WITH_OTHER_RULES:
        keys = [key for key in keys if not any(_has_switch(each, key) for each in games)]
    refuse_idle(SET_FLAG, keys, games)
    return unchecked


def _has_switch(game: "Game[Any]", key: str) -> bool:
    why = game.rules.idle_rules(game).get(key)
    return bool(why and why.switch)


def takes_game(
    command: Command,
    game: str | None = None,
    implied: Callable[[dict[str, Any]], str] | None = None,
) -> Command:
    """Puts GAME and its options in place of a command's first parameter, which gets a Choice.

    With `implied`, GAME may be left out: that function then finds it from the other arguments.
    """
    _, named, *shared = inspect.signature(_choose).parameters.values()
    named = named.replace(default="") if implied else named
    own = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def with_choice(**given: Any) -> None:
        flags = {n.removeprefix(PREFIX): given.pop(n) for n in list(given) if n.startswith(PREFIX)}
        chosen = {parameter.name: given.pop(parameter.name) for parameter in shared}
        name = game or given.pop("game")
        choice = _choose(flags, implied(given) if implied and not name else name, **chosen)
        if not (given.get("pack") or given.get("replays")):  # these bring their own levels
            choice = _with_effect(choice, command.__module__.rpartition(".")[2])
        command(choice, **given)

    set_parameters(with_choice, [*own, *shared] if game else [named, *own, *shared])
    with_choice.parser = type("Parser", (GameCommand,), {"fixed_game": game})  # type: ignore[attr-defined]
    return with_choice


def takes_options_of(game: str) -> Callable[[Command], Command]:
    """As `takes_game`, for a command that is about one game."""
    return functools.partial(takes_game, game=game)
