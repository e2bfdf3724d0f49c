"""The record of one episode, and the tables and summaries that are made of such records."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import numpy as np

from grovegym.engine.episode import PLAYING, STATUS_NAMES
from grovegym.files.outputs import Kind
from grovegym.game import Game

TRUNCATED = "truncated"
FIRST_COLUMNS = "seed", "status", "steps", "return", "illegal_actions"
Z_95 = 1.959964  # standard errors on each side of a 95% interval


@dataclass
class Outcome:
    """One episode. The fields from `actions` on are empty if its steps were not recorded."""

    seed: int
    status: str  # won, lost or truncated
    results: dict[str, float]  # the score, and the game's own metrics
    harms: int  # lives lost
    seconds: float  # of game time
    actions: list[int] = field(default_factory=list)  # those that were carried out
    refused: int = 0
    reward: float = 0.0
    info: dict[str, Any] = field(default_factory=dict, compare=False)  # of the last step
    to_replay: list[int] = field(default_factory=list, compare=False)  # gives the episode again

    @classmethod
    def of(cls, game: Game[Any], world: Any, seed: int) -> Self:
        """From the last state of an episode, which has ended or been stopped."""
        episode = world.episode
        status = TRUNCATED if (code := episode.status) == PLAYING else STATUS_NAMES[code]
        results = {"score": int(episode.score), **game.results(world)}
        seconds = int(episode.ticks) / game.ticks_per_second
        return cls(seed, status, results, int(episode.events.harms), seconds)

    @property
    def steps(self) -> int:
        return len(self.actions) + self.refused

    def row(self) -> dict[str, Any]:
        """As `evaluate` returns it."""
        first = self.seed, self.status, self.steps, self.reward, self.refused
        row: dict[str, Any] = dict(zip(FIRST_COLUMNS, first, strict=True))
        for name, value in _numbers(self.results, dict(sorted(self.info.items()))):
            row.setdefault(name, value)
        return row


def _numbers(*tables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """An array gets a column for each item. Text, such as a refusal, is left out."""
    for key, value in (item for table in tables for item in table.items()):
        if (array := np.asarray(value)).dtype.kind not in "biuf":
            continue
        if array.ndim:
            yield from ((f"{key}_{n}", item) for n, item in enumerate(array.ravel().tolist()))
        else:
            yield key, array.item()


def _is_episode_table(path: Path) -> bool:
    """As `eval` wrote it. A spreadsheet saves other line ends, and may hold the user's work."""
    with path.open("rb") as file:
        header = file.readline(2**16)
    is_ours = header.startswith(",".join(FIRST_COLUMNS).encode())
    return is_ours and header.endswith(b",game,agent\n")


EPISODE_TABLE = Kind("table of episodes", (".csv",), _is_episode_table)


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """What `grovegym eval --json` prints: the win rate with its 95% interval, and some means."""
    statuses = [outcome.status for outcome in outcomes]
    wins = statuses.count("won")
    return {
        "episodes": len(outcomes),
        "win_rate": wins / len(outcomes),
        "win_rate_interval": wilson_interval(wins, len(outcomes)),
        "won": wins,
        "lost": statuses.count("lost"),
        TRUNCATED: statuses.count(TRUNCATED),
        "illegal_actions": sum(outcome.refused for outcome in outcomes),
        "mean_return": fmean(outcome.reward for outcome in outcomes),
        "mean_steps": fmean(outcome.steps for outcome in outcomes),
        **{
            f"mean_{name}": fmean(outcome.results[name] for outcome in outcomes)
            for name in outcomes[0].results
        },
    }


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """The 95% interval of a rate. Unlike the normal one it is sound near 0 and 1."""
    z = Z_95
    centre = (successes + z**2 / 2) / (trials + z**2)
    spread = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    return (centre - spread if successes else 0.0, centre + spread if successes < trials else 1.0)
