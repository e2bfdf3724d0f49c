"""The errors that are told in one line, and help in wording them."""

import difflib
import importlib.util
from collections.abc import Iterable


class InputError(ValueError):
    """A bad action, option, rule or file. The message is one line that names the cause."""


class ReadingWarning(UserWarning):
    """Reading a level took guesses, or left something out. `game.reading` has the details."""


class MissingExtraError(ImportError):
    """A feature needs one of the package's optional extras."""


class WorkError(RuntimeError):
    """Something that the work needs has failed, such as a cluster. The input is not at fault."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    names = list(known)
    nearest = difflib.get_close_matches(name.lower(), names, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"


def require_extra(extra: str, module: str, purpose: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise MissingExtraError(
            f"{purpose} needs the {extra!r} extra: "
            f'run pip install ".[{extra}]" in the grovegym folder'
        )
