"""What a lab run depends on, taken at its start: copies of files, and digests of code."""

import hashlib
import re
import secrets
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from grovegym.files import MEGABYTE, read_bytes, user_path
from grovegym_agents.players.user_agent import import_source

MAX_FILE_BYTES = 1024 * MEGABYTE
OUR_PACKAGES = ("grovegym", "grovegym_agents")
_LITTER = re.compile(r"/\.|/__pycache__/|~$")  # caches, hidden files and editors' backups


def code_digest(*names: str) -> str:
    """Of grovegym, and of the packages that hold these "module:name"s."""
    packages = sorted({*OUR_PACKAGES, *map(_package_of, names)})
    return hashlib.sha256("".join(map(_package_digest, packages)).encode()).hexdigest()


def agent_code_digest(agent: str) -> str:
    """Of an agent that names code, once it is loaded: its file, and the modules beside that."""
    source = agent.strip().rpartition(":")[0]
    if not _is_file(source):
        return code_digest(source) if _package_of(source) in sys.modules else secrets.token_hex()
    contents = (read_bytes(each, MAX_FILE_BYTES) for each in sorted(_with_helpers(source)))
    return hashlib.sha256(b"".join(contents)).hexdigest()


def sources_of(name: str) -> list[str]:
    """What a worker imports for a "module:name" or "file.py:name": a package, or files."""
    source = name.strip().rpartition(":")[0]
    if not _is_file(source):
        return [_package_of(source)]
    script = Path(getattr(sys.modules["__main__"], "__file__", "")).resolve()
    return [source, *map(str, _with_helpers(source) - {script, user_path(source).resolve()})]


def source_digest(source: str) -> str:
    """Of one of `sources_of`. It is the same on every machine that has the same code."""
    if _is_file(source):
        return _digest_of([user_path(source)])
    return _own_digest(source)


def is_installed(name: str) -> bool:
    """Whether a new process would know this "module:name", with no program to register it."""
    return _package_of(name) in _installed_packages()


@cache
def _installed_packages() -> set[str]:
    plugins = entry_points(group="grovegym.games")
    return {*OUR_PACKAGES, *(_package_of(plugin.value) for plugin in plugins)}


def _package_of(name: str) -> str:
    return name.partition(":")[0].partition(".")[0]


def _is_file(source: str) -> bool:
    return source.lower().endswith(".py")


def _with_helpers(source: str) -> set[Path]:
    file = user_path(source).resolve()
    return {file, *(each for each in _modules_in(file.parent) if each.parent == file.parent)}


@cache
def _package_digest(name: str) -> str:
    """With the modules beside a user's package, which may be its helpers."""
    places = [] if name in OUR_PACKAGES else _places_of(name)
    helpers = _modules_in(places[0].parent) if places else set()
    return _own_digest(name) + _digest_of(sorted(filter(Path.is_file, helpers)))


@cache
def _own_digest(package: str) -> str:
    """Taken once, as the code is imported once. Presets and shipped policies count too."""
    if not (places := _places_of(package)):  # typed into a notebook, so never the same twice
        return secrets.token_hex()
    files = [
        file
        for place in places
        for file in [place, *sorted(place.rglob("*"), key=Path.as_posix)]
        if file.is_file() and not _LITTER.search(f"/{file.relative_to(place.parent).as_posix()}")
    ]
    return _digest_of(files)


def _places_of(package: str) -> list[Path]:
    """Its folders, or its one file."""
    module = sys.modules.get(package) or import_source(package)
    places = getattr(module, "__path__", None) or [getattr(module, "__file__", None)]
    return [Path(place) for place in places if place]


def _digest_of(files: Iterable[Path]) -> str:
    """Line ends do not count, since Git changes them on Windows."""
    total = hashlib.sha256()
    for file in files:
        total.update(hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest())
    return total.hexdigest()


def _modules_in(folder: Path) -> set[Path]:
    """The imported modules that lie beside a user's own, and so may be its helpers."""
    libraries = {Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")}
    names = (vars(each).get("__file__") for each in list(sys.modules.values()) if each)
    files = {Path(name) for name in names if isinstance(name, str)}
    return {f for f in files if folder in f.parents and libraries.isdisjoint(f.parents)}
