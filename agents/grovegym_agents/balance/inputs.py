"""What a lab run depends on, taken at its start: copies of files, and digests of code."""

import hashlib
import os
import secrets
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from grovegym.errors import InputError
from grovegym.files import MEGABYTE, read_bytes, user_path

MAX_FILE_BYTES = 1024 * MEGABYTE
OUR_PACKAGES = ("grovegym", "grovegym_agents")


class FileCopy:
    """A file or folder as it was, with the files that were read along with it."""

    def __init__(self, path: Path, read_with_it: Iterable[Path]) -> None:
        files = set(read_with_it)
        if not path.is_dir():
            files.add(path)
        elif not files:  # a plug-in's reader, which we cannot follow
            files = {file for file in path.iterdir() if file.is_file()}
        named = {Path(os.path.abspath(file)): file for file in [path, *files]}  # noqa: PTH100
        root = os.path.commonpath([file.parent for file in named])
        self._path, self._name = path, next(iter(named)).relative_to(root)
        self._contents = {
            file.relative_to(root): read_bytes(given, MAX_FILE_BYTES)
            for file, given in sorted(named.items())
            if given in files
        }
        hashes = [
            (str(name), hashlib.sha256(data).hexdigest()) for name, data in self._contents.items()
        ]
        self._digest = hashlib.sha256(repr((self._name, hashes)).encode()).hexdigest()

    def __repr__(self) -> str:
        return f"FileCopy({self._digest})"

    @contextmanager
    def opened(self) -> Iterator[Path]:
        """As a temporary file or folder, on any machine. Messages name the original."""
        with tempfile.TemporaryDirectory() as folder:
            for name, data in self._contents.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(data)
            try:
                yield Path(folder, self._name)
            except InputError as error:
                copy = str(Path(folder, self._name))
                raise InputError(str(error).replace(copy, str(self._path))) from None


def code_digest(*names: str) -> str:
    """Of grovegym, and of the packages that hold these "module:name"s."""
    packages = sorted({*OUR_PACKAGES, *map(_package_of, names)})
    return hashlib.sha256("".join(map(_package_digest, packages)).encode()).hexdigest()


def agent_code_digest(agent: str) -> str:
    """Of an agent that names code, once it is loaded: its file, and the modules beside that."""
    source = agent.strip().rpartition(":")[0]
    if not source.lower().endswith(".py"):
        return code_digest(source) if _package_of(source) in sys.modules else secrets.token_hex()
    file = user_path(source).resolve()
    helpers = {each for each in _modules_in(file.parent) if each.parent == file.parent}
    contents = (read_bytes(each, MAX_FILE_BYTES) for each in sorted({file, *helpers}))
    return hashlib.sha256(b"".join(contents)).hexdigest()


def is_installed(name: str) -> bool:
    """Whether a new process would know this "module:name", with no program to register it."""
    return _package_of(name) in _installed_packages()


@cache
def _installed_packages() -> set[str]:
    plugins = entry_points(group="grovegym.games")
    return {*OUR_PACKAGES, *(_package_of(plugin.value) for plugin in plugins)}


def _package_of(name: str) -> str:
    return name.partition(":")[0].partition(".")[0]


@cache
def _package_digest(name: str) -> str:
    """Taken once, as the code is imported once. Presets and shipped policies count too."""
    module, total = import_module(name), hashlib.sha256()
    folders = [Path(folder) for folder in getattr(module, "__path__", [])]
    files = {f for folder in folders for f in folder.rglob("*") if "__pycache__" not in f.parts}
    if not folders:
        if not getattr(module, "__file__", None):  # typed into a notebook, so never the same twice
            return secrets.token_hex()
        files.add(Path(str(module.__file__)))
    if name not in OUR_PACKAGES:
        files |= _modules_in((folders[0] if folders else next(iter(files))).parent)
    for file in sorted(filter(Path.is_file, files)):
        total.update(file.read_bytes())
    return total.hexdigest()


def _modules_in(folder: Path) -> set[Path]:
    """The imported modules that lie beside a user's own, and so may be its helpers."""
    libraries = {Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")}
    names = (vars(each).get("__file__") for each in list(sys.modules.values()) if each)
    files = {Path(name) for name in names if isinstance(name, str)}
    return {f for f in files if folder in f.parents and libraries.isdisjoint(f.parents)}
