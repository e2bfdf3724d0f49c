"""Small edits to a level: what a game offers, for `fix` and for the report's best changes."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from grovegym_agents.balance.result import Chart
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Tally


@dataclass(frozen=True)
class Edit:
    """One change that a designer might make. It is always relative to the original level.

    Attributes:
        text: What to do, in lower case: "remove the spike at (19, 6)".
        place: What it changes. It replaces an earlier edit with an equal place, so "three fewer
            knights" can follow "two fewer knights".
        change: The editor's own description of it.
        size: How much it alters the level. The smallest edit is about 1, and smaller is preferred.
    """

    text: str
    place: Hashable
    change: Hashable
    size: float = 1


Edits = tuple[Edit, ...]


class Cost(NamedTuple):
    """Rough seconds of one core. Searches are sized by it, so that they can be repeated."""

    level: float  # to prepare a bot for an edited level
    game: float


class Proposer(ABC):
    """Proposes and applies edits, which is all that a search needs."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    def propose(self, made: Edits, tally: Tally, easier: bool) -> Sequence[Edit]:
        """Edits that could follow those `made`, the most promising first.

        `tally` has traced games on the level with those edits. Only the first ten or so are
        played, unless none of them helps, so those should vary in place and in size.
        """

    @abstractmethod
    def applied(self, edits: Edits) -> Setup:
        """The level with these edits. An `InputError` rules the combination out."""

    @abstractmethod
    def cost(self, tally: Tally) -> Cost:
        """Of the level and the player of these traced games."""

    def ease(self, tally: Tally) -> float:
        """From 0 to 1, how well a bot did. It guides the search while all games end alike."""
        return tally.rate

    def mend(self, lab: Lab, seed: int) -> Edits:
        """Edits after which the level can be won. Asked for only when no game was won."""
        return ()

    def as_json(self, edit: Edit) -> dict[str, Any]:
        return {"edit": edit.text}


class Editor(Proposer):
    """Also writes and draws its edits to one level. `Kit.editor` makes it."""

    suffixes: ClassVar[tuple[str, ...]]  # of the files that it can write

    @abstractmethod
    def write(self, edits: Edits, path: Path) -> None:
        """Writes the edited level. `path` is a draft, with the final file's folder and suffix."""

    @abstractmethod
    def charts(self, edits: Edits) -> list[Chart]:
        """A picture of what the edits change."""

    def reopened(self, path: Path) -> Setup:
        """The written file, with the rules and options that make it play as `applied` does."""
        return self.setup.with_options(level=str(path))


def followed_by(made: Edits, *more: Edit) -> Edits:
    return tuple({edit.place: edit for edit in (*made, *more)}.values())
