"""What the lab knows about a game. The base class serves any game; a subclass adds to it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple, cast

from grovegym.engine.batch import Batch
from grovegym.env import GameEnv
from grovegym.errors import InputError, suggest
from grovegym.game import Game
from grovegym.render import level_picture
from grovegym.rulebook import flattened
from grovegym.settings import Settings
from grovegym_agents.balance.edits import Editor
from grovegym_agents.balance.result import Chart, Overlay, Result
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.balance.setup import Changes, Setup
from grovegym_agents.balance.tally import Match, Tally
from grovegym_agents.catalog import agent_names
from grovegym_agents.players.graded import GradedPlayer, Traces
from grovegym_agents.registry import kit_of

OUTCOMES = 3  # the first clues: whether it won, the lives lost, and the levels or waves cleared


Range = tuple[float, float]

SWING = 0.25  # by default a lever moves by this share of its value, either way
MOST_LEVERS = 8  # by default


class Span(NamedTuple):
    """The values of one habit that a fit considers."""

    low: float
    high: float
    is_ratio: bool = False  # whether doubling it matters about equally anywhere

    def at(self, share: float) -> float:
        if self.is_ratio:
            return float(self.low * (self.high / self.low) ** share)
        return float(self.low + (self.high - self.low) * share)

    def share_of(self, value: float) -> float:
        if self.is_ratio:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


class Imitation(ABC):
    """What `fit` needs to match a bot to replays. Its methods play the level of one env."""

    habits: ClassVar[type[Settings]]  # as a player file holds them

    def __init__(self, env: GameEnv) -> None:
        self.env = env

    def grades(self) -> Sequence[Mapping[str, float]]:
        """The habits of typical players, from weak to strong, if the game has such.

        A habit that replays hardly show is then guessed from those that they do show.
        """
        return ()

    def styles(self, clues: Sequence[float]) -> list[dict[str, Any]]:
        """The ways to play that might give these clues on average, each as some fixed habits."""
        return [{}]

    @abstractmethod
    def spans(self) -> dict[str, Span]:
        """The habits that replays under these rules can reveal."""

    @abstractmethod
    def bot(self, habits: Mapping[str, Any]) -> GradedPlayer: ...

    @abstractmethod
    def clues(self, actions: Sequence[int], most_ticks: int) -> list[float]:
        """Plays from the env's state, and describes how, always in the same count of numbers.

        They begin with the `OUTCOMES`. A difference of less than 0.1 should mean little.
        """


class Kit:
    """What the lab knows about a game: its default bots, its levers, its maps.

    A lever is a number that `sweep`, `levers` and `tune` can move: a rule, or something made of
    several. This class serves any game. Subclass it for more, and call `register_kit`.
    """

    styles: ClassVar[tuple[str, ...]] = ()  # agents that the report adds to the skills
    claimed_order: ClassVar[tuple[str, ...]] = ()  # of the levers' impact, by the game's tutorial
    solver_budget: ClassVar[int | None] = None  # for one level of many, in the solver's own unit
    level_suffix: ClassVar[str] = ".txt"  # of the files that hold what `draft_level` gives
    imitation: ClassVar[type[Imitation] | None] = None  # for `fit`
    map_legend: ClassVar[str] = ""  # what `marked_map` marks

    def __init__(self, setup: Setup, game: Any) -> None:
        self.setup, self.game = setup, game
        self.rules: dict[str, Any] = dict(flattened(game.rules.model_dump(mode="json")))

    @property
    def skills(self) -> Sequence[str]:
        """The agents that play by default, the weakest first."""
        return [name for name in ("random", "scripted") if name in agent_names(type(self.game))]

    @property
    def scripts(self) -> Sequence[str]:
        """Agents with a fixed strategy. If one beats the expert, the report distrusts the bots."""
        return ()

    @property
    def has_one_level(self) -> bool:
        """Whether every reset gives the same game."""
        return bool(self.game.options.num_levels == 1)

    @property
    def is_the_tutorials(self) -> bool:
        """Whether it is the tutorial's own game, of which the tutorial's claims are made."""
        options, own = self.game.spec.portable(), self.game.rulebook.load(None).portable()
        return options["rules"] == own and options["level"] is None

    @property
    def report_effort(self) -> float:
        """Scales the report's longest parts down, where bots take long to think."""
        return 1.0

    @property
    def slowed_by(self) -> str:
        """What makes the bots so slow here that the default report must be a short one."""
        return ""

    def slowness(self, player: str = "") -> float:
        """About how many times longer than usual its games take. Defaults then play fewer."""
        return 2.5 if self.slowed_by else 1.0

    @property
    def start_lives(self) -> float:
        return self.numbers.get("start_lives") or 1

    def pieces(self) -> dict[str, bool]:
        """What `draft_level` can be allowed to use, and whether each is allowed by default."""
        return {}

    def draft_level(self, seed: int, hardness: float, pieces: Sequence[str]) -> str:
        """The text of a level's file, as a candidate for `generate`, which plays and solves it.

        Args:
            seed: Decides the design. The same arguments must give the same text.
            hardness: From 0 to 1. For one seed, more should give a harder form of that design.
            pieces: Those of `pieces()` that it may use.
        """
        raise InputError(f"the lab cannot make levels of {self.game.title}: its Kit drafts none")

    def obstacles(self) -> dict[str, int]:
        """Plain counts that say how hard its level is, for a pack to show beside the bots'."""
        return {}

    def editor(self) -> Editor:
        """For `fix` and the report's best changes. An `InputError` says why there is none."""
        raise InputError(f"the lab cannot edit levels of {self.game.title}: its Kit has no editor")

    def for_bots(self) -> Setup:
        """The game in which bots stand in for somebody who played this one."""
        return self.setup

    def marked_map(self, title: str, seed: int, tallies: Sequence[Tally]) -> list[Chart]:
        """The level's picture if it has one, with where these traced games on it went wrong."""
        if self.game.drawing is None:
            return []
        env = self.setup.make_env()
        env.reset(seed=seed)
        return [Overlay(title, level_picture(env.game, env.batch.memory[0]), is_one_of_many=True)]

    def lever_ranges(self) -> dict[str, Range]:
        """The levers that `levers` moves by default, each with its low and high end."""
        keys = [key for key, value in self.numbers.items() if value]
        return dict(list(self.around(keys).items())[:MOST_LEVERS])

    def lever_value(self, key: str) -> float:
        """As the rules have it now. An int, if the lever takes only whole numbers."""
        if key in self.numbers:
            return self.numbers[key]
        if key not in self.rules:
            raise InputError(f"{key}: no such rule; {suggest(key, self.lever_names())}")
        raise InputError(f"{key}: only a number has a range, and this is {self.rules[key]!r:.40}")

    @cached_property
    def numbers(self) -> dict[str, float]:
        return {key: value for key, value in self.rules.items() if _is_number(value)}

    def lever_names(self) -> list[str]:
        return list(self.numbers)

    def changes(self, key: str, value: Any) -> Changes:
        """The rules that a lever sets. Most levers are one rule."""
        return {key: value}

    def closeness(self, tally: Tally) -> float:
        """From 0 to 1, how well a bot did. It guides tuning where the win rate is stuck."""
        return tally.rate

    def mindless(self) -> dict[str, tuple[Setup, str]]:
        """Strategies that should not win, by what a bot does: the game it plays, and its name."""
        return {"acts at random": (self.setup, "random")}

    def mindless_remark(self, tally: Tally) -> str:
        return ""

    def exploits(
        self, lab: Lab, seed: int, effort: float, mindless: Result, tallies: Sequence[Tally]
    ) -> list[Result]:
        """The parts of `exploits`. The tallies are traced, and begin with the mindless bots'."""
        return [mindless, self.restricted_play(lab, seed, effort)]

    def restricted_play(
        self, lab: Lab, seed: int, effort: float = 1, bars: Sequence[str] = ()
    ) -> Result:
        """For `bars`, rows with `without`, `cost` and `lead`. `effort` scales the search."""
        if bars:
            raise InputError(f"the lab cannot measure the cost of barring in {self.game.title}")
        return Result("Restricted play", f"The lab knows nothing to bar in {self.game.title}.")

    def trace(self, env: GameEnv, batch: Batch[Any], scripts: Sequence[Sequence[int]]) -> Traces:
        """Where and how things happen when a fresh batch plays these moves."""
        return {}

    def maps(self, lab: Lab, matches: Sequence[Match]) -> Result:
        """Where things happen on one level, when these traced matches are played on it."""
        raise InputError(f"the lab cannot draw maps of {self.game.title}")

    def sections(self, lab: Lab, tallies: Sequence[Tally]) -> Iterator[Result]:
        """The game's own parts of the report. The tallies are traced, and begin with the skills."""
        return iter(())

    def of_wave(self, tally: Tally, wave: int) -> tuple[Tally, Tally]:
        """From traced games: who got past a wave, and its figures in the games that reached it."""
        raise InputError(f"wave: {self.game.title} has no waves")

    def pinned(self, seed: int, **options: Any) -> Setup:
        """Every seed plays the level that this seed gives, so that a map can be drawn of it."""
        setup = self.setup.with_options(**options)
        if self.has_one_level:
            return setup
        env = setup.make_env()
        env.reset(seed=seed)
        return setup.with_options(
            start_level=int(env.batch.world(0).episode.level_id), num_levels=1
        )

    def all_changes(self, values: Mapping[str, Any]) -> Changes:
        """The rules that several levers set together."""
        return {k: v for key, value in values.items() for k, v in self.changes(key, value).items()}

    def moved(self, values: Mapping[str, Any], source: str = "rules") -> Setup:
        return self.setup.changed(self.all_changes(values), source)

    def fitted(self, key: str, value: float) -> float:
        """Rounded to what the lever takes, and to what reads well."""
        return round(value) if isinstance(self.lever_value(key), int) else float(f"{value:.6g}")

    def check_ranges(self, ranges: Mapping[str, Range], source: str) -> list[Game[Any]]:
        """Returns the game at each end of each range."""
        games = []
        for key, (low, high) in ranges.items():
            if not low < high:
                raise InputError(f"{source}: {key}: the low end {low:g} must be below {high:g}")
            for end in (low, high):
                games.append(self.moved({key: self.fitted(key, end)}, source).make_env().game)
        return games

    def around(self, keys: Sequence[str]) -> dict[str, Range]:
        """A range about each lever's value, with only the ends that the rules allow."""
        ranges, idle = {}, self.game.rules.idle_rules(self.game)
        for key in (key for key in keys if key not in idle):
            now = self.lever_value(key)
            ends = [self.fitted(key, now * (1 + swing)) for swing in (-SWING, SWING)]
            allowed = [now, *(end for end in ends if self._allows(key, end))]
            if min(allowed) < max(allowed):
                ranges[key] = min(allowed), max(allowed)
        return ranges

    def _allows(self, key: str, value: float) -> bool:
        try:
            self.moved({key: value}).make_env()
        except InputError:
            return False
        return True


def kit_for(setup: Setup) -> Kit:
    game = setup.make_env().game
    return kit_type(type(game))(setup, game)


def kit_type(game: type[Game[Any]]) -> type[Kit]:
    name = kit_of(game)
    return cast(type[Kit], resolve_name(name)) if name else Kit


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
