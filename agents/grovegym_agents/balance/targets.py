"""Targets files: what a designer wants of a game, in TOML."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from grovegym import registry
from grovegym.errors import InputError
from grovegym.files import read_toml, tracking_files, user_path
from grovegym.rulebook import Shelf, flattened, undotted
from grovegym.settings import SettingError, Settings
from grovegym_agents.balance.packs import Level, Pack, read_pack
from grovegym_agents.balance.setup import Setup
from grovegym_agents.catalog import agent_names, names_code
from grovegym_agents.registry import TARGETS_FOLDERS

Share = Annotated[float, Field(ge=0, le=1)]
Episodes = Annotated[int, Field(ge=1, le=10**7)]

_KINDS = {  # the key that gives a target its kind, and the keys that it needs
    "win_rate": ("player",),
    "result": ("player",),
    "figure": ("player", "between"),
    "solvable": (),
    "barring": ("costs",),
    "max_drop": ("player",),
}


class Place(Settings):
    """Options of the env. A target's own take the place of the file's."""

    level: str | None = None
    pack: str | None = None  # in place of a level: each of its levels in turn
    layer: str | None = None
    difficulty: Any = None
    frame_skip: int | None = None
    scenario: str | None = None
    barred: Any = None


class Target(Place):
    name: str | None = None
    player: str | None = None
    episodes: Episodes | None = None
    wave: int | None = Field(None, ge=1)
    win_rate: tuple[Share, Share] | None = None
    result: Literal["wins", "loses"] | None = None
    figure: str | None = Field(None, min_length=1)
    between: tuple[float, float] | None = None
    solvable: int | None = Field(None, ge=1, le=10**6)
    budget: int | None = Field(None, ge=1, le=10**15)
    barring: str | None = None
    costs: Share | None = None
    effort: float = Field(1, gt=0, le=1000)
    max_drop: Share | None = None

    @model_validator(mode="before")
    @classmethod
    def _true_is_one_level(cls, values: Any) -> Any:
        is_true = isinstance(values, Mapping) and values.get("solvable") is True
        return {**values, "solvable": 1} if is_true else values

    @field_validator("player")
    @classmethod
    def _is_not_code(cls, player: str | None) -> str | None:
        if player and names_code(player.strip()):
            raise ValueError(
                f"{player!r:.80} names code, which a targets file may not run; "
                "use a bot's name or a player file"
            )
        return player

    @field_validator("result", mode="before")
    @classmethod
    def _in_any_case(cls, result: Any) -> Any:
        return result.lower() if isinstance(result, str) else result

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = [key for key in _KINDS if getattr(self, key) is not None]
        if len(kinds) != 1:
            raise ValueError(f"a target has exactly one of {', '.join(_KINDS)}")
        for key in ("player", "between", "costs"):
            if (getattr(self, key) is None) == (is_needed := key in _KINDS[kinds[0]]):
                raise SettingError(key, f"{'needed' if is_needed else 'of no use'} with {kinds[0]}")
        for key, kind in ("budget", "solvable"), ("effort", "barring"):
            if key in self.model_fields_set and kind not in kinds:
                raise SettingError(key, f"of no use with {kinds[0]}")
        if self.wave and (not self.player or "max_drop" in kinds):
            raise SettingError("wave", f"of no use with {kinds[0]}")
        for key in ("win_rate", "between"):
            if (ends := getattr(self, key)) and ends[0] > ends[1]:
                raise SettingError(key, f"the low end {ends[0]:g} is above the high end")
        return self


class Document(Place):
    format: Literal[1] = 1
    game: str
    rules: list[str | dict[str, Any]] = Field(default_factory=list)
    episodes: Episodes = 400
    seed: int = Field(0, ge=0, le=2**60)
    target: list[Target] = Field(min_length=1, max_length=1000)
    tune: dict[str, tuple[float, float]] = Field(default_factory=dict)

    @field_validator("rules", mode="before")
    @classmethod
    def _one_is_a_list(cls, rules: Any) -> Any:
        return rules if isinstance(rules, list) else [rules]

    @field_validator("tune", mode="before")
    @classmethod
    def _keys_are_dotted(cls, tune: Any) -> Any:
        return dict(flattened(undotted(tune))) if isinstance(tune, Mapping) else tune


class Aim(NamedTuple):
    """A target on one level. One that covers a pack has an aim for each level."""

    number: int  # of the target, from 1
    target: Target
    setup: Setup
    level: str = ""  # its name in the pack
    before: Level | None = None  # for `max_drop`


class Targets(NamedTuple):
    source: str  # for messages
    document: Document
    setup: Setup
    goals: list[Aim]
    inputs: frozenset[Path] = frozenset()  # the files that all this was read from
    packs: tuple[Pack, ...] = ()  # one for each target that covers a pack

    @property
    def unloaded(self) -> tuple[Level, ...]:
        levels = (level for pack in self.packs for level in pack.levels if level.error)
        return tuple({level.source: level for level in levels}.values())


def read_targets(
    name: str | os.PathLike[str], rules: list[Any] | None = None, changes: list[Any] | None = None
) -> Targets:
    """Reads a targets file for `check` and `tune`, with every file that it names.

    Args:
        name: The file, or the shipped "balanced".
        rules: Presets, files or dicts that take the place of the file's rules.
        changes: More of those, to go on top of either.
    """
    with tracking_files() as use:
        targets = _read(Shelf(TARGETS_FOLDERS, "targets file").find(name), rules, changes)
    return targets._replace(inputs=frozenset(use.inputs))


def _read(path: Path, rules: list[Any] | None, changes: list[Any] | None) -> Targets:
    try:
        document = Document.checked(read_toml(path))
    except SettingError as error:
        raise InputError(f"{path}: {_counted_from_one(error)}") from None

    where = str(path)
    try:
        game = registry.find(document.game).load()

        def located(name: Any, shipped: list[str]) -> Any:
            """A file's name is relative to the targets file."""
            if not isinstance(name, str) or name.lower() in shipped:
                return name
            beside = path.parent / user_path(name)
            return str(beside) if beside.suffix or beside.exists() else name

        def options(place: Place) -> dict[str, Any]:
            given = {key: getattr(place, key) for key in Place.model_fields if key != "pack"}
            given["level"] = located(place.level, [*game.level_names(), "random"])
            return {key: value for key, value in given.items() if value is not None}

        own = [located(source, game.rulebook.presets.names()) for source in document.rules]
        layers = [*(rules or own), *(changes or [])]
        if document.pack and document.level:
            raise InputError("pack: it takes the place of `level`, so keep one of them")
        shared = options(document) | {"rules": layers}
        for_any_level = {"rules": layers} if document.pack else shared  # `layer` needs a level
        setup, goals = Setup.of(document.game, **for_any_level), []
        packs = []
        for number, target in enumerate(document.target, 1):
            where = f"{path}: target {number}"
            player = located(target.player, agent_names(game))
            target = target.model_copy(update={"player": player})
            if target.pack and target.level:
                raise InputError("pack: it takes the place of `level`, so keep one of them")
            if folder := target.pack or (None if target.level else document.pack):
                chosen = shared | options(target) | {"level": None}
                pack = read_pack(document.game, path.parent / user_path(folder), **chosen)
                pack.require_a_level()
                goals += _aims(number, target, pack)
                packs.append(pack)
            elif target.max_drop is not None:
                raise InputError("max_drop: it compares the levels of a pack, so name a `pack`")
            else:
                chosen = (options(document) if document.pack else {}) | options(target)
                goals.append(Aim(number, target, setup.with_options(**chosen)))
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return Targets(str(path), document, setup, goals, packs=tuple(packs))


def _aims(number: int, target: Target, pack: Pack) -> list[Aim]:
    aims = [Aim(number, target, setup, name) for name, setup in pack.loaded.items()]
    if target.max_drop is None:
        return aims
    if len(pack.levels) < 2:
        raise InputError(f"max_drop: {pack.path} has only one level")
    loaded = [level for level in pack.levels if level.setup]
    return [aim._replace(before=before) for aim, before in zip(aims[1:], loaded, strict=False)]


def _counted_from_one(error: SettingError) -> str:
    table, number, *rest = [*error.key.split("."), ""]
    if table != "target" or not number.isdigit():
        return str(error)
    return ": ".join(filter(None, [f"target {int(number) + 1}", *rest[:1], error.reason]))
