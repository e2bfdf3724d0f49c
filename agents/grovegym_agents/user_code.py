"""Finds the object that "FILE.py:NAME" or "MODULE:NAME" names, by importing the user's code."""

import hashlib
import importlib
import os
import re
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from grovegym import files

_FILE_AND_NAME = re.compile(r".+\.py:[^/\\]*", re.IGNORECASE | re.DOTALL)
_MODULE_AND_NAME = re.compile(r"(?!\d)\w+(\.\w+)*:(?!\d)\w+(\.\w+)*")
_MAX_SOURCE_BYTES = 64 * files.MEGABYTE

_folders_added: set[Path] = set()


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
