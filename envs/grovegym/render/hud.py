"""A game's declaration of what is shown around its scene, and of what each key means.

The window, videos and the web page all read it. It is plain data about a record of numbers, the
figures, which a few kernels keep up to date.

A text names figures in braces: "Wave {wave}", "{seconds:02}" with a leading zero, or
"{kind:towers}" for that item of `Hud.words["towers"]`. Pass users' names through `literal`.
A condition is terms that must all hold: "gold<50 wave>0 kind=2 boosted !is_top".
"""

import math
import re
import string
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import LOST, PLAYING, WON
from grovegym.engine.jit import kernel
from grovegym.engine.records import Record, dtype_of, fill
from grovegym.render import sounds
from grovegym.render.canvas import WHITE

Numbers = NDArray[np.float64]
HudKernel = Callable[[Any, Any], None]  # takes a world, which it only reads, and the figures

NO_ACTION = -1
# What `press` is told of the pointer, in place of a button's code.
POINTER = {"point": -1, "click": -2, "right click": -3, "tap": -4}
POINT, CLICK, RIGHT_CLICK, TAP = POINTER.values()

NEVER, HAS_WON, HAS_LOST, GOES_ON = "status<0", f"status={WON}", f"status={LOST}", "!status"


class Figures(Record):
    """A game's subclass adds its own. Every field is a float."""

    status: float  # these three are the episode's
    score: float
    refusal: float
    speed: float  # at which the game is shown
    action: float  # for `follow`, the one that has just begun; from `press` and `steer`, the next
    seconds: float  # for `follow`: the game's time since its last call
    sounds: float  # from `follow`: a sum of the constants in `render.sounds`
    interlude: float  # from `follow`: the game has jumped to another level
    pressed: float  # for `press`: a button's code, or one of POINTER
    x: float  # for `press`: the pointer's cell on `Hud.grid`, or -1
    y: float
    held: float  # for `steer`: the bits of the buttons that are down


@kernel
def do_nothing(world: Any, figures: Any) -> None:
    pass


@kernel
def chime(world: Any, figures: Any) -> None:
    episode = world.episode
    if episode.status != figures.status and episode.status != PLAYING:
        figures.sounds = sounds.WIN if episode.status == WON else sounds.LOSE
    elif episode.score > figures.score:
        figures.sounds = sounds.GEM


@kernel
def _press_an_action(world: Any, figures: Any) -> None:
    figures.action = figures.pressed


class HudKernels(NamedTuple):
    """Each takes a world and the figures, and changes only the figures."""

    figures: Any = Figures  # or a subclass
    read: HudKernel = do_nothing  # brings the figures up to date
    follow: HudKernel = chime  # after a step and before `read`, so it sees what has changed
    press: HudKernel = _press_an_action  # for a button with a code, or the pointer on the grid
    steer: HudKernel = do_nothing  # may amend the action that `Hud.chords` gives


class Label(NamedTuple):
    """Words in the top bar (left, centre, right), over the scene (top, foot) or beside it."""

    place: Literal["left", "centre", "right", "top", "foot", "notes", "preview"]
    text: str = ""  # a label whose text comes out empty is not shown
    when: str = ""
    colour: int = WHITE
    icon: int | None = None  # which of the `draw` kernel's icons stands before the text
    hearts: str = ""  # a text that gives how many stand before it
    meter: str = ""  # the figure, from 0 to 1, that fills a bar behind it


class Button(NamedTuple):
    """Keys with one meaning. The thumbs' buttons are for touch screens, and "" has keys alone."""

    place: Literal["shop", "commands", "notes", "left thumb", "right thumb", ""]
    text: str
    keys: tuple[str, ...] = ()  # names of `Input`s; the first button that is offered takes a key
    code: int = 0  # that `press` is given
    holds: int = 0  # instead of a code: its bit in `Hud.chords`, for as long as it is down
    when: str = ""
    lit: str = NEVER
    dim: str = NEVER
    detail: str = ""
    icon: int | None = None


class Mark(NamedTuple):
    """A shape over the scene. `x`, `y` and `radius` name figures, in cells of the grid."""

    shape: Literal["cell", "disc", "ring"]
    x: str
    y: str
    radius: str = ""
    when: str = ""
    colour: int = WHITE


class Screen(NamedTuple):
    """A banner for the end of a game, or with the condition "interlude" for a change of level."""

    when: str
    title: str
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hud:
    """What a `View` declares.

    Args:
        labels: The score and other figures.
        screens: The first whose condition holds is shown.
        buttons: With none, nobody can play.
        chords: The action for each sum of held buttons' bits. The fullest match wins. With none for
            0, the game waits for a button.
        marks: A cursor, or a range.
        grid: The columns and rows of a scene that is pointed at. Its shop then lies beside it.
        words: Lists for texts to look a figure up in.
        start: The figures that do not start at 0.
        start_of_play: Those that are set as well when a person plays, such as a cursor's.
        instructions: For the title screen.
        keys_help: Further lines for it, where there is a keyboard.
    """

    labels: Sequence[Label] = (Label("left", "Score {score}"),)
    screens: Sequence[Screen] = (
        Screen(HAS_WON, "You win", ("Score {score}",)),
        Screen(HAS_LOST, "Game over", ("Score {score}",)),
    )
    buttons: Sequence[Button] = ()
    chords: Mapping[int, int] = field(default_factory=dict)
    marks: Sequence[Mark] = ()
    grid: tuple[int, int] | None = None
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    start: Mapping[str, float] = field(default_factory=dict)
    start_of_play: Mapping[str, float] = field(default_factory=dict)
    instructions: tuple[str, ...] = ()
    keys_help: tuple[str, ...] = ()


def literal(words: str) -> str:
    """A text that says exactly these words."""
    return words.replace("{", "{{").replace("}", "}}")


@lru_cache(maxsize=4096)
def text_parts(text: str) -> list[tuple[str, str, str]]:
    """Words, then a figure's name or "", and its format."""
    parts = string.Formatter().parse(text)
    return [(words, name or "", form or "") for words, name, form, _ in parts]


@lru_cache(maxsize=4096)
def condition_terms(condition: str) -> list[tuple[str, int, float, bool]]:
    """A figure's name, the sign of its difference from a number, the number, and if that holds."""
    terms = []
    for term in condition.split():
        if not (match := re.fullmatch(r"(!?)(\w+)(?:([<=>])(-?[\d.]+))?", term)):
            raise ValueError(f"{term!r} is not a condition on a figure")
        denied, name, sign, number = match.groups()
        is_wanted = bool(sign) != bool(denied)
        terms.append((name, "<=>".index(sign or "=") - 1, float(number or 0), is_wanted))
    return terms


@cache
def calls_of(kernels: HudKernels) -> dict[str, Callable[[Any, Numbers], None]]:
    """The kernels as the window and the page call them, on the figures as an array."""
    dtype, (_, read_own, follow_own, press_own, steer_own) = dtype_of(kernels.figures), kernels
    count = dtype.itemsize // 8

    @kernel
    def read(world: Any, numbers: Numbers) -> None:
        figures, episode = numbers[:count].view(dtype)[0], world.episode
        figures.status, figures.score = episode.status, episode.score
        figures.refusal = episode.refusal
        read_own(world, figures)

    @kernel
    def follow(world: Any, numbers: Numbers) -> None:
        figures = numbers[:count].view(dtype)[0]
        figures.sounds = figures.interlude = 0
        follow_own(world, figures)
        read(world, numbers)

    @kernel
    def press(world: Any, numbers: Numbers) -> None:
        figures = numbers[:count].view(dtype)[0]
        figures.action = NO_ACTION
        press_own(world, figures)
        read(world, numbers)

    @kernel
    def steer(world: Any, numbers: Numbers) -> None:
        steer_own(world, numbers[:count].view(dtype)[0])

    return {"read": read, "follow": follow, "press": press, "steer": steer}


class Readout:
    """One game's figures, and what its texts and conditions come to. `hud.js` does the same."""

    def __init__(self, hud: Hud, kernels: HudKernels) -> None:
        self.hud, self._calls = hud, calls_of(kernels)
        self.names: tuple[str, ...] = dtype_of(kernels.figures).names or ()
        self.numbers = np.zeros(len(self.names))
        self.figures: Any = self.numbers.view(dtype_of(kernels.figures))[0]
        fill(self.figures, **{"speed": 1, **hud.start})

    def call(self, name: str, world: Any, **given: float) -> None:
        fill(self.figures, **given)
        self._calls[name](world, self.numbers)

    def holds(self, condition: str) -> bool:
        return all(
            (np.sign(self.figures[name] - number) == sign) == is_wanted
            for name, sign, number, is_wanted in condition_terms(condition)
        )

    def say(self, text: str) -> str:
        return "".join(words + self._figure(name, form) for words, name, form in text_parts(text))

    def offered(self, items: Iterable[Any], place: str | None = None) -> list[Any]:
        """The labels, buttons, marks or screens whose condition holds."""
        placed = (item for item in items if place is None or item.place == place)
        return [item for item in placed if self.holds(item.when)]

    def _figure(self, name: str, form: str) -> str:
        if not name:
            return ""
        value = float(self.figures[name])
        if form and not form.isdigit():
            return self.hud.words[form][int(value)]
        shown = f"{value:.3g}" if abs(value) < 100 else str(math.floor(value + 0.5))
        return shown.zfill(int(form or 0))
