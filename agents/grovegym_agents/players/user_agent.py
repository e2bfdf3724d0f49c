"""A user's own agent, from "FILE.py:NAME" or "MODULE:NAME". Its mistakes are told in one line."""

import functools
import hashlib
import importlib
import operator
import os
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from grovegym import files
from grovegym.errors import InputError, suggest
from grovegym_agents.agent import Agent

_FILE_AND_NAME = re.compile(r".+\.py:[^/\\]*", re.IGNORECASE | re.DOTALL)
_MODULE_AND_NAME = re.compile(r"(?!\d)\w+(\.\w+)*:(?!\d)\w+(\.\w+)*")
_MAX_SOURCE_BYTES = 64 * files.MEGABYTE

_folders_added: set[Path] = set()


if TYPE_CHECKING:
    from grovegym.env import GameEnv

_OUR_FOLDERS = {"grovegym", "grovegym_agents"}


def names_code(name: object) -> bool:
    """Whether `load` would run Python for this name. A data file must never supply such a name."""
    text = os.fspath(name) if isinstance(name, os.PathLike) else name
    if not isinstance(text, str):
        return False
    if _FILE_AND_NAME.fullmatch(text):
        return True
    return bool(_MODULE_AND_NAME.fullmatch(text)) and not files.user_path(text).exists()


def importable_name(name: str) -> str:
    """As "module:name", once `import_source` has run. It imports nothing."""
    source, _, attribute = name.rpartition(":")
    return f"{_module_name(_path_of(source)) if _is_file(source) else source}:{attribute}"


def import_source(source: str) -> ModuleType:
    """A file or a module. Like any import, it runs once in a process."""
    if _is_file(source):
        return _import_file(source)
    importlib.invalidate_caches()
    if PathFinder.find_spec(source.partition(".")[0], [str(Path.cwd())]):
        _search_first(Path.cwd())
    return importlib.import_module(source)


def _is_file(source: str) -> bool:
    return source.lower().endswith(".py")


def _path_of(source: str) -> Path:
    return Path(os.path.realpath(files.user_path(source)))


def _module_name(path: Path) -> str:
    """Apart from every other module, even for a file called random.py."""
    return f"grovegym_user_{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}"


def _import_file(source: str) -> ModuleType:
    text, path = files.read_bytes(files.user_path(source), _MAX_SOURCE_BYTES), _path_of(source)
    _search_first(path.parent)
    if (name := _module_name(path)) in sys.modules:
        return sys.modules[name]
    spec = spec_from_file_location(name, path.with_suffix(".py"))
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    module.__file__ = str(path)
    try:
        exec(compile(text, path, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _search_first(folder: Path) -> None:
    """As Python does for a script's folder. Two agents may each have their own helpers.py."""
    if sys.path[:1] == [str(folder)]:
        return
    importlib.invalidate_caches()
    sys.path[:] = [str(folder), *(each for each in sys.path if each != str(folder))]
    others = _folders_added - {folder}
    _folders_added.add(folder)
    for name in [name for name in sys.modules if "." not in name] if others else ():
        file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
        home = file.parents[1] if file.name == "__init__.py" else file.parent
        if home in others and PathFinder.find_spec(name, [str(folder)]):
            for stale in [each for each in sys.modules if each.partition(".")[0] == name]:
                del sys.modules[stale]


class UserAgent(Agent):
    """`own` is what the user's `NAME(env)` returned."""

    def __init__(self, env: "GameEnv", name: str) -> None:
        super().__init__(env)
        self.name = name
        source, _, attribute = name.rpartition(":")
        module = self._guarded("importing it", import_source, source)
        try:
            factory = functools.reduce(getattr, attribute.split("."), module)
        except AttributeError:
            own = [
                key
                for key, value in vars(module).items()
                if callable(value) and getattr(value, "__module__", None) == module.__name__
            ]
            advice = f"; {suggest(attribute, own)}" if own else ""
            raise self._error(f"{source} has no {attribute!r}{advice}") from None
        self.own = self._guarded(f"{attribute}(env)", factory, env)
        if not callable(getattr(self.own, "act", None)):
            made = type(self.own).__name__
            raise self._error(f"{attribute}(env) gave a {made}, which has no act(observation)")

    def reset(self) -> None:
        if reset := getattr(self.own, "reset", None):
            self._guarded("reset()", reset)

    def act(self, observation: NDArray[Any]) -> int:
        action = self._guarded("act()", self.own.act, observation)
        try:
            return self._number_of(action)
        except InputError as error:
            raise self._error(f"act() gave a bad action: {error}") from None

    def _number_of(self, action: Any) -> int:
        """From a number, an action's name, or an array of one number, as a network gives."""
        game = self.env.game
        if isinstance(action, str):
            return game.parse_action(action)
        if isinstance(action, np.ndarray) and action.size == 1:
            action = action.item()
        try:
            number = operator.index(action)
        except TypeError:
            raise game.bad_action(action) from None
        if not 0 <= number < game.action_count:
            raise game.bad_action(number)
        return number

    def _guarded(self, doing: str, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            place = _place_of(error)
            if isinstance(error, InputError) and not place:
                raise self._error(str(error)) from None
            told = f"{type(error).__name__}: {error}".removesuffix(": ")
            raise self._error(f"{doing} raised {told:.300}{place}") from error

    def _error(self, reason: str) -> InputError:
        return InputError(f"the agent {self.name}: {' '.join(reason.split()):.600}")


def _place_of(error: BaseException) -> str:
    """The innermost line that is the user's, and not ours or a library's."""
    libraries = {Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")}
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        is_theirs = libraries.isdisjoint(path.parents) and not any(
            folder.name in _OUR_FOLDERS and (folder / "py.typed").exists()
            for folder in path.parents
        )
        if is_theirs and path.is_file():
            return f" ({path.name}, line {frame.lineno})"
    return ""
