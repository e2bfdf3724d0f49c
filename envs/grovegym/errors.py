"""The errors that are told in one line, and helpers for reading and writing users' text."""

import difflib
import importlib.util
import logging
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

_MOST_LISTED = 60  # names in a message
_RANGE_MARKS = ":", r"\.\.", "–", r"(?<=\d)\s*-", ","  # any other hyphen is a minus sign


class InputError(ValueError):
    """A bad action, option, rule or file. The message is one line that names the cause."""


class ReadingWarning(UserWarning):
    """Reading a level took guesses, or left something out. `game.reading` has the details."""


class MissingExtraError(ImportError):
    """A feature needs one of the package's optional extras."""


class WorkError(RuntimeError):
    """Something that the work needs has failed, such as a cluster. The input is not at fault."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Makes an InputError that is raised inside it one line that begins with the file's name."""
    try:
        yield
    except InputError as error:
        reason = " ".join(str(error).removeprefix(f"{source}: ").splitlines())
        raise InputError(f"{source}: {reason}") from None


def split_range(text: str) -> list[str]:
    """The parts of a typed range: 1:5, 1..5, 1-5, 1–5 or 1,5, perhaps in brackets.

    Only one kind of mark separates them, so 500:1,000 is never read as three numbers.
    """
    text = text.strip().strip("()[]")
    mark = next((mark for mark in _RANGE_MARKS if re.search(mark, text)), ",")
    return [part.strip() for part in re.split(mark, text)]


def listed(items: Sequence[str], conjunction: str = "and", most: int | None = None) -> str:
    """As in "a, b and c". If there are more than `most`, it ends as in "b and 7 more"."""
    if most and len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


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
    """One slip in all, whatever stands between the words, or else each word nearly right."""
    ours, theirs = (re.findall(r"[^\W_]+", text) for text in (typed, meant))
    return _is_one_slip("".join(ours), "".join(theirs)) or (
        len(ours) == len(theirs) and all(map(_is_nearly, ours, theirs))
    )


def _is_nearly(typed: str, meant: str) -> bool:
    return _is_one_slip(typed, meant) or difflib.SequenceMatcher(None, typed, meant).ratio() >= 0.8


def _is_one_slip(typed: str, meant: str) -> bool:
    """A letter wrong, missing or too many, or letters out of order."""
    short, long = sorted((typed, meant), key=len)
    if len(short) < len(long):
        return any(long[:at] + long[at + 1 :] == short for at in range(len(long)))
    return sum(map(operator.ne, short, long)) <= (1 if len(long) > 2 else 0) or (
        sorted(short) == sorted(long)
    )


def require_extra(extra: str, module: str, purpose: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise MissingExtraError(
            f"{purpose} needs the {extra!r} extra: "
            f'run pip install ".[{extra}]" in the grovegym folder'
        )


@contextmanager
def without_notes() -> Iterator[None]:
    """For loading what the user has not named, and so should hear nothing of."""
    log = logging.getLogger("grovegym")
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        yield
    finally:
        log.setLevel(level)
