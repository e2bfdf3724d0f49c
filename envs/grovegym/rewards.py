"""The option `reward`: a name, or weights for the reward's parts."""

from collections.abc import Mapping
from typing import NamedTuple

from grovegym.engine.step_config import SCORE, WIN, Weights
from grovegym.errors import InputError, suggest

_NOTHING = Weights(0.0, 0.0, 0.0, 0.0)


class PartNames(NamedTuple):
    """What a game calls the parts of its shaped reward. One that it never pays has no name.

    Args:
        main: All that kernels add to `episode.reward` directly.
        bonus: What they pay through `pay_bonus`.
        penalty: Through `pay_penalty`.
        goal: Through `pay_for_goal`.
    """

    main: str = "shaped"
    bonus: str = ""
    penalty: str = ""
    goal: str = ""


class Rewards:
    """One game's rewards."""

    def __init__(self, names: PartNames, gentle: Mapping[str, float]) -> None:
        self._rows = {name: row for row, name in enumerate([*names, "win", "score"]) if name}
        self._named = {"shaped": Weights(), "sparse": _NOTHING._replace(win=1.0)}
        self._named |= {"score": _NOTHING._replace(score=1.0)}
        self._named |= {"gentle": self.weights(gentle, "shaped")}

    def weights(self, reward: str | Mapping[str, float] | None, default: str) -> Weights:
        """A part that is not mentioned keeps its weight in `default`."""
        if not isinstance(reward, Mapping):
            return self._named[reward or default]
        weights = list(self._named[default])
        for name, weight in reward.items():
            if (part := name.lower().removeprefix("reward_")) not in self._rows:
                raise InputError(f"reward: no part is named {name!r}; {suggest(part, self._rows)}")
            weights[self._rows[part]] = weight
        made = Weights(*weights)
        return made._replace(penalty=abs(made.penalty))  # people write a penalty with either sign

    def portable(self, weights: Weights) -> str | dict[str, float]:
        """The option that gives these weights, whatever the default is."""
        names = (name for name, named in self._named.items() if named == weights)
        return next(names, None) or {name: weights[row] for name, row in self._rows.items()}

    def info_keys(self, weights: Weights) -> tuple[tuple[str, int], ...]:
        """Each with its row among a step's parts."""
        rows = self._rows.items()
        return tuple(
            (f"reward_{name}", row) for name, row in rows if row not in (WIN, SCORE) or weights[row]
        )
