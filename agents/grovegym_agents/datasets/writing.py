"""Puts a dataset among the user's others, whole or not at all."""

import dataclasses
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium
import minari
from filelock import FileLock
from gymnasium.envs.registration import EnvSpec
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import DATASET_ID_RE, parse_dataset_id
from minari.dataset.minari_storage import METADATA_FILE_NAME, MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from grovegym import files
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.game import Game

_DATA = "data"  # Minari takes any folder that holds one of this name for a dataset
_SCRATCH = ".grovegym-"  # how the name of a folder with an unfinished dataset begins


class DatasetOutput:
    """A dataset to write. Make it before the work, so that no result is lost to a refusal."""

    def __init__(self, dataset_id: str, force: bool = False) -> None:
        match = DATASET_ID_RE.fullmatch(dataset_id)
        if not (match and match["version"]) or "//" in dataset_id:
            raise InputError(
                f"{dataset_id!r:.80} is not a dataset's id, which has letters, digits, - and _, "
                "and ends in a version: grovegym/leaf-leap/expert-v0"
            )
        self.id, self.force = dataset_id, force
        try:
            self._root = get_dataset_path().absolute()  # Minari fails on a relative one
        except OSError as error:
            raise InputError(f"cannot write {error.filename}: {error.strerror}") from None
        self.path = files.user_path(self._root / dataset_id)
        _clear_abandoned(self._root)
        self._check_place()

    def write(
        self, env_id: str, env: GameEnv, episodes: Iterable[EpisodeBuffer], player: str
    ) -> minari.MinariDataset:
        """Each episode goes to disk as it comes, in a hidden folder that is renamed at the end."""
        with _scratch_folder(self._root) as scratch:
            (draft := scratch / "new").mkdir()
            storage = MinariStorage.new(
                draft / _DATA,
                env.observation_space,
                env.action_space,
                _spec_of(env_id, env),
                jpeg_encoding=False,  # which would alter the pixels
            )
            storage.update_episodes(episodes)
            if not storage.total_episodes:
                raise InputError(f"there is no episode to put in {self.id}")
            storage.update_metadata(
                {
                    "dataset_id": self.id,
                    "minari_version": minari.__version__,
                    "algorithm_name": player,
                    "description": f"{env.game.title}, played by {player}.",
                    "requirements": [f"grovegym>={version('grovegym')}"],
                }
            )
            self._move_in(draft, scratch / "old")
        return minari.load_dataset(self.id)

    def _move_in(self, draft: Path, aside: Path) -> None:
        self._check_place()  # again, since work takes time
        namespace = parse_dataset_id(self.id)[0]
        if namespace and namespace not in list_local_namespaces():
            create_namespace(namespace)
        if os.path.lexists(self.path):
            aside.with_name("id").write_text(self.id)
            self.path.rename(aside)
        draft.rename(self.path)

    def _check_place(self) -> None:
        for folder in (self._root / part for part in Path(self.id).parents[:-1]):
            if folder.name == _DATA or (folder / _DATA).exists() or folder.is_file():
                raise InputError(f"{self.id}: {folder} cannot hold datasets; choose another id")
        if not os.path.lexists(self.path):
            return
        if not (self.path / _DATA / METADATA_FILE_NAME).is_file():
            raise InputError(f"{self.path} exists, and is not a dataset; choose another id")
        if not self.force:
            raise InputError(
                f"the dataset {self.id} exists; choose another id, or replace it with --force"
            )


@contextmanager
def _scratch_folder(root: Path) -> Iterator[Path]:
    """It is locked while in use. The system frees the lock however the process ends."""
    folder = root / f"{_SCRATCH}{secrets.token_hex(8)}"
    with _locked(folder):
        try:
            folder.mkdir()
            yield folder
        finally:
            _clear(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = folder.with_suffix(".lock")
    with FileLock(lock, blocking=False):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows deletes it only on release
                lock.unlink()


def _clear_abandoned(root: Path) -> None:
    """Removes what killed runs have left. A lock that is held raises a kind of OSError."""
    for folder in filter(Path.is_dir, list(root.glob(f"{_SCRATCH}*"))):
        with suppress(OSError), _locked(folder):
            _clear(folder)


def _clear(scratch: Path) -> None:
    """A dataset that was moved aside, for one that never took its place, goes back first."""
    if (scratch / "new").exists() and (note := scratch / "id").exists():
        home = scratch.parent / note.read_text()
        if os.path.lexists(scratch / "old") and not os.path.lexists(home):
            (scratch / "old").rename(home)
    shutil.rmtree(scratch, ignore_errors=True)


def _spec_of(env_id: str, env: GameEnv) -> EnvSpec:
    """With the rules and the levels in full."""
    spec, game = gymnasium.spec(env_id), env.batch.game
    options = env.batch.spec.as_json()
    if isinstance(level := options["level"], list):
        options["level"] = [_findable(each, game) for each in level]
    else:
        options["level"] = _findable(level, game)
    return dataclasses.replace(spec, kwargs=spec.kwargs | options)


def _findable(level: Any, game: Game[Any]) -> Any:
    """From any folder."""
    is_file = isinstance(level, str) and not game.is_level_name(level)
    return str(files.user_path(level).resolve()) if is_file else level
