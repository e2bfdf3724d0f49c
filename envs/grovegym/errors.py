"""The errors that are told in one line, and help in wording them."""

import difflib
import importlib.util
import operator
import re
from collections.abc import Iterable

_MOST_LISTED = 60  # names in a message


class InputError(ValueError):
    """A bad action, option, rule or file. The message is one line that names the cause."""


class ReadingWarning(UserWarning):
    """Reading a level took guesses, or left something out. `game.reading` has the details."""


class MissingExtraError(ImportError):
    """A feature needs one of the package's optional extras."""


class WorkError(RuntimeError):
    """Something that the work needs has failed, such as a cluster. The input is not at fault."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the one that was mistyped, or all of them."""
    names = list(known)
    if meant := mistyped(name, names):
        return f"did you mean {meant!r}?"
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return f"choose from {', '.join(names[:_MOST_LISTED])}{more}"


def mistyped(name: str, known: Iterable[str]) -> str | None:
    """The known name of which this one is a typo, if any. One that only shares words is not."""
    names = {each.lower(): each for each in known}
    nearest = difflib.get_close_matches(name.lower(), names, n=5)
    return next((names[each] for each in nearest if _is_typo(name.lower(), each)), None)


def _is_typo(typed: str, meant: str) -> bool:
    ours, theirs = (re.findall(r"[^\W_]+", text) for text in (typed, meant))
    if len(ours) != len(theirs):  # words were run together, or split
        return _likeness("".join(ours), "".join(theirs)) >= 0.9
    return sorted(ours) == sorted(theirs) or all(map(_is_misspelt, ours, theirs))


def _is_misspelt(typed: str, meant: str) -> bool:
    has_one_wrong = len(typed) == len(meant) > 2 and sum(map(operator.ne, typed, meant)) == 1
    return has_one_wrong or sorted(typed) == sorted(meant) or _likeness(typed, meant) >= 0.8


def _likeness(one: str, other: str) -> float:
    return difflib.SequenceMatcher(None, one, other).ratio()


def require_extra(extra: str, module: str, purpose: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise MissingExtraError(
            f"{purpose} needs the {extra!r} extra: "
            f'run pip install ".[{extra}]" in the grovegym folder'
        )
